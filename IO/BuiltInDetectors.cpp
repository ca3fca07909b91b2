// Apart from ALICE's, these are approximate: they have the rows and the gas of the experiments' public descriptions,
// in a uniform field and without a measured response.
#include "IO/BuiltInDetectors.h"

#include <cmath>
#include <numbers>

namespace gputpc::internal {
namespace {

Detector sphenix()
{
  struct Module {
    double firstRadius, rowDistance, height;
    int32_t pads;
    double angle; // that the pads cover
  };
  constexpr int32_t kRowsInModule = 16;
  Detector detector;
  detector.name = "sphenix (approximate)";
  detector.rowShape = RowShape::Arc;
  detector.sectorsPerSide = 12;
  detector.halfLength = 102.6F;
  for (const Module& part : {Module{31.50, (39.98 - 31.50) / (kRowsInModule - 1), 0.566, 94, 0.5024},
                             Module{41.663, 1.0206, 1.0206, 128, 0.5087}, Module{58.914, 1.0970, 1.0970, 192, 0.5097}}) {
    for (int32_t i = 0; i < kRowsInModule; i++) {
      const double radius = part.firstRadius + i * part.rowDistance;
      detector.rows.push_back(
          {static_cast<float>(radius), static_cast<float>(part.height), static_cast<float>(radius * part.angle / part.pads), part.pads});
    }
  }
  detector.radiationLength = 11400;
  detector.density = 2.1e-3F;
  detector.zOverA = 0.468F; // this and the next for Ar-CF4-isobutane at 75:20:5
  detector.excitationEnergy = 143;
  detector.diffusionT = 0.0053F;
  detector.diffusionL = 0.0146F;
  return detector;
}

// The TPCs planned for electron-positron colliders: whole rings, each filled by pads of about 1 x 6 mm.
Detector colliderTpc(const char* name, double firstRadius, int32_t rings)
{
  constexpr double kPadHeight = 0.6, kPadWidth = 0.1;
  Detector detector;
  detector.name = name;
  detector.rowShape = RowShape::Arc;
  detector.sectorsPerSide = 1;
  detector.halfLength = 222.5F;
  for (int32_t i = 0; i < rings; i++) {
    const double radius = firstRadius + i * kPadHeight, length = 2 * std::numbers::pi * radius;
    const auto pads = static_cast<int32_t>(std::lround(length / kPadWidth));
    detector.rows.push_back({static_cast<float>(radius), static_cast<float>(kPadHeight), static_cast<float>(length / pads), pads});
  }
  detector.radiationLength = 11552;
  detector.density = 1.73e-3F;
  detector.zOverA = 0.456F; // this and the next for Ar-CF4-isobutane at 95:3:2
  detector.excitationEnergy = 173;
  detector.diffusionT = 0.003F;
  detector.diffusionL = 0.02F;
  return detector;
}

Detector ild() { return colliderTpc("ild (approximate)", 37.51, 220); }
Detector cepc() { return colliderTpc("cepc (approximate)", 38.7, 222); }

constexpr std::array<std::pair<std::string_view, Detector (*)()>, 4> kBuiltInDetectors{
    {{kAliceRun3, aliceRun3}, {"sphenix", sphenix}, {"ild", ild}, {"cepc", cepc}}};

} // namespace

std::optional<Detector> builtInDetector(const std::filesystem::path& name, const std::filesystem::path& folder)
{
  for (const auto& [known, make] : kBuiltInDetectors) {
    std::error_code unreadable;
    if (name == known && (known == kAliceRun3 || !std::filesystem::is_regular_file(folder / name, unreadable))) {
      return make();
    }
  }
  return std::nullopt;
}

std::string builtInDetectorNames()
{
  std::string names;
  for (const auto& [name, make] : kBuiltInDetectors) {
    names.append(names.empty() ? "" : ", ").append(name);
  }
  return names;
}

} // namespace gputpc::internal

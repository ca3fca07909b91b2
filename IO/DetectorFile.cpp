#include "IO/DetectorFile.h"

#include <fmt/ranges.h>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {
namespace {

constexpr std::array<std::pair<const char*, float Detector::*>, 4> kGasKeys{{{"radiationLength", &Detector::radiationLength},
                                                                             {"density", &Detector::density},
                                                                             {"diffusionT", &Detector::diffusionT},
                                                                             {"diffusionL", &Detector::diffusionL}}};

PadRow rowFromJson(const Json& json)
{
  json.allowKeys({"x", "height", "padWidth", "pads"});
  PadRow row{json["x"].real(), json["height"].real()};
  if (json.find("padWidth") || json.find("pads")) {
    row.padWidth = json["padWidth"].real();
    row.pads = static_cast<int32_t>(json["pads"].integer(0, limits::kPadsInRow));
  }
  return row;
}

void readFieldShape(const Json& json, Detector& detector)
{
  auto* axis = detector.fieldShape.begin();
  for (const Json& terms : json.elements(detector.fieldShape.size(), detector.fieldShape.size())) {
    float* coefficient = axis->begin();
    for (const Json& term : terms.elements(axis->size(), axis->size())) {
      *coefficient++ = term.real();
    }
    axis++;
  }
}

std::string rowToJson(const PadRow& row)
{
  const std::string pads = row.pads > 0 ? fmt::format(R"(, "padWidth": {}, "pads": {})", row.padWidth, row.pads) : "";
  return fmt::format(R"({{"x": {}, "height": {}{}}})", row.x, row.height, pads);
}

} // namespace

Detector detectorFromJson(const Json& json)
{
  json.allowKeys({"name", "sectorsPerSide", "halfLength", "firstSectorAngle", "rows", "fieldShape", "radiationLength", "density",
                  "diffusionT", "diffusionL"});
  Detector detector;
  if (const auto name = json.find("name")) {
    detector.name = name->text();
  }
  detector.sectorsPerSide = static_cast<int32_t>(json["sectorsPerSide"].integer(kFewestSectorsPerSide, limits::kSectorsPerSide));
  detector.halfLength = json["halfLength"].real();
  if (const auto angle = json.find("firstSectorAngle")) {
    detector.firstSectorAngle = angle->number();
  }
  for (const Json& row : json["rows"].elements(kFewestRows, limits::kRows)) {
    detector.rows.push_back(rowFromJson(row));
  }
  if (const auto shape = json.find("fieldShape")) {
    readFieldShape(*shape, detector);
  }
  for (const auto& [key, member] : kGasKeys) {
    if (const auto value = json.find(key)) {
      detector.*member = value->real();
    }
  }
  checkDetector(detector);
  return detector;
}

std::string detectorToJson(const Detector& detector)
{
  std::string json = fmt::format("{{\n    \"name\": {},\n    \"sectorsPerSide\": {},\n    \"halfLength\": {},\n",
                                 Json::literal(detector.name), detector.sectorsPerSide, detector.halfLength);
  if (detector.firstSectorAngle) {
    json += fmt::format("    \"firstSectorAngle\": {},\n", *detector.firstSectorAngle);
  }
  for (const auto& [key, member] : kGasKeys) {
    json += fmt::format("    \"{}\": {},\n", key, detector.*member);
  }
  std::vector<std::string> rows;
  for (const PadRow& row : detector.rows) {
    rows.push_back(rowToJson(row));
  }
  return json + fmt::format("    \"fieldShape\": [\n      {}\n    ],\n    \"rows\": [\n      {}\n    ]\n  }}",
                            fmt::join(detector.fieldShape, ",\n      "), fmt::join(rows, ",\n      "));
}

} // namespace gputpc::internal

gputpc::Detector gputpc::loadDetector(const std::filesystem::path& source)
{
  using namespace internal;
  return source == kAliceRun3 ? aliceRun3() : within(source, [&] { return detectorFromJson(Json::load(source)); });
}

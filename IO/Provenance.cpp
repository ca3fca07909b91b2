// What a result records of its making.
#include <xxhash.h>

#include "IO/Files.h"
#include "IO/checks/Errors.h"
#include "gputpc/Results.h"

namespace gputpc {
namespace {

class Hash {
 public:
  Hash() : mState(XXH3_createState(), XXH3_freeState)
  {
    if (!mState) {
      throw std::bad_alloc();
    }
    XXH3_128bits_reset(mState.get());
  }

  template <class... Values>
  void addValues(const Values&... values)
  {
    (XXH3_128bits_update(mState.get(), &values, sizeof(values)), ...);
  }

  template <class... Lists>
  void addLists(const Lists&... lists)
  {
    addValues(uint64_t{lists.size()}...);
    (XXH3_128bits_update(mState.get(), lists.data(), std::span(lists).size_bytes()), ...);
  }

  std::string text() const
  {
    const XXH128_hash_t hash = XXH3_128bits_digest(mState.get());
    return fmt::format("xxh128:{:016x}{:016x}", hash.high64, hash.low64);
  }

 private:
  std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> mState;
};

// Each part is left out at its default, so a detector that release 0.1 can describe keeps the hash that it had there.
void addLaterFields(Hash& hash, const Detector& detector)
{
  const Detector defaults;
  const auto layoutAndGas = [](const Detector& of) { return std::tie(of.rowShape, of.sides, of.zOverA, of.excitationEnergy); };
  if (layoutAndGas(detector) != layoutAndGas(defaults)) {
    hash.addValues('L', detector.rowShape, detector.sides, detector.zOverA, detector.excitationEnergy);
  }
  const auto addIfAnyIsGiven = [&hash](char tag, const auto&... values) {
    constexpr float kAbsent = -1;
    if ((values || ...)) {
      hash.addValues(tag, values.value_or(kAbsent)...);
    }
  };
  const Response& response = detector.response;
  addIfAnyIsGiven('R', response.chargePerElectron, response.electronsPerCm, response.padWidth2, response.timeWidth2);
  addIfAnyIsGiven('E', response.threshold, response.dEdxOfMip, response.dEdxPlateau, response.dEdxExponent);
  addIfAnyIsGiven('N', response.noise, response.tail);
  if (!detector.material.empty()) {
    hash.addValues('M');
    hash.addLists(detector.material);
  }
  if (const FieldMap& map = detector.fieldMap; !map.values.empty()) {
    hash.addValues('F', map.knots, map.min, map.max);
    hash.addLists(map.values);
  }
}

} // namespace

std::string internal::hashFile(const std::filesystem::path& file)
{
  constexpr uint64_t kPieceBytes = 1 << 20;
  const InputFile input(file, UINT64_MAX);
  Hash hash;
  std::vector<std::byte> piece;
  for (uint64_t offset = 0; offset < input.size(); offset += piece.size()) {
    piece.resize(std::min(kPieceBytes, input.size() - offset));
    input.read(offset, piece);
    hash.addLists(piece);
  }
  return hash.text();
}

std::string hashInput(const Detector& detector, const Calibration& calibration, const Clusters& clusters)
{
  Hash hash;
  hash.addValues(detector.sectorsPerSide, detector.halfLength, detector.firstSectorAngle.has_value(), detector.firstSectorAngle.value_or(0),
                 detector.fieldShape, detector.radiationLength, detector.density, detector.diffusionT, detector.diffusionL);
  hash.addValues(calibration.bz, calibration.continuous, calibration.timeBins, calibration.driftPerBin, calibration.timeOffset,
                 calibration.correction.padKnots, calibration.correction.driftKnots);
  hash.addLists(detector.rows, calibration.correction.shifts, calibration.deadPads, clusters.native, clusters.nativeInRow, clusters.points);
  addLaterFields(hash, detector);
  if (!calibration.rowGain.empty()) {
    hash.addValues('G');
    hash.addLists(calibration.rowGain);
  }
  if (const CorrectionMap& splines = calibration.splines; !splines.shifts.empty()) {
    hash.addValues('S', splines.padKnots, splines.driftKnots);
    hash.addLists(splines.shifts);
  }
  if (const std::optional<RawData>& raw = clusters.raw) {
    hash.addValues('D', raw->firstOrbit.has_value(), raw->firstOrbit.value_or(0));
    hash.addLists(raw->digits, raw->pages, raw->pagesInEndpoint, raw->cabling, calibration.padGain, calibration.padNoise);
  }
  return hash.text();
}

Provenance describeRun(const Tracker& tracker, const Detector& detector, const Calibration& calibration, const Clusters& clusters)
{
  Provenance provenance;
  provenance.version = version();
  provenance.backend = backendName(tracker.device().backend);
  provenance.device = tracker.device().name;
  for (const SettingInfo& setting : Settings::list()) {
    provenance.settings.emplace_back(setting.name, tracker.settings().get(setting.name));
  }
  provenance.inputHash = hashInput(detector, calibration, clusters);
  if (!clusters.collisions.empty()) {
    Hash hash;
    hash.addLists(clusters.collisions);
    provenance.collisionsHash = hash.text();
  }
  provenance.clusters = clusters.size();
  return provenance;
}

Provenance describeRun(const Tracker& tracker, const Frame& frame, const Clusters& clusters)
{
  Provenance provenance = describeRun(tracker, frame.detector(), frame.calibration(), clusters);
  provenance.frame = frame.folder();
  provenance.calibration = frame.calibrationFolder();
  return provenance;
}

} // namespace gputpc

#include "Interface/CStructs.h"

#include <algorithm>
#include <cstring>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc::internal {
namespace {

static_assert(sizeof(gputpc_detector::fieldShape) == sizeof(Detector::fieldShape));
static_assert(RowShape{GPUTPC_ROWS_STRAIGHT} == RowShape::Straight && RowShape{GPUTPC_ROWS_ARC} == RowShape::Arc);
static_assert(Sides{GPUTPC_SIDES_BOTH} == Sides::Both && Sides{GPUTPC_SIDE_A} == Sides::A && Sides{GPUTPC_SIDE_C} == Sides::C);

template <class T>
std::vector<T> copyOf(std::span<const T> values)
{
  return {values.begin(), values.end()};
}

constexpr size_t kMostSectorRows = size_t{2} * limits::kSectorsPerSide * limits::kRows;

FieldMap fieldMapFromC(const gputpc_field_map& map)
{
  if (map.nValues == 0) {
    return {};
  }
  return {std::to_array(map.knots), std::to_array(map.min), std::to_array(map.max),
          copyOf(arrayOf(map.values, map.nValues, kMostFieldValues, "fieldMap.values"))};
}

gputpc_field_map fieldMapToC(const FieldMap& map)
{
  gputpc_field_map result{.knots = {}, .min = {}, .max = {}, .values = map.values.data(), .nValues = map.values.size()};
  std::ranges::copy(map.knots, result.knots);
  std::ranges::copy(map.min, result.min);
  std::ranges::copy(map.max, result.max);
  return result;
}

Response responseFromC(const gputpc_response& response)
{
  const auto stated = [](float value) { return value == GPUTPC_UNSTATED ? std::nullopt : std::optional(value); };
  return {stated(response.chargePerElectron),
          stated(response.electronsPerCm),
          stated(response.padWidth2),
          stated(response.timeWidth2),
          stated(response.threshold),
          stated(response.dEdxOfMip),
          stated(response.dEdxPlateau),
          stated(response.dEdxExponent),
          stated(response.noise),
          stated(response.tail)};
}

gputpc_response responseToC(const Response& response)
{
  return {response.chargePerElectron.value_or(GPUTPC_UNSTATED),
          response.electronsPerCm.value_or(GPUTPC_UNSTATED),
          response.padWidth2.value_or(GPUTPC_UNSTATED),
          response.timeWidth2.value_or(GPUTPC_UNSTATED),
          response.threshold.value_or(GPUTPC_UNSTATED),
          response.dEdxOfMip.value_or(GPUTPC_UNSTATED),
          response.dEdxPlateau.value_or(GPUTPC_UNSTATED),
          response.dEdxExponent.value_or(GPUTPC_UNSTATED),
          response.noise.value_or(GPUTPC_UNSTATED),
          response.tail.value_or(GPUTPC_UNSTATED)};
}

} // namespace

Options optionsFromC(const gputpc_options& options)
{
  Options result{.backend = backendFromName(&required(options.backend, "backend")),
                 .device = options.device,
                 .platform = options.platform,
                 .threads = options.threads,
                 .memoryLimit = options.memoryLimit};
  if (options.log != nullptr) {
    result.log = [log = options.log, context = options.logContext](const std::string& message) { log(context, message.c_str()); };
  }
  return result;
}

Settings settingsFromC(const gputpc_options& options)
{
  constexpr size_t kMostSettings = 10000;
  Settings settings;
  if (options.settingsFile != nullptr) {
    settings.load(options.settingsFile);
  }
  for (const gputpc_setting& setting : arrayOf(options.settings, options.nSettings, kMostSettings, "settings")) {
    settings.set(&required(setting.name, "a setting's name"), setting.value);
  }
  return settings;
}

Detector fromC(const gputpc_detector& detector)
{
  Detector result;
  result.name = detector.name != nullptr ? detector.name : "";
  result.sectorsPerSide = detector.sectorsPerSide;
  result.halfLength = detector.halfLength;
  if (detector.hasFirstSectorAngle != 0) {
    result.firstSectorAngle = detector.firstSectorAngle;
  }
  for (const gputpc_pad_row& row : arrayOf(detector.rows, detector.nRows, limits::kRows, "rows")) {
    result.rows.push_back({row.x, row.height, row.padWidth, row.pads});
  }
  std::memcpy(result.fieldShape.data(), detector.fieldShape, sizeof(detector.fieldShape));
  result.radiationLength = detector.radiationLength;
  result.density = detector.density;
  result.diffusionT = detector.diffusionT;
  result.diffusionL = detector.diffusionL;
  return result;
}

Detector fromC(const gputpc_detector_v2& detector)
{
  Detector result = fromC(detector.base);
  result.rowShape = RowShape{detector.rowShape};
  result.sides = Sides{detector.sides};
  result.fieldMap = fieldMapFromC(detector.fieldMap);
  result.zOverA = detector.zOverA;
  result.excitationEnergy = detector.excitationEnergy;
  result.response = responseFromC(detector.response);
  for (const gputpc_material_layer& layer : arrayOf(detector.material, detector.nMaterial, limits::kMaterialLayers, "material")) {
    result.material.push_back({layer.radius, layer.radiationLengths, layer.gramsPerCm2});
  }
  return result;
}

Calibration fromC(const gputpc_calibration& calibration)
{
  return {.bz = calibration.bz,
          .continuous = calibration.continuous != 0,
          .timeBins = calibration.timeBins,
          .driftPerBin = calibration.driftPerBin,
          .timeOffset = calibration.timeOffset,
          .correction = {calibration.padKnots, calibration.driftKnots,
                         copyOf(arrayOf(calibration.correction, calibration.nCorrection, kMostCorrectionValues, "correction"))},
          .deadPads = copyOf(arrayOf(calibration.deadPads, calibration.nDeadPads, kMostDeadPads, "deadPads"))};
}

Calibration fromC(const gputpc_calibration_v2& calibration)
{
  Calibration result = fromC(calibration.base);
  result.rowGain = copyOf(arrayOf(calibration.rowGain, calibration.nRowGain, kMostSectorRows, "rowGain"));
  result.padGain = copyOf(arrayOf(calibration.padGain, calibration.nPadGain, kMostDeadPads, "padGain"));
  result.padNoise = copyOf(arrayOf(calibration.padNoise, calibration.nPadNoise, kMostDeadPads, "padNoise"));
  result.splines = {calibration.splinePadKnots, calibration.splineDriftKnots,
                    copyOf(arrayOf(calibration.splines, calibration.nSplines, kMostCorrectionValues, "splines"))};
  return result;
}

Clusters fromC(const gputpc_clusters& clusters)
{
  return {arrayOf(clusters.native, clusters.nNative, limits::kClusters, "native"),
          arrayOf(clusters.nativeInRow, clusters.nNativeInRow, kMostSectorRows, "nativeInRow"),
          arrayOf(clusters.points, clusters.nPoints, limits::kClusters, "points")};
}

Clusters fromC(const gputpc_clusters_v2& clusters)
{
  Clusters result = fromC(clusters.base);
  result.collisions = arrayOf(clusters.collisions, clusters.nCollisions, kMostCollisions, "collisions");
  if (const gputpc_raw_data* raw = clusters.raw) {
    result.raw = {arrayOf(raw->digits, raw->nDigits, limits::kDigits, "digits"), arrayOf(raw->pages, raw->nPageBytes, SIZE_MAX, "pages"),
                  arrayOf(raw->pagesInEndpoint, raw->nPagesInEndpoint, kMostSectorRows, "pagesInEndpoint"),
                  arrayOf(raw->cabling, raw->nCabling, SIZE_MAX, "cabling"),
                  raw->hasFirstOrbit != 0 ? std::optional(raw->firstOrbit) : std::nullopt};
  }
  return result;
}

Buffers fromC(const gputpc_buffers& buffers)
{
  return {arrayOf(buffers.tracks, buffers.nTracks, UINT32_MAX, "the buffer for tracks"),
          arrayOf(buffers.extras, buffers.nExtras, UINT32_MAX, "the buffer for extras"),
          arrayOf(buffers.hits, buffers.nHits, UINT32_MAX, "the buffer for hits"),
          buffers.onDevice != 0,
          buffers.clustersOnDevice != 0,
          buffers.stream};
}

Tracks fromC(const gputpc_tracks& tracks)
{
  return {arrayOf(tracks.tracks, tracks.nTracks, UINT32_MAX, "tracks"), arrayOf(tracks.hits, tracks.nHits, UINT32_MAX, "hits"),
          tracks.sliceBins};
}

Tracks fromC(const gputpc_tracks_v2& tracks)
{
  Tracks result = fromC(tracks.base);
  result.extras = arrayOf(tracks.extras, tracks.nExtras, UINT32_MAX, "extras");
  result.found = fromC(tracks.found);
  return result;
}

RefitOptions refitOptionsFromC(uint32_t flags)
{
  checkRange("flags", flags, 0, GPUTPC_REFIT_TRACK_PAR_COV | GPUTPC_REFIT_OUTWARD | GPUTPC_REFIT_KEEP_COVARIANCE | GPUTPC_REFIT_BOTH_ENDS);
  return {.trackParCov = (flags & GPUTPC_REFIT_TRACK_PAR_COV) != 0,
          .outward = (flags & GPUTPC_REFIT_OUTWARD) != 0,
          .resetCovariance = (flags & GPUTPC_REFIT_KEEP_COVARIANCE) == 0,
          .bothEnds = (flags & GPUTPC_REFIT_BOTH_ENDS) != 0};
}

gputpc_device toC(const Device& device)
{
  return {backendName(device.backend), device.platform, device.index, device.name.c_str(), device.memoryBytes, device.isGPU ? 1 : 0};
}

gputpc_detector_v2 toC(const Detector& detector, DetectorLists& lists)
{
  lists = {};
  for (const MaterialLayer& layer : detector.material) {
    lists.material.push_back({layer.radius, layer.radiationLengths, layer.gramsPerCm2});
  }
  for (const PadRow& row : detector.rows) {
    lists.rows.push_back({row.x, row.height, row.padWidth, row.pads});
  }
  gputpc_detector base{.name = detector.name.c_str(),
                       .sectorsPerSide = detector.sectorsPerSide,
                       .halfLength = detector.halfLength,
                       .hasFirstSectorAngle = detector.firstSectorAngle ? 1 : 0,
                       .firstSectorAngle = detector.firstSectorAngle.value_or(0),
                       .rows = lists.rows.data(),
                       .nRows = lists.rows.size(),
                       .fieldShape = {},
                       .radiationLength = detector.radiationLength,
                       .density = detector.density,
                       .diffusionT = detector.diffusionT,
                       .diffusionL = detector.diffusionL};
  std::memcpy(base.fieldShape, detector.fieldShape.data(), sizeof(base.fieldShape));
  return {.base = base,
          .rowShape = static_cast<int32_t>(detector.rowShape),
          .sides = static_cast<int32_t>(detector.sides),
          .fieldMap = fieldMapToC(detector.fieldMap),
          .zOverA = detector.zOverA,
          .excitationEnergy = detector.excitationEnergy,
          .response = responseToC(detector.response),
          .material = lists.material.data(),
          .nMaterial = lists.material.size()};
}

gputpc_calibration_v2 toC(const Calibration& calibration)
{
  const CorrectionMap& correction = calibration.correction;
  return {.base = {.bz = calibration.bz,
                   .continuous = calibration.continuous ? 1 : 0,
                   .timeBins = calibration.timeBins,
                   .driftPerBin = calibration.driftPerBin,
                   .timeOffset = calibration.timeOffset,
                   .padKnots = correction.padKnots,
                   .driftKnots = correction.driftKnots,
                   .correction = correction.shifts.data(),
                   .nCorrection = correction.shifts.size(),
                   .deadPads = calibration.deadPads.data(),
                   .nDeadPads = calibration.deadPads.size()},
          .rowGain = calibration.rowGain.data(),
          .nRowGain = calibration.rowGain.size(),
          .padGain = calibration.padGain.data(),
          .padNoise = calibration.padNoise.data(),
          .nPadGain = calibration.padGain.size(),
          .nPadNoise = calibration.padNoise.size(),
          .splinePadKnots = calibration.splines.padKnots,
          .splineDriftKnots = calibration.splines.driftKnots,
          .splines = calibration.splines.shifts.data(),
          .nSplines = calibration.splines.shifts.size()};
}

gputpc_clusters toC(const Clusters& clusters)
{
  return {clusters.native.data(),      clusters.native.size(), clusters.nativeInRow.data(),
          clusters.nativeInRow.size(), clusters.points.data(), clusters.points.size()};
}

gputpc_raw_data toC(const RawData& raw)
{
  return {raw.digits.data(),          raw.digits.size(),  raw.pages.data(),   raw.pages.size(),       raw.pagesInEndpoint.data(),
          raw.pagesInEndpoint.size(), raw.cabling.data(), raw.cabling.size(), raw.firstOrbit ? 1 : 0, raw.firstOrbit.value_or(0)};
}

gputpc_tracks_v2 toC(const Tracks& tracks, const Statistics& statistics)
{
  return {.base = {tracks.tracks.data(), tracks.tracks.size(), tracks.hits.data(), tracks.hits.size(), tracks.sliceBins,
                   statistics.peakDeviceBytes},
          .extras = tracks.extras.data(),
          .nExtras = tracks.extras.size(),
          .beam = tracks.beam.data(),
          .nBeam = tracks.beam.size(),
          .vertices = tracks.vertices.data(),
          .nVertices = tracks.vertices.size(),
          .residuals = tracks.residuals.data(),
          .nResiduals = tracks.residuals.size(),
          .found = toC(tracks.found),
          .compressed = {tracks.compressed.bytes.data(), tracks.compressed.bytes.size()}};
}

std::vector<gputpc_omission> toC(const std::vector<Omission>& omissions)
{
  std::vector<gputpc_omission> result(omissions.size());
  std::ranges::transform(omissions, result.begin(), [](const Omission& one) {
    return gputpc_omission{one.name.c_str(), one.meaning.c_str(), one.count};
  });
  return result;
}

std::vector<const char*> toC(const std::vector<std::string>& lines)
{
  std::vector<const char*> result(lines.size());
  std::ranges::transform(lines, result.begin(), [](const std::string& line) { return line.c_str(); });
  return result;
}

void checkFitsVersion1(const Detector& detector, const Calibration& calibration)
{
  if (!calibration.rowGain.empty() || !calibration.splines.shifts.empty()) {
    fail("it states {}, which a gputpc_calibration cannot hold; use open_frame_v2 and configure_v2 of the C API's version 2",
         calibration.rowGain.empty() ? "splines" : "rowGain");
  }
  DetectorLists lists;
  Detector held = fromC(toC(detector, lists).base);
  held.material = detector.material;
  if (held != detector) {
    fail(
        "the detector states rowShape, sides, fieldMap, zOverA, excitationEnergy or response, which a gputpc_detector cannot hold; "
        "use open_frame_v2 and configure_v2 of the C API's version 2");
  }
}

} // namespace gputpc::internal

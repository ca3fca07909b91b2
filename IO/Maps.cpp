#include "IO/Maps.h"

#include "IO/Npy.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

Shape correctionShape(const Detector& detector, uint64_t padKnots, uint64_t driftKnots)
{
  return {sectorCount(detector), detector.rows.size(), padKnots, driftKnots, 3};
}

Shape deadPadsShape(const Detector& detector) { return {sectorCount(detector), detector.rows.size(), mostPadsInRow(detector)}; }

Shape rowGainShape(const Detector& detector) { return {sectorCount(detector), detector.rows.size()}; }

Shape splinesShape(const Detector& detector, uint64_t padKnots, uint64_t driftKnots)
{
  return {sectorCount(detector), detector.rows.size(), padKnots, driftKnots, 4, 4};
}

std::vector<float> readFloats(const std::filesystem::path& file, std::string_view what, const Shape& shape)
{
  const NpyFile array(file);
  if (array.type() != "<f4") {
    fail("its type is {}, but {} must be float32 (\"<f4\")", inQuotes(array.type()), what);
  }
  if (array.shape() != shape) {
    fail("its shape is {}, but this detector needs {}", shapeText(array.shape()), shapeText(shape));
  }
  return array.read<float>();
}

CorrectionMap readSplines(const std::filesystem::path& file, const Detector& detector)
{
  return within(file, [&] {
    const NpyFile array(file);
    const Shape& shape = array.shape();
    if (array.type() != "<f4" || shape.size() != 6 || shape != splinesShape(detector, shape[2], shape[3])) {
      fail("it is {} of {}, but splines for this detector are ({}, {}, pad knots, drift knots, 4, 4) of float32", shapeText(shape),
           inQuotes(array.type()), sectorCount(detector), detector.rows.size());
    }
    checkCorrectionSize(shape[2], shape[3], detector);
    CorrectionMap splines{static_cast<int32_t>(shape[2]), static_cast<int32_t>(shape[3]), array.read<float>()};
    checkSplines(splines, detector);
    return splines;
  });
}

std::vector<float> readPadMap(const std::filesystem::path& file, const char* key, const Detector& detector)
{
  return within(file, [&] {
    checkTakesNativeClusters(detector, key);
    std::vector<float> values = readFloats(file, fmt::format("the pads' {}", key), deadPadsShape(detector));
    checkPadMap(key, values, detector);
    return values;
  });
}

} // namespace

FieldMap readFieldMap(const std::filesystem::path& file, const std::array<float, 3>& min, const std::array<float, 3>& max)
{
  return within(file, [&] {
    const NpyFile array(file);
    const Shape& shape = array.shape();
    if (array.type() != "<f4") {
      fail("its type is {}, but a field map must be float32 (\"<f4\")", inQuotes(array.type()));
    }
    if (shape.size() != 4 || shape[3] != 3) {
      fail("its shape is {}, but a field map needs (x knots, y knots, z knots, 3)", shapeText(shape));
    }
    checkFieldMapSize({static_cast<double>(shape[0]), static_cast<double>(shape[1]), static_cast<double>(shape[2])});
    const std::array knots{static_cast<int32_t>(shape[0]), static_cast<int32_t>(shape[1]), static_cast<int32_t>(shape[2])};
    return FieldMap{knots, min, max, array.read<float>()};
  });
}

void writeFieldMap(const std::filesystem::path& file, const FieldMap& map)
{
  Shape shape(map.knots.begin(), map.knots.end());
  shape.push_back(3);
  writeNpy(file, "'<f4'", shape, std::as_bytes(std::span(map.values)));
}

CorrectionMap readCorrection(const std::filesystem::path& file, const Detector& detector)
{
  return within(file, [&] {
    const NpyFile array(file);
    const Shape& shape = array.shape();
    if (array.type() != "<f4") {
      fail("its type is {}, but a correction must be float32 (\"<f4\")", inQuotes(array.type()));
    }
    if (shape.size() != 5 || shape != correctionShape(detector, shape[2], shape[3])) {
      fail("its shape is {}, but this detector needs ({}, {}, pad knots, drift knots, 3)", shapeText(shape), sectorCount(detector),
           detector.rows.size());
    }
    checkCorrectionSize(shape[2], shape[3], detector);
    CorrectionMap correction{static_cast<int32_t>(shape[2]), static_cast<int32_t>(shape[3]), array.read<float>()};
    checkCorrection(correction, detector);
    return correction;
  });
}

void writeCorrection(const std::filesystem::path& file, const CorrectionMap& correction, const Detector& detector)
{
  writeNpy(file, "'<f4'", correctionShape(detector, correction.padKnots, correction.driftKnots),
           std::as_bytes(std::span(correction.shifts)));
}

std::vector<uint8_t> readDeadPads(const std::filesystem::path& file, const Detector& detector)
{
  return within(file, [&] {
    checkHasPads(detector, "dead pads");
    const NpyFile array(file);
    if (array.type() != "|u1" && array.type() != "<u1" && array.type() != "|b1") {
      fail("its type is {}, but dead pads must be uint8 or bool", inQuotes(array.type()));
    }
    if (array.shape() != deadPadsShape(detector)) {
      fail("its shape is {}, but this detector needs {}", shapeText(array.shape()), shapeText(deadPadsShape(detector)));
    }
    std::vector<uint8_t> deadPads = array.read<uint8_t>();
    checkDeadPads(deadPads, detector);
    return deadPads;
  });
}

void writeDeadPads(const std::filesystem::path& file, const std::vector<uint8_t>& deadPads, const Detector& detector)
{
  writeNpy(file, "'|u1'", deadPadsShape(detector), std::as_bytes(std::span(deadPads)));
}

std::vector<float> readRowGain(const std::filesystem::path& file, const Detector& detector)
{
  return within(file, [&] {
    std::vector<float> rowGain = readFloats(file, "the rows' gains", rowGainShape(detector));
    checkRowGain(rowGain, detector);
    return rowGain;
  });
}

void writeRowGain(const std::filesystem::path& file, const std::vector<float>& rowGain, const Detector& detector)
{
  writeNpy(file, "'<f4'", rowGainShape(detector), std::as_bytes(std::span(rowGain)));
}

void writeSplines(const std::filesystem::path& file, const CorrectionMap& splines, const Detector& detector)
{
  writeNpy(file, "'<f4'", splinesShape(detector, splines.padKnots, splines.driftKnots), std::as_bytes(std::span(splines.shifts)));
}

void writePadMap(const std::filesystem::path& file, const std::vector<float>& values, const Detector& detector)
{
  writeNpy(file, "'<f4'", deadPadsShape(detector), std::as_bytes(std::span(values)));
}

std::optional<std::filesystem::path> namedFile(const Json& json, const char* key, const std::filesystem::path& folder)
{
  return json.find(key) ? std::optional(folder / json[key].text()) : std::nullopt;
}

MapFiles::MapFiles(const Json& json, const std::filesystem::path& folder)
    : correction(namedFile(json, "correction", folder)),
      deadPads(namedFile(json, "deadPads", folder)),
      rowGain(namedFile(json, "rowGain", folder)),
      splines(namedFile(json, "splines", folder))
{
  for (const PadMap& map : kPadMaps) {
    padMaps.push_back(namedFile(json, map.key, folder));
  }
}

void MapFiles::readInto(Calibration& calibration, const Detector& detector) const
{
  if (correction) {
    calibration.correction = readCorrection(*correction, detector);
  }
  if (splines) {
    calibration.splines = readSplines(*splines, detector);
  }
  if (deadPads) {
    calibration.deadPads = readDeadPads(*deadPads, detector);
  }
  if (rowGain) {
    calibration.rowGain = readRowGain(*rowGain, detector);
  }
  for (size_t i = 0; i < kPadMaps.size(); i++) {
    if (const auto& file = padMaps[i]) {
      calibration.*kPadMaps[i].values = readPadMap(*file, kPadMaps[i].key, detector);
    }
  }
}

} // namespace gputpc::internal

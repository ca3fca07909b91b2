#include "IO/checks/DetectorChecks.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr double kLargestShift = 50; // cm
constexpr float kLeastGain = 0.01F, kLargestGain = 100;

constexpr double kLargestField = 100; // over the nominal one
constexpr std::string_view kAxisNames = "xyz";

void checkSectors(const Detector& detector)
{
  checkRange("rowShape", static_cast<int32_t>(detector.rowShape), 0, kRowShapeNames.size() - 1);
  checkRange("sides", static_cast<int32_t>(detector.sides), 0, kSidesNames.size() - 1);
  checkRange("sectorsPerSide", detector.sectorsPerSide, 1, limits::kSectorsPerSide);
  if (detector.rowShape == RowShape::Straight && detector.sectorsPerSide < 3) {
    fail("sectorsPerSide is {}, but straight rows need at least 3; for rings, set rowShape to \"arc\"", detector.sectorsPerSide);
  }
  checkRange("firstSectorAngle", detector.firstSectorAngle.value_or(0), -2 * std::numbers::pi, 2 * std::numbers::pi, "radians");
}

void checkRow(const PadRow& row, const PadRow* below, const Detector& detector)
{
  checkRange("x", row.x, 0.1F, kLargestLength, "cm");
  checkRange("height", row.height, 0.001F, 100, "cm");
  checkRange("padWidth", row.padWidth, row.pads > 0 ? 0.001F : 0, 100, "cm");
  checkRange("pads", row.pads, 0, limits::kPadsInRowOfPoints);
  if (below != nullptr && row.x <= below->x) {
    fail("x is {} after {}, but rows must run from the inside out", row.x, below->x);
  }
  // Both limits leave a factor of 2, for surveyed positions. They catch lengths in mm.
  if (below != nullptr && row.x - below->x < (row.height + below->height) / 4) {
    fail("at x = {} and with a height of {} cm it overlaps the row at x = {}", row.x, row.height, below->x);
  }
  const bool isArc = detector.rowShape == RowShape::Arc;
  const double halfAngle = std::numbers::pi / detector.sectorsPerSide, width = static_cast<float>(row.pads) * row.padWidth;
  const double sectorWidth = 2 * row.x * (isArc ? halfAngle : std::tan(halfAngle));
  const double wholeTurn = 1.01 * 2 * std::numbers::pi * row.x + row.padWidth; // with room for a rounded width and count
  if (width > 2 * sectorWidth || (isArc && width > wholeTurn)) {
    fail("{} pads of {} cm do not fit a sector that is {:.1f} cm wide there", row.pads, row.padWidth, sectorWidth);
  }
}

// No term may exceed the largest field inside the gas.
void checkFieldShape(const Detector& detector)
{
  const double r = detector.rows.back().x, z = detector.halfLength;
  const std::array<double, 10> monomials{1, r, r, z, r * r, r * r, r * z, r * r, r * z, z * z};
  for (size_t axis = 0; axis < detector.fieldShape.size(); axis++) {
    for (size_t term = 0; term < monomials.size(); term++) {
      const double most = kLargestField / monomials[term];
      checkRange(fmt::format("fieldShape[{}][{}]", axis, term), detector.fieldShape[axis][term], -most, most);
    }
  }
}

// The outermost knots' values hold beyond them, which is good enough for the last tenth of the gas.
void checkFieldMapCoversGas(const Detector& detector)
{
  const FieldMap& map = detector.fieldMap;
  const float r = detector.rows.back().x, z = detector.halfLength;
  const std::array<float, 3> low{-r, -r, detector.sides == Sides::A ? 0 : -z}, high{r, r, detector.sides == Sides::C ? 0 : z};
  for (size_t axis = 0; axis < 3; axis++) {
    checkRange(fmt::format("min[{}]", axis), map.min[axis], -10 * kLargestLength, 10 * kLargestLength, "cm");
    checkRange(fmt::format("max[{}]", axis), map.max[axis], -10 * kLargestLength, 10 * kLargestLength, "cm");
    const float margin = 0.1F * (axis == 2 ? z : r);
    if (map.min[axis] > low[axis] + margin || map.max[axis] < high[axis] - margin) {
      fail("it runs from {} to {} cm in {}, but must cover the gas, from {} to {} cm", map.min[axis], map.max[axis], kAxisNames[axis],
           low[axis], high[axis]);
    }
  }
}

// Catches a map in kG or in gauss, and one of the wrong sign, by the knot nearest to the middle of the gas.
void checkFieldMapIsRelative(const Detector& detector)
{
  const FieldMap& map = detector.fieldMap;
  const std::array<float, 3> middle{(detector.rows.front().x + detector.rows.back().x) / 2, 0,
                                    detector.halfLength * (detector.sides == Sides::C ? -0.5F : 0.5F)};
  size_t knot = 0;
  for (size_t axis = 0; axis < 3; axis++) {
    const float share = std::clamp((middle[axis] - map.min[axis]) / (map.max[axis] - map.min[axis]), 0.F, 1.F);
    knot = knot * map.knots[axis] + std::lround(share * static_cast<float>(map.knots[axis] - 1));
  }
  if (const float along = map.values[3 * knot + 2]; along < 0.5F || along > 2) {
    fail("its z component is {} in the middle of the gas, but must be near 1, as the map holds the field divided by the frame's bz", along);
  }
}

void checkFieldMap(const Detector& detector)
{
  const FieldMap& map = detector.fieldMap;
  const auto [nx, ny, nz] = map.knots;
  if (detector.fieldShape != Detector().fieldShape) {
    fail("give either it or fieldShape, not both");
  }
  checkFieldMapSize({static_cast<double>(nx), static_cast<double>(ny), static_cast<double>(nz)});
  if (map.values.size() != size_t{3} * nx * ny * nz) {
    fail("it has {} values, but needs {} x {} x {} knots x 3", map.values.size(), nx, ny, nz);
  }
  checkFieldMapCoversGas(detector);
  const auto bad = std::find_if_not(map.values.begin(), map.values.end(), [](float value) { return std::abs(value) <= kLargestField; });
  if (bad != map.values.end()) {
    const ptrdiff_t knot = (bad - map.values.begin()) / 3;
    failRange(fmt::format("the field over bz at knot ({}, {}, {})", knot / nz / ny, knot / nz % ny, knot % nz), *bad, -kLargestField,
              kLargestField, "");
  }
  checkFieldMapIsRelative(detector);
}

void checkGas(const Detector& detector)
{
  checkRange("radiationLength", detector.radiationLength, 1, 1e30F, "cm");
  checkRange("density", detector.density, 0, 5, "g/cm3");
  checkRange("zOverA", detector.zOverA, 0.1F, 1);
  checkRange("excitationEnergy", detector.excitationEnergy, 10, 1000, "eV");
  checkRange("diffusionT", detector.diffusionT, 0, 1, "cm/sqrt(cm)");
  checkRange("diffusionL", detector.diffusionL, 0, 1, "cm/sqrt(cm)");
}

void checkResponse(const Response& response)
{
  checkRange("response.chargePerElectron", response.chargePerElectron.value_or(1), 1e-3F, 1e6F, "ADC counts");
  checkRange("response.electronsPerCm", response.electronsPerCm.value_or(1), 0.1F, 1e5F);
  checkRange("response.padWidth2", response.padWidth2.value_or(0), 0, 100, "pads^2");
  checkRange("response.timeWidth2", response.timeWidth2.value_or(0), 0, 100, "time bins^2");
  checkRange("response.threshold", response.threshold.value_or(0), 0, 1e6F, "ADC counts");
  checkRange("response.dEdxOfMip", response.dEdxOfMip.value_or(1), 1e-12F, 1e12F);
  checkRange("response.dEdxPlateau", response.dEdxPlateau.value_or(1.5F), 1.01F, 3, "times the dEdx of a minimum-ionising particle");
  checkRange("response.dEdxExponent", response.dEdxExponent.value_or(1), 0.3F, 2);
  checkRange("response.noise", response.noise.value_or(0), 0, limits::kAdc, "ADC counts");
  checkRange("response.tail", response.tail.value_or(0), 0, 0.9F);
}

void checkLayer(const MaterialLayer& layer, const Detector& detector)
{
  checkRange("radius", layer.radius, 0.01F, kLargestLength, "cm");
  checkRange("radiationLengths", layer.radiationLengths, 0, 10, "(1% is 0.01)");
  checkRange("gramsPerCm2", layer.gramsPerCm2, 0, 1000);
  if (const float inner = detector.rows.front().x, outer = detector.rows.back().x; layer.radius > inner && layer.radius < outer) {
    fail("radius is {}, but material must lie outside the rows, which run from {} to {} cm", layer.radius, inner, outer);
  }
}

// "sector 3, row 17" for an element of an array [sectors, rows, ...].
std::string placeOf(size_t element, size_t elements, const Detector& detector)
{
  const size_t sectorRow = element / (elements / sectorRowCount(detector));
  return fmt::format("sector {}, row {}", sectorRow / detector.rows.size(), sectorRow % detector.rows.size());
}

} // namespace

size_t mostPadsInRow(const Detector& detector)
{
  int32_t most = 0;
  for (const PadRow& row : detector.rows) {
    most = std::max(most, row.pads);
  }
  return most;
}

void checkDetector(const Detector& detector)
{
  checkSectors(detector);
  checkRange("halfLength", detector.halfLength, 1, kLargestLength, "cm");
  checkRange("the number of rows", static_cast<double>(detector.rows.size()), kFewestRows, limits::kRows);
  for (size_t i = 0; i < detector.rows.size(); i++) {
    within(fmt::format("rows[{}]", i), [&] { checkRow(detector.rows[i], i > 0 ? &detector.rows[i - 1] : nullptr, detector); });
  }
  checkFieldShape(detector);
  if (!detector.fieldMap.values.empty()) {
    within("fieldMap", [&] { checkFieldMap(detector); });
  }
  checkGas(detector);
  checkResponse(detector.response);
  checkRange("the number of layers of material", static_cast<double>(detector.material.size()), 0, limits::kMaterialLayers);
  for (size_t i = 0; i < detector.material.size(); i++) {
    within(fmt::format("material[{}]", i), [&] { checkLayer(detector.material[i], detector); });
  }
}

void checkFieldMapSize(const std::array<double, 3>& knots)
{
  for (size_t axis = 0; axis < 3; axis++) {
    checkRange(fmt::format("the number of knots in {}", kAxisNames[axis]), knots[axis], 2, limits::kFieldKnots);
  }
  if (const double values = knots[0] * knots[1] * knots[2] * 3; values > kMostFieldValues) {
    fail("it has {} values, but the limit is {}", values, kMostFieldValues);
  }
}

void checkHasPads(const Detector& detector, const char* user)
{
  for (size_t i = 0; i < detector.rows.size(); i++) {
    if (detector.rows[i].pads == 0) {
      fail("{} need pads and padWidth in every row of the detector, but rows[{}] has no pads", user, i);
    }
  }
}

void checkTakesNativeClusters(const Detector& detector, const char* user)
{
  checkHasPads(detector, user);
  if (const size_t pads = mostPadsInRow(detector); pads > limits::kPadsInRow) {
    const size_t parts = (pads + limits::kPadsInRow - 1) / limits::kPadsInRow, sectors = parts * detector.sectorsPerSide;
    fail("{} can count {} pads in a row, but the detector has rows of up to {}; give space points{}", user, limits::kPadsInRow, pads,
         sectors <= limits::kSectorsPerSide ? fmt::format(", or declare {} sectors per side that share out these pads", sectors) : "");
  }
}

void checkCorrectionSize(size_t padKnots, size_t driftKnots, const Detector& detector)
{
  checkRange("the correction's number of pad knots", static_cast<double>(padKnots), 2, limits::kCorrectionKnots);
  checkRange("the correction's number of drift knots", static_cast<double>(driftKnots), 2, limits::kCorrectionKnots);
  if (const size_t values = sectorRowCount(detector) * padKnots * driftKnots * 3; values > kMostCorrectionValues) {
    fail("the correction has {} values, but the limit is {}", values, kMostCorrectionValues);
  }
}

void checkCorrection(const CorrectionMap& correction, const Detector& detector)
{
  checkCorrectionSize(std::max(correction.padKnots, 0), std::max(correction.driftKnots, 0), detector);
  const std::vector<float>& shifts = correction.shifts;
  if (shifts.size() != sectorRowCount(detector) * correction.padKnots * correction.driftKnots * 3) {
    fail("the correction has {} values, but needs {} sectors x {} rows x {} x {} knots x 3", shifts.size(), sectorCount(detector),
         detector.rows.size(), correction.padKnots, correction.driftKnots);
  }
  const auto bad = std::find_if_not(shifts.begin(), shifts.end(), [](float shift) { return std::abs(shift) <= kLargestShift; });
  if (bad != shifts.end()) {
    failRange("a shift in " + placeOf(bad - shifts.begin(), shifts.size(), detector), *bad, -kLargestShift, kLargestShift, "cm");
  }
}

void checkDeadPads(const std::vector<uint8_t>& deadPads, const Detector& detector)
{
  checkHasPads(detector, "dead pads");
  if (deadPads.size() != sectorRowCount(detector) * mostPadsInRow(detector)) {
    fail("deadPads has {} values, but needs {} sectors x {} rows x {} pads", deadPads.size(), sectorCount(detector), detector.rows.size(),
         mostPadsInRow(detector));
  }
  if (deadPads.size() > kMostDeadPads) {
    fail("deadPads has {} values, but the limit is {}", deadPads.size(), kMostDeadPads);
  }
  const auto bad = std::find_if(deadPads.begin(), deadPads.end(), [](uint8_t dead) { return dead > 1; });
  if (bad != deadPads.end()) {
    fail("deadPads holds {} in {}, but takes only 0 and 1", *bad, placeOf(bad - deadPads.begin(), deadPads.size(), detector));
  }
}

void checkRowGain(const std::vector<float>& rowGain, const Detector& detector)
{
  if (rowGain.size() != sectorRowCount(detector)) {
    fail("rowGain has {} values, but needs {} sectors x {} rows", rowGain.size(), sectorCount(detector), detector.rows.size());
  }
  const auto bad = std::ranges::find_if_not(rowGain, [](float gain) { return gain >= kLeastGain && gain <= kLargestGain; });
  if (bad != rowGain.end()) {
    failRange("the relative gain in " + placeOf(bad - rowGain.begin(), rowGain.size(), detector), *bad, kLeastGain, kLargestGain, "");
  }
}

void checkSplines(const CorrectionMap& splines, const Detector& detector)
{
  constexpr float kLargestSlope = 1e7F, kLeastInterval = 1e-5F;
  if (detector.rowShape != RowShape::Straight) {
    fail("splines are only for straight rows");
  }
  checkRange("the splines' number of pad knots", splines.padKnots, 2, limits::kCorrectionKnots);
  checkRange("the splines' number of drift knots", splines.driftKnots, 2, limits::kCorrectionKnots);
  const size_t perPadKnot = splines.driftKnots * kValuesOfSplineKnot, perRow = splines.padKnots * perPadKnot;
  const std::vector<float>& values = splines.shifts;
  if (values.size() != sectorRowCount(detector) * perRow || values.size() > kMostCorrectionValues) {
    fail("the splines have {} values, but need {} sectors x {} rows x {} x {} knots x 4 x 4, and at most {}", values.size(),
         sectorCount(detector), detector.rows.size(), splines.padKnots, splines.driftKnots, kMostCorrectionValues);
  }
  for (size_t i = 0; i < values.size(); i++) {
    if (const double most = i % kValuesOfSplineKnot < 3 ? kLargestShift : kLargestSlope; !(std::abs(values[i]) <= most)) {
      failRange("a value of the splines in " + placeOf(i, values.size(), detector), values[i], -most, most, "");
    }
  }
  const auto rises = [&](size_t first, size_t stride, size_t knots) {
    bool does = values[first] == 0 && values[first + (knots - 1) * stride] == 1;
    for (size_t knot = 1; knot < knots; knot++) {
      does = does && values[first + knot * stride] >= values[first + (knot - 1) * stride] + kLeastInterval;
    }
    return does;
  };
  for (size_t row = 0; row < values.size(); row += perRow) {
    if (!rises(row + 3, perPadKnot, splines.padKnots) || !rises(row + 7, kValuesOfSplineKnot, splines.driftKnots)) {
      fail("the places of the splines' knots in {} do not rise from 0 to 1", placeOf(row, values.size(), detector));
    }
  }
}

void checkPadMap(const char* name, const std::vector<float>& values, const Detector& detector)
{
  checkTakesNativeClusters(detector, name);
  if (values.size() != sectorRowCount(detector) * mostPadsInRow(detector)) {
    fail("{} has {} values, but needs {} sectors x {} rows x {} pads", name, values.size(), sectorCount(detector), detector.rows.size(),
         mostPadsInRow(detector));
  }
  const auto bad = std::ranges::find_if_not(values, [](float value) { return value >= 0 && value <= limits::kAdc; });
  if (bad != values.end()) {
    failRange(fmt::format("{} in {}", name, placeOf(bad - values.begin(), values.size(), detector)), *bad, 0, limits::kAdc, "");
  }
}

void checkCalibrationNumbers(const Calibration& calibration)
{
  checkRange("bz", calibration.bz, -200, 200, "kG");
  checkRange("timeBins", calibration.timeBins, 0, limits::kTimeBins);
  checkRange("driftPerBin", calibration.driftPerBin, 1e-3F, 100, "cm");
  checkRange("timeOffset", calibration.timeOffset, -double{limits::kTimeBins}, limits::kTimeBins, "time bins");
}

void checkCalibration(const Calibration& calibration, const Detector& detector)
{
  checkCalibrationNumbers(calibration);
  if (!calibration.correction.shifts.empty()) {
    checkCorrection(calibration.correction, detector);
  }
  if (!calibration.deadPads.empty()) {
    checkDeadPads(calibration.deadPads, detector);
  }
  if (!calibration.rowGain.empty()) {
    checkRowGain(calibration.rowGain, detector);
  }
  if (!calibration.splines.shifts.empty()) {
    checkSplines(calibration.splines, detector);
  }
  for (const PadMap& map : kPadMaps) {
    if (!(calibration.*map.values).empty()) {
      checkPadMap(map.key, calibration.*map.values, detector);
    }
  }
}

} // namespace gputpc::internal

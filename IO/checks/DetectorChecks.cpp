#include "IO/checks/DetectorChecks.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr double kLargestShift = 50; // cm

void checkRow(const PadRow& row, const PadRow* below, int32_t sectorsPerSide)
{
  checkRange("x", row.x, 0.1F, kLargestLength, "cm");
  checkRange("height", row.height, 0.001F, 100, "cm");
  checkRange("padWidth", row.padWidth, row.pads > 0 ? 0.001F : 0, 100, "cm");
  checkRange("pads", row.pads, 0, limits::kPadsInRow);
  if (below != nullptr && row.x <= below->x) {
    fail("x is {} after {}, but rows must run from the inside out", row.x, below->x);
  }
  // Both limits leave a factor of 2, for surveyed positions. They catch lengths in mm.
  if (below != nullptr && row.x - below->x < (row.height + below->height) / 4) {
    fail("at x = {} and with a height of {} cm it overlaps the row at x = {}", row.x, row.height, below->x);
  }
  const double sectorWidth = 2 * row.x * std::tan(std::numbers::pi / sectorsPerSide);
  if (static_cast<float>(row.pads) * row.padWidth > 2 * sectorWidth) {
    fail("{} pads of {} cm do not fit a sector that is {:.1f} cm wide there", row.pads, row.padWidth, sectorWidth);
  }
}

// No term may reach 100 times the nominal field inside the gas.
void checkFieldShape(const Detector& detector)
{
  const double r = detector.rows.back().x, z = detector.halfLength;
  const std::array<double, 10> monomials{1, r, r, z, r * r, r * r, r * z, r * r, r * z, z * z};
  for (size_t axis = 0; axis < detector.fieldShape.size(); axis++) {
    for (size_t term = 0; term < monomials.size(); term++) {
      const double most = 100 / monomials[term];
      checkRange(fmt::format("fieldShape[{}][{}]", axis, term), detector.fieldShape[axis][term], -most, most);
    }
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
  checkRange("sectorsPerSide", detector.sectorsPerSide, kFewestSectorsPerSide, limits::kSectorsPerSide);
  checkRange("halfLength", detector.halfLength, 1, kLargestLength, "cm");
  checkRange("firstSectorAngle", detector.firstSectorAngle.value_or(0), -2 * std::numbers::pi, 2 * std::numbers::pi, "radians");
  checkRange("the number of rows", static_cast<double>(detector.rows.size()), kFewestRows, limits::kRows);
  for (size_t i = 0; i < detector.rows.size(); i++) {
    within(fmt::format("rows[{}]", i),
           [&] { checkRow(detector.rows[i], i > 0 ? &detector.rows[i - 1] : nullptr, detector.sectorsPerSide); });
  }
  checkFieldShape(detector);
  checkRange("radiationLength", detector.radiationLength, 1, 1e30F, "cm");
  checkRange("density", detector.density, 0, 5, "g/cm3");
  checkRange("diffusionT", detector.diffusionT, 0, 1, "cm/sqrt(cm)");
  checkRange("diffusionL", detector.diffusionL, 0, 1, "cm/sqrt(cm)");
}

void checkHasPads(const Detector& detector, const char* user)
{
  for (size_t i = 0; i < detector.rows.size(); i++) {
    if (detector.rows[i].pads == 0) {
      fail("{} need pads and padWidth in every row of the detector, but rows[{}] has no pads", user, i);
    }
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
  checkHasPads(detector, "corrections");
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
  const auto bad = std::find_if(deadPads.begin(), deadPads.end(), [](uint8_t dead) { return dead > 1; });
  if (bad != deadPads.end()) {
    fail("deadPads holds {} in {}, but takes only 0 and 1", *bad, placeOf(bad - deadPads.begin(), deadPads.size(), detector));
  }
}

void checkCalibration(const Calibration& calibration, const Detector& detector)
{
  checkRange("bz", calibration.bz, -200, 200, "kG");
  checkRange("timeBins", calibration.timeBins, 0, limits::kTimeBins);
  checkRange("driftPerBin", calibration.driftPerBin, 1e-3F, 100, "cm");
  checkRange("timeOffset", calibration.timeOffset, -double{limits::kTimeBins}, limits::kTimeBins, "time bins");
  if (!calibration.correction.shifts.empty()) {
    checkCorrection(calibration.correction, detector);
  }
  if (!calibration.deadPads.empty()) {
    checkDeadPads(calibration.deadPads, detector);
  }
}

} // namespace gputpc::internal

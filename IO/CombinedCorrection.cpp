// The weighted sum of two correction maps.
#include <algorithm>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "gputpc/Frame.h"

namespace gputpc {
using namespace internal;
namespace {

size_t valuesPerRow(const CorrectionMap& map) { return size_t{3} * map.padKnots * map.driftKnots; }

// Of all sectors together.
size_t rowsOfMap(const CorrectionMap& map)
{
  checkRange("a correction's number of pad knots", map.padKnots, 2, limits::kCorrectionKnots);
  checkRange("a correction's number of drift knots", map.driftKnots, 2, limits::kCorrectionKnots);
  if (map.shifts.size() % valuesPerRow(map) != 0) {
    fail("a correction has {} values, which is no multiple of {} x {} knots x 3", map.shifts.size(), map.padKnots, map.driftKnots);
  }
  return map.shifts.size() / valuesPerRow(map);
}

// Where a knot of one axis lies on an axis of the same length with other knots.
struct BetweenKnots {
  size_t below;
  float share; // of the way to the next

  BetweenKnots(int32_t knot, int32_t knots, int32_t otherKnots)
      : below(std::min(knot * (otherKnots - 1) / (knots - 1), otherKnots - 2)),
        share(static_cast<float>(knot * (otherKnots - 1)) / static_cast<float>(knots - 1) - static_cast<float>(below))
  {
  }

  float mix(float atBelow, float atNext) const { return (1 - share) * atBelow + share * atNext; }
};

// The map is linear between its knots, as it is for the tracker.
void addScaled(CorrectionMap& sum, const CorrectionMap& map, float scale)
{
  const size_t nextPad = size_t{3} * map.driftKnots;
  float* to = sum.shifts.data();
  for (size_t row = 0; row < map.shifts.size(); row += valuesPerRow(map)) {
    for (int32_t padKnot = 0; padKnot < sum.padKnots; padKnot++) {
      const BetweenKnots pad(padKnot, sum.padKnots, map.padKnots);
      for (int32_t driftKnot = 0; driftKnot < sum.driftKnots; driftKnot++) {
        const BetweenKnots drift(driftKnot, sum.driftKnots, map.driftKnots);
        const float* from = &map.shifts[row + pad.below * nextPad + drift.below * 3];
        for (size_t axis = 0; axis < 3; axis++, from++) {
          *to++ += scale * pad.mix(drift.mix(from[0], from[3]), drift.mix(from[nextPad], from[nextPad + 3]));
        }
      }
    }
  }
}

} // namespace

CorrectionMap combineCorrections(const CorrectionMap& first, float scale, const CorrectionMap& second, float secondScale)
{
  checkRange("the correction's scale", scale, -kLargestCorrectionScale, kLargestCorrectionScale);
  checkRange("the second correction's scale", secondScale, -kLargestCorrectionScale, kLargestCorrectionScale);
  CorrectionMap sum;
  size_t rows = 0;
  for (const CorrectionMap* map : {&first, &second}) {
    if (map->shifts.empty()) {
      continue;
    }
    if (rows > 0 && rowsOfMap(*map) != rows) {
      fail("the corrections are for different detectors: one has {} rows in all sectors, and the other {}", rows, rowsOfMap(*map));
    }
    rows = rowsOfMap(*map);
    sum.padKnots = std::max(sum.padKnots, map->padKnots);
    sum.driftKnots = std::max(sum.driftKnots, map->driftKnots);
  }
  if (rows * valuesPerRow(sum) > kMostCorrectionValues) {
    fail("the sum of the corrections has {} values, but the limit is {}", rows * valuesPerRow(sum), kMostCorrectionValues);
  }
  sum.shifts.resize(rows * valuesPerRow(sum));
  addScaled(sum, first, scale);
  addScaled(sum, second, secondScale);
  return sum;
}

} // namespace gputpc

#include "IO/SampledCorrection.h"

#include <algorithm>
#include <cmath>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr size_t kAlongPads = 0, kAlongDrift = 1;

// The knots of one axis of a row.
using Places = std::vector<double>;

Places evenPlaces(size_t count)
{
  Places places(count);
  std::ranges::generate(places, [knot = 0., count]() mutable { return knot++ / static_cast<double>(count - 1); });
  return places;
}

// Both ends and the row's own knots between them. The longest intervals are halved until there are `count`, if there are fewer.
Places ownPlaces(const RowCorrection& row, size_t axis, size_t count)
{
  constexpr double kLeastDistance = 1e-3;
  Places own = row.knots[axis], places{0};
  std::erase_if(own, [](double place) { return !(place > 0 && place < 1 - kLeastDistance); });
  std::ranges::sort(own);
  std::ranges::copy_if(own, std::back_inserter(places), [&](double place) { return place > places.back() + kLeastDistance; });
  places.push_back(1);
  while (places.size() < count) {
    auto longest = places.begin() + 1;
    for (auto end = longest; end != places.end(); ++end) {
      longest = *end - end[-1] > *longest - longest[-1] ? end : longest;
    }
    places.insert(longest, (*longest + longest[-1]) / 2);
  }
  return places;
}

// The shift, its slope along the drift, that along the pads, and the mixed one.
std::array<Shift, 4> termsAt(const RowCorrection& row, double across, double depth)
{
  constexpr double kStep = 1e-5;
  std::array<Shift, 4> terms{};
  for (const double aside : {-kStep, kStep}) {
    for (const double deeper : {-kStep, kStep}) {
      const Shift shift = row.at(across + aside, depth + deeper);
      const std::array divisors{4., 4 * deeper, 4 * aside, 4 * aside * deeper};
      for (size_t i = 0; i < terms.size() * shift.size(); i++) {
        terms[i / shift.size()][i % shift.size()] += shift[i % shift.size()] / divisors[i / shift.size()];
      }
    }
  }
  return terms;
}

// The most that a straight line or a cubic between two knots is off at its quarters, on a few lines along one axis.
double errorAlong(const RowCorrection& row, size_t axis, const Places& places, bool isCubic)
{
  double most = 0;
  for (const double other : evenPlaces(5)) {
    const auto at = [&](double place) { return axis == kAlongPads ? termsAt(row, place, other) : termsAt(row, other, place); };
    for (size_t knot = 1; knot < places.size(); knot++) {
      const double length = places[knot] - places[knot - 1];
      const auto before = at(places[knot - 1]), after = at(places[knot]);
      for (const double t : {0.25, 0.5, 0.75}) {
        const Shift truth = at(places[knot - 1] + t * length)[0];
        for (size_t i = 0, slope = axis == kAlongPads ? 2 : 1; i < truth.size(); i++) {
          const double rise = after[0][i] - before[0][i];
          const double bend = t * (1 - t) * ((1 - t) * (length * before[slope][i] - rise) - t * (length * after[slope][i] - rise));
          most = std::max(most, std::abs(before[0][i] + t * rise + (isCubic ? bend : 0) - truth[i]));
        }
      }
    }
  }
  return most;
}

struct SampledAxis {
  size_t knots = 2;
  double error = 0;
};

// The fewest knots from `least` to `most` that keep the rows within half the tolerance.
SampledAxis fewestKnots(const std::vector<RowCorrection>& rows, size_t axis, size_t least, size_t most, bool isCubic)
{
  for (size_t knots = least;; knots = std::min(knots + knots / 3 + 1, most)) {
    double error = 0;
    for (const RowCorrection& row : rows) {
      error = std::max(error, errorAlong(row, axis, isCubic ? ownPlaces(row, axis, knots) : evenPlaces(knots), isCubic));
    }
    if (error <= kSamplingTolerance / 2 || knots >= most) {
      return {knots, error};
    }
  }
}

void addToTable(CorrectionMap& table, const RowCorrection& row)
{
  const Places depths = evenPlaces(table.driftKnots);
  for (const double across : evenPlaces(table.padKnots)) {
    for (const double depth : depths) {
      std::ranges::transform(row.at(across, depth), std::back_inserter(table.shifts),
                             [](double shift) { return static_cast<float>(shift); });
    }
  }
}

void addToSplines(CorrectionMap& splines, const RowCorrection& row)
{
  const Places depths = ownPlaces(row, kAlongDrift, splines.driftKnots);
  for (const double across : ownPlaces(row, kAlongPads, splines.padKnots)) {
    for (const double depth : depths) {
      const std::array places{across, depth, 0., 0.};
      for (size_t term = 0; const auto& [x, y, z] : termsAt(row, across, depth)) {
        for (const double value : {x, y, z, places[term++]}) {
          splines.shifts.push_back(static_cast<float>(value));
        }
      }
    }
  }
}

} // namespace

double sampleCorrection(Calibration& calibration, size_t sectorRows, const std::function<RowCorrection(size_t sectorRow)>& ofRow)
{
  constexpr size_t kSampleStep = 61;                         // a prime, so that all rows and sectors take part
  constexpr size_t kMostInTable = 24, kMostFurtherKnots = 8; // along one axis
  std::vector<RowCorrection> sample;
  std::array<size_t, 2> ownKnots{};
  for (size_t sectorRow = 0; sectorRow < sectorRows; sectorRow++) {
    RowCorrection row = ofRow(sectorRow);
    ownKnots = {std::max(ownKnots[0], ownPlaces(row, kAlongPads, 0).size()), std::max(ownKnots[1], ownPlaces(row, kAlongDrift, 0).size())};
    if (sectorRow % kSampleStep == 0) {
      sample.push_back(std::move(row));
    }
  }
  SampledAxis pads = fewestKnots(sample, kAlongPads, 2, kMostInTable, false),
              drift = fewestKnots(sample, kAlongDrift, 2, kMostInTable, false);
  const bool isCubic = pads.error + drift.error > kSamplingTolerance;
  if (isCubic) {
    pads = fewestKnots(sample, kAlongPads, ownKnots[0], ownKnots[0] + kMostFurtherKnots, true);
    drift = fewestKnots(sample, kAlongDrift, ownKnots[1], ownKnots[1] + kMostFurtherKnots, true);
  }
  CorrectionMap map{static_cast<int32_t>(pads.knots), static_cast<int32_t>(drift.knots), {}};
  const size_t values = sectorRows * pads.knots * drift.knots * (isCubic ? kValuesOfSplineKnot : Shift().size());
  if (values > kMostCorrectionValues) {
    fail("the correction needs {} x {} knots per row and so {} values, but the limit is {}", pads.knots, drift.knots, values,
         kMostCorrectionValues);
  }
  map.shifts.reserve(values);
  for (size_t sectorRow = 0; sectorRow < sectorRows; sectorRow++) {
    (isCubic ? addToSplines : addToTable)(map, ofRow(sectorRow));
  }
  if (!std::ranges::all_of(map.shifts, [](float shift) { return std::abs(shift) < kSamplingTolerance / 2; })) {
    (isCubic ? calibration.splines : calibration.correction) = std::move(map);
  }
  return pads.error + drift.error;
}

} // namespace gputpc::internal

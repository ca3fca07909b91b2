#include "IO/O2Splines.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "IO/DumpSections.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RawChecks.h"

namespace gputpc::internal {
namespace {

// The file is two sizes, the object and its buffer. These are places in the object.
constexpr size_t kObjectBytes = 4552, kRowCountAt = 76, kLengthsAt = 80, kShiftOfZAt = 88, kPerVAt = 92, kAnglesAt = 108, kO2RowsAt = 404;
constexpr size_t kGridCountAt = 4268, kStrideAt = 4472, kMarginAt = 4496, kCorrectsAt = 4504, kDriftAt = 4508;
// The buffer has a table for the rows, one for the rows of all sectors, one for the grids, then the knots and the values.
constexpr uint64_t kRowEntry = 32, kSectorRowEntry = 56, kGridEntry = 168;
constexpr uint64_t kBufferAt = 16 + kObjectBytes, kSectorRowsAt = kBufferAt + kPageRows * kRowEntry;
constexpr uint64_t kGridsAt = kSectorRowsAt + kPageSectors * kPageRows * kSectorRowEntry;
constexpr size_t kValuesPerKnot = 12;
constexpr int32_t kMostSplineKnots = 256;

uint64_t alignedInBuffer(uint64_t offset, uint64_t step) { return kBufferAt + (offset - kBufferAt + step - 1) / step * step; }

size_t sideOf(size_t sector) { return sector / (kPageSectors / 2); }

// The weights of the value and the slope at the two knots about a place. Beyond the knots, the nearest cubic goes on.
struct Hermite {
  size_t first;
  std::array<std::array<double, 2>, 2> weights{}; // [knot][value, slope]

  Hermite(const std::vector<float>& knots, double at) : first(std::upper_bound(knots.begin() + 1, knots.end() - 1, at) - knots.begin() - 1)
  {
    const double length = knots[first + 1] - knots[first], t = (at - knots[first]) / length, rise = t * t * (3 - 2 * t);
    weights = {{{1 - rise, length * t * (1 - t) * (1 - t)}, {rise, length * t * t * (t - 1)}}};
  }
};

} // namespace

Shift O2RowSpline::at(double u, double v) const
{
  constexpr double kLargestShift = 100, kBeyondGas = 0.1; // cm, and a share of the length
  const Hermite inU(mKnotsU, (std::min(std::max(u, -mFarthestU), mFarthestU) - mFirstU) * mPerU * mKnotsU.back());
  const double depth = std::min(std::max(v, -kBeyondGas * mLength), (1 + kBeyondGas) * mLength);
  const Hermite inV(mKnotsV, (depth - mFirstV) * mPerV / (1 - mFirstV * mPerV) * mKnotsV.back());
  Shift shift{};
  for (size_t corner = 0; corner < 4; corner++) {
    const size_t stepU = corner % 2, stepV = corner / 2;
    const float* values = &mValues[((inV.first + stepV) * mKnotsU.size() + inU.first + stepU) * kValuesPerKnot];
    for (size_t term = 0; term < 4; term++) {
      const double weight = inU.weights[stepU][term / 2] * inV.weights[stepV][term % 2];
      for (double& component : shift) {
        component += weight * *values++;
      }
    }
  }
  return std::ranges::any_of(shift, [](double component) { return std::abs(component) > kLargestShift; }) ? Shift{} : shift;
}

std::array<std::vector<double>, 2> O2RowSpline::knots() const
{
  std::array<std::vector<double>, 2> places;
  for (const float knot : mKnotsU) {
    places[0].push_back(mFirstU + knot / (mPerU * mKnotsU.back()));
  }
  for (const float knot : mKnotsV) {
    places[1].push_back(mFirstV + knot * (1 - mFirstV * mPerV) / (mPerV * mKnotsV.back()));
  }
  return places;
}

template <class T>
T O2Splines::member(size_t offset) const
{
  T value{};
  std::memcpy(&value, &mObject[offset], sizeof(value));
  return value;
}

O2Splines::O2Splines(const std::filesystem::path& file)
    : mPath(file), mFile(within(file, [&] { return InputFile(file, kLargestDump); })), mObject(kObjectBytes)
{
  within(file, [&] {
    if (const auto size = mFile.valueAt<uint64_t>(0); size != kObjectBytes) {
      fail("its object has {} bytes, but that of O2's version of October 2024 has {}; the layout of another version cannot be read", size,
           kObjectBytes);
    }
    mFile.read(kBufferAt - kObjectBytes, mObject);
    if (const auto rows = member<uint32_t>(kRowCountAt); rows != kPageRows) {
      fail("it has {} rows, but ALICE has {}", rows, kPageRows);
    }
    readGrids();
  });
}

void O2Splines::readGrids()
{
  const auto count = member<int32_t>(kGridCountAt);
  checkRange("the number of grids", count, 1, kPageRows);
  mValuesAt = kGridsAt + count * kGridEntry;
  for (uint64_t entry = kGridsAt; std::cmp_less(mGrids.size(), count); entry += kGridEntry) {
    const uint64_t area = alignedInBuffer(mValuesAt, 8), areaOfV = alignedInBuffer(area + mFile.valueAt<uint32_t>(entry + 32), 8);
    mGrids.push_back({readKnots(area, mFile.valueAt<int32_t>(entry + 60)), readKnots(areaOfV, mFile.valueAt<int32_t>(entry + 124))});
    mValuesAt = area + mFile.valueAt<uint32_t>(entry);
  }
  mValuesAt = alignedInBuffer(mValuesAt, 16);
}

std::vector<float> O2Splines::readKnots(uint64_t offset, int32_t count) const
{
  checkRange("the number of a spline's knots", count, 2, kMostSplineKnots);
  std::vector<float> knots;
  for (int32_t i = 0; i < count; i++) {
    knots.push_back(mFile.valueAt<float>(offset + 2 * sizeof(float) * i));
    if (!std::isfinite(knots[i]) || (i > 0 && knots[i] <= knots[i - 1])) {
      fail("byte {}: the knots of a spline do not rise", offset);
    }
  }
  return knots;
}

O2Splines::Row O2Splines::row(size_t index) const { return member<Row>(kO2RowsAt + index * sizeof(Row)); }
std::array<float, 2> O2Splines::sineAndCosine(size_t sector) const
{
  return member<std::array<float, 2>>(kAnglesAt + sector * 2 * sizeof(float));
}
float O2Splines::length(size_t sector) const { return member<float>(kLengthsAt + sideOf(sector) * sizeof(float)); }
float O2Splines::shiftOfZ() const { return member<float>(kShiftOfZAt); }
O2Splines::Drift O2Splines::drift() const { return member<Drift>(kDriftAt); }
bool O2Splines::corrects() const { return member<uint8_t>(kCorrectsAt) != 0; }

O2RowSpline O2Splines::spline(size_t sector, size_t rowIndex) const
{
  return within(mPath, [&] {
    const auto grid = mFile.valueAt<int32_t>(kBufferAt + rowIndex * kRowEntry);
    const auto rowOffset = mFile.valueAt<uint64_t>(kBufferAt + rowIndex * kRowEntry + 8), stride = member<uint64_t>(kStrideAt);
    checkRange("a row's grid", grid, 0, static_cast<double>(mGrids.size() - 1));
    checkRange("the place of a row's values", static_cast<double>(std::max(rowOffset, stride)), 0, static_cast<double>(mFile.size()));
    O2RowSpline spline;
    spline.mKnotsU = mGrids[grid][0], spline.mKnotsV = mGrids[grid][1];
    spline.mValues.resize(spline.mKnotsU.size() * spline.mKnotsV.size() * kValuesPerKnot);
    mFile.read(mValuesAt + sector * stride + rowOffset, std::as_writable_bytes(std::span(spline.mValues)));
    spline.mFirstU = row(rowIndex).firstU, spline.mPerU = row(rowIndex).perU;
    spline.mFarthestU = 2 * std::abs(spline.mFirstU) * (0.5 + member<float>(kMarginAt));
    spline.mFirstV = mFile.valueAt<float>(kSectorRowsAt + (sector * kPageRows + rowIndex) * kSectorRowEntry);
    spline.mPerV = member<float>(kPerVAt + sideOf(sector) * sizeof(float)), spline.mLength = length(sector);
    return spline;
  });
}

} // namespace gputpc::internal

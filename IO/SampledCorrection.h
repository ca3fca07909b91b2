// Turns a correction that is given as a function into a table, which is fastest, or else into splines.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "gputpc/Detector.h"

namespace gputpc::internal {

inline constexpr double kSamplingTolerance = 10e-4; // cm

using Shift = std::array<double, 3>;

// Its arguments and its knots are shares of the row and of the full drift. It is smooth between the knots, which may be in any order.
struct RowCorrection {
  std::function<Shift(double across, double depth)> at;
  std::array<std::vector<double>, 2> knots;
};

// Sets `correction`, `splines` or neither. Returns the largest error in a sample of the rows.
double sampleCorrection(Calibration& calibration, size_t sectorRows, const std::function<RowCorrection(size_t sectorRow)>& ofRow);

} // namespace gputpc::internal

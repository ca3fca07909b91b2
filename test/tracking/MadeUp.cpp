#include "test/tracking/MadeUp.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "Detector/GPUParamBuilder.h"

namespace gputpc::test {

constexpr double kToySectorAngle = 2 * std::numbers::pi / kToySectors;

State State::at(double otherX, double bz) const
{
  const auto [y, z, snp, tgl, qpt] = values;
  const double curvature = -kBending * bz * qpt, nextSnp = snp + curvature * (otherX - x);
  const double before = std::asin(snp), after = std::asin(nextSnp), between = (before + after) / 2;
  const double path = std::abs(curvature) > 1e-9 ? (after - before) / curvature : (otherX - x) / std::cos(between);
  return {otherX, {y + (otherX - x) * std::tan(between), z + tgl * path, nextSnp, tgl, qpt}};
}

State State::turned(double angle) const
{
  const auto [y, z, snp, tgl, qpt] = values;
  const double cosine = std::cos(angle), sine = std::sin(angle);
  return {x * cosine + y * sine, {y * cosine - x * sine, z, std::sin(std::asin(snp) - angle), tgl, qpt}};
}

Detector toyDetector(int sectorsPerSide, int nRows, float rowDistance)
{
  Detector detector;
  detector.sectorsPerSide = sectorsPerSide;
  detector.halfLength = 200;
  detector.firstSectorAngle = 0;
  detector.density = 0;
  for (int row = 0; row < nRows; row++) {
    const float x = 60 + rowDistance * static_cast<float>(row);
    const auto pads = static_cast<int>(4 * x * std::tan(std::numbers::pi / sectorsPerSide));
    detector.rows.push_back({x, rowDistance, 0.5F, std::min(pads, limits::kPadsInRow)});
  }
  return detector;
}

Calibration toyCalibration()
{
  Calibration calibration;
  calibration.bz = kToyField;
  calibration.timeBins = 410;
  calibration.driftPerBin = 0.5F;
  return calibration;
}

gpu::GPUParam toyParam(const Detector& detector, const Calibration& calibration)
{
  gpu::GPUParam param{};
  gpu::describeDetector(param, detector);
  gpu::describeCalibration(param, calibration);
  gpu::describeFrame(param, {calibration.driftPerBin, calibration.timeOffset}, true);
  return param;
}

State Helix::inSector(int sector, double x) const
{
  return State{0, {0, z0, std::sin(phi - sector * kToySectorAngle), tgl, qpt}}.at(x, kToyField);
}

std::vector<gputpc_space_point> Helix::points(int firstRow, int lastRow) const
{
  const Detector detector = toyDetector();
  std::vector<gputpc_space_point> all;
  for (int row = firstRow; row <= lastRow; row++) {
    for (int sector = 0; sector < kToySectors; sector++) {
      const State state = inSector(sector, detector.rows[row].x);
      const bool ahead = std::cos(phi - sector * kToySectorAngle) > 0 && std::abs(state.values[kSnp]) < 0.95;
      if (ahead && std::abs(state.values[kY]) < state.x * std::tan(kToySectorAngle / 2)) {
        const State lab = state.turned(-sector * kToySectorAngle);
        all.push_back({static_cast<float>(lab.x), static_cast<float>(lab.values[kY]), static_cast<float>(lab.values[kZ]),
                       sector + (lab.values[kZ] < 0 ? kToySectors : 0), row, 100, 0, 0});
        break;
      }
    }
  }
  return all;
}

} // namespace gputpc::test

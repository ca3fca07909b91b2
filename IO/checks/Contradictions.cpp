#include "IO/checks/Contradictions.h"

#include <algorithm>
#include <cmath>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr size_t kSampleSize = 1000; // a share is then known to 1.6% or better
constexpr size_t kFewestOddities = 10;

struct SampledCluster {
  size_t sectorRow;
  float pad, time; // in pads and time bins
};

template <class Make>
auto evenSample(size_t count, const Make& make)
{
  std::vector<decltype(make(0))> sample;
  const size_t size = std::min(count, kSampleSize);
  sample.reserve(size);
  for (size_t i = 0; i < size; i++) {
    sample.push_back(make(i * count / size));
  }
  return sample;
}

// In percent. It is 0 unless that exceeds `tolerated`, and the clusters are more than a few.
template <class Sample, class Test>
size_t oddPercent(const Sample& sample, size_t tolerated, const Test& isOdd)
{
  const size_t odd = std::ranges::count_if(sample, isOdd);
  return odd >= kFewestOddities && 100 * odd > tolerated * sample.size() ? 100 * odd / sample.size() : 0;
}

// `depths` are drift lengths over halfLength, so the gas reaches from 0 to 1. Pile-up and noise fill a triggered readout, which
// commonly lasts for 1.25 drift times: that puts up to a fifth of the clusters beyond the gas, but next to none beyond 1.3.
size_t percentOutsideGas(const std::vector<float>& depths)
{
  const size_t near = oddPercent(depths, 33, [](float depth) { return depth < -0.05F || depth > 1.05F; });
  return std::max(near, oddPercent(depths, 10, [](float depth) { return depth < -0.05F || depth > 1.3F; }));
}

std::vector<SampledCluster> sampleNative(const Clusters& clusters)
{
  size_t sectorRow = 0, endOfRow = clusters.nativeInRow[0];
  return evenSample(clusters.native.size(), [&](size_t index) {
    while (index >= endOfRow) {
      endOfRow += clusters.nativeInRow[++sectorRow];
    }
    const gputpc_cluster& cluster = clusters.native[index];
    return SampledCluster{sectorRow, static_cast<float>(cluster.pad) / 64, static_cast<float>(cluster.timeAndFlags & 0xFFFFFF) / 64};
  });
}

std::vector<std::string> contradictionsOfNative(const Clusters& clusters, const Detector& detector, const Calibration& calibration)
{
  const std::vector<SampledCluster> sample = sampleNative(clusters);
  std::vector<std::string> found;
  std::vector<float> depths;
  depths.reserve(sample.size());
  for (const SampledCluster& cluster : sample) {
    depths.push_back((cluster.time - calibration.timeOffset) * calibration.driftPerBin / detector.halfLength);
  }
  if (const size_t percent = calibration.continuous ? 0 : percentOutsideGas(depths)) {
    const auto [least, most] = std::ranges::minmax(depths);
    found.push_back(
        fmt::format("about {}% of the clusters lie outside the gas, as their drifts run from {:.0f} to {:.0f} cm and halfLength is {}; {}",
                    percent, least * detector.halfLength, most * detector.halfLength, detector.halfLength,
                    most - least > 1.3F ? "if this is no triggered event, set continuous; else check driftPerBin"
                                        : "check timeOffset and driftPerBin"));
  }
  const auto isLate = [&](const SampledCluster& cluster) { return cluster.time >= static_cast<float>(calibration.timeBins + 1); };
  if (const size_t percent = oddPercent(sample, 1, isLate)) {
    found.push_back(fmt::format("about {}% of the clusters lie beyond the frame's length of {} timeBins", percent, calibration.timeBins));
  }
  const auto padsOf = [&](const SampledCluster& cluster) { return detector.rows[cluster.sectorRow % detector.rows.size()].pads; };
  const auto isBeyondRow = [&](const SampledCluster& cluster) { return cluster.pad >= static_cast<float>(padsOf(cluster) + 1); };
  if (const size_t percent = oddPercent(sample, 1, isBeyondRow)) {
    found.push_back(
        fmt::format("about {}% of the clusters lie beyond their row's pads; check the detector, and that they are in the order of sectors "
                    "and then rows",
                    percent));
  }
  const size_t stride = mostPadsInRow(detector);
  const auto isOnDeadPad = [&](const SampledCluster& cluster) {
    const size_t pad = std::min<size_t>(std::lround(cluster.pad), padsOf(cluster) - 1);
    return calibration.deadPads[cluster.sectorRow * stride + pad] != 0;
  };
  if (const size_t percent = calibration.deadPads.empty() ? 0 : oddPercent(sample, 50, isOnDeadPad)) {
    found.push_back(fmt::format("about {}% of the clusters lie on dead pads; deadPads must be 1 where a pad gives no signal", percent));
  }
  return found;
}

std::vector<std::string> contradictionsOfPoints(std::span<const gputpc_space_point> points, const Detector& detector, bool continuous)
{
  const auto sample = evenSample(points.size(), [&](size_t index) { return points[index]; });
  if (continuous) {
    const auto lacksSide = [&](const gputpc_space_point& point) {
      return point.sector < 0 && std::abs(point.z) > 1.05F * detector.halfLength;
    };
    if (const size_t percent = detector.sides == Sides::Both ? oddPercent(sample, 10, lacksSide) : 0) {
      return {
          fmt::format("about {}% of the points have no sector and lie beyond halfLength, where the sign of z does not tell the side; "
                      "give their sectors",
                      percent)};
    }
    return {};
  }
  std::vector<float> depths;
  depths.reserve(sample.size());
  for (const gputpc_space_point& point : sample) {
    const float side = detector.sides == Sides::Both ? std::copysign(1.F, point.z) : (detector.sides == Sides::A ? 1.F : -1.F);
    depths.push_back(1 - side * point.z / detector.halfLength);
  }
  if (const size_t percent = percentOutsideGas(depths)) {
    return {
        fmt::format("about {}% of the points lie outside the gas, whose halfLength is {} cm; z must be in cm from the electrode, and "
                    "if this is no triggered event, set continuous",
                    percent, detector.halfLength)};
  }
  return {};
}

} // namespace

std::vector<std::string> findContradictions(const Clusters& clusters, const Detector& detector, const Calibration& calibration)
{
  return clusters.native.empty() ? contradictionsOfPoints(clusters.points, detector, calibration.continuous)
                                 : contradictionsOfNative(clusters, detector, calibration);
}

} // namespace gputpc::internal

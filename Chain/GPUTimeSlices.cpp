#include "Chain/GPUTimeSlices.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "Chain/GPUOmissions.h"
#include "Detector/GPUGeometry.h"

namespace gputpc::gpu {
namespace {

// To within a tick of what the conversion finds.
int32_t tickOfPoint(const GPUParam& param, const gputpc_space_point& point)
{
  const DetectorParam& detector = param.detector;
  const bool onSideA = point.sector >= 0        ? point.sector < detector.sectorsPerSide
                       : detector.onlySide != 0 ? detector.onlySide > 0
                                                : point.z >= 0;
  return ticksIn(param, detector.halfLength - (onSideA ? point.z : -point.z));
}

} // namespace

TickRange ticksOf(const TrackingInput& frame, const GPUParam& param, uint32_t timeBins)
{
  if (frame.points.empty()) {
    return {0, static_cast<int32_t>(std::lround((timeBins + 1.) / param.frame.binsPerTick))};
  }
  TickRange ticks{0, ticksIn(param, param.detector.halfLength) + 1};
  for (const gputpc_space_point& point : frame.points) {
    const int32_t tick = tickOfPoint(param, point);
    ticks = {std::min(ticks.first, tick), std::max(ticks.end, tick + 1)};
  }
  return ticks;
}

struct TimeSlices::Slice {
  std::vector<uint32_t> placeInFrame, clustersInRow;
  std::vector<gputpc_cluster> clusters;
  std::vector<gputpc_space_point> points;
};

TimeSlices::TimeSlices(const TrackingInput& frame, const GPUParam& param, TickRange ticks)
    : mFrame(frame), mFirstTick(ticks.first), mTicksPerBin(1. / param.frame.binsPerTick)
{
  constexpr double kDriftsOfOverlap = 1.1, kMostBins = 1e7; // the second bounds the memory for space points far apart
  mTicksPerBin = std::max(mTicksPerBin, (ticks.end - ticks.first) / kMostBins);
  mOverlap = static_cast<uint32_t>(kDriftsOfOverlap * ticksIn(param, param.detector.halfLength) / mTicksPerBin) + 1;
  const double binsPerTick = 1 / mTicksPerBin;
  mBinOf.reserve(frame.size());
  for (const gputpc_cluster& cluster : frame.clusters) {
    mBinOf.push_back(static_cast<uint32_t>((cluster.timeAndFlags & 0xFFFFFF) * binsPerTick));
  }
  for (const gputpc_space_point& point : frame.points) {
    mBinOf.push_back(static_cast<uint32_t>((tickOfPoint(param, point) - mFirstTick) * binsPerTick));
  }
  mBefore.resize(std::ranges::max(mBinOf) + 2);
  for (const uint32_t bin : mBinOf) {
    mBefore[bin + 1]++;
  }
  std::partial_sum(mBefore.begin(), mBefore.end(), mBefore.begin());
}

uint32_t TimeSlices::clustersBetween(int64_t firstBin, int64_t endBin) const
{
  return mBefore[std::min<int64_t>(endBin, frameBins())] - mBefore[std::max<int64_t>(firstBin, 0)];
}

int32_t TimeSlices::tickAt(int64_t bin) const
{
  return mFirstTick + static_cast<int32_t>(static_cast<double>(std::clamp<int64_t>(bin, 0, frameBins())) * mTicksPerBin);
}

uint32_t TimeSlices::mostClustersInSlice(uint32_t sliceBins) const
{
  uint32_t most = 0;
  for (int64_t core = 0; core < frameBins(); core += sliceBins) {
    most = std::max(most, clustersBetween(core - mOverlap, core + sliceBins + mOverlap));
  }
  return most;
}

TimeSlices::Slice TimeSlices::cut(int64_t firstBin, int64_t endBin) const
{
  Slice slice;
  slice.placeInFrame.reserve(clustersBetween(firstBin, endBin));
  slice.clusters.reserve(mFrame.points.empty() ? slice.placeInFrame.capacity() : 0);
  const auto takeFrom = [&](auto from, uint32_t first, uint32_t count, auto& to) {
    const size_t before = to.size();
    for (uint32_t i = first; i < first + count; i++) {
      if (mBinOf[i] >= firstBin && mBinOf[i] < endBin) {
        slice.placeInFrame.push_back(i);
        to.push_back(from[i]);
      }
    }
    return static_cast<uint32_t>(to.size() - before);
  };
  uint32_t first = 0;
  for (const uint32_t count : mFrame.clustersInRow) {
    slice.clustersInRow.push_back(takeFrom(mFrame.clusters, first, count, slice.clusters));
    first += count;
  }
  takeFrom(mFrame.points, 0, mFrame.points.size(), slice.points);
  return slice;
}

TrackingOutput TimeSlices::process(uint32_t sliceBins, const Process& processSlice) const
{
  struct Kept {
    std::vector<gputpc_track> tracks;
    std::vector<gputpc_track_extras> extras;
    std::vector<uint32_t> hits;
  };
  const auto kept = std::make_shared<Kept>();
  std::vector<Omission> omissions;
  for (int64_t core = 0; core < frameBins(); core += sliceBins) {
    const int64_t end = core + sliceBins;
    if (clustersBetween(core - mOverlap, end) == 0 || clustersBetween(core, end + mOverlap) == 0) {
      continue; // a track has clusters before its middle and after it
    }
    const Slice slice = cut(core - mOverlap, end + mOverlap);
    const TickRange wanted{core == 0 ? INT32_MIN : tickAt(core), end >= frameBins() ? INT32_MAX : tickAt(end)};
    const TrackingOutput found =
        processSlice({slice.clusters, slice.clustersInRow, slice.points}, {tickAt(core - mOverlap), tickAt(end + mOverlap) + 1}, wanted);
    for (gputpc_track track : found.tracks) {
      track.firstHit += static_cast<uint32_t>(kept->hits.size());
      kept->tracks.push_back(track);
    }
    kept->extras.insert(kept->extras.end(), found.extras.begin(), found.extras.end());
    std::ranges::transform(found.hits, std::back_inserter(kept->hits), [&](uint32_t hit) { return slice.placeInFrame[hit]; });
    addOmissions(omissions, found.omissions);
  }
  return {kept->tracks, kept->extras, kept->hits, sliceBins, {kept, kept, {}}, std::move(omissions)};
}

} // namespace gputpc::gpu

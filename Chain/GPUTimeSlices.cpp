#include "Chain/GPUTimeSlices.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputpc::gpu {

struct TimeSlices::Slice {
  std::vector<uint32_t> placeInFrame, clustersInRow;
  std::vector<gputpc_cluster> clusters;
  std::vector<gputpc_space_point> points;
};

TimeSlices::TimeSlices(const TrackingInput& frame, const GPUParam& param, const Calibration& calibration)
    : mFrame(frame), mOverlap(static_cast<uint32_t>(1.1F * param.halfLength / calibration.driftPerBin) + 1)
{
  mBinOf.reserve(frame.clusters.size() + frame.points.size());
  for (const gputpc_cluster& cluster : frame.clusters) {
    mBinOf.push_back((cluster.timeAndFlags & 0xFFFFFF) / 64);
  }
  for (const gputpc_space_point& point : frame.points) {
    const float fromElectrode = point.sector < 0 ? std::abs(point.z) : point.sector < param.sectorsPerSide ? point.z : -point.z;
    mBinOf.push_back(static_cast<uint32_t>(std::clamp((frame.largestAbsZ - fromElectrode) / calibration.driftPerBin, 0.F, 1e7F)));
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
    std::vector<uint32_t> hits;
  };
  const auto kept = std::make_shared<Kept>();
  for (int64_t core = 0; core < frameBins(); core += sliceBins) {
    if (clustersBetween(core, core + sliceBins) == 0) {
      continue;
    }
    const Slice slice = cut(core - mOverlap, core + sliceBins + mOverlap);
    const TrackingOutput found =
        processSlice({slice.clusters, slice.clustersInRow, slice.points, mFrame.largestAbsZ}, sliceBins + 2 * mOverlap);
    for (gputpc_track track : found.tracks) {
      const auto hits = found.hits.subspan(track.firstHit, track.nHits);
      if (const int64_t bin = mBinOf[slice.placeInFrame[hits[hits.size() / 2]]]; bin >= core && bin < core + sliceBins) {
        track.firstHit = static_cast<uint32_t>(kept->hits.size());
        kept->tracks.push_back(track);
        std::ranges::transform(hits, std::back_inserter(kept->hits), [&](uint32_t hit) { return slice.placeInFrame[hit]; });
      }
    }
  }
  return {kept->tracks, kept->hits, sliceBins, kept};
}

} // namespace gputpc::gpu

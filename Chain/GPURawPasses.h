// The work on a frame's raw data. Where the memory allows, one run goes from there to the tracks, and the clusters stay on the device.
#pragma once

#include "Chain/GPUFrameData.h"
#include "Chain/GPUPassRunner.h"
#include "Chain/GPUResultBlocks.h"

namespace gputpc::gpu {

class RawPasses {
 public:
  explicit RawPasses(PassRunner& passes) : mPasses(passes) {}

  using WhileResident = std::function<void(const Resident&, TrackingOutput&)>;

  // Throws NotEnoughMemory unless the whole frame fits. It calls `next` while the tracks are on their way to the host.
  TrackingOutput findTracks(const SortedRawData& raw, const WhileResident& next);
  // In as many runs of sectors as the memory demands. The output has no tracks.
  TrackingOutput findClusters(const SortedRawData& raw);
  // By row, time and pad.
  std::vector<gputpc_digit> decode(const SortedRawData& raw, int32_t sector);

 private:
  size_t mostImageBytes() const;
  Capacities likelyCapacities(double samples) const;
  // It goes on to the tracks if there is a `next`.
  TrackingOutput run(const SortedRawData& raw, SectorRange sectors, const WhileResident& next);

  PassRunner& mPasses;
  ResultBlocks mClusterBlocks, mTrackBlocks;
  Capacities mLastCapacities; // that sufficed for so many samples
  double mLastSamples = 0;
};

} // namespace gputpc::gpu

// Cuts a continuous frame into overlapping slices of time, and puts their tracks together.
// A slice keeps the tracks whose middle cluster lies in its core, and reaches a full drift time beyond it, so it sees all of them.
#pragma once

#include "Chain/GPUChainTracking.h"

namespace gputpc::gpu {

class TimeSlices {
 public:
  using Process = std::function<TrackingOutput(const TrackingInput&, uint32_t lengthInBins)>;

  TimeSlices(const TrackingInput& frame, const GPUParam& param, const Calibration& calibration);

  uint32_t frameBins() const { return static_cast<uint32_t>(mBefore.size() - 1); }
  // Shorter slices would be nearly all overlap.
  uint32_t shortestUsefulBins() const { return mOverlap / 8 + 1; }
  uint32_t mostClustersInSlice(uint32_t sliceBins) const;
  TrackingOutput process(uint32_t sliceBins, const Process& processSlice) const;

 private:
  struct Slice;
  uint32_t clustersBetween(int64_t firstBin, int64_t endBin) const;
  Slice cut(int64_t firstBin, int64_t endBin) const;

  TrackingInput mFrame;
  uint32_t mOverlap;
  std::vector<uint32_t> mBinOf;  // by cluster
  std::vector<uint32_t> mBefore; // clusters before each bin
};

} // namespace gputpc::gpu

// Cuts a continuous frame into overlapping slices of time, and puts their tracks together.
// A slice keeps the tracks whose middle lies in its core. It reaches a full drift time beyond the core, so it sees these tracks
// and all that compete with them, as the whole frame does.
#pragma once

#include <functional>

#include "Chain/GPUFrameData.h"

namespace gputpc::gpu {

// The ticks that a frame's clusters may have. `param` describes the frame's clock.
TickRange ticksOf(const TrackingInput& frame, const GPUParam& param, uint32_t timeBins);

class TimeSlices {
 public:
  using Process = std::function<TrackingOutput(const TrackingInput&, TickRange filled, TickRange wanted)>;

  TimeSlices(const TrackingInput& frame, const GPUParam& param, TickRange ticks);

  uint32_t frameBins() const { return static_cast<uint32_t>(mBefore.size() - 1); }
  // Shorter slices would be nearly all overlap.
  uint32_t shortestUsefulBins() const { return mOverlap / 8 + 1; }
  uint32_t mostClustersInSlice(uint32_t sliceBins) const;
  TrackingOutput process(uint32_t sliceBins, const Process& processSlice) const;

 private:
  struct Slice;
  uint32_t clustersBetween(int64_t firstBin, int64_t endBin) const;
  int32_t tickAt(int64_t bin) const;
  Slice cut(int64_t firstBin, int64_t endBin) const;

  TrackingInput mFrame;
  int32_t mFirstTick;
  double mTicksPerBin;
  uint32_t mOverlap;             // bins
  std::vector<uint32_t> mBinOf;  // by cluster
  std::vector<uint32_t> mBefore; // clusters before each bin
};

} // namespace gputpc::gpu

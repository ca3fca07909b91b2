// Cuts a continuous frame into overlapping slices of time, and puts their tracks together.
// A slice keeps the tracks whose middle lies in its core. It reaches a full drift time beyond the core, so it sees these tracks
// and all that compete with them, as the whole frame does.
//
// The host's threads share each pass over the clusters. While a GPU tracks one slice, they join the one before and cut the next.
#pragma once

#include <functional>

#include "Chain/GPUResultBlocks.h"

namespace gputpc::gpu {

// The ticks that a frame's clusters may have. `param` describes the frame's clock.
TickRange ticksOfNative(const GPUParam& param, uint32_t timeBins);
TickRange ticksOf(const TrackingInput& frame, const GPUParam& param, uint32_t timeBins);

class TimeSlices {
 public:
  using Process = std::function<TrackingOutput(const TrackingInput&, TickRange filled, TickRange wanted)>;

  struct Joined {
    std::vector<gputpc_track> tracks; // the three only grow, so they may be longer than the result
    std::vector<gputpc_track_extras> extras;
    std::vector<uint32_t> hits;
  };
  // Kept from frame to frame, as fresh memory is slow to get and to fill.
  struct Memory {
    ResultBlocks slices;
    std::shared_ptr<Joined> joined;
  };

  TimeSlices(GPUReconstruction& rec, Memory& memory, const TrackingInput& frame, const GPUParam& param, TickRange ticks);

  uint32_t frameBins() const { return static_cast<uint32_t>(mParts.front().before.size() - 1); }
  // Shorter slices would be nearly all overlap.
  uint32_t shortestUsefulBins() const { return mOverlap / 8 + 1; }
  uint32_t mostClustersInSlice(uint32_t sliceBins) const;
  TrackingOutput process(uint32_t sliceBins, const Process& processSlice) const;

 private:
  // Consecutive clusters. A row's usually come in about the order of time, so a slice takes most bundles whole or not at all.
  struct Bundle {
    static constexpr uint32_t kClusters = 128;
    int32_t earliestBin, latestBin;
  };
  // One thread's stretch of the frame's clusters. That of native ones consists of whole rows.
  struct Part {
    uint32_t first, end;
    size_t firstRow, endRow;
    std::vector<uint32_t> before{}; // its clusters before each bin
    std::vector<Bundle> bundles{};

    Bundle bundleOf(uint32_t cluster) const { return bundles[(cluster - first) / Bundle::kClusters]; }
    uint32_t endOfBundle(uint32_t cluster) const { return cluster + Bundle::kClusters - (cluster - first) % Bundle::kClusters; }
  };
  struct Slice;

  void divide(size_t nParts);
  static int32_t binOf(const gputpc_cluster& cluster);
  int32_t binOf(const gputpc_space_point& point) const;
  template <class Cluster>
  void survey(std::span<const Cluster> all, Part& part) const;
  uint32_t clustersBetween(const Part& part, int64_t firstBin, int64_t endBin) const;
  uint32_t clustersBetween(int64_t firstBin, int64_t endBin) const;
  int32_t tickAt(int64_t bin) const;
  template <class Cluster>
  std::span<const Cluster> cut(std::span<const Cluster> all, int64_t firstBin, int64_t endBin, Slice& slice) const;
  void cut(int64_t firstBin, int64_t endBin, Slice& slice) const;
  void join(Slice& slice, TrackingOutput& output) const;

  GPUReconstruction& mRec;
  Memory& mMemory;
  TrackingInput mFrame;
  const GPUParam& mParam;
  int32_t mFirstTick;
  double mTicksPerBin, mBinsPerTick;
  uint32_t mOverlap; // bins
  std::vector<Part> mParts;
};

} // namespace gputpc::gpu

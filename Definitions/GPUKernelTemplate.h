// What every kernel derives from, and how its threads share out the work.
#pragma once

#include "Definitions/GPULanes.h"

namespace gputpc::gpu {

enum class RecoStep : uint32_t { Decoding, Clustering, Conversion, SectorTracking, Merging, Fit, Refit, Vertexing, Compression, Utility };

// The settings, the detector, the calibration and the frame: Detector/GPUParam.h.
struct Param;
using KernelParam = const Param&;

// A kernel adds `kStep`, its `Args`, and a function template Thread<iKernel, F>(), where F is the lane type.
// Args holds spans, followed by plain values.
struct GPUKernelTemplate {
  struct GPUSharedMemory {};
};

constexpr int32_t kNoItem = -1;

// The indices first, first + step, ... below last.
struct IndexRange {
  uint32_t first, last, step;

  GPUdi() IndexRange from(uint32_t offset) const { return {first + offset, last + offset, step}; }
  GPUdi() IndexRange begin() const { return *this; }
  GPUdi() uint32_t end() const { return last; }
  GPUdi() uint32_t operator*() const { return first; }
  GPUdi() void operator++() { first += step; }
  GPUdi() bool operator!=(uint32_t limit) const { return first < limit; }
  // Removes the first index and returns it, or kNoItem.
  GPUdi() int32_t take() { return first < last ? static_cast<int32_t>((first += step) - step) : kNoItem; }
};

// A thread's share of `count` items, which it takes `width` at a time.
// Neighbouring GPU threads take neighbouring items; a CPU thread takes one stretch.
GPUdi() IndexRange shareOfItems(uint32_t count, uint32_t width, uint32_t thread, uint32_t threads)
{
#ifdef GPUTPC_DEVICE_CODE
  return {thread * width, count, threads * width};
#else
  const uint32_t stretch = (count / (threads * width) + 1) * width;
  const uint32_t last = (thread + 1) * stretch;
  return {thread * stretch, last < count ? last : count, width};
#endif
}

constexpr uint32_t kTeamSize = 8; // their words fill one read from memory
GPUdi() uint32_t teamSize(uint32_t threadsOfBlock) { return threadsOfBlock % kTeamSize == 0 ? kTeamSize : 1; }

// for (uint32_t i : GPUitems(n)): this thread's items. GPUlaneGroups gives the first item of each group of lanes.
#define GPUitems(count) shareOfItems(count, 1, get_global_id(0), get_global_size(0))
#define GPUlaneGroups(count) shareOfItems(count, kLanes<F>, get_global_id(0), get_global_size(0))
// The items of a whole block, whose threads share the work on each.
#define GPUblockItems(count) shareOfItems(count, 1, get_group_id(0), get_num_groups(0))
// This thread's share of the parts of one such item.
#define GPUitemsInBlock(count) \
  (IndexRange{static_cast<uint32_t>(get_local_id(0)), static_cast<uint32_t>(count), static_cast<uint32_t>(get_local_size(0))})
// An item of a few dozen parts is too small for a block. On a GPU it goes to a team of threads, which share its parts.
#define GPUteamItems(count) \
  shareOfItems(count, 1, get_global_id(0) / teamSize(get_local_size(0)), get_global_size(0) / teamSize(get_local_size(0)))
#define GPUitemsInTeam(count)                                                                                     \
  (IndexRange{static_cast<uint32_t>(get_local_id(0)) % teamSize(get_local_size(0)), static_cast<uint32_t>(count), \
              teamSize(get_local_size(0))})
// The same for the first part of each group of lanes.
#define GPUlaneGroupsInBlock(count)                                                             \
  (IndexRange{static_cast<uint32_t>(get_local_id(0) * kLanes<F>), static_cast<uint32_t>(count), \
              static_cast<uint32_t>(get_local_size(0) * kLanes<F>)})

// The indices from `first` on. Lanes beyond `end` repeat the last one.
template <class F>
GPUdi() Int<F> lanesFrom(uint32_t first, uint32_t end)
{
  return min(Lanes<F>::indices() + static_cast<int32_t>(first), Int<F>(static_cast<int32_t>(end) - 1));
}

// The items of one group of lanes. Lanes beyond the count repeat the last item, so that they read valid memory.
template <class F>
struct LaneItems {
  Int<F> index;
  Mask<F> active;

  GPUdi() LaneItems(uint32_t first, uint32_t count)
      : index(lanesFrom<F>(first, count)), active(Lanes<F>::indices() < static_cast<int32_t>(count - first))
  {
    GPUbarrierWarp();
  }
};

// Where a thread's scratch memory of `length` values per lane starts. Neighbouring threads access theirs together,
// so one value lies nThreads x lanes after the other.
template <class F>
GPUdi() int32_t scratchStart(int32_t length, int32_t nThreads, int32_t iBlock, int32_t iThread)
{
  return (iBlock * length * nThreads + iThread) * kLanes<F>;
}

} // namespace gputpc::gpu

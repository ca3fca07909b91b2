// What every kernel derives from, and how its threads share out the work.
#pragma once

#include "Definitions/GPUParam.h"
#include "Definitions/GPUSpan.h"

namespace gputpc::gpu {

enum class RecoStep : uint32_t { Conversion, SectorTracking, Merging, Fit, Refit, Utility };

// A kernel adds `kStep`, its `Args` and
//   template <int iKernel, class F> GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
// where F is the lane type. Args holds spans, followed by at most two 32-bit values.
struct GPUKernelTemplate {
  struct GPUSharedMemory {};
};

#define GPUTPC_THREAD_PARAMETERS                                                                            \
  int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory &smem, \
      GPUconstantref() const GPUParam &param, const Args &args

// The indices first, first + step, ... below last.
struct IndexRange {
  uint32_t first, last, step;

  GPUdi() IndexRange from(uint32_t offset) const { return {first + offset, last + offset, step}; }
  GPUdi() IndexRange begin() const { return *this; }
  GPUdi() uint32_t end() const { return last; }
  GPUdi() uint32_t operator*() const { return first; }
  GPUdi() void operator++() { first += step; }
  GPUdi() bool operator!=(uint32_t limit) const { return first < limit; }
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

// for (uint32_t i : GPUitems(n)): this thread's items. GPUlaneGroups gives the first item of each group of lanes.
#define GPUitems(count) shareOfItems(count, 1, get_global_id(0), get_global_size(0))
#define GPUlaneGroups(count) shareOfItems(count, kLanes<F>, get_global_id(0), get_global_size(0))
// The items of a whole block, whose threads share the work on each.
#define GPUblockItems(count) shareOfItems(count, 1, get_group_id(0), get_num_groups(0))

} // namespace gputpc::gpu

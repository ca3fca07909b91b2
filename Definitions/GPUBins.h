// Sorts items into bins: a kernel enlists them, a scan turns the counts into starts, and GPUBinsKernel lists them.
// The order inside a bin is that of the atomics, so no result may depend on it.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUKernelTemplate.h"
#include "Definitions/GPUMath.h"

namespace gputpc::gpu {

struct BinPlace {
  int32_t bin; // -1 for an item that is not enlisted
  uint32_t rank;
};

struct Bins {
  Span<uint32_t> starts; // the last bin stays empty
  Span<BinPlace> places; // by item
  Span<int32_t> items;   // by bin

  GPUdi() void enlist(uint32_t item, int32_t bin) const { places[item] = {bin, fetchAdd(starts[bin], 1)}; }
  GPUdi() uint32_t count() const { return starts[starts.size - 1]; }
};

struct GPUBinsKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Utility;
  using Args = Bins;

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t item : GPUitems(args.places.size)) {
      const BinPlace place = args.places[item];
      if (place.bin >= 0) {
        args.items[args.starts[place.bin] + place.rank] = static_cast<int32_t>(item);
      }
    }
  }
};

// Bins that put tracks of like length into neighbouring lanes, while tracks that are near in memory stay near in time.
constexpr int32_t kLengthClasses = 32, kTracksSortedTogether = 2048;

GPUdi() int32_t lengthBinOf(uint32_t track, int32_t length, int32_t nRows)
{
  return static_cast<int32_t>(track / kTracksSortedTogether + 1) * kLengthClasses - 1 - length * kLengthClasses / nRows;
}

// The items of one group of lanes. Lanes beyond the count repeat the last item, so that they read valid memory.
template <class F>
struct LaneItems {
  Int<F> index;
  Mask<F> active;

  GPUdi() LaneItems(uint32_t first, uint32_t count)
      : index(min(Lanes<F>::indices() + static_cast<int32_t>(first), Int<F>(count - 1))),
        active(Lanes<F>::indices() < static_cast<int32_t>(count - first))
  {
  }
};

// Scratch memory of `length` values for each lane of each thread, laid out so that neighbours access it together.
template <class F>
GPUdi() int32_t scratchStart(int32_t length, int32_t nThreads, int32_t iBlock, int32_t iThread)
{
  return (iBlock * length * nThreads + iThread) * kLanes<F>;
}

} // namespace gputpc::gpu

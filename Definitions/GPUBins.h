// Sorts items into bins: a kernel enlists them, a scan turns the counts into starts, and GPUBinsKernel lists them.
// The order inside a bin is that of the atomics, so no result may depend on it.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUKernelTemplate.h"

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
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t item : GPUitems(args.places.size)) {
      const BinPlace place = args.places[item];
      if (place.bin >= 0) {
        args.items[args.starts[place.bin] + place.rank] = static_cast<int32_t>(item);
      }
    }
  }
};

} // namespace gputpc::gpu

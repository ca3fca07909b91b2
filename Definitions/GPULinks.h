// Mutual best matching. Each item chooses the one that continues it best, and each accepts the best of those that chose it.
//
//   A --0.9--> C        A goes on to C. B has lost, and does not try its second choice.
//   B --0.4--> C
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

// A positive merit, with a tag in place of its last bits. Tags come from content, so no tie is broken by an index.
GPUdi() uint32_t rankOf(float merit, uint32_t tag)
{
  constexpr uint32_t kTagBits = 0x3FF;
  return (static_cast<uint32_t>(bitsOf(merit)) & ~kTagBits) | (tag & kTagBits);
}

// Items are stored plus 1, so that zeros mean no link.
struct Link {
  uint32_t chosen, rank;        // this item's choice
  uint32_t bestOffer, accepted; // among the items that chose this one
};

struct Links {
  Span<Link> byItem;

  GPUdi() void choose(uint32_t item, int32_t other, uint32_t rank) const
  {
    byItem[item].chosen = other + 1;
    byItem[item].rank = rank;
    raiseTo(byItem[other].bestOffer, rank);
  }

  // After GPULinksKernel: the item before and after this one, or -1.
  GPUdi() int32_t previous(int32_t item) const { return static_cast<int32_t>(byItem[item].accepted) - 1; }
  GPUdi() int32_t next(int32_t item) const
  {
    const int32_t chosen = static_cast<int32_t>(byItem[item].chosen) - 1;
    return chosen >= 0 && previous(chosen) == item ? chosen : -1;
  }
};

// Accepts the best offers, with a thread for each item.
struct GPULinksKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Utility;
  using Args = Links;

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t item : GPUitems(args.byItem.size)) {
      const uint32_t chosen = args.byItem[item].chosen;
      if (chosen != 0 && args.byItem[chosen - 1].bestOffer == args.byItem[item].rank) {
        raiseTo(args.byItem[chosen - 1].accepted, item + 1);
      }
    }
  }
};

} // namespace gputpc::gpu

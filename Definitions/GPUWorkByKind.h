// Sorts a block's items by the kind of work that they need, so that the threads of a warp take the same branches.
// The order inside a kind is that of the atomics, so no result may depend on it.
#pragma once

#include "Definitions/GPUAtomics.h"

namespace gputpc::gpu {

constexpr int32_t kItemsOfSortedWork = 512; // they count from 0

template <int32_t kKinds>
struct WorkByKind {
  struct Memory {
    uint32_t counts[kKinds];
    uint16_t items[kKinds][kItemsOfSortedWork];
  };
  GPUsharedref() Memory& memory;

  // All threads of the block must call these two.
  GPUdi() void begin(int32_t iThread) const
  {
    GPUbarrier();
    for (int32_t kind = 0; iThread == 0 && kind < kKinds; kind++) {
      memory.counts[kind] = 0;
    }
    GPUbarrier();
  }
  // Returns the number of items.
  GPUdi() uint32_t end() const
  {
    GPUbarrier();
    uint32_t count = 0;
    GPUunroll() for (int32_t kind = 0; kind < kKinds; kind++) { count += memory.counts[kind]; }
    return count;
  }

  GPUdi() void add(int32_t kind, uint32_t item) const
  {
    memory.items[kind][fetchAddShared(memory.counts[kind], 1)] = static_cast<uint16_t>(item);
  }
  GPUdi() int32_t operator[](uint32_t place) const
  {
    int32_t kind = 0;
    for (; kind < kKinds - 1 && place >= memory.counts[kind]; kind++) {
      place -= memory.counts[kind];
    }
    return memory.items[kind][place];
  }
};

} // namespace gputpc::gpu

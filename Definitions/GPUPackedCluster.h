// A gputpc_cluster as three words, which lanes can hold.
#pragma once

#include "Definitions/GPULanes.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

template <class F>
struct PackedCluster {
  Int<F> timeAndFlags, padAndWidths, charges;
};

GPUdi() gputpc_cluster recordOf(PackedCluster<float> words)
{
  return {static_cast<uint32_t>(words.timeAndFlags),      static_cast<uint16_t>(words.padAndWidths),
          static_cast<uint8_t>(words.padAndWidths >> 16), static_cast<uint8_t>(words.padAndWidths >> 24),
          static_cast<uint16_t>(words.charges),           static_cast<uint16_t>(words.charges >> 16)};
}

} // namespace gputpc::gpu

// The launches of the kernels on GPUs. No result depends on them.
#pragma once

#include "Backends/LaunchShape.h"
#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

constexpr LaunchTuning tuningOf(KernelName kernel)
{
  switch (kernel) {
    case KernelName::scanSumStretches:
    case KernelName::scanStretches:
      return {.blockSize = 256, .leastBlocksPerSM = 4};
    default:
      return {};
  }
}

} // namespace gputpc::gpu

// The entry points of the kernels for CUDA and HIP.
#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
// HIP's second bound counts wavefronts, not blocks, and no AMD GPU was at hand to tune it.
#define GPUTPC_LAUNCH_BOUNDS(blockSize, leastBlocksPerSM) __launch_bounds__(blockSize)
#else
#define GPUTPC_LAUNCH_BOUNDS(blockSize, leastBlocksPerSM) __launch_bounds__(blockSize, leastBlocksPerSM)
#endif

#include "Backends/CUDA/DeviceKernel.h"
#include "Backends/LaunchTuning.h"

namespace gputpc::gpu {

template <class Kernel, int iKernel, uint32_t blockSize, uint32_t leastBlocksPerSM>
GPUg() void GPUTPC_LAUNCH_BOUNDS(blockSize, leastBlocksPerSM) run(const GPUParam* GPUrestrict() param, const typename Kernel::Args args)
{
  GPUshared() typename Kernel::GPUSharedMemory smem;
  Kernel::template Thread<iKernel, float>(gridDim.x, blockDim.x, blockIdx.x, threadIdx.x, smem, *param, args);
}

template <class Kernel, int iKernel, uint32_t blockSize, uint32_t leastBlocksPerSM>
GPUg() void GPUTPC_LAUNCH_BOUNDS(blockSize, leastBlocksPerSM)
    runWithNumbers(const GPUParam* GPUrestrict() param, const typename Kernel::Args args, const ParamNumbers numbers)
{
  GPUshared() typename Kernel::GPUSharedMemory smem;
  Kernel::template Thread<iKernel, float>(gridDim.x, blockDim.x, blockIdx.x, threadIdx.x, smem, {numbers, param->detector, kAnyDetector},
                                          args);
}

template <class Kernel, int iKernel>
DeviceKernel DeviceKernel::of()
{
  constexpr LaunchTuning kTuning = tuningOf(static_cast<KernelName>(KernelId<Kernel, iKernel>::value));
  if constexpr (kTuning.takesNumbers) {
    return {reinterpret_cast<const void*>(&runWithNumbers<Kernel, iKernel, kTuning.blockSize, kTuning.leastBlocksPerSM>)};
  } else {
    return {reinterpret_cast<const void*>(&run<Kernel, iKernel, kTuning.blockSize, kTuning.leastBlocksPerSM>)};
  }
}

} // namespace gputpc::gpu

// The entry points of the kernels on a CPU.
#pragma once

#include "Backends/CPU/CPUKernel.h"
#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

template <class Kernel, int iKernel>
void runBlock(int32_t nBlocks, int32_t iBlock, const void* param, const void* args)
{
  // The compiler knows that no store in the kernel changes this copy.
  const auto ownArgs = *static_cast<const typename Kernel::Args*>(args);
  typename Kernel::GPUSharedMemory smem;
  Kernel::template Thread<iKernel, NativeFloat>(nBlocks, 1, iBlock, 0, smem, *static_cast<const GPUParam*>(param), ownArgs);
}

template <class Kernel, int iKernel>
CPUKernel CPUKernel::of()
{
  return {gpu::runBlock<Kernel, iKernel>, kLanes<NativeFloat>};
}

} // namespace gputpc::gpu

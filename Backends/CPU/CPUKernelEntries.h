// The entry points of the kernels on a CPU.
#pragma once

#include "Backends/CPU/CPUKernels.h"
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

template <uint32_t group>
CPUKernel cpuKernelOfGroup(uint32_t id)
{
  CPUKernel kernel{nullptr, kLanes<NativeFloat>};
  forEachKernel([&]<class Kernel, int iKernel>() {
    if constexpr (KernelId<Kernel, iKernel>::value % kKernelGroups == group) {
      if (KernelId<Kernel, iKernel>::value == id) {
        kernel.runBlock = runBlock<Kernel, iKernel>;
      }
    }
  });
  return kernel;
}

} // namespace gputpc::gpu

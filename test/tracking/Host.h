// Kernel code on the host's vectors, with one lane.
#pragma once

#include <vector>

#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::test {

template <class T>
gpu::Span<T> spanOf(std::vector<T>& values)
{
  return {values.data(), static_cast<uint32_t>(values.size()), 0};
}

// One launch after the other, each in three blocks with the last one first.
template <class Kernel, int iKernel = 0, int... iLater>
void runOnHost(const gpu::GPUParam& param, const typename Kernel::Args& args)
{
  constexpr int32_t kBlocks = 3;
  for (int32_t iBlock = kBlocks - 1; iBlock >= 0; iBlock--) {
    typename Kernel::GPUSharedMemory smem;
    Kernel::template Thread<iKernel, float>(kBlocks, 1, iBlock, 0, smem, param, args);
  }
  (runOnHost<Kernel, iLater>(param, args), ...);
}

} // namespace gputpc::test

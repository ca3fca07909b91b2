// How the CPU back end, compiled once, reaches the kernels, which are compiled for each instruction set.
#pragma once

#include <cstdint>

namespace gputpc::gpu {

struct CPUKernel {
  void (*runBlock)(int32_t nBlocks, int32_t iBlock, const void* param, const void* args) = nullptr;
  uint32_t lanes = 1;
};

// Kernel `id` is in group id % kKernelGroups. Each group is a translation unit.
inline constexpr uint32_t kKernelGroups = 4;
template <uint32_t group>
CPUKernel cpuKernelOfGroup(uint32_t id);

} // namespace gputpc::gpu

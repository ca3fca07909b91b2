// How the CPU back end, compiled once, reaches a kernel, which is compiled for each instruction set.
#pragma once

#include <cstdint>

namespace gputpc::gpu {

struct CPUKernel {
  void (*runBlock)(int32_t nBlocks, int32_t iBlock, const void* param, const void* args) = nullptr;
  uint32_t lanes = 1;

  template <class Kernel, int iKernel>
  static CPUKernel of();
};

} // namespace gputpc::gpu

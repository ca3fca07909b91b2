// What the dispatcher knows of the kernels. The chain, which has the kernel list, defines these functions.
#pragma once

#include <span>
#include <string_view>

#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

// A kernel's id is its place in the kernel list, which specialises this with a member `value`.
template <class Kernel, int iKernel>
struct KernelId;

struct KernelDescription {
  std::string_view name;
  RecoStep step;
  uint32_t argsBytes;
};

// By id.
std::span<const KernelDescription> kernelTable();
uint64_t kernelListHash();

} // namespace gputpc::gpu

// What the dispatcher knows of the kernels. It is handed their table by whoever has the kernel list.
#pragma once

#include <span>
#include <string_view>

#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

// A kernel's id is its place in the kernel list, which specialises this with a member `value`.
template <class Kernel, int iKernel>
struct KernelId;

// Its address stands for the kernel in code that does not see the list.
template <class Kernel, int iKernel>
inline constexpr char kKernelTag = 0;

struct KernelDescription {
  std::string_view name;
  RecoStep step;
  uint32_t argsBytes;
  uint32_t nSpans; // the spans with which its arguments begin
  const void* tag = nullptr;
};

struct KernelTable {
  std::span<const KernelDescription> kernels; // by id
  uint64_t hash;                              // a plugin must have been built for the same one
};

} // namespace gputpc::gpu

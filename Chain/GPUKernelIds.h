// All that follows from the kernel list: ids, descriptions, and the hash that a plugin must share with the core.
#pragma once

#include <array>
#include <type_traits>

#include "Base/GPUKernelTable.h"
#include "Chain/GPUKernels.h"
#include "Chain/GPUSettings.h"
#include "Definitions/GPUKernelArgs.h"
#include "Definitions/GPUPluginABI.h"

namespace gputpc::gpu {

enum class KernelName : uint32_t {
#define GPUTPC_KERNEL(name, Kernel, iKernel) name,
#include "Chain/GPUKernelList.h"
#undef GPUTPC_KERNEL
};

#define GPUTPC_KERNEL(name, Kernel, iKernel)                                                                                        \
  template <>                                                                                                                       \
  struct KernelId<Kernel, iKernel> {                                                                                                \
    static_assert(std::is_trivially_copyable_v<Kernel::Args> && sizeof(Kernel::Args) % sizeof(uint64_t) == 0, "Args needs a span"); \
    static constexpr auto value = static_cast<uint32_t>(KernelName::name);                                                          \
  };
#include "Chain/GPUKernelList.h"
#undef GPUTPC_KERNEL

inline constexpr std::array kKernels{
#define GPUTPC_KERNEL(name, Kernel, iKernel) \
  KernelDescription{#name, Kernel::kStep, sizeof(Kernel::Args), kSpansIn<Kernel::Args>, &kKernelTag<Kernel, iKernel>},
#include "Chain/GPUKernelList.h"
#undef GPUTPC_KERNEL
};

// FNV-1a over the kernels' names, the sizes of their arguments, and the layout of what they all read.
inline constexpr uint64_t kKernelListHash = [] {
  uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&hash](std::string_view name, uint64_t bytes) {
    constexpr uint64_t kPrime = 0x100000001b3;
    for (const char letter : name) {
      hash = (hash ^ static_cast<uint8_t>(letter)) * kPrime;
    }
    hash = (hash ^ bytes) * kPrime;
  };
  for (const KernelDescription& kernel : kKernels) {
    add(kernel.name, kernel.argsBytes);
    add("spans", kernel.nSpans);
  }
  add("GPUParam", sizeof(GPUParam));
#define GPUTPC_HASH_PLAIN(type, name, ...) add(#type " " #name, sizeof(type));
#define GPUTPC_HASH_SCALED(name, ...) add(#name, sizeof(Scaled));
  GPUTPC_ALL_SETTINGS(GPUTPC_HASH_PLAIN, GPUTPC_HASH_SCALED)
#undef GPUTPC_HASH_PLAIN
#undef GPUTPC_HASH_SCALED
  return hash;
}();

} // namespace gputpc::gpu

// The kernels compile in groups, side by side: kernel `id` is in the translation unit of group id % kKernelGroups.
#pragma once

#include <array>
#include <cstdint>

namespace gputpc::gpu {

inline constexpr uint32_t kKernelGroups = 4; // as in gputpc_kernel_groups()

// Entry is what a back end needs to start a kernel. It has `template <class Kernel, int iKernel> static Entry of()`.
template <class Entry, uint32_t group>
Entry entryInGroup(uint32_t id);

template <class Entry>
Entry entryOf(uint32_t id)
{
  constexpr std::array<Entry (*)(uint32_t), kKernelGroups> kGroups{entryInGroup<Entry, 0>, entryInGroup<Entry, 1>, entryInGroup<Entry, 2>,
                                                                   entryInGroup<Entry, 3>};
  return kGroups[id % kKernelGroups](id);
}

} // namespace gputpc::gpu

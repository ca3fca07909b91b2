#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

std::span<const KernelDescription> kernelTable() { return kKernels; }
uint64_t kernelListHash() { return kKernelListHash; }

} // namespace gputpc::gpu

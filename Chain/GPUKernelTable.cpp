#include "Chain/GPUKernelTable.h"

#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

KernelTable kernelTable() { return {kKernels, kKernelListHash}; }

} // namespace gputpc::gpu

// The table of the kernel list, for code that starts a GPUReconstruction and need not compile the kernels.
#pragma once

#include "Base/GPUKernelTable.h"

namespace gputpc::gpu {

KernelTable kernelTable();

} // namespace gputpc::gpu

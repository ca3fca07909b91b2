#include "Backends/LaunchTuning.h"

namespace gputpc::gpu {

std::vector<TunedKernel> tunedKernels(uint32_t blockSize)
{
  std::vector<TunedKernel> kernels;
  for (uint32_t id = 0; id < kKernels.size(); id++) {
    LaunchTuning tuning = tuningOf(static_cast<KernelName>(id));
    if (blockSize != 0) {
      tuning.blockSize = std::min(tuning.blockSize, blockSize);
    }
    kernels.push_back({kKernels[id].name, tuning});
  }
  return kernels;
}

} // namespace gputpc::gpu

// OpenCL has no launch bounds, so the limits that nvcc takes from the tuning are written into the PTX.
#pragma once

#include <string>

#include "Backends/LaunchShape.h"

namespace gputpc::gpu {

inline std::string withRegisterLimits(std::string ptx, const std::vector<TunedKernel>& kernels)
{
  constexpr uint32_t kRegistersOfSM = 65536, kMostRegistersOfThread = 255;
  for (const auto& [name, tuning] : kernels) {
    const uint32_t registers = kRegistersOfSM / (tuning.blockSize * tuning.leastBlocksPerSM);
    if (registers < kMostRegistersOfThread) {
      const size_t body = ptx.find('{', ptx.find(".entry gputpc_" + std::string(name) + "("));
      ptx.insert(body, ".maxnreg " + std::to_string(registers) + "\n");
    }
  }
  return ptx;
}

} // namespace gputpc::gpu

// What the host code of CUDA and HIP needs of the code that their device compilers make.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gputpc::gpu {

struct DeviceKernel {
  const void* function = nullptr; // takes a pointer to the GPUParam, the kernel's Args, and ParamNumbers if it is tuned so

  template <class Kernel, int iKernel>
  static DeviceKernel of();
};

struct ScanStatus {
  int32_t code; // the runtime's; 0 on success
  const char* text;
};

// Queues an exclusive scan in place. Without `scratch` it only sets `scratchBytes`.
ScanStatus queueScan(void* scratch, size_t& scratchBytes, uint32_t* values, int32_t count, void* stream);

} // namespace gputpc::gpu

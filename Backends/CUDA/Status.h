// Turns the failures of CUDA's or HIP's runtime into exceptions.
#pragma once

#include <stdexcept>

#include "Backends/Backend.h"
#include "Backends/CUDA/Runtime.h"

namespace gputpc::gpu {

using Status = GPU_API(Error_t);

// The runtime must forget a failure, or the next scan would fail with it.
inline void forgetUnlessSticky(int32_t code, const char* text)
{
  if (runtime::isSticky(runtime::takeLastError()) || runtime::isSticky(code)) {
    throw FatalError(text);
  }
}

inline bool succeeded(Status status)
{
  if (status != GPU_API(Success)) {
    forgetUnlessSticky(status, GPU_API(GetErrorString)(status));
  }
  return status == GPU_API(Success);
}

inline void check(Status status)
{
  if (!succeeded(status)) {
    throw std::runtime_error(GPU_API(GetErrorString)(status));
  }
}

} // namespace gputpc::gpu

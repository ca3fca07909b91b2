// What an OpenCL device must do to give the same bytes as the other back ends.
#pragma once

#include <string>

#include "Backends/OpenCL/OpenCL.h"

namespace gputpc::gpu {

// Empty if the device's floats are all that we need.
inline std::string roundingWarning(const std::string& device, cl_device_fp_config floats)
{
  std::string faults;
  if ((floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) == 0) {
    faults = "cannot round division and square root correctly";
  }
  if ((floats & CL_FP_DENORM) == 0) {
    faults += faults.empty() ? "flushes denormals to zero" : " and flushes denormals to zero";
  }
  return faults.empty() ? "" : device + " " + faults + ", so its tracks may differ from those of other back ends";
}

} // namespace gputpc::gpu

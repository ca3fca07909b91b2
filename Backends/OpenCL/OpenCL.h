// Khronos's C++ bindings, with failures as exceptions that say what the code means.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 210  // for clCreateProgramWithIL, which is called only where the device offers it
#define CL_HPP_MINIMUM_OPENCL_VERSION 110 // the bindings of 2023 do not compile with 120
#include <CL/opencl.hpp>
#include <stdexcept>
#include <string>

namespace gputpc::gpu {

inline void check(cl_int status)
{
  switch (status) {
    case CL_SUCCESS:
      return;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
      throw std::runtime_error("out of memory");
    case CL_INVALID_BUFFER_SIZE:
      throw std::runtime_error("the device allows no buffer that large");
    default:
      throw std::runtime_error("OpenCL error " + std::to_string(status));
  }
}

// Makes an object of the bindings, whose constructors take a pointer to the status last.
template <class Object, class... Args>
Object make(const Args&... args)
{
  cl_int status = CL_SUCCESS;
  Object object(args..., &status);
  check(status);
  return object;
}

} // namespace gputpc::gpu

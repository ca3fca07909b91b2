// Gives the driver the kernels in the form that it takes.
#pragma once

#include "Backends/OpenCL/OpenCL.h"

namespace gputpc::gpu {

cl::Program buildProgram(const cl::Context& context, const cl::Device& device);

// Empty if the plugin carries the kernels in a form that the device's driver takes.
std::string whyNoImageFor(const cl::Device& device);

} // namespace gputpc::gpu

#include "Backends/OpenCL/OpenCLProgram.h"

#include <algorithm>
#include <mutex>

#include "Backends/OpenCL/BuildCache.h"
#include "Backends/OpenCL/KernelImages.h"
#include "Backends/OpenCL/RegisterLimits.h"

namespace gputpc::gpu {
namespace {

struct Image {
  std::string bytes;
  bool isSPIRV = false;
};

bool contains(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

std::string carried(std::string_view image, const std::string& format)
{
  if (image.empty()) {
    throw std::runtime_error("the driver takes " + format + ", which this plugin was built without");
  }
  return std::string(image);
}

Image imageFor(const cl::Device& device, const std::string& platformName)
{
  if (contains(platformName, "NVIDIA")) {
    return {withRegisterLimits(carried(ptxImage(), "PTX"), tunedKernels(0))};
  }
  if (contains(device.getInfo<CL_DEVICE_IL_VERSION>(), "SPIR-V")) {
    return {carried(spirvImage(), "SPIR-V"), true};
  }
  if (contains(platformName, "Portable Computing Language")) {
    return {carried(bitcodeImage(), "LLVM bitcode")};
  }
  if (contains(platformName, "AMD")) {
    throw std::runtime_error("AMD's OpenCL driver takes no SPIR-V; use the HIP back end");
  }
  throw std::runtime_error("its driver takes neither SPIR-V, nor PoCL's bitcode, nor PTX");
}

cl::Program build(const cl::Context& context, const cl::Device& device, const Image& image)
{
  cl_int status = CL_SUCCESS;
  const size_t size = image.bytes.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(image.bytes.data());
  cl::Program program(image.isSPIRV ? clCreateProgramWithIL(context(), bytes, size, &status)
                                    : clCreateProgramWithBinary(context(), 1, &device(), &size, &bytes, nullptr, &status));
  check(status);
  const bool rounds = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  if (program.build(device, rounds ? "-cl-fp32-correctly-rounded-divide-sqrt" : "") != CL_SUCCESS) {
    std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    std::replace(log.begin(), log.end(), '\n', ' ');
    throw std::runtime_error("the driver could not build the kernels: " + log);
  }
  return program;
}

} // namespace

std::string whyNoImageFor(const cl::Device& device)
{
  try {
    imageFor(device, cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>());
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

cl::Program buildProgram(const cl::Context& context, const cl::Device& device)
{
  // Instances that start together wait for one build.
  static std::mutex building;
  const std::lock_guard lock(building);

  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const Image image = imageFor(device, platform.getInfo<CL_PLATFORM_NAME>());
  const BuildCache cache(platform.getInfo<CL_PLATFORM_VERSION>() + device.getInfo<CL_DEVICE_NAME>() + device.getInfo<CL_DRIVER_VERSION>() +
                         image.bytes);
  if (const std::string cached = cache.load(); !cached.empty()) {
    try {
      return build(context, device, {cached});
    } catch (const std::runtime_error&) {
      // The driver has changed under the same version. The build below replaces the one that it refused.
    }
  }
  cl::Program program = build(context, device, image);
  for (const auto& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
    cache.store({reinterpret_cast<const char*>(binary.data()), binary.size()});
  }
  return program;
}

} // namespace gputpc::gpu

// The back ends, and the devices that each finds on this machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gputpc/export.h"

namespace gputpc {

// Auto takes a GPU if there is one, else the CPU. All others fail where they cannot run.
enum class Backend { Auto, AnyGPU, CPU, CUDA, HIP, OCL };

// The names are AUTO, GPU, CPU, CUDA, HIP and OCL, and are read in any case.
GPUTPC_API const char* backendName(Backend backend);
GPUTPC_API Backend backendFromName(std::string_view name);

struct Device {
  Backend backend = Backend::CPU;
  int32_t platform = 0; // OpenCL only
  int32_t index = 0;
  std::string name;
  size_t memoryBytes = 0;
  bool isGPU = false;
};

// A device that is there, but that this build cannot run on.
struct UnusableDevice {
  Device device;
  std::string reason;
};

// A back end's usable devices or, if it has none, the reason.
struct BackendStatus {
  Backend backend = Backend::CPU;
  std::vector<Device> devices;
  std::string whyUnavailable;
  std::vector<UnusableDevice> unusable{};
};

GPUTPC_API std::vector<BackendStatus> listBackends();

// What the machine, the cgroups and the batch system let this process use.
struct HostResources {
  int32_t coresOfJob = 1; // shared by all of the job's processes on this machine
  int32_t coresOfProcess = 1;
  size_t memoryBytes = 0; // shared likewise
};

GPUTPC_API HostResources hostResources();

} // namespace gputpc

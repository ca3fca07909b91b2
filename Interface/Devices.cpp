#include "gputpc/Devices.h"

#include <algorithm>
#include <array>

#include "Base/JobResources.h"
#include "Chain/GPUKernelTable.h"
#include "IO/checks/Errors.h"
#include "Interface/Backends.h"

namespace gputpc {
namespace {

struct KnownBackend {
  const char* name;
  gpu::BackendType type;
};

// In the order of the enum Backend.
constexpr std::array<KnownBackend, 6> kBackends{{{"AUTO", gpu::BackendType::Auto},
                                                 {"GPU", gpu::BackendType::AnyGPU},
                                                 {"CPU", gpu::BackendType::CPU},
                                                 {"CUDA", gpu::BackendType::CUDA},
                                                 {"HIP", gpu::BackendType::HIP},
                                                 {"OCL", gpu::BackendType::OCL}}};

const KnownBackend& known(Backend backend)
{
  if (static_cast<size_t>(backend) >= kBackends.size()) {
    internal::fail("there is no back end {}", static_cast<int>(backend));
  }
  return kBackends[static_cast<size_t>(backend)];
}

Backend backendOf(gpu::BackendType type)
{
  const auto hasType = [type](const KnownBackend& backend) { return backend.type == type; };
  return static_cast<Backend>(std::find_if(kBackends.begin(), kBackends.end(), hasType) - kBackends.begin());
}

} // namespace

gpu::BackendType internal::typeOf(Backend backend) { return known(backend).type; }

Device internal::publicDevice(const gpu::DeviceDescription& device)
{
  return {backendOf(device.type), device.platform, device.device, device.name, device.memoryBytes, device.isGPU};
}

const char* backendName(Backend backend) { return known(backend).name; }

Backend backendFromName(std::string_view name)
{
  for (const KnownBackend& backend : kBackends) {
    if (internal::lowerCase(name) == internal::lowerCase(backend.name)) {
      return backendOf(backend.type);
    }
  }
  internal::fail("there is no back end {}; the names are AUTO, GPU, CPU, CUDA, HIP and OCL", internal::inQuotes(name));
}

std::vector<BackendStatus> listBackends()
{
  std::vector<BackendStatus> backends;
  for (const gpu::BackendDescription& description : gpu::GPUReconstruction::listBackends(gpu::kernelTable())) {
    backends.push_back({backendOf(description.type), {}, description.whyUnavailable});
    for (const gpu::DeviceDescription& device : description.devices) {
      backends.back().devices.push_back(internal::publicDevice(device));
    }
    for (const gpu::DeviceDescription& device : description.unusableDevices) {
      backends.back().unusable.push_back({internal::publicDevice(device), device.whyUnusable});
    }
  }
  return backends;
}

HostResources hostResources()
{
  const gpu::JobResources job = gpu::jobResources();
  return {job.coresOfJob, job.coresOfProcess, job.memoryBytes};
}

} // namespace gputpc

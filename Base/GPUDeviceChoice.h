// Chooses the back end and the device that the options ask for, and starts it. Failures throw gputpc::Error.
#pragma once

#include <memory>
#include <string_view>

#include "Base/GPUReconstruction.h"
#include "Definitions/GPUPluginABI.h"

namespace gputpc::gpu {

struct OpenDevice {
  const PluginTable* table;
  std::shared_ptr<PluginInstance> instance;
  DeviceDescription description;
  bool sharesHostMemory;
};

std::string_view backendLabel(BackendType type);
BackendDescription describeBackend(const KernelTable& kernels, BackendType type);
// The device logs through `options`, which must outlive its use.
OpenDevice openDevice(const KernelTable& kernels, BackendOptions& options);

} // namespace gputpc::gpu

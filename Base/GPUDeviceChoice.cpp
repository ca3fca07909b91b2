#include "Base/GPUDeviceChoice.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "Base/GPUPluginLoader.h"
#include "gputpc/Error.h"

namespace gputpc::gpu {
namespace {

constexpr int32_t kMostThreads = 4096;
constexpr int32_t kLargestBlock = 1024;

std::vector<PluginDevice> devicesOf(const PluginTable& table)
{
  std::vector<PluginDevice> devices;
  const auto add = [](void* list, const PluginDevice* device) { static_cast<std::vector<PluginDevice>*>(list)->push_back(*device); };
  if (const PluginError error = table.listDevices(add, &devices)) {
    throw Error(error);
  }
  return devices;
}

DeviceDescription describe(BackendType type, const PluginDevice& device)
{
  return {type, device.platform, device.device, device.name, device.memoryBytes, device.isGPU, device.whyUnusable};
}

bool isUsable(const PluginDevice& device) { return device.whyUnusable[0] == '\0'; }

std::string nameOf(BackendType type, const PluginDevice& device)
{
  const std::string platform = type == BackendType::OCL ? fmt::format("platform {} ", device.platform) : "";
  return fmt::format("{}device {} ({})", platform, device.device, device.name);
}

std::string whyUnusable(BackendType type, const PluginDevice& device)
{
  return fmt::format("{} cannot be used: {}", nameOf(type, device), device.whyUnusable);
}

// The first GPU among the usable devices that the options allow or, if they name the back end, the first other device.
PluginDevice chooseDevice(BackendType type, const std::vector<PluginDevice>& devices, const BackendOptions& options)
{
  const PluginDevice* chosen = nullptr;
  std::vector<std::string> known, refused;
  for (const PluginDevice& device : devices) {
    const bool platformFits = type != BackendType::OCL || options.platform < 0 || options.platform == device.platform;
    const bool deviceFits = options.device < 0 || options.device == device.device;
    if (platformFits && deviceFits && !isUsable(device)) {
      refused.push_back(whyUnusable(type, device));
    } else if (platformFits && deviceFits && (chosen == nullptr || (device.isGPU && !chosen->isGPU))) {
      chosen = &device;
    }
    known.push_back(nameOf(type, device));
  }
  const bool needsGPU = type == BackendType::OCL && options.type != type;
  if (!refused.empty() && (chosen == nullptr || (needsGPU && !chosen->isGPU))) {
    throw Error(fmt::format("{}", fmt::join(refused, "; ")));
  }
  if (chosen == nullptr) {
    throw Error(fmt::format("it has no such device, only {}", fmt::join(known, ", ")));
  }
  if (needsGPU && !chosen->isGPU) {
    throw Error(fmt::format("{} is not a GPU", chosen->name));
  }
  return *chosen;
}

void logTo(void* options, const char* message)
{
  if (const auto& log = static_cast<BackendOptions*>(options)->log) {
    log(message);
  }
}

OpenDevice openBackend(const KernelTable& kernels, BackendType type, BackendOptions& options)
{
  const std::vector<std::string> names = pluginNames(type);
  const std::vector<std::filesystem::path> folders = pluginFolders();
  const PluginTable& table = loadPlugin(kernels.hash, names, folders);
  const PluginDevice device = chooseDevice(type, devicesOf(table), options);
  const PluginOptions pluginOptions{device.platform, device.device, options.threads, options.blockSize, logTo, &options};
  PluginInstance* instance = nullptr;
  if (const PluginError error = table.create(&pluginOptions, &instance)) {
    throw Error(error);
  }
  return {&table, {instance, table.destroy}, describe(type, device), device.sharesHostMemory};
}

std::vector<BackendType> candidatesFor(BackendType type)
{
  switch (type) {
    case BackendType::Auto:
      return {BackendType::CUDA, BackendType::HIP, BackendType::OCL, BackendType::CPU};
    case BackendType::AnyGPU:
      return {BackendType::CUDA, BackendType::HIP, BackendType::OCL};
    default:
      return {type};
  }
}

void checkRange(std::string_view name, int32_t value, int32_t most)
{
  if (value < 0 || value > most) {
    throw Error(fmt::format("{} must be from 1 to {}, or 0 for the default, not {}", name, most, value));
  }
}

} // namespace

std::string_view backendLabel(BackendType type)
{
  constexpr std::array<std::string_view, 6> kLabels{"AUTO", "GPU", "CPU", "CUDA", "HIP", "OCL"};
  return kLabels.at(static_cast<size_t>(type));
}

BackendDescription describeBackend(const KernelTable& kernels, BackendType type)
{
  BackendDescription backend{type, {}, {}, {}};
  std::vector<std::string> reasons;
  try {
    for (const PluginDevice& device : devicesOf(loadPlugin(kernels.hash, pluginNames(type), pluginFolders()))) {
      if (isUsable(device)) {
        backend.devices.push_back(describe(type, device));
      } else {
        backend.unusableDevices.push_back(describe(type, device));
        reasons.push_back(whyUnusable(type, device));
      }
    }
  } catch (const Error& error) {
    reasons.emplace_back(error.what());
  }
  if (backend.devices.empty()) {
    backend.whyUnavailable = fmt::format("{}", fmt::join(reasons, "; "));
  }
  return backend;
}

OpenDevice openDevice(const KernelTable& kernels, BackendOptions& options)
{
  checkRange("the number of threads", options.threads, kMostThreads);
  checkRange("the block size", options.blockSize, kLargestBlock);
  std::vector<std::string> reasons;
  for (const BackendType type : candidatesFor(options.type)) {
    if (type == BackendType::CPU && options.type == BackendType::Auto && options.log) {
      options.log(fmt::format("AUTO takes the CPU: {}", fmt::join(reasons, "; ")));
    }
    try {
      return openBackend(kernels, type, options);
    } catch (const Error& error) {
      reasons.push_back(fmt::format("{} is unavailable: {}", backendLabel(type), error.what()));
    }
  }
  throw Error(fmt::format("{}", fmt::join(reasons, "; ")));
}

} // namespace gputpc::gpu

// The HIP plugin for AMD, which only decides whether to load the real one, libgputpc_hip_kernels.so.
// ROCm 5 aborts a process that holds kernels without code for one of the visible GPUs, even if only the host uses HIP.
// So the GPUs are listed through HSA, the layer below HIP, before any kernel is in the process.
#include <dlfcn.h>
#include <hsa/hsa.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "Backends/Backend.h"

namespace gputpc::gpu {
namespace {

// Such as gfx90a, in HSA's order.
std::vector<std::string> architecturesOfGPUs()
{
  std::vector<std::string> found;
  const auto add = [](hsa_agent_t agent, void* list) {
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    std::array<char, 65> name{};
    hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, name.data());
    if (type == HSA_DEVICE_TYPE_GPU) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name.data());
    }
    return HSA_STATUS_SUCCESS;
  };
  if (hsa_init() == HSA_STATUS_SUCCESS) {
    hsa_iterate_agents(add, &found);
  }
  return found;
}

// HSA has applied ROCR_VISIBLE_DEVICES, and HIP narrows that list again. In doubt a GPU counts as visible.
bool isVisibleToHIP(size_t gpu)
{
  const char* chosen = std::getenv("HIP_VISIBLE_DEVICES");
  if (chosen == nullptr || *chosen == '\0') {
    chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  }
  const std::string list = chosen != nullptr ? chosen : "";
  return list.empty() || list.find_first_not_of("0123456789,") != std::string::npos ||
         ("," + list + ",").find("," + std::to_string(gpu) + ",") != std::string::npos;
}

bool isBuiltFor(const std::string& architecture)
{
  std::istringstream built(GPUTPC_ARCHITECTURES);
  for (std::string entry; std::getline(built, entry, ',');) {
    if (entry.substr(0, entry.find(':')) == architecture) { // features such as :xnack- may follow
      return true;
    }
  }
  return false;
}

struct Decision {
  const PluginTable* real = nullptr;
  std::vector<PluginDevice> refused{};
  std::string whyNone = "the driver finds no GPU";
};

Decision loadRealPlugin()
{
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&loadRealPlugin), &own);
  const auto file = std::filesystem::path(own.dli_fname).replace_filename("libgputpc_hip_kernels.so");
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "gputpc_plugin") : nullptr;
  if (entry == nullptr) {
    return {.whyNone = file.string() + " cannot be loaded: " + dlerror()};
  }
  return {.real = reinterpret_cast<decltype(&gputpc_plugin)>(entry)()};
}

Decision decide()
{
  Decision decision;
  std::string lacking;
  const std::vector<std::string> architectures = architecturesOfGPUs();
  for (size_t gpu = 0; gpu < architectures.size(); gpu++) {
    if (isVisibleToHIP(gpu)) {
      decision.refused.push_back({0, static_cast<int32_t>(decision.refused.size()), 0, true, false, {}, {}});
      setText(decision.refused.back().name, "AMD " + architectures[gpu]);
      lacking = isBuiltFor(architectures[gpu]) ? lacking : architectures[gpu];
    }
  }
  if (lacking.empty() && !decision.refused.empty()) {
    return loadRealPlugin();
  }
  for (PluginDevice& device : decision.refused) {
    setText(device.whyUnusable, "ROCm needs code for every visible GPU, and this build has none for " + lacking +
                                    ", only for " GPUTPC_ARCHITECTURES
                                    "; add it to GPUTPC_HIP_ARCHITECTURES, or hide that GPU with ROCR_VISIBLE_DEVICES");
  }
  return decision;
}

const Decision& decision()
{
  static const Decision kDecision = decide();
  return kDecision;
}

} // namespace

std::vector<PluginDevice> listDevices()
{
  if (decision().refused.empty()) {
    throw std::runtime_error(decision().whyNone);
  }
  return decision().refused;
}

std::unique_ptr<Backend> createBackend(const PluginOptions& /*options*/) { throw std::logic_error("no listed device is usable"); }

bool survivesFork() { return true; }

} // namespace gputpc::gpu

const gputpc::gpu::PluginTable* gputpc_plugin()
{
  const gputpc::gpu::PluginTable* real = gputpc::gpu::decision().real;
  return real != nullptr ? real : &gputpc::gpu::ownTable();
}

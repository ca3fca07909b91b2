// Finds, checks and loads the plugins. Failures throw gputpc::Error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "Base/GPUReconstruction.h"
#include "Definitions/GPUPluginABI.h"

namespace gputpc::gpu {

// The absolute folders in GPUTPC_PLUGIN_PATH, then those beside the library or program that holds this code.
std::vector<std::filesystem::path> pluginFolders();

// Loads the first file that exists, trying each name in all folders before the next name. A plugin stays loaded.
const PluginTable& loadPlugin(uint64_t kernelListHash, const std::vector<std::string>& names,
                              const std::vector<std::filesystem::path>& folders);

// The names of a back end's plugins that this processor can run, best first. GPUTPC_CPU_VARIANT picks one for the CPU.
std::vector<std::string> pluginNames(BackendType type);

} // namespace gputpc::gpu

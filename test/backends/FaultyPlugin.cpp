// A plugin with the fault that the build names.
#include "Definitions/GPUPluginABI.h"

#if defined(LACKS_LIBRARY)
const gputpc::gpu::PluginTable* gputpc_plugin() { return nullptr; }
#elif defined(OTHER_ABI) || defined(OTHER_KERNELS)
const gputpc::gpu::PluginTable* gputpc_plugin()
{
  static gputpc::gpu::PluginTable table{};
  table.abiVersion = gputpc::gpu::kPluginABIVersion;
#ifdef OTHER_ABI
  table.abiVersion++;
#endif
  return &table;
}
#endif

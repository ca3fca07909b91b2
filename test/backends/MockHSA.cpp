// Stands in for ROCm's HSA runtime. GPUTPC_MOCK_AMD_GPUS lists its GPUs, such as "gfx90a gfx1036".
#include <hsa/hsa.h>

#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

std::vector<std::string> agents()
{
  std::istringstream names(std::string("processor ") + std::getenv("GPUTPC_MOCK_AMD_GPUS"));
  return {std::istream_iterator<std::string>(names), {}};
}

} // namespace

hsa_status_t hsa_init() { return HSA_STATUS_SUCCESS; }

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void*), void* data)
{
  for (uint64_t agent = 0; agent < agents().size(); agent++) {
    callback({agent}, data);
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* value)
{
  if (attribute == HSA_AGENT_INFO_NAME) {
    const std::string name = agents().at(agent.handle);
    std::memcpy(value, name.c_str(), name.size() + 1);
  } else {
    *static_cast<hsa_device_type_t*>(value) = agent.handle == 0 ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU;
  }
  return HSA_STATUS_SUCCESS;
}

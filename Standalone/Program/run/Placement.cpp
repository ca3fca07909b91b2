#include "Standalone/Program/run/Placement.h"

#include <algorithm>
#include <cstdlib>

namespace gputpc::program {

namespace {

// Those of one back end, since several may offer the same card.
std::vector<Device> usableGPUs(const Options& wanted, const Node& node)
{
  const bool anyBackend = wanted.backend == Backend::Auto || wanted.backend == Backend::AnyGPU;
  std::vector<Device> gpus;
  for (const BackendStatus& status : node.backends) {
    if (gpus.empty() && (anyBackend || status.backend == wanted.backend)) {
      std::ranges::copy_if(status.devices, std::back_inserter(gpus), [&](const Device& device) {
        return device.isGPU && (device.backend != Backend::OCL || wanted.platform < 0 || device.platform == wanted.platform);
      });
    }
  }
  return gpus;
}

} // namespace

Placement placeOnNode(const Options& wanted, const RankPlace& place, const Node& node)
{
  Placement placement{wanted, place.ranksOnNode > 1};
  const std::vector<Device> gpus = usableGPUs(wanted, node);
  if (wanted.device < 0 && !gpus.empty()) {
    const Device& gpu = gpus[place.rankOnNode % gpus.size()];
    placement.options.backend = gpu.backend;
    placement.options.platform = gpu.platform;
    placement.options.device = gpu.index;
    placement.sharesDevice = static_cast<size_t>(place.ranksOnNode) > gpus.size();
  }
  if (wanted.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr) {
    placement.options.threads = std::clamp(node.cores / place.ranksOnNode, 1, node.coresOfRank);
  }
  if (wanted.memoryLimit == 0 && gpus.empty()) {
    placement.options.memoryLimit = node.memoryBytes / place.ranksOnNode;
  }
  return placement;
}

Placement placeHere(const Options& wanted, const RankPlace& place)
{
  if (place.ranksOnNode == 1) {
    return {wanted};
  }
  Node node;
  if (wanted.backend != Backend::CPU) {
    node.backends = listBackends();
  }
  const HostResources host = hostResources();
  node.cores = host.coresOfJob;
  node.coresOfRank = host.coresOfProcess;
  node.memoryBytes = host.memoryBytes;
  return placeOnNode(wanted, place, node);
}

} // namespace gputpc::program

// What goes into the chain and what comes out, in the host's memory.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "Detector/GPUParam.h"
#include "gputpc/Tracker.h"

namespace gputpc::gpu {

// One event or frame in the caller's memory, already checked. Either native clusters or space points.
struct TrackingInput {
  std::span<const gputpc_cluster> clusters;
  std::span<const uint32_t> clustersInRow; // [sectors, rows]
  std::span<const gputpc_space_point> points;

  uint32_t size() const { return static_cast<uint32_t>(clusters.size() + points.size()); }
};

// The chain uses its memory again once nobody holds `storage`.
struct TrackingOutput {
  std::span<const gputpc_track> tracks{};
  std::span<const uint32_t> hits{};
  uint32_t sliceBins = 0; // the length of the time slices; 0 if the frame was processed whole
  std::shared_ptr<const void> storage{};
  std::vector<Omission> omissions{};
};

} // namespace gputpc::gpu

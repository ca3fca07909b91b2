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
  std::span<const gputpc_collision> collisions{};

  uint32_t size() const { return static_cast<uint32_t>(clusters.size() + points.size()); }
};

// The chain uses its memory again once nobody holds `storage`.
struct TrackingOutput {
  struct Storage {
    std::shared_ptr<const void> hits, tracks, residuals, clusters{}; // the second also holds what there is by track, and the vertices
  };

  std::span<const gputpc_track> tracks{};
  std::span<const gputpc_track_extras> extras{};
  std::span<const uint32_t> hits{};
  uint32_t sliceBins = 0; // the length of the time slices; 0 if the frame was processed whole
  Storage storage{};
  std::vector<Omission> omissions{};
  std::span<const gputpc_beam_track> beam{};
  std::span<const gputpc_vertex> vertices{};
  std::span<const gputpc_residual> residuals{};
  std::span<const gputpc_cluster> clusters{}; // those that were found in raw data
  std::span<const uint32_t> clustersInRow{};
};

} // namespace gputpc::gpu

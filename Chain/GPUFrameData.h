// What goes into the chain and what comes out.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "Compression/GPUTPCDecompression.h"
#include "Detector/GPUParam.h"
#include "gputpc/Tracker.h"

namespace gputpc::gpu {

// The room that a file needs around compressed blocks.
struct Framing {
  uint32_t gapBytes = 0; // before each, in whole words
  size_t spareBytes = 0; // before the first gap, and after the last block
};

// One event or frame in the caller's memory, already checked. Either native clusters or space points.
struct TrackingInput {
  std::span<const gputpc_cluster> clusters;
  std::span<const uint32_t> clustersInRow; // [sectors, rows]
  std::span<const gputpc_space_point> points;
  std::span<const gputpc_collision> collisions{};
  Framing framing{};
  bool isOnDevice = false; // the clusters or the points

  uint32_t size() const { return static_cast<uint32_t>(clusters.size() + points.size()); }
};

struct CompressedEvent {
  std::span<uint8_t> bytes{};                 // the blocks with their gaps
  std::vector<archive::StoredBlock> blocks{}; // by sector
  std::vector<uint8_t> model{};
  uint64_t dropped = 0; // clusters
  std::map<std::string, double> bitsOfFields{};
  std::shared_ptr<const void> storage{};
};

struct RestoredEvent {
  std::span<const gputpc_cluster> clusters;
  std::span<const uint32_t> clustersInRow;
  std::vector<uint32_t> damagedBlocks;
  std::shared_ptr<const void> storage;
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
  std::optional<CompressedEvent> compressed{};
};

} // namespace gputpc::gpu

// The stage from clusters and their tracks to the blocks of an archive:
//
//   list the tracks' clusters -> for each group of blocks:  sort -> order for coding -> (learn the model) -> encode -> pack
#pragma once

#include "Base/GPUSchedule.h"
#include "Compression/GPUCompressionSettings.h"
#include "Compression/GPUModelLearning.h"
#include "Detector/GPUGeometry.h"

namespace gputpc::gpu::archive {

// One event on the host, while its blocks are written in one run or in several.
struct EventToCompress {
  std::vector<uint32_t> rowStarts, blockStarts; // among its clusters, and their end
  ArchiveModel model;
  uint32_t gapWords = 0; // stay free before each block

  // The run of the first blocks learns these, and must have all that are learnt from.
  std::vector<uint16_t> tables{};
  std::map<std::string, double> bitsOfFields{};
  int32_t blocksToLearnFrom() const;
};

struct CompressionInput {
  Span<const gputpc_cluster> clusters; // of the run's blocks
  Span<const gputpc_track> tracks;     // all
  Span<const uint32_t> hits;
};

struct PackedBlocks {
  Span<const uint32_t> words; // they are delivered group by group
  Span<const uint32_t> wordCounter;
  Span<const BlockPlace> blocks;
  Span<const uint32_t> checksums;
};

PackedBlocks queueCompression(Schedule& schedule, const CompressionSettings& settings, EventToCompress& event, SectorRange blocks,
                              const CompressionInput& input);

} // namespace gputpc::gpu::archive

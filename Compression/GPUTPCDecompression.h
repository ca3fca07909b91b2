// The stage from the blocks of an archive to their clusters, by row, time and pad. For each group of blocks:
//
//   decode the positions -> sort them, and find each one's neighbours -> decode the shapes into the sorted places
#pragma once

#include "Base/GPUSchedule.h"
#include "Compression/GPUArchiveModel.h"

namespace gputpc::gpu::archive {

struct StoredBlock {
  std::span<const uint8_t> bytes;
  uint32_t onTracks = 0, free = 0;
  uint32_t checksum = 0;

  // Whether its length can be that of so many clusters. Only such a block may be decoded.
  bool isPlausible() const;
};

// Some blocks on the host, laid out for one run.
struct BlocksToRestore {
  // They lie in one stretch of bytes.
  struct Group {
    std::span<const uint8_t> bytes;
    std::vector<uint32_t> blockStarts; // among the run's clusters, and their end
    std::vector<Run> runs;
    std::vector<BlockPlace> places;
  };
  std::vector<Group> groups;

  explicit BlocksToRestore(std::span<const StoredBlock> blocks);
  uint32_t clusters() const { return groups.back().blockStarts.back(); }
};

struct RestoredClusters {
  Span<const gputpc_cluster> clusters; // they are delivered group by group
  Span<const uint32_t> inRow, checksums;
};

RestoredClusters queueDecompression(Schedule& schedule, const ArchiveModel& model, std::span<const uint16_t> tables,
                                    const BlocksToRestore& blocks);

} // namespace gputpc::gpu::archive

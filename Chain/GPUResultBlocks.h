// The host memory of a chain's results.
#pragma once

#include <algorithm>
#include <array>

#include "Base/GPUReconstruction.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

// Pinned memory is slow to get, so results take turns in two blocks: the caller may still hold the last one.
class ResultBlocks {
 public:
  struct Result {
    std::span<gputpc_track> tracks;
    std::span<uint32_t> hits;
    std::shared_ptr<const void> storage;
  };

  Result take(GPUReconstruction& rec, size_t nTracks, size_t nHits)
  {
    const size_t bytes = nTracks * sizeof(gputpc_track) + nHits * sizeof(uint32_t);
    const auto unused = std::ranges::find_if(mBlocks, [](const Block& block) { return block.memory.use_count() <= 1; });
    Block& block = unused != mBlocks.end() ? *unused : mBlocks.back();
    if (block.memory.use_count() != 1 || block.bytes < bytes) {
      block = {};
      block = {rec.allocatePinned(bytes + bytes / 8), bytes + bytes / 8};
    }
    const std::span tracks(reinterpret_cast<gputpc_track*>(block.memory.get()), nTracks);
    return {tracks, {reinterpret_cast<uint32_t*>(tracks.data() + nTracks), nHits}, block.memory};
  }

 private:
  struct Block {
    std::shared_ptr<std::byte[]> memory;
    size_t bytes = 0;
  };
  std::array<Block, 2> mBlocks;
};

} // namespace gputpc::gpu

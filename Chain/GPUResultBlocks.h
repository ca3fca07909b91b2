// The host memory of a chain's results.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "Base/GPUScheduleRunner.h"
#include "Chain/GPUCallersBuffers.h"
#include "Definitions/GPUTrackRecords.h"

namespace gputpc::gpu {

// Memory that is handed out piece by piece. All records of a result consist of words.
struct ResultBlock {
  std::shared_ptr<std::byte[]> storage;
  size_t used = 0;

  template <class T>
  std::span<T> next(size_t count)
  {
    static_assert(alignof(T) == alignof(uint32_t));
    return {reinterpret_cast<T*>(storage.get() + std::exchange(used, used + count * sizeof(T))), count};
  }
  // Queues a copy into the next piece.
  template <class T>
  std::span<const T> fetch(ScheduleRunner& runner, Span<const T> from, size_t count, bool aside = false)
  {
    const std::span<T> to = next<T>(count);
    runner.fetch(to, from, aside);
    return to;
  }
};

// Pinned memory is slow to get, so results take turns in a few blocks: the caller may still hold the last one.
class ResultBlocks {
 public:
  ResultBlock take(GPUReconstruction& rec, size_t bytes)
  {
    const auto unused = std::ranges::find_if(mBlocks, [](const Block& block) { return block.memory.use_count() <= 1; });
    Block& block = unused != mBlocks.end() ? *unused : mBlocks.back();
    if (block.memory.use_count() != 1 || block.bytes < bytes) {
      block = {};
      block = {rec.allocatePinned(bytes + bytes / 8), bytes + bytes / 8};
    }
    return {block.memory};
  }

 private:
  struct Block {
    std::shared_ptr<std::byte[]> memory;
    size_t bytes = 0;
  };
  std::array<Block, 3> mBlocks;
};

// What a run has left on the device, where the next schedule may borrow it.
struct Resident {
  Span<const gputpc_cluster> clusters;
  Span<const gputpc_track> tracks;
  Span<const gputpc_track_extras> extras;
  Span<const uint32_t> hits;
};

// Queues the copy of the tracks and their lists of clusters, beside any work that follows. What has no buffer in `into` goes to a block.
inline Resident fetchTracks(GPUReconstruction& rec, ScheduleRunner& runner, const FittedTracks& fitted, uint32_t nTracks, uint32_t nHits,
                            ResultBlocks& blocks, TrackingOutput& output, const Buffers& into = {})
{
  checkRoomIn(into, nTracks, nHits);
  const auto bytesFor = []<class T>(std::span<T> buffer, size_t count) { return buffer.empty() ? count * sizeof(T) : 0; };
  ResultBlock block = blocks.take(rec, bytesFor(into.tracks, nTracks) + bytesFor(into.extras, nTracks) + bytesFor(into.hits, nHits));
  const auto fetch = [&]<class T>(std::span<T> buffer, Span<const T> from, size_t count) {
    const std::span<T> to = buffer.empty() ? block.next<T>(count) : buffer.first(count);
    runner.fetch(to, from, true);
    return to;
  };
  output.tracks = fetch(into.tracks, fitted.tracks, nTracks);
  output.extras = fetch(into.extras, fitted.extras, nTracks);
  output.hits = fetch(into.hits, fitted.clusters, nHits);
  output.storage.hits = output.storage.tracks = block.storage;
  return {{}, runner.resident(fitted.tracks, nTracks), runner.resident(fitted.extras, nTracks), runner.resident(fitted.clusters, nHits)};
}

} // namespace gputpc::gpu

// Results that go into the caller's own buffers.
#pragma once

#include <fmt/format.h>

#include "Base/GPUReconstruction.h"
#include "Chain/GPUFrameData.h"

namespace gputpc::gpu {

inline void checkRoomIn(const Buffers& buffers, size_t nTracks, size_t nHits)
{
  const auto check = [&](const char* name, size_t room, size_t needed) {
    if (room > 0 && room < needed) {
      throw Error(fmt::format("the buffer for {} has room for {}, but there are {} tracks with {} hits", name, room, nTracks, nHits));
    }
  };
  check("tracks", buffers.tracks.size(), nTracks);
  check("extras", buffers.extras.size(), nTracks);
  check("hits", buffers.hits.size(), nHits);
}

// Copies what has not gone there straight from the device.
inline void moveInto(const Buffers& buffers, GPUReconstruction& rec, TrackingOutput& output)
{
  checkRoomIn(buffers, output.tracks.size(), output.hits.size());
  const auto move = [&]<class T>(std::span<const T>& result, std::span<T> buffer) {
    if (buffer.empty() || buffer.data() == result.data()) {
      return;
    }
    if (buffers.onDevice) {
      rec.copyForCaller(buffer.data(), result.data(), result.size_bytes());
      rec.synchronize();
    } else {
      std::ranges::copy(result, buffer.begin());
    }
    result = buffer.first(result.size());
  };
  move(output.tracks, buffers.tracks), move(output.extras, buffers.extras), move(output.hits, buffers.hits);
}

} // namespace gputpc::gpu

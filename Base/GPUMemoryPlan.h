// Places a schedule's buffers in one arena. Those whose lives do not overlap share memory.
#pragma once

#include "Base/GPUSchedule.h"

namespace gputpc::gpu {

struct MemoryPlan {
  // Of the arena, that no buffer may have.
  struct Stretch {
    size_t offset, bytes;
  };

  std::vector<size_t> offsets; // by buffer
  size_t bytes = 0;

  // Where the device reads the host's memory, the input needs no room.
  MemoryPlan(std::span<const Schedule::Buffer> buffers, bool readsInputInPlace, std::span<const Stretch> taken = {});
};

} // namespace gputpc::gpu

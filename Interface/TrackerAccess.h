// The way behind the public API, for `gputpc compare` and the tests. Internal: not installed, and free to change.
#pragma once

#include "Chain/GPUChainTracking.h"
#include "gputpc/Tracker.h"

namespace gputpc::internal {

class GPUTPC_API TrackerAccess {
 public:
  // `blockSize` is in GPU threads; 0 stands for each kernel's tuned size.
  static Tracker create(const Options& options, const Settings& settings, int32_t blockSize);

  // As in GPUChainTracking.
  static void observeStages(Tracker& tracker, std::function<void(const gpu::StageBuffer&)> observer);
  static std::vector<std::string> growingBuffers(const Tracker& tracker);
  static void setCapacity(Tracker& tracker, std::string_view buffer, uint32_t elements);
};

} // namespace gputpc::internal

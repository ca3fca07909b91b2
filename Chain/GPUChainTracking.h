// The chain from raw data or clusters to tracks: takes frames through the stages, whole or in slices, in the memory that there is.
#pragma once

#include <string_view>

#include "Base/GPUScheduleRunner.h"
#include "Chain/GPUFrameData.h"
#include "Chain/GPUSettings.h"

namespace gputpc::gpu {

class GPUChainTracking {
 public:
  // `memoryLimit` is in bytes of device memory; 0 stands for all that the device has.
  GPUChainTracking(GPUReconstruction& rec, const GPUSettings& settings, size_t memoryLimit);
  ~GPUChainTracking();
  GPUChainTracking(const GPUChainTracking&) = delete;
  GPUChainTracking& operator=(const GPUChainTracking&) = delete;

  // Both must have been checked. Call it before the first frame, and again whenever either changes.
  // Only a new detector goes to the device, and the maps unless `keepsMaps` says that hasMapsOf() holds.
  // If it throws, the earlier ones stay in force.
  void configure(const Detector& detector, const Calibration& calibration, bool keepsMaps = false);
  const Detector* detector() const; // null before the first
  const Calibration& calibration() const;
  bool hasMapsOf(const Calibration& calibration) const;

  // With a framing that has gaps, and the setting compress, they also compress the clusters.
  // The tracks go into the buffers where that saves a copy; moveInto() does the rest.
  TrackingOutput process(const TrackingInput& given, const Buffers& into = {});
  // Gives what process() would for each, but tracks small triggered events together. They lie in the host's memory.
  std::vector<TrackingOutput> processBatch(std::span<const TrackingInput> events);
  TrackingOutput process(const RawData& raw, std::span<const gputpc_collision> collisions, Framing framing = {});
  std::vector<gputpc_digit> decode(const RawData& raw, int32_t sector);

  // It needs no detector.
  RestoredEvent decompress(std::span<const uint8_t> model, std::vector<archive::StoredBlock> blocks);

  // Fits tracks again from their clusters in `input`, with today's calibration. They may be this chain's own output,
  // as long as its storage is held.
  TrackingOutput refit(const TrackingInput& input, const Tracks& given, const RefitOptions& options);

  std::vector<gputpc_state> carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets);

  // Shows every stage's buffers to `observer`, which slows the chain down. An empty function ends that.
  void observeStages(StageObserver observer);

  // For tests: the buffers that grow on demand, and a way to start one of them too small in the next frame.
  std::vector<std::string> growingBuffers() const;
  void setCapacity(std::string_view buffer, uint32_t elements);

 private:
  struct State;
  std::unique_ptr<State> mState;
};

} // namespace gputpc::gpu

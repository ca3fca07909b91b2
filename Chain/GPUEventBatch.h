// Triggered events that are tracked together: lays them out in time, and shares their tracks out again. See Detector/GPUEventWindows.h.
#pragma once

#include "Chain/GPUTrackingPass.h"

namespace gputpc::gpu {

class EventBatch {
 public:
  // `param` describes the clock of the events, which all have native clusters or all space points.
  EventBatch(const GPUParam& param, const GPUSettings& settings, uint32_t timeBins);

  // Returns false, and leaves it out, if the batch has no room for it.
  bool add(const TrackingInput& event);
  std::span<const TrackingInput> events() const { return mEvents; }
  void describe(FrameParam& frame) const;

  // For each event its tracks. None for one that must be tracked alone to get the same bytes.
  std::vector<std::optional<TrackingOutput>> shareOut(const TrackingPass::Found& found, const TrackingOutput& all, int32_t threads) const;

 private:
  int32_t mWindowBits;
  size_t mMostEvents, mLargestEvent;
  std::vector<TrackingInput> mEvents;
  std::vector<uint32_t> mStarts{0}; // each event's first cluster, and one more
};

} // namespace gputpc::gpu

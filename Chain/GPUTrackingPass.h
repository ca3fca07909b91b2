// Runs the stages from clusters to tracks on one frame, slice or batch. Unlike the other passes it keeps its schedule and the sizes that it
// has learnt, so that the next frame replays the same launches.
#pragma once

#include "Chain/GPUFrameData.h"
#include "Chain/GPUPassRunner.h"
#include "Chain/GPUResultBlocks.h"

namespace gputpc::gpu {

class TrackingPass {
 public:
  // On the device, until the next pass.
  struct Found {
    const Stages::Tracking& work;
    ScheduleRunner& runner;
    std::span<const uint32_t> counters;

    uint32_t counted(Span<const uint32_t> counter) const { return counters[Schedule::indexOf(counter)]; }
  };

  explicit TrackingPass(PassRunner& passes) : mPasses(passes) {}

  // Several events are a batch, which the frame's parameters must describe. It throws NotEnoughMemory if they do not fit.
  Found run(std::span<const TrackingInput> events);

  // Both for one frame of so many clusters.
  bool mayFit(uint32_t nClusters) const { return fits(exactShape({nClusters / 2, nClusters - nClusters / 2}, 1)); }
  [[noreturn]] void refuse(uint32_t nClusters) const { refuse(exactShape({nClusters / 2, nClusters - nClusters / 2}, 1)); }

  // For tests: the next run starts with this capacity.
  void forceCapacity(std::string buffer, uint32_t elements) { mForcedCapacities[std::move(buffer)] = elements; }

 private:
  struct Ready {
    Stages::Tracking work;
    ScheduleRunner runner;
    uint64_t layout;

    Ready(Stages::Tracking tracking, Workspace& workspace)
        : work(std::move(tracking)), runner(workspace.place(work.schedule)), layout(workspace.layout())
    {
    }
  };

  bool fits(const FrameShape& shape) const;
  FrameShape exactShape(std::array<uint32_t, 2> sides, size_t nEvents) const;
  FrameShape shapeFor(const FrameShape& exact, size_t nEvents) const;
  [[noreturn]] void refuse(FrameShape shape) const;
  Ready& prepare(FrameShape& shape, const FrameShape& exact);
  void upload(Ready& ready, std::span<const TrackingInput> events, bool sideAfterSide);
  Found attempt(std::span<const TrackingInput> events, FrameShape& shape, const FrameShape& exact, const StageObserver& observer);

  PassRunner& mPasses;
  FrameShape mLearnt; // of the last frame
  std::optional<Ready> mReady;
  std::map<std::string, uint32_t> mForcedCapacities;
  ResultBlocks mMessages; // what travels with each frame, in pinned memory
  ResultBlock mMessage;
};

} // namespace gputpc::gpu

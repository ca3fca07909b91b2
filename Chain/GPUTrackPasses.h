// The work on finished tracks: refit, vertices, residuals, carrying. Each is a pass of its own over the tracks of a whole frame,
// so it does not matter whether they were found in slices. A pass costs nothing unless it is asked for.
#pragma once

#include "Chain/GPUFrameData.h"
#include "Chain/GPUResultBlocks.h"
#include "Chain/GPUStages.h"
#include "Chain/GPUWorkspace.h"

namespace gputpc::gpu {

class TrackPasses {
 public:
  // `param` is in pinned memory, and must describe the frame before each call.
  TrackPasses(GPUReconstruction& rec, Workspace& workspace, const GPUSettings& settings, GPUParam& param, const StageObserver& observer)
      : mRec(rec), mWorkspace(workspace), mSettings(settings), mParam(param), mObserver(observer)
  {
  }

  // `tracks` may lack their extras.
  void refit(const TrackingInput& input, const RefitMode& mode, std::span<const gputpc_hypothesis> hypotheses, TrackingOutput& tracks);
  // What the settings atBeam, vertexTimes and residuals ask for.
  void addPhysics(const TrackingInput& input, TrackingOutput& tracks, bool trackParCov = false);
  std::vector<gputpc_state> carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets);

 private:
  class Refitting;

  Stages stages() const { return {mRec, mSettings, mParam.detector, mWorkspace.maps()}; }
  void findVertices(const TrackingInput& input, TrackingOutput& tracks);
  // Runs what `write` schedules until all has found room. `upload` and `fetch` get the work and its runner.
  template <class Write, class Upload, class Fetch>
  void runPass(size_t nItems, const Write& write, const Upload& upload, const Fetch& fetch);

  GPUReconstruction& mRec;
  Workspace& mWorkspace;
  const GPUSettings& mSettings;
  GPUParam& mParam;
  const StageObserver& mObserver;
  ResultBlocks mTrackBlocks, mResidualBlocks;
  std::array<uint32_t, Schedule::kMostCounters> mCounters{};
};

} // namespace gputpc::gpu

// The work on finished tracks: refit, vertices, residuals, carrying. Each is a pass of its own over the tracks of a whole frame,
// so it does not matter whether they were found in slices. A pass costs nothing unless it is asked for.
#pragma once

#include "Chain/GPUFrameData.h"
#include "Chain/GPUPassRunner.h"
#include "Chain/GPUResultBlocks.h"

namespace gputpc::gpu {

class TrackPasses {
 public:
  explicit TrackPasses(PassRunner& passes) : mPasses(passes) {}

  // `tracks` may lack their extras.
  void refit(const TrackingInput& input, const RefitMode& mode, std::span<const gputpc_hypothesis> hypotheses, TrackingOutput& tracks);
  // What the settings atBeam, vertexTimes and residuals ask for.
  void addPhysics(const TrackingInput& input, TrackingOutput& tracks, bool trackParCov = false);
  std::vector<gputpc_state> carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets);

 private:
  class Refitting;

  void findVertices(const TrackingInput& input, TrackingOutput& tracks);

  PassRunner& mPasses;
  ResultBlocks mTrackBlocks, mResidualBlocks;
};

} // namespace gputpc::gpu

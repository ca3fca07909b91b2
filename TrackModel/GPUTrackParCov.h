// A general track, in a frame of any angle and tied to no detector: rotate, propagate, correct for material, update.
// A step that fails returns false and leaves the track as it was.
#pragma once

#include "Detector/GPUParam.h"
#include "TrackModel/GPUTrackModel.h"

namespace gputpc::gpu {

class TrackParCov {
 public:
  // The particle flies towards larger x.
  GPUdi() TrackParCov(const Track<float>& state, float alpha) : mState(state), mAlpha(alpha) {}

  GPUdi() const Track<float>& state() const { return mState; }
  GPUdi() float alpha() const { return mAlpha; }

  GPUdi() bool rotate(float alpha, float bz)
  {
    const bool done = gpu::rotate(mState, Turn<float>{cos(alpha - mAlpha), sin(alpha - mAlpha)}, kCurvaturePerKilogauss * bz, true);
    assignIf(done, mAlpha, alpha);
    return done;
  }

  // Through vacuum, in a uniform field along z.
  GPUdi() bool propagateTo(float x, float bz) { return propagate<float>(mState, x, {kCurvaturePerKilogauss * bz, 0, 0, 0, 0}, true); }

  GPUdi() void correctForMaterial(float angleVariance, float loss) { crossThinLayer(mState, angleVariance, loss); }

  // With a position on the track's plane. A `weight` below 1 lets it count less.
  GPUdi() float chi2(const Point<float>& point) const { return residualOf(point, positionOf(mState)).chi2(); }
  GPUdi() bool update(const Point<float>& point, float weight = 1)
  {
    return gpu::update(mState, residualOf(point, positionOf(mState)).weighted(weight), true);
  }

 private:
  Track<float> mState;
  float mAlpha;
};

} // namespace gputpc::gpu

// Carries a track over any distance: through the field, the gas, which is taken to fill all space, and the detector's layers.
// It goes in short steps, each in the track's own frame. A step ends early where it meets a layer or the target.
#pragma once

#include "TrackModel/GPUFreeTrack.h"

namespace gputpc::gpu {

// How far a track is from a surface after a path s:  value + slope s + bend s^2 / 2,  in any unit.
struct Gap {
  float value, slope, bend;

  GPUdi() Gap negated() const { return {-value, -slope, -bend}; }
  GPUdi() Gap towards(float direction) const { return {value, direction * slope, bend}; }
  // The first path at which a gap that should be positive closes.
  GPUdi() float closesAt() const
  {
    const float left = max(value, 0.F), discriminant = square(slope) - 2 * left * bend;
    const float divisor = sqrt(max(discriminant, 0.F)) - slope;
    return discriminant >= 0 && divisor > 0 ? 2 * left / divisor : kNever;
  }

  static constexpr float kNever = 1e30F;
};

class Transport {
 public:
  GPUdi() Transport(Param param, const Maps& maps, const FreeTrack<float>& start, const Particle<float>& particle)
      : mParam(param), mMaps(maps), mFree(start), mParticle(particle)
  {
    const float radius = hypot(start.track.x, start.track.y);
    while (mLayersInside < param.detector.nLayers && param.tables.layers[mLayersInside].radius < radius) {
      mLayersInside++;
    }
  }

  // In its own frame.
  GPUdi() const FreeTrack<float>& state() const { return mFree; }

  // Forward or back, whichever leads towards the target. It fails if the particle stops, or a whole turn does not get it there.
  GPUdi() bool carryTo(const gputpc_target& target)
  {
    constexpr int32_t kMostSteps = 500;
    if (!mFree.faceAhead(mediumAhead(0).bend, true)) {
      return false;
    }
    const Gap first = gapTo(target);
    const bool isApproach = target.kind == GPUTPC_TO_POINT || target.kind == GPUTPC_TO_LINE;
    const float sign = first.value < 0 ? -1 : 1, direction = isApproach || first.slope >= 0 ? -sign : sign;
    float turned = 0;
    for (int32_t i = 0; i < kMostSteps && turned < 2 * kPi; i++) {
      const float toTarget = (sign > 0 ? gapTo(target) : gapTo(target).negated()).towards(direction).closesAt();
      const float toInner = pathToLayer(mLayersInside - 1, direction), toOuter = pathToLayer(mLayersInside, direction);
      const float path = min(min(longestStep(), toTarget), min(toInner, toOuter));
      turned += abs(curvature() * path);
      if (!step(direction * path)) {
        return false;
      }
      if (path == toTarget) {
        return settleOn(target);
      }
      if ((path == toInner && !crossLayer(--mLayersInside, direction)) || (path == toOuter && !crossLayer(mLayersInside++, direction))) {
        return false;
      }
    }
    return false;
  }

 private:
  GPUdi() Medium<float> mediumAhead(float path) const
  {
    return mediumAt(mParam, mMaps, mFree.track, mFree.fromLab, mParticle, path / mParam.detector.rowDistance);
  }
  // Good enough to choose a step.
  GPUdi() float curvature() const { return kCurvaturePerKilogauss * mParam.calibration.bz * mFree.track.qpt; }

  GPUdi() float longestStep() const
  {
    constexpr float kMostTurn = 0.1F;       // rad; a Gap's parabola holds to about this
    constexpr float kOfDistance = 1.F / 16; // over which a solenoid's field changes little
    const float distance = max(mParam.detector.outerRadius, hypot(mFree.track.x, mFree.track.y));
    return min(kOfDistance * distance, kMostTurn / max(abs(curvature()), kTiny));
  }

  GPUdi() bool step(float path)
  {
    const Medium<float> medium = mediumAhead(0.5F * path);
    return mFree.fly(path, medium, true) && mFree.faceAhead(medium.bend, true);
  }

  // Newton's steps remove what the parabola has left.
  GPUdi() bool settleOn(const gputpc_target& target)
  {
    bool done = true;
    for (int32_t i = 0; i < 2 && done; i++) {
      const Gap gap = gapTo(target);
      done = gap.slope == 0 || step(clamp(-gap.value / gap.slope, -longestStep(), longestStep()));
    }
    return done && isSound(mFree.track);
  }

  // Half the difference of the squared radii.
  GPUdi() Gap gapToRadius(float radius) const
  {
    const Track<float>& t = mFree.track;
    return {0.5F * ((t.x - radius) * (t.x + radius) + square(t.y)), t.x, 1 + curvature() * t.y};
  }

  // At a closest approach, the way from the point to the track stands at right angles to the track.
  GPUdi() Gap gapTo(const gputpc_target& target) const
  {
    if (target.kind == GPUTPC_TO_RADIUS) {
      return gapToRadius(target.radius);
    }
    const Track<float>& t = mFree.track;
    const Vector<float> point = mFree.fromLab({target.point[0], target.point[1], target.point[2]});
    const Vector<float> way{t.x - point.x, t.y - point.y, t.z - point.z};
    if (target.kind == GPUTPC_TO_PLANE) {
      const Vector<float> normal = mFree.fromLab({target.normal[0], target.normal[1], target.normal[2]});
      return {normal.x * way.x + normal.y * way.y + normal.z * way.z, normal.x + normal.z * t.tgl, curvature() * normal.y};
    }
    const float tgl = target.kind == GPUTPC_TO_POINT ? t.tgl : 0;
    return {way.x + tgl * way.z, secLambda2(tgl) + curvature() * way.y, -square(curvature()) * way.x};
  }

  GPUdi() float pathToLayer(int32_t layer, float direction) const
  {
    if (layer < 0 || layer >= mParam.detector.nLayers) {
      return Gap::kNever;
    }
    const Gap gap = gapToRadius(mParam.tables.layers[layer].radius).towards(direction);
    return layer < mLayersInside ? gap.closesAt() : gap.negated().closesAt();
  }

  // The layer is taken to be of carbon or plastic, in which the density effect leaves no rise beyond the minimum.
  GPUdi() bool crossLayer(int32_t index, float direction)
  {
    constexpr float kExcitationEnergy = 78; // eV
    constexpr float kGrazing = 0.1F;        // the least cosine; along the layer its curvature limits the path
    constexpr float kStraggling = 0.15F;    // Landau's width over the loss, in about 1 g/cm2
    Track<float>& track = mFree.track;
    const Layer layer = mParam.tables.layers[index];
    const float sec2 = secLambda2(track.tgl), slant = sqrt(sec2) / max(abs(track.x) / layer.radius, kGrazing);
    const float p2 = momentum2Of(mParam, track);
    const float energy = slant * layer.loss * betheTerm(min(betaGamma2Of(mParam, p2, mParticle), kLeastIonising), kExcitationEnergy);
    const float before = sqrt(p2 + square(mParticle.mass)), after = before - direction * mParticle.charge * energy;
    if (after <= mParticle.mass) {
      return false;
    }
    const float gain = sqrt(p2 / (p2 + (after - before) * (after + before))) - 1;
    crossThinLayer(track, scatteringAngle2(mParam, slant * layer.scattering, p2, mParticle), gain);
    track.cov(kQpt, kQpt) += square(kStraggling * gain * track.qpt);
    return true;
  }

  Param mParam;
  const Maps& mMaps;
  FreeTrack<float> mFree;
  Particle<float> mParticle;
  int32_t mLayersInside = 0;
};

} // namespace gputpc::gpu

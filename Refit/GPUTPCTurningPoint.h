// Where a leg's helix turns round: at its largest radius beyond the outer end, or at its smallest before the inner one.
// There it runs along the rows, or outside them, and leaves no hits.
#pragma once

#include "Refit/GPUFitSettings.h"
#include "TrackModel/GPUFreeTrack.h"
#include "TrackModel/GPUHelix.h"

namespace gputpc::gpu {

// By the circle alone.
struct alignas(16) TurningPoint {
  float x, y;           // in the lab frame
  float cosPhi, sinPhi; // of the direction in which z rises
  float curvature, tgl; // of the leg, as if it flew outward
  float path;           // from the leg's end
  int32_t tick;
  int32_t side;                     // of the whole leg: -1, +1, or 0 if it crosses the electrode
  int32_t earliestTick, latestTick; // of the whole leg
  int16_t mayStartThere;            // a primary may have been born at this point
  int16_t liesBeyondWall;
};

// In the plane alone: its z would need the place of the collisions, which a user may not have stated.
GPUdi() bool pointsAtBeam(Param param, const Track<float>& track)
{
  return abs(approachTo(param, track, param.settings.beamX, param.settings.beamY).distance) < beamReach(param);
}

// `risesToIt` tells whether z rises from the leg's end to the point. It leaves to the caller what only the whole leg tells.
GPUdi() TurningPoint turningPointOf(Param param, const Maps& maps, Track<float> end, bool isOuterEnd, bool risesToIt)
{
  constexpr float kGasBeyondRows = 1.F / 32; // of their depth: a field cage stands a few cm from the pads
  if (param.hasFieldMap) {
    end.qpt *= mediumAt(param, maps, end, assumedParticle(param)).bend * param.calibration.qptPerCurvature; // as if in the nominal field
  }
  const Approach<float> nearest = approachTo(param, end, 0, 0);
  const float path = isOuterEnd ? kPi / abs(nearest.curvature) - nearest.path : nearest.path;
  const float radius = isOuterEnd ? nearest.distance + 2 / nearest.curvature : nearest.distance;
  const float margin = kGasBeyondRows * param.detector.depth(), sense = risesToIt ? -1 : 1;
  TurningPoint point{};
  point.x = radius * nearest.leftX, point.y = radius * nearest.leftY;
  point.cosPhi = sense * nearest.leftY, point.sinPhi = -sense * nearest.leftX;
  point.curvature = nearest.curvature, point.tgl = end.tgl, point.path = abs(path);
  point.tick = tickOf<float>(param, end.z + end.tgl * (isOuterEnd ? path : -path), wedgesOf(param).side(end.wedge), end.time0);
  point.liesBeyondWall = abs(radius) < param.detector.innerRadius - margin || abs(radius) > param.detector.outerRadius + margin;
  return point;
}

// Carries a leg's end, with its errors, away from the leg along a path of up to half a turn. Neither the particle's mass nor its
// direction of flight is known, so the energy that it loses only adds to the errors.
template <class F>
GPUdi() Mask<F> flyToTurningPoint(Param param, const Maps& maps, const FitSettings& settings, FreeTrack<F>& free, F path,
                                  Mask<F> crossesWall, Mask<F> active)
{
  constexpr int32_t kSteps = 4;
  // As shares of legMaxDeviation: 1% for what the two fits may have got wrong, and 4% for a slow pion in a wall of 1 g/cm2.
  constexpr float kLossInGas = 1.F / 8, kLossInWall = 1.F / 2;
  Track<F>& track = free.track;
  const F step = path * (1.F / kSteps);
  for (int32_t i = 0; i < kSteps; i++) {
    Medium<F> medium = mediumAt(param, maps, track, free.fromLab, assumedParticle(param));
    active = free.faceAhead(medium.bend, active);
    if (i == 0) {
      const F wall = select(crossesWall, F(settings.legWallThickness * param.detector.gas.radiationLength), F(0)); // as a path in gas
      track.cov(kSnp, kSnp) += medium.scattering * wall;
      track.cov(kTgl, kTgl) += medium.scattering * wall * secLambda2(track.tgl);
      const F loss = settings.legMaxDeviation * select(crossesWall, F(kLossInWall), F(kLossInGas)) + medium.loss * path;
      track.cov(kQpt, kQpt) += square(loss * track.qpt);
    }
    medium.loss = 0;
    active = free.fly(step, medium, active);
  }
  return active;
}

// An uneven field tilts a looper and changes its radius from one leg to the next. This moves a point to where the field takes the leg.
GPUdi() void followField(Param param, const Maps& maps, const FitSettings& settings, const Track<float>& end, bool isOuterEnd,
                         bool risesToIt, TurningPoint& point)
{
  FreeTrack<float> free{end, wedgeAt(param, end.wedge).fromLab()};
  if (!isOuterEnd) {
    free.turnRound();
  }
  if (!flyToTurningPoint(param, maps, settings, free, point.path, false, true)) {
    return;
  }
  const Track<float>& there = free.track;
  const float outward = isOuterEnd ? 1 : -1, rising = risesToIt ? 1 : -1;
  const Vector<float> at = free.fromLab.back()({there.x, there.y, 0}), toward = free.fromLab.back()({cosineOf(there.snp), there.snp, 0});
  point.x = at.x, point.y = at.y, point.cosPhi = rising * toward.x, point.sinPhi = rising * toward.y;
  point.curvature = outward * there.qpt * kCurvaturePerKilogauss * param.calibration.bz;
  point.tgl = outward * there.tgl;
  point.tick = tickOf<float>(param, there.z, wedgesOf(param).side(end.wedge), end.time0);
}

} // namespace gputpc::gpu

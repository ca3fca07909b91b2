// The field and the gas, as a track feels them.
#pragma once

#include "Detector/GPUField.h"
#include "Detector/GPUGas.h"
#include "TrackModel/GPUTrackModel.h"

namespace gputpc::gpu {

// How many steps from row to row one Medium serves for.
constexpr int32_t kStepsPerMedium = 4;

// The squared momentum per charge.
template <class F>
GPUdi() F momentum2Of(Param param, const Track<F>& track)
{
  constexpr float kLeastQpt2 = 1e-6F; // a straight track counts as one of 1 TeV/c
  return param.calibration.measuresMomentum ? secLambda2(track.tgl) / max(square(track.qpt), F(kLeastQpt2))
                                            : F(square(param.settings.momentumWithoutField));
}

// For a track in the frame that `fromLab` turns into.
// The field is taken `rowsAhead` further out. A fit must take it in the middle of the steps that follow, or its gradient biases q/pT.
template <class F, class P>
GPUdi() Medium<F> mediumAt(Param param, const Maps& maps, const Track<F>& track, const Turn<F>& fromLab, const Particle<P>& particle,
                           F rowsAhead = 0)
{
  const float halfLength = param.detector.halfLength, bending = kCurvaturePerKilogauss * param.calibration.bz;
  Vector<F> here{track.x, track.y, track.z};
  if (any(rowsAhead != 0)) {
    const F ahead = rowsAhead * param.detector.rowDistance;
    const Slopes<F> slopes = slopesOf(track);
    here = {here.x + ahead, here.y + slopes.y * ahead, here.z + slopes.z * ahead};
  }
  const Vector<F> at = fromLab.back()({here.x, here.y, clamp(here.z, -halfLength, halfLength)});
  const Vector<F> toward = fromLab.back()({cosineOf(track.snp), track.snp, 0}), field = fieldShapeAt(param, maps, at);

  const F sec2 = secLambda2(track.tgl), pathPerCm = sqrt(sec2), p2 = momentum2Of(param, track);
  Medium<F> medium;
  medium.bend = bending * (field.z - track.tgl * (field.x * toward.x + field.y * toward.y));
  medium.tilt = bending * (field.x * toward.y - field.y * toward.x);
  medium.scattering = scatteringAngle2(param, param.detector.gas.scatteringPerCm, p2, particle) * pathPerCm * sec2;
  medium.loss = momentumLoss(param, p2, particle) * pathPerCm;
  medium.straggling = square(medium.loss) * param.settings.stragglingLength;
  return medium;
}

// For a track in its wedge.
template <class F, class P>
GPUdi() Medium<F> mediumAt(Param param, const Maps& maps, const Track<F>& track, const Particle<P>& particle, F rowsAhead = 0)
{
  return mediumAt(param, maps, track, wedgeAt(param, track.wedge).fromLab(), particle, rowsAhead);
}

// The nominal field and no gas.
template <class F>
GPUdi() Medium<F> vacuum(Param param)
{
  return {kCurvaturePerKilogauss * param.calibration.bz, 0, 0, 0, 0};
}

} // namespace gputpc::gpu

// What a track's uncertain collision time adds to its errors, by way of the correction and the field map.
#pragma once

#include "Detector/GPUField.h"
#include "TrackModel/GPUHelix.h"

namespace gputpc::gpu {

// The field that bends a track in the transverse plane,  Bz - tgl x (B along the flight),  at its middle and over the nominal one.
template <class F>
GPUdi() F bendingField(Param param, const Maps& maps, const ThreeHits<F>& hits, Int<F> time0)
{
  const auto inLab = [&](const Hit<F>& hit) {
    const Position<F> position = positionOf(param, maps, hit, time0);
    return wedgeAt(param, position.wedge).fromLab().back()(position.at);
  };
  const Vector<F> first = inLab(hits.first), last = inLab(hits.last), field = fieldShapeAt(param, maps, inLab(hits.middle));
  const F dx = last.x - first.x, dy = last.y - first.y;
  return field.z - (last.z - first.z) * (dx * field.x + dy * field.y) / max(dx * dx + dy * dy, F(kTiny));
}

// Another collision time gives another correction, and another field. The helix through three hits shows how the parameters follow.
template <class F>
GPUdi() void addTime0Error(Param param, const Maps& maps, Track<F>& track, const ThreeHits<F>& hits, F time0Error)
{
  if (!param.calibration.continuous || (!param.calibration.isCorrected && !param.hasFieldMap)) {
    return;
  }
  const Int<F> earlier = ticksIn(param, time0Error);
  const Track<F> a = helixThrough(param, maps, hits, track.time0), b = helixThrough(param, maps, hits, track.time0 - earlier);
  const Slopes<F> slopes = slopesOf(track);
  const F dx = b.x - a.x, plainShift = -wedgesOf(param).side(track.wedge) * toFloat(earlier) * param.frame.driftPerTick;
  F change[kParameters] = {b.y - a.y - slopes.y * dx, b.z - a.z - slopes.z * dx - plainShift,
                           b.snp - a.snp - kCurvaturePerKilogauss * param.calibration.bz * a.qpt * dx, b.tgl - a.tgl, b.qpt - a.qpt};
  if (param.hasFieldMap) {
    constexpr float kWeakest = 0.01F; // keeps the ratio finite where a map has no field
    const F here = bendingField(param, maps, hits, track.time0), there = bendingField(param, maps, hits, track.time0 - earlier);
    change[kQpt] += track.qpt * (here - there) * there / (square(there) + square(kWeakest));
  }
  GPUunroll() for (int32_t i = 0; i < kParameters; i++)
  {
    GPUunroll() for (int32_t j = 0; j <= i; j++) { track.cov(i, j) = fma(change[i], change[j], track.cov(i, j)); }
  }
}

} // namespace gputpc::gpu

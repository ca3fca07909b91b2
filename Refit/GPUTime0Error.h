// What a track's uncertain collision time adds to its errors, by way of the correction.
#pragma once

#include "TrackModel/GPUHelix.h"

namespace gputpc::gpu {

// Another collision time gives another correction. The helix through three hits shows how the parameters follow.
template <class F>
GPUdi() void addTime0Error(Param param, const Maps& maps, Track<F>& track, const ThreeHits<F>& hits, F time0Error)
{
  if (!param.calibration.continuous || param.calibration.padKnots == 0) {
    return;
  }
  const Int<F> earlier = ticksIn(param, time0Error);
  const Track<F> a = helixThrough(param, maps, hits, track.time0), b = helixThrough(param, maps, hits, track.time0 - earlier);
  const Slopes<F> slopes = slopesOf(track);
  const F dx = b.x - a.x, plainShift = -wedgesOf(param).side(track.wedge) * toFloat(earlier) * param.frame.driftPerTick;
  const F change[kParameters] = {b.y - a.y - slopes.y * dx, b.z - a.z - slopes.z * dx - plainShift,
                                 b.snp - a.snp - kCurvaturePerKilogauss * param.calibration.bz * a.qpt * dx, b.tgl - a.tgl, b.qpt - a.qpt};
  GPUunroll() for (int32_t i = 0; i < kParameters; i++)
  {
    GPUunroll() for (int32_t j = 0; j <= i; j++) { track.cov(i, j) = fma(change[i], change[j], track.cov(i, j)); }
  }
}

} // namespace gputpc::gpu

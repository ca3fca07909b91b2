// A correction that is bicubic between uneven knots, for shapes that a table with straight lines cannot hold.
// On the interval of length h, at the share t of it, a value f and a slope f' at its two knots have the weights
//
//   f0: 1 - t^2 (3 - 2 t)      f0': h t (1 - t)^2      f1: t^2 (3 - 2 t)      f1': h t^2 (t - 1)
#pragma once

#include "Detector/GPUParam.h"

namespace gputpc::gpu {

// A vector on a knot of a map.
template <class F>
struct alignas(kFourWords<F>) Knot {
  F x, y, z;
  F place; // only for splines
};

// A spline's knot has four: the shift, its slope along the drift, that along the pads, and the mixed one.
// The first has the knot's share of the row as its place, and the second its share of the full drift.
constexpr int32_t kTermsOfSpline = 4;

template <class F>
struct SplineInterval {
  Int<F> first = 0; // knot
  F t, length;

  // The knots' places are those of splines[start + i * stride].
  GPUdi() SplineInterval(Span<const Knot<float>> splines, Int<F> start, int32_t stride, int32_t knots, F at)
  {
    for (int32_t count = knots - 1; count > 1; count -= count / 2) {
      assignIf(gather(splines, start + (first + count / 2) * stride).place <= at, first, first + count / 2);
    }
    const F before = gather(splines, start + first * stride).place;
    length = gather(splines, start + (first + 1) * stride).place - before;
    t = (at - before) / length;
  }

  GPUdi() F weight(int32_t knot, int32_t isSlope) const
  {
    const F rise = t * t * (3 - 2 * t);
    return isSlope != 0 ? length * t * (t - 1) * (knot != 0 ? t : t - 1) : knot != 0 ? rise : 1 - rise;
  }
};

// At shares of the row and of the full drift, from 0 to 1.
template <class F>
GPUdiLong() Vector<F> splineAt(Param param, Span<const Knot<float>> splines, Int<F> sectorRow, F across, F depth)
{
  const int32_t padKnots = param.calibration.splinePadKnots, driftKnots = param.calibration.splineDriftKnots;
  const Int<F> start = sectorRow * (padKnots * driftKnots * kTermsOfSpline);
  const SplineInterval<F> pads(splines, start, driftKnots * kTermsOfSpline, padKnots, across);
  const SplineInterval<F> drift(splines, start + 1, kTermsOfSpline, driftKnots, depth);
  Vector<F> sum{0, 0, 0};
  GPUnounroll() for (int32_t i = 0; i < 4 * kTermsOfSpline; i++)
  {
    const int32_t padStep = i >> 3, driftStep = i >> 2 & 1, term = i & 3;
    const Knot<F> value = gather(splines, start + ((pads.first + padStep) * driftKnots + drift.first + driftStep) * kTermsOfSpline + term);
    const F weight = pads.weight(padStep, term >> 1) * drift.weight(driftStep, term & 1);
    sum = {fma(weight, value.x, sum.x), fma(weight, value.y, sum.y), fma(weight, value.z, sum.z)};
  }
  return sum;
}

} // namespace gputpc::gpu

// The magnetic field over the nominal one, at a point of the lab frame.
#pragma once

#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

template <class F>
GPUdi() F quadraticField(Param param, int32_t component, const Vector<F>& at)
{
  GPUconstantref() const float* c = param.detector.field.quadratic[component];
  const F byX = fma(F(c[4]), at.x, fma(F(c[5]), at.y, fma(F(c[6]), at.z, F(c[1]))));
  const F byY = fma(F(c[7]), at.y, fma(F(c[8]), at.z, F(c[2])));
  return fma(byX, at.x, fma(byY, at.y, fma(fma(F(c[9]), at.z, F(c[3])), at.z, F(c[0]))));
}

// The knot below a coordinate, and the share of the way to the next. Beyond the map the field stays as on its faces.
template <class F>
struct FieldCell {
  Int<F> knot;
  F share;

  GPUdi() FieldCell(Param param, int32_t axis, F coordinate)
  {
    GPUconstantref() const FieldShape& field = param.detector.field;
    const F place = clamp((coordinate - field.corner[axis]) * field.knotsPerCm[axis], 0, field.knots[axis] - 1);
    knot = min(toInt(place), Int<F>(field.knots[axis] - 2));
    share = place - toFloat(knot);
  }
};

// Linear between the eight knots around the point.
template <class F>
GPUdi() Vector<F> mappedField(Param param, Span<const Knot<float>> map, const Vector<F>& at)
{
  const FieldCell<F> x(param, 0, at.x), y(param, 1, at.y), z(param, 2, at.z);
  const int32_t stepY = param.detector.field.knots[2], stepX = param.detector.field.knots[1] * stepY;
  Vector<F> field{0, 0, 0};
  for (int32_t corner = 0; corner < 4; corner++) {
    const int32_t farX = corner / 2, farY = corner % 2;
    const Int<F> knot = (x.knot + farX) * stepX + (y.knot + farY) * stepY + z.knot;
    const Knot<F> b = between(gather(map, knot), gather(map, knot + 1), z.share);
    const F weight = (farX != 0 ? x.share : 1 - x.share) * (farY != 0 ? y.share : 1 - y.share);
    field = {fma(weight, b.x, field.x), fma(weight, b.y, field.y), fma(weight, b.z, field.z)};
  }
  return field;
}

template <class F>
GPUdi() Vector<F> fieldShapeAt(Param param, const Maps& maps, const Vector<F>& at)
{
  if (param.hasFieldMap) {
    return mappedField(param, maps.field, at);
  }
  return {quadraticField(param, 0, at), quadraticField(param, 1, at), quadraticField(param, 2, at)};
}

} // namespace gputpc::gpu

// Rows, sectors and wedges by their numbers, and the way from time to z.
#pragma once

#include "Detector/GPUEventWindows.h"

namespace gputpc::gpu {

template <class I>
GPUdi() auto rowAt(Param param, I row)
{
  return gather(Span<const Row<float>>{param.tables.rows, static_cast<uint32_t>(param.detector.nRows), 0}, row);
}

template <class I>
GPUdi() auto wedgeAt(Param param, I wedge)
{
  return gather(Span<const Axis<float>>{param.tables.wedges, static_cast<uint32_t>(2 * param.detector.wedgesPerSide), 0}, wedge);
}

template <class F>
GPUdi() Turn<F> turnBetween(Param param, Int<F> fromWedge, Int<F> toWedge)
{
  return wedgeAt(param, fromWedge).fromLab().back().then(wedgeAt(param, toWedge).fromLab());
}

// The sectors, or the wedges: those of side A (z > 0) go round anticlockwise, and then those of side C.
struct Ring {
  int32_t perSide;

  template <class I>
  GPUdi() auto side(I index) const
  {
    return select(index < perSide, 1.F, -1.F);
  }
  template <class I>
  GPUdi() I firstOnSideOf(I index) const
  {
    return select(index < perSide, I(0), I(perSide));
  }
  // The one `steps` further anticlockwise, for less than a turn either way.
  template <class I>
  GPUdi() I beside(I index, I steps) const
  {
    const I first = firstOnSideOf(index), next = index + steps;
    return select(next < first, next + perSide, select(next >= first + perSide, next - perSide, next));
  }
  GPUdi() int32_t acrossElectrode(int32_t index) const { return index < perSide ? index + perSide : index - perSide; }
};

// Sectors that are worked on together.
struct SectorRange {
  int32_t first, count;
};

GPUdi() Ring sectorsOf(Param param) { return {param.detector.sectorsPerSide}; }
GPUdi() Ring wedgesOf(Param param) { return {param.detector.wedgesPerSide}; }

// The member of a ring that holds a point of the lab frame, on a given side.
GPUdi() int32_t memberAround(Param param, Ring ring, float x, float y, float side)
{
  const Axis<float> first = param.tables.sectors[0];
  const Vector<float> at = first.fromLab()({x, y, 0});
  const int32_t member = toInt(clamp(atan2(at.y, at.x) / (2 * kPi) + 1, 0, 2) * toFloat(ring.perSide) + 0.5F) % ring.perSide;
  return side < 0 ? member + ring.perSide : member;
}

// Ticks are subtracted as integers: as a float, the end of a long frame would be coarser than a cluster's error.
template <class I>
GPUdi() auto driftOf(Param param, I tick, I time0)
{
  return toFloat(tick - time0) * param.frame.driftPerTick - param.frame.driftOffset;
}

constexpr float kMostTicks = 4e8F; // sums of a few stay in range

template <class F>
GPUdi() Int<F> ticksIn(Param param, F length)
{
  return toInt(clamp(length * param.frame.ticksPerCm, -kMostTicks, kMostTicks));
}

// The output counts time in bins.
GPUdi() int32_t tickOfBin(Param param, float bin)
{
  const float ticks = clamp(bin / param.frame.binsPerTick, -kMostTicks, kMostTicks);
  return toInt(abs(ticks) < (1 << 22) ? nearestWhole(ticks) : ticks);
}
GPUdi() float driftPerBin(Param param) { return param.frame.driftPerTick / param.frame.binsPerTick; }

// When the charge from z arrives at the pads of a side.
template <class F>
GPUdi() Int<F> tickOf(Param param, F z, F side, Int<F> time0)
{
  return time0 + ticksIn(param, param.detector.halfLength + param.frame.driftOffset - side * z);
}

} // namespace gputpc::gpu

// The chamber: rows and sectors, from time to z, the correction and the dead pads.
#pragma once

#include "Definitions/GPUHit.h"

namespace gputpc::gpu {

// What a stage needs to find hits and to tell where they are.
struct ChamberBuffers {
  Span<const Hit<float>> hits;         // by sector, row and cell
  Span<const uint32_t> cells;          // each cell's first hit
  Span<const Shift<float>> correction; // [sectors, rows, padKnots, driftKnots]
  Span<const uint8_t> deadPads;        // [sectors, rows, mostPads]
};

using Param = GPUconstantref() const GPUParam&;

template <class I>
GPUdi() auto rowAt(Param param, I row)
{
  return gather(Span<const Row<float>>{param.rows, static_cast<uint32_t>(param.nRows), 0}, row);
}

template <class I>
GPUdi() auto sectorAt(Param param, I sector)
{
  return gather(Span<const Sector<float>>{param.sectors, static_cast<uint32_t>(2 * param.sectorsPerSide), 0}, sector);
}

template <class I>
GPUdi() auto sideOf(Param param, I sector)
{
  return select(sector < param.sectorsPerSide, 1.F, -1.F);
}

// The next sector on the same side: anticlockwise for a `step` of 1, clockwise for -1.
template <class I>
GPUdi() I neighbourOf(Param param, I sector, I step)
{
  const int32_t n = param.sectorsPerSide;
  const I first = select(sector < n, I(0), I(n)), next = sector + step;
  return select(next < first, next + n, select(next >= first + n, next - n, next));
}

// The sector that faces this one across the electrode.
GPUdi() int32_t oppositeOf(Param param, int32_t sector)
{
  return sector < param.sectorsPerSide ? sector + param.sectorsPerSide : sector - param.sectorsPerSide;
}

// The sector of side A that holds a point of the lab frame.
GPUdi() int32_t sectorAround(Param param, float x, float y)
{
  const Sector<float> first = param.sectors[0];
  const float azimuth = atan2(y * first.cosAlpha - x * first.sinAlpha, x * first.cosAlpha + y * first.sinAlpha);
  return toInt(clamp(azimuth / (2 * kPi) + 1, 0, 2) * toFloat(param.sectorsPerSide) + 0.5F) % param.sectorsPerSide;
}

// Ticks are subtracted as integers: as a float, the end of a long frame would be coarser than a cluster's error.
template <class I>
GPUdi() auto driftOf(Param param, I tick, I time0)
{
  return toFloat(tick - time0) * param.driftPerTick - param.driftOffset;
}

template <class F>
GPUdi() Int<F> ticksIn(Param param, F length)
{
  return toInt(clamp(length * param.ticksPerCm, -4e8F, 4e8F));
}

// When the charge from z arrives at the pads.
template <class F>
GPUdi() Int<F> tickOf(Param param, F z, Int<F> sector, Int<F> time0)
{
  return time0 + ticksIn(param, param.halfLength + param.driftOffset - sideOf(param, sector) * z);
}

template <class F>
GPUdi() Shift<F> between(const Shift<F>& a, const Shift<F>& b, F share)
{
  return {fma(share, b.x - a.x, a.x), fma(share, b.y - a.y, a.y), fma(share, b.z - a.z, a.z), 0};
}

// The correction at an uncorrected y and drift length, linear between the knots.
template <class F>
GPUdi() Shift<F> correctionAt(Param param, const ChamberBuffers& chamber, Int<F> sector, Int<F> iRow, const Row<F>& row, F y, F drift)
{
  if (param.padKnots == 0) {
    return {0, 0, 0, 0};
  }
  const F across = fma(sideOf(param, sector), y / max(2 * row.halfWidth - row.padWidth, F(kTiny)), F(0.5F));
  const F pad = clamp(across, 0, 1) * toFloat(param.padKnots - 1);
  const F depth = clamp(drift / param.halfLength, 0, 1) * toFloat(param.driftKnots - 1);
  const Int<F> padKnot = toInt(pad), driftKnot = toInt(depth);
  const Int<F> knot = ((sector * param.nRows + iRow) * param.padKnots + padKnot) * param.driftKnots + driftKnot;
  const Int<F> deeper = oneIf<F>(driftKnot < param.driftKnots - 1), beside = oneIf<F>(padKnot < param.padKnots - 1) * param.driftKnots;
  const F share = depth - toFloat(driftKnot);
  const Shift<F> here = between(gather(chamber.correction, knot), gather(chamber.correction, knot + deeper), share);
  const Shift<F> there = between(gather(chamber.correction, knot + beside), gather(chamber.correction, knot + beside + deeper), share);
  return between(here, there, pad - toFloat(padKnot));
}

template <class F>
struct Position {
  F x, y, z;
};

// Where a hit of a collision at `time0` lies in its sector's frame, given the correction there.
template <class F>
GPUdi() Position<F> shiftedPosition(Param param, const Hit<F>& hit, const Row<F>& row, Int<F> time0, const Shift<F>& shift)
{
  const F fromElectrode = param.halfLength - driftOf(param, hit.tick, time0);
  return {row.x + hit.offsetX() + shift.x, hit.y + shift.y, fma(sideOf(param, hit.sector()), fromElectrode, shift.z)};
}

template <class F>
GPUdi() Position<F> positionOf(Param param, const ChamberBuffers& chamber, const Hit<F>& hit, Int<F> time0)
{
  const Row<F> row = rowAt(param, hit.row());
  const Shift<F> shift = correctionAt(param, chamber, hit.sector(), hit.row(), row, hit.y, driftOf(param, hit.tick, time0));
  return shiftedPosition(param, hit, row, time0, shift);
}

// The turn about z from one sector's frame to another's.
template <class F>
struct Turn {
  F cosine, sine;

  GPUdi() Position<F> operator()(const Position<F>& p) const { return {fma(p.x, cosine, p.y * sine), fma(p.y, cosine, -p.x * sine), p.z}; }
};

template <class F>
GPUdi() Turn<F> turnBetween(Param param, Int<F> from, Int<F> to)
{
  const Sector<F> a = sectorAt(param, from), b = sectorAt(param, to);
  return {fma(a.cosAlpha, b.cosAlpha, a.sinAlpha * b.sinAlpha), a.cosAlpha * b.sinAlpha - a.sinAlpha * b.cosAlpha};
}

// Whether the pad under an uncorrected y, or one next to it, is dead.
template <class F>
GPUdi() Mask<F> nearDeadPad(Param param, Span<const uint8_t> deadPads, Int<F> sector, Int<F> iRow, const Row<F>& row, F y)
{
  if (!param.hasDeadPads) {
    return false;
  }
  const F pad = fma(sideOf(param, sector), y, row.halfWidth) / row.padWidth;
  const Int<F> first = (sector * param.nRows + iRow) * param.mostPads;
  const Int<F> left = first + toInt(clamp(pad - 1, 0, param.mostPads - 1)), right = first + toInt(clamp(pad + 1, 0, param.mostPads - 1));
  return gather(deadPads, left) != 0 || gather(deadPads, (left + right) >> 1) != 0 || gather(deadPads, right) != 0;
}

} // namespace gputpc::gpu

// Where hits really lie, and where the pads are blind.
#pragma once

#include "Detector/GPUHit.h"
#include "Detector/GPURowShape.h"
#include "Detector/GPUSplines.h"

namespace gputpc::gpu {

template <class F>
GPUdi() Knot<F> between(const Knot<F>& a, const Knot<F>& b, F share)
{
  return {fma(share, b.x - a.x, a.x), fma(share, b.y - a.y, a.y), fma(share, b.z - a.z, a.z), 0};
}

// The maps of the detector and the calibration. Each may be empty.
struct Maps {
  Span<const Knot<float>> field;       // [x, y, z]
  Span<const Knot<float>> correction;  // [sectors, rows, padKnots, driftKnots], in the rows' coordinates
  Span<const uint8_t> deadPads;        // [sectors, rows, mostPads]
  Span<const float> rowGain;           // [sectors, rows]
  Span<const float> padGain, padNoise; // as deadPads
  Span<const Knot<float>> splines;     // [sectors, rows, padKnots, driftKnots, kTermsOfSpline]
};

// Which form of the kernels that run from row to row a frame needs.
GPUhd() inline DetectorKind kindOf(GPUconstantref() const DetectorParam& detector, const Maps& maps)
{
  return detector.hasArcs == 0 && detector.hasFieldMap == 0 && detector.hitsPerRow == 1 && maps.splines.size == 0 ? kPlainDetector
                                                                                                                  : kAnyDetector;
}

// A frame's clusters on the device: native ones with the start of each row, or space points.
// In a batch they lie event after event, and so do the rows' starts.
struct ClusterInput {
  Span<const gputpc_cluster> clusters;
  Span<const uint32_t> rowStarts;
  Span<const gputpc_space_point> points;
  Maps maps;
  Span<const uint32_t> eventStarts; // each event's first cluster, and one more; empty unless it is a batch
};

// What a track meets on its way.
struct Chamber {
  Span<const Hit<float>> hits; // by sector, row and cell of the grid
  Maps maps;
};

// The correction's table, which is linear between its knots, at shares of the row and of the full drift.
template <class F>
GPUdi() Vector<F> tableAt(Param param, Span<const Knot<float>> table, Int<F> sectorRow, F across, F depth)
{
  const int32_t padKnots = param.calibration.padKnots, driftKnots = param.calibration.driftKnots;
  const F pad = across * toFloat(padKnots - 1), drift = depth * toFloat(driftKnots - 1);
  const Int<F> padKnot = min(toInt(pad), Int<F>(padKnots - 2)), driftKnot = min(toInt(drift), Int<F>(driftKnots - 2));
  const Int<F> knot = (sectorRow * padKnots + padKnot) * driftKnots + driftKnot;
  const F deeper = drift - toFloat(driftKnot);
  const Knot<F> here = between(gather(table, knot), gather(table, knot + 1), deeper);
  const Knot<F> beside = between(gather(table, knot + driftKnots), gather(table, knot + driftKnots + 1), deeper);
  const Knot<F> shift = between(here, beside, pad - toFloat(padKnot));
  return {shift.x, shift.y, shift.z};
}

// What the table and the splines add at an uncorrected y and drift length.
template <class F>
GPUdi() Vector<F> correctionAt(Param param, const Maps& maps, Int<F> sector, Int<F> iRow, const Row<F>& row, F y, F drift)
{
  Vector<F> shift{0, 0, 0};
  if (!param.calibration.isCorrected) {
    return shift;
  }
  const F across = clamp(0.5F + sectorsOf(param).side(sector) * y / max(2 * row.halfWidth - row.padWidth, F(kTiny)), 0, 1);
  const F depth = clamp(drift / param.detector.halfLength, 0, 1);
  if (!param.hasSplines || param.calibration.padKnots > 0) {
    shift = tableAt(param, maps.correction, sector * param.detector.nRows + iRow, across, depth);
  }
  if (param.hasSplines) {
    const Vector<F> more = splineAt(param, maps.splines, sector * param.detector.nRows + iRow, across, depth);
    shift = {shift.x + more.x, shift.y + more.y, shift.z + more.z};
  }
  return shift;
}

// A hit's corrected position, in the frame of its wedge.
template <class F>
struct Position {
  Int<F> wedge;
  Vector<F> at;

  GPUdi() Vector<F> inFrameOf(Param param, Int<F> other) const
  {
    const Mask<F> differs = wedge != other;
    if (!any(differs)) {
      return at;
    }
    const Vector<F> turned = turnBetween<F>(param, wedge, other)(at);
    return {select(differs, turned.x, at.x), select(differs, turned.y, at.y), at.z};
  }
};

// For a collision at `time0`, given the correction there.
template <class F>
GPUdi() Position<F> shiftedPosition(Param param, const Hit<F>& hit, const RowSurface<F>& surface, Int<F> time0, const Vector<F>& shift)
{
  const F fromElectrode = param.detector.halfLength - driftOf(param, hit.tick, time0);
  const WedgePosition<F> at = surface.inWedge({hit.sector(), surface.row.x + hit.offsetX() + shift.x, hit.y + shift.y});
  return {at.wedge, {at.x, at.y, fma(sectorsOf(param).side(hit.sector()), fromElectrode, shift.z)}};
}

template <class F>
GPUdi() Position<F> positionOf(Param param, const Maps& maps, const Hit<F>& hit, const RowSurface<F>& surface, Int<F> time0)
{
  const Vector<F> shift = correctionAt(param, maps, hit.sector(), hit.row(), surface.row, hit.y, driftOf(param, hit.tick, time0));
  return shiftedPosition(param, hit, surface, time0, shift);
}
template <class F>
GPUdi() Position<F> positionOf(Param param, const Maps& maps, const Hit<F>& hit, Int<F> time0)
{
  return positionOf(param, maps, hit, surfaceAt<F>(param, hit.row()), time0);
}

// Whether the pad under an uncorrected y, or one next to it, is dead.
template <class F>
GPUdi() Mask<F> nearDeadPad(Param param, const Maps& maps, Int<F> sector, Int<F> iRow, const Row<F>& row, F y)
{
  if (!param.calibration.hasDeadPads) {
    return false;
  }
  const int32_t lastPad = param.detector.mostPads - 1;
  const F pad = (row.halfWidth + sectorsOf(param).side(sector) * y) / row.padWidth;
  const Int<F> first = (sector * param.detector.nRows + iRow) * param.detector.mostPads;
  const Int<F> left = first + toInt(clamp(pad - 1, 0, lastPad)), right = first + toInt(clamp(pad + 1, 0, lastPad));
  return gather(maps.deadPads, left) != 0 || gather(maps.deadPads, (left + right) >> 1) != 0 || gather(maps.deadPads, right) != 0;
}

// Whether a track that passes within `margin` of y may leave no cluster, as it runs beside the pads.
template <class F>
GPUdi() Mask<F> nearRowEnd(const Row<F>& row, F y, F margin)
{
  return abs(y) + margin + 0.5F * row.padWidth > row.halfWidth;
}

} // namespace gputpc::gpu

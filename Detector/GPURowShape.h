// The only code that knows whether rows are straight or arcs.
//
// Hits, the grid and the maps use a row's own coordinates: x across the rows and y along one, from its sector's middle.
// Tracks use the Cartesian frame of a wedge. With straight rows the wedges are the sectors, and the two are the same.
// With arcs x is a radius and y an arc length on the row's nominal radius, and the wedges are narrow, whatever the sectors are.
//
//        straight            arcs
//      \----------/       \ .----. /       y <--+
//       \--------/         \.----./             |
//        \------/           \.--./              x points up, away from the beam
#pragma once

#include "Definitions/GPUTrackRecords.h"
#include "Detector/GPUGeometry.h"

namespace gputpc::gpu {

// A position in a row's coordinates.
template <class F>
struct RowPosition {
  Int<F> sector;
  F x, y;
};

// A position in a wedge's frame.
template <class F>
struct WedgePosition {
  Int<F> wedge;
  F x, y;
};

template <class F>
struct RowSurface {
  Param param;
  Row<F> row;

  GPUdi() bool isArc() const { return param.hasArcs; }

  // In the wedge that holds it.
  GPUdi() WedgePosition<F> inWedge(const RowPosition<F>& at) const
  {
    if (!isArc()) {
      return {at.sector, at.x, at.y};
    }
    const Int<F> first = sectorsOf(param).firstOnSideOf(at.sector);
    const F azimuth = toFloat(at.sector - first) * param.detector.sectorAngle + at.y / row.x;
    const F steps = nearestWhole(clamp(azimuth / param.detector.wedgeAngle, -param.detector.wedgesPerSide, param.detector.wedgesPerSide));
    const Turn<F> turn = smallTurn(azimuth - steps * param.detector.wedgeAngle);
    const Int<F> firstWedge = select(first == 0, Int<F>(0), Int<F>(param.detector.wedgesPerSide));
    return {wedgesOf(param).beside(firstWedge, toInt(steps)), at.x * turn.cosine, at.x * turn.sine};
  }

  // In the sector that holds it.
  GPUdi() RowPosition<F> onRow(const WedgePosition<F>& at) const
  {
    if (!isArc()) {
      return {at.wedge, at.x, at.y};
    }
    const Int<F> first = wedgesOf(param).firstOnSideOf(at.wedge);
    const F azimuth = toFloat(at.wedge - first) * param.detector.wedgeAngle + atan2(at.y, at.x);
    const F steps = nearestWhole(clamp(azimuth / param.detector.sectorAngle, -1, param.detector.sectorsPerSide));
    const Int<F> firstSector = select(first == 0, Int<F>(0), Int<F>(param.detector.sectorsPerSide));
    return {sectorsOf(param).beside(firstSector, toInt(steps)), hypot(at.x, at.y), (azimuth - steps * param.detector.sectorAngle) * row.x};
  }

  // A point of a sector's Cartesian frame, in this row's coordinates. Its x is the same for any row.
  GPUdi() F xOf(F x, F y) const { return isArc() ? hypot(x, y) : x; }
  GPUdi() F yOf(F x, F y) const { return isArc() ? row.x * atan2(y, x) : y; }

  // The plane of its wedge on which a track reaches `rowX`. Where it turns back before, the plane lies far beyond.
  // After a path s its radius r' is given by  r'^2 = r^2 + 2 s (r . t) + s^2 (1 + curvature (r . n)),
  // where t is its direction and n points to its left.
  GPUdi() F planeOfCrossing(F rowX, F x, F y, F snp, F curvature) const
  {
    if (!isArc()) {
      return rowX;
    }
    const F csp = cosineOf(snp), along = x * csp + y * snp, left = y * csp - x * snp;
    const F gain = (rowX - x) * (rowX + x) - square(y), discriminant = square(along) + (1 + curvature * left) * gain;
    const F path = gain / max(along + sqrt(max(discriminant, F(0))), F(kTiny));
    return select(discriminant > 0 && along > 0, x + path * (csp - 0.5F * curvature * path * snp), F(kFarBeyond));
  }

  // The turn from a wedge's frame to the one in which the row runs along y at this point.
  GPUdi() Turn<F> normalAt(F x, F y) const
  {
    const F inverse = 1 / max(hypot(x, y), F(kTiny));
    return {x * inverse, y * inverse};
  }

  // A track's slopes against the row, from those against its wedge's planes.
  GPUdi() Slopes<F> slopesAt(F x, F y, const Slopes<F>& inWedge) const
  {
    if (!isArc()) {
      return inWedge;
    }
    constexpr float kGrazing = 0.05F; // keeps the slopes of a track along the row finite
    const Vector<F> direction = normalAt(x, y)({1, inWedge.y, inWedge.z});
    const F inverse = 1 / max(direction.x, F(kGrazing));
    return {direction.y * inverse, direction.z * inverse};
  }

  // Errors along the row and in z, as they show on the wedge's plane through the hit. A shift t along an arc also moves the hit
  // off that plane, and the track carries it back:  dy = t (cos + slopeY sin),  dz = t slopeZ sin.
  GPUdi() Point<F> onPlane(F x, const Point<F>& onRow, const Slopes<F>& inWedge) const
  {
    if (!isArc()) {
      return onRow;
    }
    const Turn<F> normal = normalAt(x, onRow.y);
    const F a = normal.cosine + inWedge.y * normal.sine, b = inWedge.z * normal.sine;
    return {onRow.y, onRow.z, a * a * onRow.yy, a * (onRow.yz + b * onRow.yy), onRow.zz + b * (2 * onRow.yz + b * onRow.yy)};
  }

  // The way back, for a difference from the hit at (x, y) with its errors.
  GPUdi() Point<F> alongRow(F x, F y, const Point<F>& d, const Slopes<F>& inWedge) const
  {
    if (!isArc()) {
      return d;
    }
    const Turn<F> normal = normalAt(x, y);
    const F a = 1 / (normal.cosine + inWedge.y * normal.sine), b = -a * inWedge.z * normal.sine;
    return {a * d.y, d.z + b * d.y, a * a * d.yy, a * (d.yz + b * d.yy), d.zz + b * (2 * d.yz + b * d.yy)};
  }

  // The y on this row that lies straight ahead of a hit on another row: along x, which for arcs is along the radius.
  GPUdi() F aheadOf(F y, F otherX) const { return isArc() ? y * row.x / otherX : y; }

  // Arcs go on into the next sector, so a window at a border also covers its pads. Gives y as that sector counts it.
  GPUdi() Mask<F> reachesNextSector(F y, F reach) const
  {
    return isArc() ? abs(y) + reach > row.x * param.detector.sectorAngle - row.halfWidth : Mask<F>(false);
  }
  GPUdi() F inNextSector(F y) const { return y - select(y > 0, row.x, -row.x) * param.detector.sectorAngle; }

  // Whether y lies in the strip without pads between this sector and the next, or within `margin` of it.
  GPUdi() Mask<F> isBetweenSectors(F y, float margin) const
  {
    const F border = row.x * (isArc() ? 0.5F * param.detector.sectorAngle : param.detector.tanHalfWedge);
    return abs(abs(y) - border) < border - row.halfWidth + margin;
  }

  // Where a track leaves its wedge: beyond this |y| on the plane x.
  GPUdi() F wedgeBorder(F x) const { return (isArc() ? x : row.x) * param.detector.tanHalfWedge; }

  static constexpr float kFarBeyond = 1e6F;
};

template <class F>
GPUdi() RowSurface<F> surfaceAt(Param param, Int<F> row)
{
  return {param, rowAt(param, row)};
}

} // namespace gputpc::gpu

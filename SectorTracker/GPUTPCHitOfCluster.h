// A native cluster or a space point as a hit.
#pragma once

#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

template <class F>
GPUdi() F equalised(Param param, const Maps& maps, F charge, int32_t sector, int32_t row)
{
  return maps.rowGain.size > 0 ? charge / maps.rowGain[sector * param.detector.nRows + row] : charge;
}

// Of the clusters in the lanes, which lie in one row.
template <class F>
GPUdi() Hit<F> hitsOf(Param param, const Maps& maps, Span<const gputpc_cluster> clusters, Int<F> index, int32_t sector, int32_t iRow)
{
  constexpr float kPerPad = 64, kWidthPerPad = 32, kTicksPerWidth = 2; // the units of gputpc_cluster
  const Int<F> timeAndFlags = gatherField(clusters, index, [](gputpc_cluster cluster) { return cluster.timeAndFlags; });
  const F pad = toFloat(gatherField(clusters, index, [](gputpc_cluster cluster) { return cluster.pad; }));
  const F charge = toFloat(gatherField(clusters, index, [](gputpc_cluster cluster) { return cluster.qTot; }));
  const Int<F> widths = gatherField(clusters, index, [](gputpc_cluster cluster) { return cluster.sigmaPad << 8 | cluster.sigmaTime; });

  const Row<float> row = param.detector.rows[iRow];
  const F y = sectorsOf(param).side(sector) * fma(pad * (1 / kPerPad) + 0.5F, F(row.padWidth), F(-row.halfWidth));
  const Mask<F> cutOff = abs(y) > row.halfWidth - param.settings.edgePads * row.padWidth ||
                         nearDeadPad<F>(param, maps, sector, iRow, {row.x, row.height, row.padWidth, row.halfWidth}, y);
  const Int<F> flags = (timeAndFlags >> 24 & (kHitCutOff - 1)) | select(cutOff, Int<F>(kHitCutOff), Int<F>(0));
  const F widthY = toFloat(widths >> 8) * (row.padWidth / kWidthPerPad);
  const F widthZ = toFloat(widths & 255) * (kTicksPerWidth * param.frame.driftPerTick);
  return Hit<F>::pack(sector, iRow, y, timeAndFlags & 0xFFFFFF, {equalised(param, maps, charge, sector, iRow), widthY, widthZ, 0, flags});
}

// The nearest.
GPUdi() int32_t tickOfPoint(Param param, gputpc_space_point point, float side)
{
  const float drift = param.detector.halfLength - side * point.z;
  return ticksIn(param, drift + (drift < 0 ? -0.5F : 0.5F) * param.frame.driftPerTick);
}

GPUdi() Hit<float> hitOf(Param param, const Maps& maps, gputpc_space_point point, int32_t sector, int32_t iRow)
{
  const Axis<float> axis = param.detector.sectors[sector];
  const Vector<float> at = axis.fromLab()({point.x, point.y, point.z});
  const RowSurface<float> surface = surfaceAt<float>(param, iRow);
  return Hit<float>::pack(
      sector, iRow, surface.yOf(at.x, at.y), tickOfPoint(param, point, axis.side),
      {equalised(param, maps, point.charge, sector, iRow), point.sigmaY, point.sigmaZ, surface.xOf(at.x, at.y) - surface.row.x, 0});
}

template <class F>
GPUdi() Hit<F> hitsOf(Param param, const Maps& maps, Span<const gputpc_space_point> points, Int<F> index, int32_t sector, int32_t iRow)
{
  Hit<F> hits{};
  for (const int32_t i : lanesOf(Mask<F>(true))) {
    setLane(hits, i, hitOf(param, maps, gputpc_space_point(points[lane(index, i)]), sector, iRow));
  }
  return hits;
}

} // namespace gputpc::gpu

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

  const Row<float> row = param.tables.rows[iRow];
  const F y = sectorsOf(param).side(sector) * fma(pad * (1 / kPerPad) + 0.5F, F(row.padWidth), F(-row.halfWidth));
  const Mask<F> cutOff = abs(y) > row.halfWidth - param.settings.edgePads * row.padWidth ||
                         nearDeadPad<F>(param, maps, sector, iRow, {row.x, row.height, row.padWidth, row.halfWidth}, y);
  const Int<F> flags = (timeAndFlags >> 24 & (kHitCutOff - 1)) | select(cutOff, Int<F>(kHitCutOff), Int<F>(0));
  const F widthY = toFloat(widths >> 8) * (row.padWidth / kWidthPerPad);
  const F widthZ = toFloat(widths & 255) * (kTicksPerWidth * param.frame.driftPerTick);
  return Hit<F>::pack(sector, iRow, y, timeAndFlags & 0xFFFFFF, {equalised(param, maps, charge, sector, iRow), widthY, widthZ, 0, flags});
}

// The nearest.
template <class F>
GPUdi() Int<F> tickOfPoint(Param param, F z, float side)
{
  const F drift = param.detector.halfLength - side * z;
  return ticksIn(param, drift + select(drift < 0, F(-0.5F), F(0.5F)) * param.frame.driftPerTick);
}

template <class F>
GPUdi() Hit<F> hitsOf(Param param, const Maps& maps, Span<const gputpc_space_point> points, Int<F> index, int32_t sector, int32_t iRow)
{
  using Point = gputpc_space_point;
  const Vector<F> inLab{floatWithBits(gatherField(points, index, [](Point point) { return bitsOf(point.x); })),
                        floatWithBits(gatherField(points, index, [](Point point) { return bitsOf(point.y); })),
                        floatWithBits(gatherField(points, index, [](Point point) { return bitsOf(point.z); }))};
  const F charge = floatWithBits(gatherField(points, index, [](Point point) { return bitsOf(point.charge); }));
  const F sigmaY = floatWithBits(gatherField(points, index, [](Point point) { return bitsOf(point.sigmaY); }));
  const F sigmaZ = floatWithBits(gatherField(points, index, [](Point point) { return bitsOf(point.sigmaZ); }));

  const Axis<float> axis = param.tables.sectors[sector];
  const Vector<F> at = Turn<F>{axis.fromLab().cosine, axis.fromLab().sine}(inLab);
  const Row<float> row = param.tables.rows[iRow];
  const RowSurface<F> surface{param, {row.x, row.height, row.padWidth, row.halfWidth}};
  return Hit<F>::pack(sector, iRow, surface.yOf(at.x, at.y), tickOfPoint(param, inLab.z, axis.side),
                      {equalised(param, maps, charge, sector, iRow), sigmaY, sigmaZ, surface.xOf(at.x, at.y) - row.x, 0});
}

} // namespace gputpc::gpu

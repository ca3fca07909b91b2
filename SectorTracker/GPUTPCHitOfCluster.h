// A native cluster or a space point as a hit.
#pragma once

#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

GPUdi() float equalised(Param param, const Maps& maps, float charge, int32_t sector, int32_t row)
{
  return maps.rowGain.size > 0 ? charge / maps.rowGain[sector * param.detector.nRows + row] : charge;
}

GPUdi() Hit<float> hitOf(Param param, const Maps& maps, gputpc_cluster cluster, int32_t sector, int32_t iRow)
{
  constexpr float kPerPad = 64, kWidthPerPad = 32, kTicksPerWidth = 2; // the units of gputpc_cluster
  const Row<float> row = param.detector.rows[iRow];
  const float y = sectorsOf(param).side(sector) * fma(toFloat(cluster.pad) * (1 / kPerPad) + 0.5F, row.padWidth, -row.halfWidth);
  const bool cutOff =
      abs(y) > row.halfWidth - param.settings.edgePads * row.padWidth || nearDeadPad<float>(param, maps, sector, iRow, row, y);
  const int32_t flags = static_cast<int32_t>(cluster.timeAndFlags >> 24 & (kHitCutOff - 1)) | (cutOff ? kHitCutOff : 0);
  const float widthY = toFloat(cluster.sigmaPad) * (row.padWidth / kWidthPerPad);
  const float widthZ = toFloat(cluster.sigmaTime) * (kTicksPerWidth * param.frame.driftPerTick);
  return Hit<float>::pack(sector, iRow, y, static_cast<int32_t>(cluster.timeAndFlags & 0xFFFFFF),
                          {equalised(param, maps, toFloat(cluster.qTot), sector, iRow), widthY, widthZ, 0, flags});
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

} // namespace gputpc::gpu

// How well a cluster tells where a track crossed the middle of its row.
#pragma once

#include "Detector/GPUGeometry.h"
#include "TrackModel/GPUTrackModel.h"

namespace gputpc::gpu {

// What a track leaves in a row.
template <class F>
struct Footprint {
  F extentY, extentZ;       // its path, as projected on the row
  F diffusionY, diffusionZ; // the variance of one electron
};

// A cluster that is wider than its track explains holds another one's charge, which pulls its centre.
template <class F>
GPUdi() Point<F> nativeErrors(Param param, const Hit<F>& hit, const Row<F>& row, const Footprint<F>& footprint)
{
  GPUconstantref() const GPUSettings& settings = param.settings;
  const F pad2 = square(row.padWidth), widthY2 = square(hit.widthY()), widthZ2 = square(hit.widthZ());
  const float bin2 = square(param.driftPerTick / param.binsPerTick);
  const F expectedY = fma(square(footprint.extentY), F(1.F / 12), fma(pad2, F(settings.responsePad), footprint.diffusionY));
  const F expectedZ = fma(square(footprint.extentZ), F(1.F / 12), footprint.diffusionZ + bin2 * settings.responseTimeBin);
  const F excessY = max(widthY2 - expectedY, F(0)), excessZ = max(widthZ2 - expectedZ, F(0));
  const F perElectron = settings.chargePerElectron / max(hit.charge(), F(settings.chargePerElectron));
  const F split =
      select(hit.has(GPUTPC_CLUSTER_SPLIT_PAD | GPUTPC_CLUSTER_SPLIT_TIME | GPUTPC_CLUSTER_SINGLE), F(settings.errorSplit), F(0));

  F yy = fma(fma(pad2, F(settings.errorPad), footprint.diffusionY), perElectron, F(square(settings.errorFloor)));
  F zz = fma(footprint.diffusionZ + bin2 * settings.errorTimeBin, perElectron, F(square(settings.errorFloor)));
  yy = fma(excessY, F(settings.errorExcessWidth), fma(excessZ, F(settings.errorExcessAcross), fma(split, widthY2, yy)));
  zz = fma(excessZ, F(settings.errorExcessWidth), fma(excessY, F(settings.errorExcessAcross), fma(split, widthZ2, zz)));
  return {0, 0, yy + select(hit.has(kHitCutOff), pad2 * settings.errorEdge, F(0)), 0, zz};
}

// A space point's charge has no known unit, so the electrons are counted from the path.
template <class F>
GPUdi() Point<F> pointErrors(Param param, const Row<F>& row, const Footprint<F>& footprint)
{
  const F path = sqrt(square(row.height) + square(footprint.extentY) + square(footprint.extentZ));
  const F perElectron = 1 / fma(path, F(param.settings.electronsPerCm), F(1)), floor = square(param.settings.errorFloorPoints);
  return {0, 0, fma(footprint.diffusionY, perElectron, floor), 0, fma(footprint.diffusionZ, perElectron, floor)};
}

// Ionisation is uneven along a track, which moves a cluster along it: the variance, over the squared extent.
template <class F>
GPUdi() F alongTrackError(Param param, const Row<F>& row, const Footprint<F>& footprint)
{
  if (!param.nativeClusters) {
    return param.settings.errorAngle;
  }
  // The share of the streak that one cluster covers.
  const F acrossPads = abs(footprint.extentY), inTime = abs(footprint.extentZ) * (param.ticksPerCm * param.binsPerTick) * row.padWidth;
  const F reach = param.settings.clusterReach * row.padWidth, covered = reach / max(max(acrossPads, inTime), reach);
  return fma(1 - square(covered), F(1.F / 12), F(param.settings.errorAngle));
}

// A hit at `position` as a measurement on the track's plane, which is near its own.
template <class F>
GPUdi() Point<F> measure(Param param, const Track<F>& track, const Slopes<F>& slopes, const Hit<F>& hit, const Row<F>& row,
                         const Position<F>& position)
{
  const F drift = clamp(param.halfLength - sideOf(param, track.sector) * position.z, 0, param.halfLength);
  const Footprint<F> footprint{row.height * slopes.y, row.height * slopes.z, drift * param.diffusionT2, drift * param.diffusionL2};
  Point<F> point = param.nativeClusters ? nativeErrors(param, hit, row, footprint) : pointErrors(param, row, footprint);

  const F along = alongTrackError(param, row, footprint), alongY = footprint.extentY * along, alongZ = footprint.extentZ * along;
  point.yy = fma(alongY, footprint.extentY, point.yy) * param.settings.errorTails;
  point.yz = alongY * footprint.extentZ * param.settings.errorTails;
  point.zz = fma(alongZ, footprint.extentZ, point.zz) * param.settings.errorTails;
  if (!param.nativeClusters) {
    const F ownY = hit.widthY(), ownZ = hit.widthZ();
    assignIf(ownY > 0, point.yy, square(ownY));
    assignIf(ownZ > 0, point.zz, square(ownZ));
    assignIf(ownY > 0 || ownZ > 0, point.yz, F(0));
  }
  const F shared = select(hit.has(kHitShared), F(square(param.settings.errorShared)), F(0)), behind = track.x - position.x;
  return {fma(slopes.y, behind, position.y), fma(slopes.z, behind, position.z), point.yy + shared, point.yz, point.zz + shared};
}

// Overlapping clusters give residuals long tails. Beyond `softChi2` a hit pulls no harder than one at that limit.
template <class F>
GPUdi() F robustWeight(Param param, F chi2)
{
  return param.settings.softChi2 / max(chi2, F(param.settings.softChi2));
}

} // namespace gputpc::gpu

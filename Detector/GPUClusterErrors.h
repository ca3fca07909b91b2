// How well a cluster tells where a track crossed the middle of its row. docs/algorithm.md has the formula as a whole.
#pragma once

#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

constexpr float kUniformVariance = 1.F / 12; // of a place anywhere on a line of length 1

// The charge that a track leaves under one row.
template <class F>
struct Streak {
  F lengthY, lengthZ;       // signed, along the row and along the drift
  F diffusionY, diffusionZ; // the variance of one electron
};

// Of a track at z, with these slopes against the row.
template <class F>
GPUdi() Streak<F> streakOf(Param param, const Hit<F>& hit, const Row<F>& row, F z, const Slopes<F>& slopes)
{
  const float halfLength = param.detector.halfLength;
  const F drift = clamp(halfLength - sectorsOf(param).side(hit.sector()) * z, 0, halfLength);
  return {row.height * slopes.y, row.height * slopes.z, drift * param.detector.gas.diffusionT2, drift * param.detector.gas.diffusionL2};
}

template <class F>
struct Variances {
  F y, z;
};

// How a track uses a hit.
template <class F>
struct HitUse {
  Mask<F> isShared; // with other tracks
  F nPieces;        // of its streak, which the hit sums up
};

template <class F>
struct UsedHit {
  Hit<F> hit;
  Row<F> pads; // its row
  HitUse<F> use;
};

template <class F>
GPUdi() UsedHit<F> usedAlone(Param param, const Hit<F>& hit)
{
  return {hit, rowAt(param, hit.row()), {false, 1}};
}

// The electrons are counted from the charge. A cluster that is wider than its track explains holds another track's charge,
// which pulls its centre.
template <class F>
GPUdi() Variances<F> nativeVariances(Param param, const Hit<F>& hit, const Row<F>& row, const Streak<F>& streak)
{
  GPUconstantref() const ModelSettings& settings = param.settings;
  GPUconstantref() const Readout& readout = param.detector.readout;
  const F pad2 = square(row.padWidth), widthY2 = square(hit.widthY()), widthZ2 = square(hit.widthZ());
  const float bin2 = square(param.frame.binLength);

  const F perElectron = readout.chargePerElectron / max(hit.charge(), F(readout.chargePerElectron));
  const F countingY = (streak.diffusionY + settings.errorPad * pad2) * perElectron;
  const F countingZ = (streak.diffusionZ + settings.errorTimeBin * bin2) * perElectron;

  const F excessY = max(widthY2 - (streak.diffusionY + readout.padWidth2 * pad2 + kUniformVariance * square(streak.lengthY)), F(0));
  const F excessZ = max(widthZ2 - (streak.diffusionZ + readout.timeWidth2 * bin2 + kUniformVariance * square(streak.lengthZ)), F(0));
  const F split =
      select(hit.has(GPUTPC_CLUSTER_SPLIT_PAD | GPUTPC_CLUSTER_SPLIT_TIME | GPUTPC_CLUSTER_SINGLE), F(settings.errorSplit), F(0));
  const F overlapY = settings.errorExcessWidth * excessY + settings.errorExcessAcross * excessZ + split * widthY2;
  const F overlapZ = settings.errorExcessWidth * excessZ + settings.errorExcessAcross * excessY + split * widthZ2;

  const F cutOff = select(hit.has(kHitCutOff), settings.errorEdge * pad2, F(0));
  const Size floor = sizeOf(param, settings.errorFloor);
  return {countingY + overlapY + cutOff + square(floor.y), countingZ + overlapZ + square(floor.z)};
}

// A space point's charge has no known unit, so the electrons are counted from the path.
template <class F>
GPUdi() Variances<F> pointVariances(Param param, const Row<F>& row, const Streak<F>& streak)
{
  const F path = sqrt(square(row.height) + square(streak.lengthY) + square(streak.lengthZ));
  const F perElectron = 1 / (1 + path * param.detector.readout.electronsPerCm);
  const Size floor = sizeOf(param, param.settings.errorFloorPoints);
  return {streak.diffusionY * perElectron + square(floor.y), streak.diffusionZ * perElectron + square(floor.z)};
}

// The share of a streak that one cluster covers. Below 1, the streak falls apart.
template <class F>
GPUdi() F coveredShare(Param param, const Row<F>& row, F lengthY, F lengthZ)
{
  const F padWidth = select(row.padWidth > 0, row.padWidth, F(param.detector.padWidth));
  const F inTime = abs(lengthZ) * param.frame.binsPerCm * padWidth; // as if a time bin were a pad
  const F reach = param.settings.clusterReach * padWidth;
  return reach / max(max(abs(lengthY), inTime), reach);
}

// Ionisation is uneven, which moves a cluster along its streak; a piece of a streak may lie anywhere on it.
// Gives the variance over the streak's squared length.
template <class F>
GPUdi() F alongStreakVariance(Param param, const Row<F>& row, const Streak<F>& streak, F nPieces)
{
  return param.settings.errorAngle +
         kUniformVariance * (1 - square(min(nPieces * coveredShare(param, row, streak.lengthY, streak.lengthZ), F(1))));
}

// A hit at `at` in its wedge, with its errors along its row and in z, for a track with these slopes against the row.
template <class F>
GPUdi() Point<F> clusterPoint(Param param, const Hit<F>& hit, const Row<F>& row, const Vector<F>& at, const Slopes<F>& slopes,
                              const HitUse<F>& use)
{
  const Streak<F> streak = streakOf(param, hit, row, at.z, slopes);
  const Variances<F> core = param.frame.nativeClusters ? nativeVariances(param, hit, row, streak) : pointVariances(param, row, streak);
  const F along = alongStreakVariance(param, row, streak, use.nPieces);
  const float tails = param.settings.errorTails;
  Point<F> point{at.y, at.z, tails * (core.y + along * square(streak.lengthY)), tails * along * streak.lengthY * streak.lengthZ,
                 tails * (core.z + along * square(streak.lengthZ))};
  if (!param.frame.nativeClusters) {
    const F ownY = hit.widthY(), ownZ = hit.widthZ();
    assignIf(ownY > 0, point.yy, square(ownY));
    assignIf(ownZ > 0, point.zz, square(ownZ));
    assignIf(ownY > 0 || ownZ > 0, point.yz, F(0));
  }
  const Size shared = sizeOf(param, param.settings.errorShared);
  assignIf(use.isShared, point.yy, point.yy + square(shared.y));
  assignIf(use.isShared, point.zz, point.zz + square(shared.z));
  return point;
}

// Overlapping clusters give residuals long tails. Beyond `softChi2` a hit pulls no harder than one at that limit.
template <class F>
GPUdi() F robustWeight(Param param, F chi2)
{
  return param.settings.softChi2 / max(chi2, F(param.settings.softChi2));
}

} // namespace gputpc::gpu

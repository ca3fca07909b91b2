// The collision time for a refit. A stored one stands if the caller has set it, or if the drift is calibrated as it was.
// Otherwise the clusters tell it anew.
#pragma once

#include "Refit/GPUTPCLegRefit.h"

namespace gputpc::gpu {

struct RefitTime {
  static constexpr float kNoError = -1;

  Param param;
  const TrackPath& path;
  const gputpc_track& stored;

  GPUdi() Time0<float> time0(float storedError) const
  {
    const int32_t old = tickOfBin(param, stored.time0);
    if (!param.calibration.continuous) {
      return {old, max(storedError, 0.F)};
    }
    const bool hasMoved = hasCallerMovedIt();
    if (crossesElectrode()) {
      constexpr float kSigmas = 3;
      const Time0<float> found = crossingTime0(old);
      const bool stands = hasMoved || abs(toFloat(found.tick - old)) * param.frame.driftPerTick < kSigmas * found.error;
      return stands ? Time0<float>{old, storedError >= 0 ? storedError : found.error} : found;
    }
    const Time0<float> found = pointingTime0();
    return hasMoved || hasSameLimits() ? Time0<float>{old, storedError >= 0 ? storedError : found.error} : found;
  }

  GPUdi() Time0Range<float> limits(int32_t time0) const
  {
    if (!param.calibration.continuous) {
      return {0, 0};
    }
    return select<Time0Range<float>>(crossesElectrode(), {time0, time0}, time0Range<float>(param, firstTick(), lastTick()));
  }

  // Then the stored z no longer suits the first cluster. The stored limits tell how the drift was calibrated:
  // at the latest time0 the earliest cluster lay on the pads, and at the earliest time0 the latest lay on the electrode.
  GPUdi() bool hasCallerMovedIt() const
  {
    if (!param.calibration.continuous || crossesElectrode()) {
      return stored.time0 != stored.time0Min;
    }
    constexpr float kInClusterSizes = 1.5F; // several errors of a hit
    const Hit<float> first = path[0];
    const int32_t offset = min(firstTick(), lastTick()) - tickOfBin(param, stored.time0Max);
    const int32_t fullDrift = max(firstTick(), lastTick()) - tickOfBin(param, stored.time0Min) - offset;
    const float halfLength = param.detector.halfLength, side = sectorsOf(param).side(first.sector());
    const float drift = halfLength * toFloat(first.tick - tickOfBin(param, stored.time0) - offset) / toFloat(max(fullDrift, 1));
    const float mismatch = stored.z - side * (halfLength - drift);
    const float correction =
        correctionAt(param, path.chamber.maps, first.sector(), first.row(), rowAt(param, first.row()), first.y, drift).z;
    return min(abs(mismatch), abs(mismatch - correction)) > kInClusterSizes * param.frame.clusterSize.z;
  }

 private:
  GPUdi() int32_t firstTick() const { return path[0].tick; }
  GPUdi() int32_t lastTick() const { return path[path.hits.count - 1].tick; }
  GPUdi() float sideOf(int32_t entry) const { return sectorsOf(param).side(path[entry].sector()); }
  GPUdi() bool crossesElectrode() const { return sideOf(0) != sideOf(path.hits.count - 1); }

  GPUdi() bool hasSameLimits() const
  {
    const Time0Range<float> range = limits(0);
    return toFloat(range.earliest) * param.frame.binsPerTick == stored.time0Min &&
           toFloat(range.latest) * param.frame.binsPerTick == stored.time0Max;
  }

  // As the final fit finds it.
  GPUdi() Time0<float> pointingTime0() const
  {
    const TrackLeg leg = path.legFrom(0, firstTick());
    const ThreeHits<float> hits = hitsSpanning<float>(path.chamber, path.hits, 0, leg.hits.count - 1);
    return within(param, estimateTime0(param, path.chamber.maps, leg.inward ? hits.reversed() : ThreeHits<float>(hits)), limits(0));
  }

  // A wrong time moves the two sides apart. Near the electrode  z = a + tgl s + side x shift  is fitted along the path s.
  GPUdi() Time0<float> crossingTime0(int32_t guess) const
  {
    constexpr int32_t kHitsPerSide = 24; // over more, scattering would bend the line
    int32_t crossing = 1;
    while (sideOf(crossing) == sideOf(0)) {
      crossing++;
    }
    const int32_t first = max(crossing - kHitsPerSide, 0), end = min(crossing + kHitsPerSide, path.hits.count);
    const float curvature = kCurvaturePerKilogauss * param.calibration.bz * stored.qpt;
    float n[2]{}, sumS[2]{}, sumZ[2]{}, ss = 0, sz = 0, s = 0;
    Vector<float> before = path.placeOf(first, guess);
    for (int32_t entry = first; entry < end; entry++) {
      const Vector<float> at = path.placeOf(entry, guess);
      const int32_t part = entry < crossing ? 0 : 1;
      s += arcOver(hypot(at.x - before.x, at.y - before.y), curvature);
      n[part]++, sumS[part] += s, sumZ[part] += at.z, ss += s * s, sz += s * at.z;
      before = at;
    }
    ss = max(ss - square(sumS[0]) / n[0] - square(sumS[1]) / n[1], kTiny);
    const float tgl = (sz - sumS[0] * sumZ[0] / n[0] - sumS[1] * sumZ[1] / n[1]) / ss, apart = sumS[1] / n[1] - sumS[0] / n[0];
    const float shift = 0.5F * sideOf(crossing) * (sumZ[1] / n[1] - sumZ[0] / n[0] - tgl * apart);
    const float error = 0.5F * sizeOf(param, param.settings.seedError).z * sqrt(1 / n[0] + 1 / n[1] + square(apart) / ss);
    return {guess - ticksIn(param, shift), min(error, param.detector.halfLength)};
  }
};

} // namespace gputpc::gpu

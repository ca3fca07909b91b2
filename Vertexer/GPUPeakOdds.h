// What speaks for a time of a peak's collision, and for a partner on the other side. docs/algorithm.md has the formulas.
// A time is given as the delay after the peak's apparent time. That is  side x z  of the collision.
#pragma once

#include "TrackModel/GPUHelix.h"
#include "Vertexer/GPUPeakFinder.h"

namespace gputpc::gpu {

// A collision that another detector has seen, or the trigger. Lengths are in cm.
struct ListedCollision {
  int32_t tick;
  float variance;
  float z, zVariance; // 0 if z is unknown
  int32_t index;      // among those given, or -1
};

// Weighted alternatives for one value.
struct Alternatives {
  float weight = 0, mean = 0, squares = 0; // the last about the mean, as in Welford's method
  float bestWeight = 0, best = 0, bestVariance = 0;
  int32_t bestIndex = -1;

  GPUdi() void add(float odds, float value, float variance, int32_t index = -1)
  {
    const float share = odds / max(weight + odds, 1e-37F), distance = value - mean;
    weight += odds, mean += share * distance, squares += odds * ((1 - share) * square(distance) + variance);
    if (odds > bestWeight) {
      bestWeight = odds, best = value, bestVariance = variance, bestIndex = index;
    }
  }
  GPUdi() float variance() const { return squares / weight; }
  GPUdi() float varianceAboutBest() const { return variance() + square(best - mean); }
};

// How far from the beam's middle a collision is looked for. A triggered event has few, and may have them anywhere.
GPUdi() float collisionReach(Param param) { return param.calibration.continuous ? beamReachZ(param) : param.detector.halfLength; }

struct PeakOdds {
  Param param;
  Span<const ListedCollision> listed; // in the order of time
  float widestListed;                 // the largest of their errors
  float rate;                         // of collisions near the peak, per cm of drift

  GPUdi() float delayIfPaired(const Peak& peak, const Peak& other) const
  {
    return 0.5F * (lengthOf(param, other.tick - peak.tick) + other.offset - peak.offset);
  }

  // The ways in which a peak may be a collision that the other side has not seen.
  GPUdi() Alternatives alone(const Peak& peak) const
  {
    Alternatives delays{};
    delays.add(unlisted() * chanceOfFalseCrossing(peak), peak.side * param.settings.beamZ, beamVariance());
    if (peak.nCrossing > 0) {
      delays.add(unlisted() * (1 - chanceOfFalseCrossing(peak)), peak.delay, crossingVariance() / max(peak.nCrossing, 1.F));
    }
    for (const uint32_t i : listedNear(peak.tick + ticksIn(param, peak.side * param.settings.beamZ), collisionReach(param))) {
      const ListedCollision collision = listed[i];
      const float delay = lengthOf(param, collision.tick - peak.tick) - peak.offset, variance = collision.variance + peak.variance;
      const float density = collision.zVariance > 0 ? gaussian(peak.side * delay - collision.z, variance + collision.zVariance)
                                                    : beamDensity(peak.side * delay, variance);
      // A precise z tells more than a rough time.
      const float expected = peak.side * (collision.zVariance > 0 ? collision.z : param.settings.beamZ);
      const float gain = variance / (variance + (collision.zVariance > 0 ? collision.zVariance : beamVariance()));
      const float best = delay + gain * (expected - delay), left = variance * (1 - gain);
      delays.add(density * crossingFactor(peak, best, left) / rate, best, left, static_cast<int32_t>(i));
    }
    return delays;
  }

  // Which listed collision two peaks would be.
  GPUdi() Alternatives together(const Peak& peak, const Peak& other) const
  {
    const float delay = delayIfPaired(peak, other), z = peak.side * delay, variance = 0.25F * (peak.variance + other.variance);
    Alternatives ways{};
    ways.add(unlisted() * beamDensity(z, variance), delay, variance);
    constexpr float kSigmas = 5;
    for (const uint32_t i : listedNear(peak.tick + ticksIn(param, delay), kSigmas * sqrt(variance))) {
      const ListedCollision collision = listed[i];
      const float inTime = gaussian(lengthOf(param, collision.tick - peak.tick) - peak.offset - delay, variance + collision.variance);
      const float inZ = collision.zVariance > 0 ? gaussian(z - collision.z, variance + collision.zVariance) : beamDensity(z, variance);
      ways.add(inTime * inZ / rate, delay, variance, static_cast<int32_t>(i));
    }
    return ways;
  }

  // For two peaks being one collision, against each being alone.
  GPUdi() float ofPair(const Peak& peak, float weightAlone, const Peak& other) const
  {
    const float delay = delayIfPaired(peak, other), variance = 0.25F * (peak.variance + other.variance);
    const float crossing = crossingFactor(peak, delay, variance) * crossingFactor(other, -delay, variance);
    const float asOne = together(peak, other).weight * crossing * multiplicityFactor(peak, other) / (2 * rate);
    return min(asOne / (weightAlone * chanceOfNoPartner(peak)) / (alone(other).weight * chanceOfNoPartner(other)), kMostOdds);
  }

 private:
  static constexpr float kMostOdds = 1e25F;

  GPUdi() float beamVariance() const { return square(param.settings.beamLength) + crossingVariance(); }
  GPUdi() float crossingVariance() const { return square(param.frame.clusterSize.z); }
  // The chance that a collision is not on the list.
  GPUdi() float unlisted() const { return listed.size > 0 ? 0.01F : 1; }

  // With a wide floor, for a beam that is not as stated.
  GPUdi() float beamDensity(float z, float variance) const
  {
    constexpr float kElsewhere = 0.01F;
    return gaussian(z - param.settings.beamZ, beamVariance() + variance) + kElsewhere / param.detector.halfLength;
  }

  // One track in twenty may have been joined wrongly. On a background, all of them may be a neighbour's.
  // That is likelier still if they put the collision far from the beam's middle.
  GPUdi() float chanceOfFalseCrossing(const Peak& peak) const
  {
    const float isFalse = max(exp(-3 * min(peak.nCrossing, 3.F)), square(1 - peak.purity));
    const float plausible = min(2 * collisionReach(param) * beamDensity(peak.side * peak.delay, 0), 1.F);
    return isFalse / (isFalse + (1 - isFalse) * plausible);
  }
  GPUdi() float crossingFactor(const Peak& peak, float delay, float variance) const
  {
    const float isFalse = chanceOfFalseCrossing(peak);
    return isFalse + (1 - isFalse) * gaussian(delay - peak.delay, crossingVariance() + variance) / beamDensity(peak.side * peak.delay, 0);
  }

  // Both sides see about as many tracks of one collision, while collisions differ by orders of magnitude.
  GPUdi() static float multiplicityFactor(const Peak& a, const Peak& b)
  {
    constexpr float kOfOne = 0.2F, kOfAll = 1.5F; // the r.m.s. of the logarithm of the ratio, beside its counting error
    const float counting = 1 / a.nTracks + 1 / b.nTracks, ratio = log(a.nTracks) - log(b.nTracks);
    return gaussian(ratio, square(kOfOne) + counting) / gaussian(0, square(kOfAll) + counting);
  }
  // The other side may have too few tracks, or its peak may hide in a larger one: both are rare for a large collision.
  GPUdi() static float chanceOfNoPartner(const Peak& peak) { return square(2 / (peak.nTracks + 2)); }

  GPUdi() IndexRange listedNear(int32_t tick, float reach) const
  {
    constexpr float kSigmas = 4;
    const int32_t ticks = ticksIn(param, reach + kSigmas * widestListed) + 1;
    return {firstListedFrom(tick - ticks), firstListedFrom(tick + ticks + 1), 1};
  }
  GPUdi() uint32_t firstListedFrom(int32_t tick) const
  {
    uint32_t first = 0;
    for (uint32_t end = listed.size; first < end;) {
      const uint32_t middle = (first + end) / 2;
      listed[middle].tick < tick ? first = middle + 1 : end = middle;
    }
    return first;
  }
};

} // namespace gputpc::gpu

// First estimates: the helix through three hits, its closest approach to the beam, and the collision time from that.
#pragma once

#include "TrackModel/GPUTrackSteps.h"

namespace gputpc::gpu {

// In the order in which a filter will meet them, outward or inward.
template <class F>
struct ThreeHits {
  Hit<F> first, middle, last;

  GPUdi() ThreeHits reversed() const { return {last, middle, first}; }
};

template <class F>
GPUdi() ThreeHits<F> threeHits(const Chamber& chamber, Int<F> first, Int<F> middle, Int<F> last)
{
  return {gather(chamber.hits, first), gather(chamber.hits, middle), gather(chamber.hits, last)};
}

// Two hits of a list, and the one midway between them.
template <class F>
GPUdi() ThreeHits<F> hitsSpanning(const Chamber& chamber, const HitList<F>& hits, Int<F> from, Int<F> to)
{
  return threeHits<F>(chamber, hits[from].index(), hits[(from + to) >> 1].index(), hits[to].index());
}

// The prior of a filter is this many times wider than what is known: it then leaves no trace in the result,
// and still keeps the first steps from going astray.
constexpr float kPriorWidening = 10;
constexpr float kPriorAngle = 0.1F; // rad; the filter's linear steps hold to about this

// Forgets what a track has learnt, but for its azimuth and q/pT, roughly.
template <class F>
GPUdi() void resetCovariance(Param param, Track<F>& track, F azimuthError, F knownQptVariance)
{
  constexpr float kInClusterSizes = 2.5F;               // about ten errors of a hit
  constexpr float kLeastQptError = 1, kQptShare = 0.3F; // (GeV/c)^-1; what a soft track loses on its way
  GPUunroll() for (int32_t i = 0; i < Covariance<F>::kValues; i++) { track.cov.values[i] = 0; }
  track.cov(kY, kY) = square(kInClusterSizes * param.frame.clusterSize.y);
  track.cov(kZ, kZ) = square(kInClusterSizes * param.frame.clusterSize.z);
  track.cov(kSnp, kSnp) = square(azimuthError * cosineOf(track.snp));
  track.cov(kTgl, kTgl) = square(azimuthError * secLambda2(track.tgl));
  const F widest = square(param.calibration.maxCurvature * param.calibration.qptPerCurvature);
  track.cov(kQpt, kQpt) = square(kLeastQptError) + square(kQptShare * track.qpt) + min(square(kPriorWidening) * knownQptVariance, widest);
}

template <class F>
GPUdi() F arcOver(F chord, F curvature)
{
  constexpr float kLeastSine = 1e-4F; // keeps the ratio of angle and sine defined
  const F sine = clamp(0.5F * abs(curvature) * chord, kLeastSine, 1);
  return chord * atan2(sine, cosineOf(sine)) / sine;
}

// The track at the first hit, ready for a filter. The circle through a, b and c has the curvature 2 (ab x ac) / (|ab| |bc| |ac|).
template <class F>
GPUdiLong() Track<F> helixThrough(Param param, const Maps& maps, const ThreeHits<F>& hits, Int<F> time0)
{
  const Position<F> first = positionOf(param, maps, hits.first, time0);
  const Vector<F> a = first.at;
  const Vector<F> b = positionOf(param, maps, hits.middle, time0).inFrameOf(param, first.wedge);
  const Vector<F> c = positionOf(param, maps, hits.last, time0).inFrameOf(param, first.wedge);
  constexpr float kShortest = 0.01F; // cm; where two of the hits are one
  const F ab = hypot(b.x - a.x, b.y - a.y) + kShortest, bc = hypot(c.x - b.x, c.y - b.y) + kShortest;
  const F ac = hypot(c.x - a.x, c.y - a.y) + kShortest;

  // Three close hits say little about the curvature, so it is drawn towards 0. The sagitta's variance is 3/2 of a hit's.
  const float hitError = sizeOf(param, param.settings.seedError).y;
  const F measured = 2 * ((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / (ab * bc * ac);
  const F variance = 1.5F * square(2 * hitError / (ab * bc)), prior = square(param.calibration.maxCurvature);
  const F curvature = measured * prior / (prior + variance);

  // The direction is that of a chord, less half the turn along it.
  const F outward = select(hits.last.row() < hits.first.row(), F(-1), F(1));
  constexpr float kShortestShare = 0.1F; // a middle hit that is nearer to the first gives no direction
  const Mask<F> useLast = ab < kShortestShare * bc;
  const F chord = select(useLast, ac, ab), chordX = select(useLast, c.x, b.x) - a.x, chordY = select(useLast, c.y, b.y) - a.y;
  const F halfTurn = clamp(0.5F * curvature * chord, -1, 1);

  Track<F> track;
  track.x = a.x, track.y = a.y, track.z = a.z;
  track.snp = clamp(outward * (chordY * cosineOf(halfTurn) - chordX * halfTurn) / chord, -param.settings.maxSnp, param.settings.maxSnp);
  track.tgl = outward * (c.z - a.z) / (arcOver(ab, curvature) + arcOver(bc, curvature));
  track.qpt = outward * curvature * param.calibration.qptPerCurvature;
  track.wedge = first.wedge, track.time0 = time0;
  constexpr float kSigmas = 3; // of the chord's direction, which matters for a short one
  resetCovariance(param, track, kPriorAngle + kSigmas * hitError / ac, variance * square(param.calibration.qptPerCurvature));
  return track;
}

// Where a track's circle comes nearest to a line along z.
template <class F>
struct Approach {
  F curvature;    // never 0
  F path;         // from there to the track's plane
  F distance;     // signed: the point lies at distance x (leftX, leftY) from the line
  F leftX, leftY; // the direction to the track's left there, in the lab frame
};

template <class F>
GPUdi() Approach<F> approachTo(Param param, const Track<F>& track, float lineX, float lineY)
{
  constexpr float kLeastCurvature = 1e-7F; // a radius of 100 km
  const F bent = kCurvaturePerKilogauss * param.calibration.bz * track.qpt;
  const F curvature = select(abs(bent) < kLeastCurvature, F(kLeastCurvature), bent);
  const Turn<F> toLab = wedgeAt(param, track.wedge).fromLab().back();
  const Vector<F> at = toLab({track.x, track.y, 0}), toward = toLab({cosineOf(track.snp), track.snp, 0});
  const F x = at.x - lineX, y = at.y - lineY, along = x * toward.x + y * toward.y, left = y * toward.x - x * toward.y;
  const F centreX = curvature * x - toward.y, centreY = curvature * y + toward.x; // times the curvature
  const F centre = max(hypot(centreX, centreY), F(kTiny));
  return {curvature, atan2(curvature * along, 1 + curvature * left) / curvature, (curvature * (x * x + y * y) + 2 * left) / (1 + centre),
          centreX / centre, centreY / centre};
}

// The collision times that keep the clusters of two ticks inside the gas.
template <class F>
struct Time0Range {
  Int<F> earliest, latest;
};

template <class F>
GPUdi() Time0Range<F> time0Range(Param param, Int<F> tick, Int<F> otherTick)
{
  const Int<F> latest = min(tick, otherTick) - ticksIn(param, param.frame.driftOffset);
  return {min(max(tick, otherTick) - ticksIn(param, param.frame.driftOffset + param.detector.halfLength), latest), latest};
}

template <class F>
struct Time0 {
  Int<F> tick;
  F error; // as a drift length
};

// An estimate from one leg, within the limits of the whole track.
GPUdi() Time0<float> within(Param param, const Time0<float>& time0, const Time0Range<float>& range)
{
  const float spread = toFloat(range.latest - range.earliest) * (param.frame.driftPerTick * sqrt(kUniformVariance));
  return {clamp(time0.tick, range.earliest, range.latest), min(time0.error, spread)};
}

// How far from the beam's middle a primary may seem to start: in the plane, and in z.
GPUdi() float beamReach(Param param) { return param.settings.beamDistance.at(param.detector.innerRadius); }
GPUdi() float beamReachZ(Param param)
{
  constexpr float kSigmas = 4;
  return kSigmas * param.settings.beamLength + beamReach(param);
}

// The time at which a track would come from the middle of the beam, if the gas allows that; else the middle of the allowed times.
template <class F>
GPUdiLong() Time0<F> estimateTime0(Param param, const Maps& maps, const ThreeHits<F>& hits)
{
  if (!param.calibration.continuous) {
    return {triggerOf(param, hits.first.tick), 0};
  }
  GPUconstantref() const ModelSettings& settings = param.settings;
  const Time0Range<F> range = time0Range<F>(param, hits.first.tick, hits.last.tick);
  const Int<F> allowedTicks = range.latest - range.earliest;
  const Time0<F> unknown{range.earliest + (allowedTicks >> 1), toFloat(allowedTicks) * (param.frame.driftPerTick * sqrt(kUniformVariance))};
  Time0<F> time0 = unknown;
  // The correction depends on the answer.
  for (int32_t pass = param.calibration.isCorrected ? 2 : 1; pass > 0; pass--) {
    const Track<F> track = helixThrough(param, maps, hits, time0.tick);
    const Approach<F> approach = approachTo(param, track, settings.beamX, settings.beamY);
    const F offCentre = track.z - track.tgl * approach.path - settings.beamZ;
    const Int<F> pointing = time0.tick - ticksIn(param, wedgesOf(param).side(track.wedge) * offCentre);
    const Int<F> allowed = clamp(pointing, range.earliest, range.latest);
    const Mask<F> plausible = abs(pointing - allowed) <= ticksIn(param, beamReachZ(param));
    time0.tick = select(plausible, allowed, unknown.tick);
    time0.error = select(plausible && abs(approach.distance) < beamReach(param), min(unknown.error, F(settings.beamLength)), unknown.error);
  }
  return time0;
}

} // namespace gputpc::gpu

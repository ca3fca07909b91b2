// First estimates: the helix through three hits, its closest approach to the beam, and the collision time from that.
#pragma once

#include "TrackModel/GPUTrackSteps.h"

namespace gputpc::gpu {

// In the order in which a filter will meet them, outward or inward.
template <class F>
struct ThreeHits {
  Hit<F> first, middle, last;
};

template <class F>
GPUdi() ThreeHits<F> threeHits(const ChamberBuffers& chamber, Int<F> first, Int<F> middle, Int<F> last)
{
  return {gather(chamber.hits, first), gather(chamber.hits, middle), gather(chamber.hits, last)};
}

// The hits in two rows that have one, and a third between them.
template <class F>
GPUdi() ThreeHits<F> hitsSpanning(const ChamberBuffers& chamber, const Slots<F>& slots, Int<F> fromRow, Int<F> toRow)
{
  const Int<F> centre = (fromRow + toRow) >> 1, above = slots.filledRow(centre, 1), below = slots.filledRow(centre, -1);
  return threeHits<F>(chamber, slots[fromRow], slots[select(above - centre <= centre - below, above, below)], slots[toRow]);
}

// Forgets what a track has learnt, but for what a filter needs to start from it: its azimuth and q/pT, roughly.
template <class F>
GPUdi() void resetCovariance(Track<F>& track, F azimuthVariance, F qptVariance)
{
  constexpr float kPositionVariance = 1, kQptShare = 0.3F;
  GPUunroll() for (int32_t i = 0; i < 15; i++) { track.cov.values[i] = 0; }
  track.cov(kY, kY) = kPositionVariance;
  track.cov(kZ, kZ) = kPositionVariance;
  track.cov(kSnp, kSnp) = azimuthVariance * square(cosineOf(track.snp));
  track.cov(kTgl, kTgl) = azimuthVariance * square(fma(track.tgl, track.tgl, F(1)));
  track.cov(kQpt, kQpt) = qptVariance + square(kQptShare * track.qpt);
}

template <class F>
GPUdi() F arcOver(F chord, F curvature)
{
  const F sine = clamp(0.5F * abs(curvature) * chord, 1e-4F, 1);
  return chord * atan2(sine, cosineOf(sine)) / sine;
}

// The track at the first hit, ready for a filter.
template <class F>
GPUdi() Track<F> helixThrough(Param param, const ChamberBuffers& chamber, const ThreeHits<F>& hits, Int<F> time0)
{
  const Int<F> sector = hits.first.sector();
  const Position<F> a = positionOf(param, chamber, hits.first, time0);
  const Position<F> b = turnBetween<F>(param, hits.middle.sector(), sector)(positionOf(param, chamber, hits.middle, time0));
  const Position<F> c = turnBetween<F>(param, hits.last.sector(), sector)(positionOf(param, chamber, hits.last, time0));
  constexpr float kShortest = 0.01F; // where two of the hits are one
  const F ab = hypot(b.x - a.x, b.y - a.y) + kShortest, bc = hypot(c.x - b.x, c.y - b.y) + kShortest;
  const F ac = hypot(c.x - a.x, c.y - a.y) + kShortest;

  // Three close hits say little about the curvature, so it is drawn towards 0.
  const F measured = 2 * ((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / (ab * bc * ac);
  const F noise = square(2.5F * param.settings.seedError / (ab * bc)), prior = square(param.maxCurvature);
  const F curvature = measured * prior / (prior + noise);

  const F outward = select(hits.last.row() < hits.first.row(), F(-1), F(1));
  const Mask<F> useLast = ab < 0.1F * bc; // the middle hit is too near to give a direction
  const F chord = select(useLast, ac, ab), chordX = select(useLast, c.x, b.x) - a.x, chordY = select(useLast, c.y, b.y) - a.y;
  const F halfTurn = clamp(0.5F * curvature * chord, -1, 1);
  const float qptPerCurvature = param.measuresMomentum ? 1 / (kCurvaturePerKilogauss * param.bz) : 0;

  Track<F> track;
  track.x = a.x, track.y = a.y, track.z = a.z;
  track.snp = clamp(outward * (chordY * cosineOf(halfTurn) - chordX * halfTurn) / chord, -param.settings.maxSnp, param.settings.maxSnp);
  track.tgl = outward * (c.z - a.z) / (arcOver(ab, curvature) + arcOver(bc, curvature));
  track.qpt = outward * curvature * qptPerCurvature;
  track.sector = sector, track.time0 = time0;
  // Wide enough to leave no trace in a fit, and narrow enough to keep its first steps from going astray.
  resetCovariance(track, square(0.1F + 0.5F / ac), 1 + min(100 * noise, prior) * square(qptPerCurvature));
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
  const Sector<F> sector = sectorAt(param, track.sector);
  const F csp = cosineOf(track.snp), bent = kCurvaturePerKilogauss * param.bz * track.qpt;
  const F curvature = select(abs(bent) < 1e-7F, F(1e-7F), bent);
  const F x = track.x * sector.cosAlpha - track.y * sector.sinAlpha - lineX,
          y = track.x * sector.sinAlpha + track.y * sector.cosAlpha - lineY;
  const F towardX = csp * sector.cosAlpha - track.snp * sector.sinAlpha, towardY = csp * sector.sinAlpha + track.snp * sector.cosAlpha;
  const F along = x * towardX + y * towardY, across = y * towardX - x * towardY;
  const F centreX = fma(curvature, x, -towardY), centreY = fma(curvature, y, towardX); // times the curvature
  const F centre = max(hypot(centreX, centreY), F(kTiny));
  return {curvature, atan2(curvature * along, fma(curvature, across, F(1))) / curvature,
          fma(curvature, x * x + y * y, 2 * across) / (1 + centre), centreX / centre, centreY / centre};
}

// The collision times that keep the clusters of two ticks inside the gas.
template <class F>
struct Time0Range {
  Int<F> earliest, latest;
};

template <class F>
GPUdi() Time0Range<F> time0Range(Param param, Int<F> tick, Int<F> otherTick)
{
  const Int<F> latest = min(tick, otherTick) - ticksIn(param, param.driftOffset);
  return {min(max(tick, otherTick) - ticksIn(param, param.driftOffset + param.halfLength), latest), latest};
}

template <class F>
struct Time0 {
  Int<F> tick;
  F error; // as a drift length
};

// The time at which a track would come from the middle of the beam, if the gas allows that; else the middle of the allowed times.
template <class F>
GPUdi() Time0<F> estimateTime0(Param param, const ChamberBuffers& chamber, const ThreeHits<F>& hits)
{
  if (!param.continuous) {
    return {0, 0};
  }
  GPUconstantref() const GPUSettings& settings = param.settings;
  const Time0Range<F> range = time0Range<F>(param, hits.first.tick, hits.last.tick);
  const Time0<F> unknown{range.earliest + ((range.latest - range.earliest) >> 1),
                         toFloat(range.latest - range.earliest) * (param.driftPerTick * 0.29F)};
  Time0<F> time0 = unknown;
  // The correction depends on the answer.
  for (int32_t pass = param.padKnots > 0 ? 2 : 1; pass > 0; pass--) {
    const Track<F> track = helixThrough(param, chamber, hits, time0.tick);
    const Approach<F> approach = approachTo(param, track, settings.beamX, settings.beamY);
    const F offCentre = track.z - track.tgl * approach.path - settings.beamZ;
    const Int<F> pointing = time0.tick - ticksIn(param, sideOf(param, track.sector) * offCentre);
    const Int<F> allowed = clamp(pointing, range.earliest, range.latest);
    const Mask<F> plausible = abs(pointing - allowed) <= ticksIn(param, 4 * settings.beamLength + settings.beamDistance);
    time0.tick = select(plausible, allowed, unknown.tick);
    time0.error =
        select(plausible && abs(approach.distance) < settings.beamDistance, min(unknown.error, F(settings.beamLength)), unknown.error);
  }
  return time0;
}

} // namespace gputpc::gpu

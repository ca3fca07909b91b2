// From the fit's description of a track to the output's.
#pragma once

#include "Refit/GPUTPCLegs.h"
#include "TrackModel/GPUHelix.h"

namespace gputpc::gpu {

// Tracks in the form of the output, while this stage works on them.
struct TrackTable {
  Span<gputpc_track> tracks;
  Span<gputpc_track_extras> extras;
  Span<uint32_t> counter;

  GPUdi() uint32_t count() const { return itemsIn(tracks, counter[0]); }
};

// How such a track is to be fitted again.
struct FitRequest {
  int32_t time0;
  float time0Error; // as a drift length
  float mass, charge;
  int32_t isWanted, choosesMass, renewsBothEnds;
};

// A mass or a charge of 0 is one that nobody has named.
GPUdi() FitRequest requestFor(Param param, const Time0<float>& time0, float mass, float charge)
{
  const bool choosesMass = mass == 0 && charge == 0 && Scaled(param.settings.mass).isAuto();
  return {time0.tick, time0.error, mass > 0 ? mass : assumedMass(param), charge > 0 ? charge : 1, 1, choosesMass, 1};
}

GPUdi() void setTime0(Param param, gputpc_track& track, gputpc_track_extras& extras, const Time0<float>& time0,
                      const Time0Range<float>& limits)
{
  const int32_t trigger = triggerOf(param, time0.tick);
  track.time0 = toFloat(time0.tick - trigger) * param.frame.binsPerTick;
  track.time0Min = toFloat(limits.earliest - trigger) * param.frame.binsPerTick;
  track.time0Max = toFloat(limits.latest - trigger) * param.frame.binsPerTick;
  extras.time0Error = time0.error / driftPerBin(param);
}

constexpr float kNoNSigma = -999; // so that a track without an identity passes no cut

GPUdi() gputpc_track_extras extrasWithoutDEdx(float time0Error, int32_t side, float mass, float charge)
{
  gputpc_track_extras extras{time0Error, side, mass, charge, 0, 0, 0, {}, {}};
  for (int32_t species = 0; species < GPUTPC_SPECIES; species++) { // a list of constants would give invalid SPIR-V
    extras.nSigma[species] = kNoNSigma;
  }
  return extras;
}

GPUdi() void setDEdx(gputpc_track& track, gputpc_track_extras& extras, const Ionisation<float>& found)
{
  track.dEdx = found.dEdx, extras.dEdxError = found.error, extras.dEdxSamples = found.samples;
}

// A track in a frame of any angle, in which it runs towards larger x.
struct FlyingTrack {
  Track<float> track;
  float alpha;
};

GPUdi() FlyingTrack inFlight(Param param, Track<float> track, bool inward)
{
  const float alpha = param.tables.wedges[track.wedge].alpha;
  if (inward) {
    reverse(track);
  }
  return {track, inward ? alpha + (alpha > kPi ? -kPi : kPi) : alpha};
}

GPUdi() void setInnerParameters(gputpc_track& to, const FlyingTrack& from)
{
  const Track<float>& t = from.track;
  to.x = t.x, to.alpha = from.alpha, to.y = t.y, to.z = t.z, to.snp = t.snp, to.tgl = t.tgl, to.qpt = t.qpt;
  GPUunroll() for (int32_t i = 0; i < Covariance<float>::kValues; i++) { to.cov[i] = t.cov.values[i]; }
}

GPUdi() void setOuterParameters(gputpc_track& to, const FlyingTrack& from)
{
  const Track<float>& t = from.track;
  to.outerX = t.x, to.outerAlpha = from.alpha, to.outerY = t.y, to.outerZ = t.z, to.outerSnp = t.snp, to.outerTgl = t.tgl,
  to.outerQpt = t.qpt;
  GPUunroll() for (int32_t i = 0; i < Covariance<float>::kValues; i++) { to.outerCov[i] = t.cov.values[i]; }
}

GPUdi() FlyingTrack innerParameters(const gputpc_track& t)
{
  FlyingTrack end{{t.x, t.y, t.z, t.snp, t.tgl, t.qpt, {}, 0, 0}, t.alpha};
  GPUunroll() for (int32_t i = 0; i < Covariance<float>::kValues; i++) { end.track.cov.values[i] = t.cov[i]; }
  return end;
}

GPUdi() FlyingTrack outerParameters(const gputpc_track& t)
{
  FlyingTrack end{{t.outerX, t.outerY, t.outerZ, t.outerSnp, t.outerTgl, t.outerQpt, {}, 0, 0}, t.outerAlpha};
  GPUunroll() for (int32_t i = 0; i < Covariance<float>::kValues; i++) { end.track.cov.values[i] = t.outerCov[i]; }
  return end;
}

GPUdi() int32_t degreesOfFreedom(Param param, int32_t nRows) { return max(2 * nRows - (param.calibration.measuresMomentum ? 5 : 4), 0); }

} // namespace gputpc::gpu

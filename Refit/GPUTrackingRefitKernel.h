// Fits finished tracks again from their clusters, for example after a new calibration. Of a looper it fits the leg at the end in question.
#pragma once

#include "Definitions/GPUKernelTemplate.h"
#include "Refit/GPUTime0Error.h"
#include "Refit/GPUTrackOutput.h"
#include "TrackModel/GPUTrackParCov.h"

namespace gputpc::gpu {

struct GPUHitOfClusterKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  struct Args {
    Span<const uint32_t> clusterOfHit;
    Span<uint32_t> hitOfCluster;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t hit : GPUitems(param.nHits)) {
      args.hitOfCluster[args.clusterOfHit[hit]] = hit;
    }
  }
};

struct GPUTrackingRefitKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  enum { kOwnModel, kTrackParCov };
  struct Args {
    ChamberBuffers chamber;
    Span<const uint32_t> hitOfCluster, clusters;
    Span<gputpc_track> tracks;
    int32_t outward, resetCovariance;
  };

  // A track's hits, counted from the end whose parameters are wanted.
  struct Hits {
    Span<const Hit<float>> all;
    Span<const uint32_t> hitOfCluster, clusters;
    bool fromLast;

    GPUdi() Hit<float> operator[](uint32_t i) const { return all[hitOfCluster[clusters[fromLast ? clusters.size - 1 - i : i]]]; }
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(args.tracks.size)) {
      gputpc_track copy = args.tracks[i];
      if ((copy.flags & GPUTPC_TRACK_OK) == 0) {
        continue;
      }
      if (copy.nHits >= 3 && refit<iKernel>(param, args, copy)) {
        args.tracks[i] = copy;
      } else {
        args.tracks[i].flags &= ~static_cast<uint32_t>(GPUTPC_TRACK_OK);
      }
    }
  }

  template <int model>
  GPUdi() static bool refit(Param param, const Args& args, gputpc_track& result)
  {
    const Hits hits{args.chamber.hits, args.hitOfCluster, args.clusters.slice(result.firstHit, result.nHits), args.outward != 0};
    const uint32_t length = legLength(hits, result.nHits);
    const ThreeHits<float> span{hits[length - 1], hits[length / 2], hits[0]};
    const bool inward = (span.first.row() < span.last.row()) != hits.fromLast; // in flight
    const int32_t time0 = toInt(clamp(result.time0 / param.binsPerTick, -4e8F, 4e8F));
    Track<float> track = helixThrough(param, args.chamber, span, time0);
    if (!args.resetCovariance && length == result.nHits && !resume(param, result, hits.fromLast, inward, track)) {
      return false;
    }

    float chi2 = 0;
    int32_t nFitted = 0;
    bool atHit = false;
    for (uint32_t i = length; i > 0; i--) {
      Medium<float> medium = mediumAt(param, track, param.settings.mass);
      medium.loss = inward ? -medium.loss : medium.loss;
      Filtered<float> step;
      if constexpr (model == kOwnModel) {
        step = filterHit(param, args.chamber, track, hits[i - 1], medium, true);
      } else {
        step = filterAsTrackParCov(param, args.chamber, track, hits[i - 1], medium);
      }
      atHit = step.taken;
      chi2 += atHit ? step.chi2 : 0;
      nFitted += oneIf<float>(atHit);
    }
    const bool knowsTime0 = (result.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0;
    addTime0Error<float>(param, args.chamber, track, {span.last, span.middle, span.first},
                         knowsTime0 ? 0 : estimateTime0(param, args.chamber, span).error);
    result.chi2 = chi2;
    result.ndf = degreesOfFreedom(param, nFitted);
    if (hits.fromLast) {
      setOuterParameters(result, inFlight(param, track, inward));
    } else {
      setInnerParameters(result, inFlight(param, track, inward));
    }
    return atHit && nFitted >= 3 && isChi2(chi2) && isSound(track);
  }

  // The hits before the one at which the rows turn round: that one may be the next leg's.
  GPUdi() static uint32_t legLength(const Hits& hits, uint32_t nHits)
  {
    const int32_t direction = hits[1].row() - hits[0].row();
    uint32_t length = 2;
    while (length < nHits && (hits[length].row() - hits[length - 1].row()) * direction > 0) {
      length++;
    }
    return length < nHits ? length - 1 : length;
  }

  // Goes on from the parameters and the covariance that the track has at its other end.
  GPUdi() static bool resume(Param param, const gputpc_track& stored, bool fromInner, bool inward, Track<float>& track)
  {
    FlyingTrack start = fromInner ? innerParameters(stored) : outerParameters(stored);
    if (inward) {
      reverse(start.track);
    }
    start.track.sector = track.sector, start.track.time0 = track.time0;
    TrackParCov general(start.track, inward ? start.alpha + kPi : start.alpha);
    const bool turned = general.rotate(param.sectors[track.sector].alpha, param.bz);
    track = general.state();
    return turned && isSound(track);
  }

  // The gas is a thin layer at each hit, and the field acts only along z.
  GPUdi() static Filtered<float> filterAsTrackParCov(Param param, const ChamberBuffers& chamber, Track<float>& track, const Hit<float>& hit,
                                                     const Medium<float>& medium)
  {
    const float bz = medium.bend / kCurvaturePerKilogauss;
    const Position<float> position = positionOf(param, chamber, hit, track.time0);
    TrackParCov general(track, param.sectors[track.sector].alpha);
    if (hit.sector() != track.sector && !general.rotate(param.sectors[hit.sector()].alpha, bz)) {
      return {false, 0};
    }
    const float path = (position.x - general.state().x) / cosineOf(general.state().snp);
    if (!general.propagateTo(position.x, bz)) {
      return {false, 0};
    }
    general.correctForMaterial(medium.scattering * abs(path) / (1 + square(track.tgl)), medium.loss * path);
    track = general.state();
    track.sector = hit.sector();
    const Point<float> measured = measure<float>(param, track, slopesOf(track), hit, rowAt(param, hit.row()), position);
    const float hitChi2 = general.chi2(measured), weight = robustWeight(param, hitChi2);
    const bool done = general.update(measured, weight);
    track = general.state();
    track.sector = hit.sector();
    return {done, weight * hitChi2};
  }
};

} // namespace gputpc::gpu

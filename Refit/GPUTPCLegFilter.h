// The refit's single filter, for users who go on from a track's covariance or want the general track class. A thread takes a leg.
#pragma once

#include "Refit/GPUTPCLegRefit.h"
#include "TrackModel/GPUTrackParCov.h"

namespace gputpc::gpu {

struct GPUTPCLegFilter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  enum { kOwnModel, kTrackParCov };
  struct Args {
    Chamber chamber;
    Span<const int32_t> pool;
    Span<const gputpc_track> given;
    Span<const gputpc_track_extras> extras; // with the mass and the charge
    Span<const FitRequest> requests;
    TrackLegs legs;
    Span<LegFit> fits; // out
    int32_t outward, resetCovariance;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.legs.byLength.count())) {
      GPUbarrierWarp();
      const int32_t index = args.legs.byLength.items[i];
      const TrackLeg leg = args.legs.records[index];
      LegFit fit{};
      // The end that is asked for comes last, and gives the chi2.
      bool done = true;
      GPUnounroll() for (int32_t other = args.requests[leg.track].renewsBothEnds; other >= 0 && done; other--)
      {
        done = filter<iKernel>(param, args, leg, args.outward != other, fit);
      }
      fit.nRows = done ? fit.nRows : 0;
      args.fits[index] = fit;
    }
  }

  template <int model>
  GPUdi() static bool filter(Param param, const Args& args, const TrackLeg& leg, bool withFlight, LegFit& fit)
  {
    const Maps& maps = args.chamber.maps;
    const FitRequest request = args.requests[leg.track];
    const Particle<float> particle = particleOf<float>(args.extras[leg.track].mass, args.extras[leg.track].charge);
    const HitList<float> hits{args.pool, leg.hits.first, leg.hits.count};
    const int32_t from = withFlight ? 0 : hits.count - 1, to = hits.count - 1 - from;
    const ThreeHits<float> span = hitsSpanning<float>(args.chamber, hits, from, to);
    const bool inward = leg.inward != 0, resumes = !args.resetCovariance && args.legs.ofTrack[leg.track].count == 1;
    Track<float> track = helixThrough(param, maps, span, request.time0);
    if (resumes && !resume(param, args.given[leg.track], withFlight, inward, track)) {
      return false;
    }
    fit.chi2 = 0, fit.nRows = 0;
    Filtered<float> step{};
    for (RowReader<float> reader(args.chamber.hits, hits, from, withFlight ? 1 : -1, true); reader.hasMore();) {
      const RowHit<float> row = reader.read(param, true);
      Medium<float> medium = mediumAt(param, maps, track, particle, withFlight != inward ? 0.5F : -0.5F);
      medium.loss = inward ? -medium.loss : medium.loss;
      if constexpr (model == kOwnModel) {
        step = filterHit(param, maps, track, row, medium, true);
      } else {
        step = filterAsTrackParCov(param, maps, track, row, medium);
      }
      fit.chi2 += step.taken ? step.chi2 : 0;
      fit.nRows += oneIf<float>(step.taken);
    }
    addTime0Error(param, maps, track, span.reversed(), request.time0Error);
    const bool done = makePositiveDefinite(track, fit.nRows >= kFewestRowsOfFit && isChi2(fit.chi2));
    (withFlight ? fit.last : fit.first) = track;
    return done;
  }

  // Goes on from the parameters and the covariance that the track has at its other end. `track` is the helix through three hits.
  // The stored z holds only for the time0 of its own fit, which may not be the present one: so z is learnt anew.
  GPUdi() static bool resume(Param param, const gputpc_track& stored, bool fromInner, bool inward, Track<float>& track)
  {
    FlyingTrack start = fromInner ? innerParameters(stored) : outerParameters(stored);
    if (inward) {
      reverse(start.track);
    }
    start.track.wedge = track.wedge, start.track.time0 = track.time0;
    TrackParCov general(start.track, inward ? start.alpha + kPi : start.alpha);
    const bool turned = general.rotate(param.tables.wedges[track.wedge].alpha, param.calibration.bz) && isSound(general.state());
    const float z = track.z + slopesOf(track).z * (general.state().x - track.x), priorVariance = track.cov(kZ, kZ);
    track = general.state();
    if (param.calibration.continuous || track.time0 != 0 || square(track.z - z) > priorVariance) {
      track.z = z, track.cov(kZ, kZ) += priorVariance;
    }
    return turned;
  }

  // The gas is a thin layer at each hit, and the field acts only along z.
  GPUdi() static Filtered<float> filterAsTrackParCov(Param param, const Maps& maps, Track<float>& track, const RowHit<float>& row,
                                                     const Medium<float>& medium)
  {
    const float bz = medium.bend / kCurvaturePerKilogauss;
    const RowSurface<float> surface{param, row.pads};
    const Position<float> position = positionOf(param, maps, row.hit, surface, track.time0);
    TrackParCov general(track, param.tables.wedges[track.wedge].alpha);
    if (position.wedge != track.wedge && !general.rotate(param.tables.wedges[position.wedge].alpha, bz)) {
      return {false, 0};
    }
    const float path = (position.at.x - general.state().x) / cosineOf(general.state().snp);
    if (!general.propagateTo(position.at.x, bz)) {
      return {false, 0};
    }
    general.correctForMaterial(medium.scattering * abs(path) / secLambda2(track.tgl), medium.loss * path);
    const Point<float> measured = measure(param, general.state(), row.hit, surface, position.at, row.use).point;
    const float chi2 = general.chi2(measured);
    const bool done = general.update(measured, robustWeight(param, chi2));
    track = general.state();
    track.wedge = position.wedge;
    return {done, chi2};
  }
};

} // namespace gputpc::gpu

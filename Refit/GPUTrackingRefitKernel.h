// Fits finished tracks again from their clusters, for example after a new calibration. A thread takes a track.
// Of a looper it fits the leg at the end in question.
#pragma once

#include "Refit/GPUFitSettings.h"
#include "Refit/GPUTPCFitter.h"
#include "Refit/GPUTrackOutput.h"
#include "TrackModel/GPUTrackParCov.h"

namespace gputpc::gpu {

// The way back from the tracks' clusters to hits. A thread takes a hit in the first launch, and a track's cluster in the second.
struct GPUTPCHitIndexer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  enum { kInvert, kList };
  struct Args {
    Span<const Hit<float>> hits;
    Span<const uint32_t> clusterOfHit, hitCounter, clusters;
    Span<int32_t> hitOfCluster;
    Span<int32_t> pool; // out: a TrackHit for each of `clusters`
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(iKernel == kInvert ? args.hitCounter[0] : args.clusters.size)) {
      if constexpr (iKernel == kInvert) {
        args.hitOfCluster[args.clusterOfHit[i]] = static_cast<int32_t>(i);
      } else {
        const int32_t index = args.hitOfCluster[args.clusters[i]];
        const Hit<float> hit = args.hits[index], before = args.hits[args.hitOfCluster[args.clusters[i > 0 ? i - 1 : 0]]];
        args.pool[i] = index | (hit.row() == before.row() && hit.sector() == before.sector() ? TrackHit<float>::kContinuesStreak : 0);
      }
    }
  }
};

struct GPUTrackingRefitKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  // The final fit's fitter, or one filter: with the fit's steps, or with the general track class.
  enum { kFitter, kOwnFilter, kTrackParCov };
  struct Args {
    Chamber chamber;
    Span<const int32_t> pool;
    Span<const gputpc_track> given;
    Span<gputpc_track> tracks; // out
    Span<float> notes;         // scratch: RowNotes for each worker; only for kFitter
    int32_t outward, resetCovariance;
    FitSettings settings;
  };

  // The leg at the end whose parameters are wanted, with its hits in flight order.
  struct EndLeg {
    HitList<float> hits;
    bool inward, isWholeTrack;
    Time0<float> time0;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.given.size)) {
      GPUbarrierWarp();
      gputpc_track track = args.given[i];
      bool done = (track.flags & GPUTPC_TRACK_OK) != 0 && track.nHits >= kFewestRows;
      if constexpr (iKernel == kFitter) {
        done = done && fit(param, args, notesOfThread<float>(param, args.notes, nThreads, iBlock, iThread), track);
      } else {
        done = done && filter<iKernel>(param, args, track);
      }
      track.flags &= done ? ~0U : ~static_cast<uint32_t>(GPUTPC_TRACK_OK);
      args.tracks[i] = track;
    }
  }

  static constexpr int32_t kFewestRows = 3;

  GPUdi() static EndLeg endLegOf(Param param, const Args& args, const gputpc_track& track)
  {
    const auto nHits = static_cast<int32_t>(track.nHits);
    const HitList<float> all{args.pool, static_cast<int32_t>(track.firstHit), nHits};
    const auto rowAt = [&](int32_t i) { return Hit<float>(args.chamber.hits[all[args.outward ? nHits - 1 - i : i].index()]).row(); };
    // It ends before the row in which the track turns round, whose hits may be the next leg's.
    int32_t length = 1, beforeLastRow = 0, direction = 0;
    for (; length < nHits && (rowAt(length) - rowAt(length - 1)) * direction >= 0; length++) {
      if (const int32_t step = rowAt(length) - rowAt(length - 1); step != 0) {
        direction = step, beforeLastRow = length;
      }
    }
    length = length < nHits ? beforeLastRow : nHits;
    const HitList<float> hits{all.pool, args.outward ? all.first + nHits - length : all.first, length};
    const bool knowsTime0 = (track.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0;
    const float error =
        knowsTime0 ? 0 : estimateTime0(param, args.chamber.maps, hitsSpanning<float>(args.chamber, hits, 0, length - 1)).error;
    const int32_t time0 = toInt(clamp(track.time0 / param.frame.binsPerTick, -kMostTicks, kMostTicks));
    return {hits, (direction < 0) != (args.outward != 0), length == nHits, {time0, error}};
  }

  GPUdi() static void renew(Param param, const Args& args, const FlyingTrack& end, float chi2, int32_t nRows, gputpc_track& track)
  {
    track.chi2 = chi2;
    track.ndf = degreesOfFreedom(param, nRows);
    if (args.outward) {
      setOuterParameters(track, end);
    } else {
      setInnerParameters(track, end);
    }
  }

  GPUdi() static bool fit(Param param, const Args& args, const RowNotes<float>& notes, gputpc_track& track)
  {
    const EndLeg leg = endLegOf(param, args, track);
    const Fitter<float> fitter{param, args.chamber, leg.hits, notes, args.settings, leg.inward ? -1.F : 1.F, true};
    Fitted<float> fitted = fitter.fit(leg.time0.tick, [](const SmoothedHit<float>&) {});
    const bool mostlyKept = fitted.nRows >= kFewestRows && 2 * fitted.nRows > fitted.nOffered;
    fitted.firstEntry = 0, fitted.lastEntry = leg.hits.count - 1; // the track keeps all its clusters, and so its ends
    const bool done = fitter.finish(fitted, leg.time0.error, mostlyKept);
    if (done) {
      renew(param, args, inFlight(param, args.outward ? fitted.last : fitted.first, leg.inward), fitted.chi2, fitted.nRows, track);
    }
    return done;
  }

  template <int model>
  GPUdi() static bool filter(Param param, const Args& args, gputpc_track& result)
  {
    const Maps& maps = args.chamber.maps;
    const EndLeg leg = endLegOf(param, args, result);
    const int32_t from = args.outward ? 0 : leg.hits.count - 1, to = leg.hits.count - 1 - from;
    const ThreeHits<float> span = hitsSpanning<float>(args.chamber, leg.hits, from, to);
    Track<float> track = helixThrough(param, maps, span, leg.time0.tick);
    if (!args.resetCovariance && leg.isWholeTrack && !resume(param, result, args.outward != 0, leg.inward, track)) {
      return false;
    }
    float chi2 = 0;
    int32_t nRows = 0;
    Filtered<float> step{};
    for (RowReader<float> reader(args.chamber.hits, leg.hits, from, args.outward ? 1 : -1, true); reader.hasMore();) {
      const RowHit<float> row = reader.read(true);
      Medium<float> medium = mediumAt(param, maps, track, param.settings.mass, (args.outward != 0) != leg.inward ? 0.5F : -0.5F);
      medium.loss = leg.inward ? -medium.loss : medium.loss;
      if constexpr (model == kOwnFilter) {
        step = filterHit(param, maps, track, row.hit, medium, true, row.use);
      } else {
        step = filterAsTrackParCov(param, maps, track, row, medium);
      }
      chi2 += step.taken ? step.chi2 : 0;
      nRows += oneIf<float>(step.taken);
    }
    addTime0Error(param, maps, track, span.reversed(), leg.time0.error);
    const bool done = makePositiveDefinite(track, step.taken && nRows >= kFewestRows && isChi2(chi2));
    if (done) {
      renew(param, args, inFlight(param, track, leg.inward), chi2, nRows, result);
    }
    return done;
  }

  // Goes on from the parameters and the covariance that the track has at its other end.
  GPUdi() static bool resume(Param param, const gputpc_track& stored, bool fromInner, bool inward, Track<float>& track)
  {
    FlyingTrack start = fromInner ? innerParameters(stored) : outerParameters(stored);
    if (inward) {
      reverse(start.track);
    }
    start.track.wedge = track.wedge, start.track.time0 = track.time0;
    TrackParCov general(start.track, inward ? start.alpha + kPi : start.alpha);
    const bool turned = general.rotate(param.detector.wedges[track.wedge].alpha, param.calibration.bz);
    track = general.state();
    return turned && isSound(track);
  }

  // The gas is a thin layer at each hit, and the field acts only along z.
  GPUdi() static Filtered<float> filterAsTrackParCov(Param param, const Maps& maps, Track<float>& track, const RowHit<float>& row,
                                                     const Medium<float>& medium)
  {
    const float bz = medium.bend / kCurvaturePerKilogauss;
    const Position<float> position = positionOf(param, maps, row.hit, track.time0);
    TrackParCov general(track, param.detector.wedges[track.wedge].alpha);
    if (position.wedge != track.wedge && !general.rotate(param.detector.wedges[position.wedge].alpha, bz)) {
      return {false, 0};
    }
    const float path = (position.at.x - general.state().x) / cosineOf(general.state().snp);
    if (!general.propagateTo(position.at.x, bz)) {
      return {false, 0};
    }
    general.correctForMaterial(medium.scattering * abs(path) / secLambda2(track.tgl), medium.loss * path);
    const Point<float> measured =
        measure(param, general.state(), row.hit, surfaceAt<float>(param, row.hit.row()), position.at, row.use).point;
    const float chi2 = general.chi2(measured);
    const bool done = general.update(measured, robustWeight(param, chi2));
    track = general.state();
    track.wedge = position.wedge;
    return {done, chi2};
  }
};

} // namespace gputpc::gpu

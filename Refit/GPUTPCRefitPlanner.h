// The two ends of a refit. A thread takes a track.
//   kPlan     chooses its time, mass and charge, and copies it to where the fits will change it;
//   kDeliver  gives back what is to stay: the end that was not asked for, or all of a track whose fit has failed.
#pragma once

#include "Refit/GPUTPCRefitTime.h"

namespace gputpc::gpu {

struct GivenTracks {
  Span<const gputpc_track> tracks;
  Span<const gputpc_track_extras> extras;   // or none
  Span<const gputpc_hypothesis> hypotheses; // or none
};

struct GPUTPCRefitPlanner : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  enum { kPlan, kDeliver };
  struct Args {
    Chamber chamber;
    Span<const int32_t> pool;
    GivenTracks given;
    TrackTable table;
    Span<FitRequest> requests;
    int32_t outward, bothEnds, keepsFailed;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.given.tracks.size)) {
      if constexpr (iKernel == kPlan) {
        plan(param, args, i);
      } else {
        deliver(param, args, i);
      }
    }
  }

  GPUdi() static gputpc_track_extras extrasOf(Param param, const Args& args, uint32_t i)
  {
    if (args.given.extras.size > 0) {
      return args.given.extras[i];
    }
    return extrasWithoutDEdx(0, args.given.tracks[i].z < 0 ? -1 : 1, assumedMass(param), 1);
  }

  GPUdi() static void plan(Param param, const Args& args, uint32_t i)
  {
    gputpc_track track = args.given.tracks[i];
    gputpc_track_extras extras = extrasOf(param, args, i);
    const bool hasHypothesis = args.given.hypotheses.size > 0;
    gputpc_hypothesis hypothesis{};
    if (hasHypothesis) {
      hypothesis = args.given.hypotheses[i];
    }
    const int32_t storedTime0 = tickOfBin(param, track.time0);
    FitRequest request = requestFor(param, {storedTime0, 0}, hypothesis.mass, hypothesis.charge);
    request.isWanted = (track.flags & GPUTPC_TRACK_OK) != 0 && track.nHits >= kFewestRowsOfFit;
    if (request.isWanted) {
      const TrackPath path{param, args.chamber, {args.pool, static_cast<int32_t>(track.firstHit), static_cast<int32_t>(track.nHits)}};
      const RefitTime timing{param, path, track};
      Time0<float> time0{tickOfBin(param, hypothesis.time0), hypothesis.time0Error * driftPerBin(param)};
      if (!hasHypothesis || isNaN(hypothesis.time0)) {
        time0 = timing.time0(args.given.extras.size > 0 ? extras.time0Error * driftPerBin(param) : RefitTime::kNoError);
      }
      setTime0(param, track, extras, time0, timing.limits(time0.tick));
      request.time0 = time0.tick, request.time0Error = time0.error;
      const bool hasNewTimes = track.time0 != args.given.tracks[i].time0 || track.time0Min != args.given.tracks[i].time0Min;
      request.renewsBothEnds = args.bothEnds || hasNewTimes || timing.hasCallerMovedIt();
    } else {
      track.flags &= ~static_cast<uint32_t>(GPUTPC_TRACK_OK);
    }
    args.table.tracks[i] = track;
    args.table.extras[i] = extrasWithoutDEdx(extras.time0Error, extras.side, extras.mass, extras.charge);
    args.requests[i] = request;
    if (i == 0) {
      args.table.counter[0] = args.given.tracks.size;
    }
  }

  GPUdi() static void deliver(Param param, const Args& args, uint32_t i)
  {
    gputpc_track track = args.table.tracks[i];
    const gputpc_track given = args.given.tracks[i];
    if ((track.flags & GPUTPC_TRACK_OK) == 0) {
      track = given;
      track.flags &= args.keepsFailed ? ~0U : ~static_cast<uint32_t>(GPUTPC_TRACK_OK);
      args.table.extras[i] = extrasOf(param, args, i);
    } else if (!args.requests[i].renewsBothEnds) {
      args.outward ? setInnerParameters(track, innerParameters(given)) : setOuterParameters(track, outerParameters(given));
    }
    args.table.tracks[i] = track;
  }
};

// Marks the clusters that several entries name. A thread takes an entry of all tracks in kCount, and of those to fit in kMark.
struct GPUTPCSharingFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  enum { kCount, kMark };
  struct Args {
    Span<const uint32_t> clusters;
    Bitmap once, twice; // by cluster
    Span<int32_t> pool; // out: a TrackHit for each entry
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t entry : GPUitems(args.clusters.size)) {
      const uint32_t cluster = args.clusters[entry];
      if constexpr (iKernel == kMark) {
        args.pool[entry] = static_cast<int32_t>(entry) | (args.twice[cluster] ? TrackHit<float>::kShared : 0);
      } else if (args.once.wasSet(cluster)) {
        args.twice.set(cluster);
      }
    }
  }
};

} // namespace gputpc::gpu

// Fits the merged tracks, which become legs. A lane takes a track. One with a kink is cut there, and a second launch fits its parts.
#pragma once

#include "Definitions/GPUBins.h"
#include "Definitions/GPUQueues.h"
#include "Refit/GPUFitSettings.h"
#include "Refit/GPUTPCKinkSearch.h"
#include "Refit/GPUTPCLegs.h"
#include "Refit/GPUTPCdEdx.h"
#include "Refit/GPUTrackOutput.h"

namespace gputpc::gpu {

// A thread for each track. Its bins put tracks of like length into neighbouring lanes, which then finish together,
// while tracks that are near in memory stay near in the order of the work.
struct GPUTPCLengthSorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  static constexpr int32_t kLengthClasses = 32, kTracksSortedTogether = 2048;
  struct Args {
    MergedTracks tracks;
    Bins byLength;
  };

  GPUhd() static uint32_t binsFor(uint32_t nTracks) { return (nTracks / kTracksSortedTogether + 1) * kLengthClasses; }
  GPUdi() static int32_t binOf(Param param, uint32_t track, int32_t nHits)
  {
    return static_cast<int32_t>(binsFor(track)) - 1 - min((nHits - 1) * kLengthClasses / param.detector.nRows, kLengthClasses - 1);
  }

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t track : GPUitems(args.tracks.count())) {
      if (const int32_t nHits = args.tracks.records[track].hits.count; nHits > 0) {
        args.byLength.enlist(track, binOf(param, track, nHits));
      }
    }
  }
};

struct GPUTPCFinalFit : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  struct Args {
    Chamber chamber;
    MergedTracks tracks;
    Bins byLength;
    Span<int32_t> kinkParts; // legs, in no fixed order: out for whole tracks, and in for their parts
    Span<uint32_t> kinkCounter, queueCounter;
    Span<float> notes;   // scratch: RowNotes for each worker
    Legs legs;           // out
    Rejections rejected; // out
    int32_t fitsKinkParts;
    FitSettings settings;
  };

  // What is gathered while the fitter passes the hits.
  template <class F>
  struct Tally {
    KinkSearch<F> kink;
    Int<F> nKept, nOwn, nShared;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    const RowNotes<F> notes = notesOfThread<F>(param, args.notes, nThreads, iBlock, iThread);
    const uint32_t count = args.fitsKinkParts ? args.kinkCounter[0] : args.byLength.count();
    ItemQueue queue = GPUqueue(count, args.queueCounter);
    for (uint32_t group = queue.takeSeveral(kLanes<F>); group < count; group = queue.takeSeveral(kLanes<F>)) {
      const LaneItems<F> items(group, count);
      Int<F> leg{};
      HitList<F> hits{args.tracks.pool, 0, 0};
      for (const int32_t i : lanesOf(Mask<F>(true))) {
        const int32_t own =
            args.fitsKinkParts ? args.kinkParts[lane(items.index, i)] : LegIndex::firstOf(args.byLength.items[lane(items.index, i)]);
        setLane(leg, i, own);
        hits.setLaneTo(i, args.fitsKinkParts ? args.legs.records[own].hits : args.tracks.records[LegIndex::trackOf(own)].hits);
      }
      const Particle<F> particle{assumedMass(param), 1, assumedMass(param)};
      fitLegs<F>(param, args, {param, args.chamber, hits, notes, args.settings, particle, 1, param.hitsPerRow > 1}, leg, items.active);
      GPUbarrierWarp(); // so that a warp's threads get neighbouring tracks
    }
  }

  template <class F>
  GPUdi() static void fitLegs(Param param, const Args& args, const Fitter<F>& fitter, Int<F> leg, Mask<F> active)
  {
    const FitSettings& settings = args.settings;
    const Time0<F> time0 = time0Of(param, args, fitter.hits, leg);
    Tally<F> tally{};
    Fitted<F> fitted = fitter.fit(time0.tick, [&](const SmoothedHit<F>& hit) {
      tally.kink.add(hit, settings.kinkHitChi2);
      tally.nKept += select(hit.kept, hit.row.nEntries, Int<F>(0));
      tally.nOwn += select(hit.kept, hit.row.nEntries - hit.row.nBorrowed, Int<F>(0));
      tally.nShared += select(hit.row.exists && hit.row.use.isShared, hit.row.nEntries, Int<F>(0));
      if (settings.dEdx) {
        noteCharge(param, settings, fitter.notes, hit);
      }
      for (const int32_t i : lanesOf(active && hit.row.exists && !hit.kept)) {
        reject(args, {lane(fitter.hits.first + hit.row.firstEntry, i), lane(hit.row.nEntries, i)});
      }
    });
    Ionisation<F> dEdx{};
    if (settings.dEdx) {
      dEdx = truncatedMean(fitter.notes, fitted.steps, settings.dEdxKeep);
    }

    const Mask<F> kinked = active && args.fitsKinkParts == 0 && hasKink(param, settings, tally.kink, fitted);
    for (const int32_t i : lanesOf(kinked)) {
      cutAtKink(args, LegIndex::trackOf(lane(leg, i)), lane(tally.kink.entry, i));
    }

    const int32_t minHits = max(min(settings.minTrackHits, param.detector.nRows / 2), 3);
    constexpr int32_t kFewestRows = 4; // where they are pieces of streaks: a helix fits any three
    const Mask<F> isLong = tally.nKept >= minHits && fitted.nRows >= min(minHits, kFewestRows);
    const Mask<F> isClone = args.fitsKinkParts != 0 && toFloat(tally.nShared) > settings.kinkMaxSharedFraction * toFloat(fitter.hits.count);
    GPUbarrierWarp();
    const Mask<F> good = fitter.finish(fitted, time0.error, active && !kinked && !isClone && isLong);
    for (const int32_t i : lanesOf(good)) {
      const HitRange kept{lane(fitter.hits.first + fitted.firstEntry, i), lane(fitted.lastEntry - fitted.firstEntry, i) + 1};
      const int32_t ndf = degreesOfFreedom(param, lane(fitted.nRows, i));
      store(param, args, lane(leg, i),
            {kept, lane(tally.nKept, i), lane(tally.nOwn, i), 0, 0, lane(fitted.chi2, i), ndf, lane(dEdx, i), lane(time0.error, i), 0, 0});
      args.legs.ends[lane(leg, i)] = {lane(fitted.first, i), lane(fitted.last, i)};
    }
  }

  // A track that crosses the electrode has its time from the merger.
  template <class F>
  GPUdi() static Time0<F> time0Of(Param param, const Args& args, const HitList<F>& hits, Int<F> leg)
  {
    Time0<F> time0 = estimateTime0(param, args.chamber.maps, hitsSpanning<F>(args.chamber, hits, 0, hits.count - 1));
    for (const int32_t i : lanesOf(Mask<F>(true))) {
      if (const MergedTrack track = args.tracks.records[LegIndex::trackOf(lane(leg, i))]; track.crossesElectrode) {
        setLane(time0.tick, i, track.time0);
        setLane(time0.error, i, 0.F);
      }
    }
    return time0;
  }

  GPUdi() static void reject(const Args& args, HitRange entries)
  {
    for (int32_t entry = entries.first; entry < entries.first + entries.count; entry++) {
      args.rejected.forLegWith(args.fitsKinkParts ? GPUTPC_TRACK_KINK : 0).set(entry);
    }
  }

  // Where the errors are too small for a track, all its differences of chi2 are too large.
  template <class F>
  GPUdi() static Mask<F> hasKink(Param param, const FitSettings& settings, const KinkSearch<F>& kink, const Fitted<F>& fitted)
  {
    const F perCoordinate = fitted.robustChi2 / toFloat(max(2 * fitted.nRows, Int<F>(1))), misfit = max(perCoordinate, F(1));
    return kink.gain() > (param.calibration.measuresMomentum ? settings.kinkChi2 : settings.kinkChi2WithoutField) * misfit;
  }

  GPUdi() static void cutAtKink(const Args& args, int32_t track, int32_t nBefore)
  {
    const HitRange whole = args.tracks.records[track].hits;
    const int32_t before = LegIndex::firstOf(track), beyond = LegIndex::beyondKinkOf(track);
    args.legs.records[before].hits = {whole.first, nBefore};
    args.legs.records[beyond].hits = {whole.first + nBefore, whole.count - nBefore};
    const uint32_t place = fetchAdd(args.kinkCounter[0], 2);
    args.kinkParts[place] = before;
    args.kinkParts[place + 1] = beyond;
  }

  // Adds what the hits at its two ends tell.
  GPUdi() static void store(Param param, const Args& args, int32_t index, Leg leg)
  {
    const HitList<float> hits{args.tracks.pool, leg.hits.first, leg.hits.count};
    const Hit<float> inner = args.chamber.hits[hits[0].index()], outer = args.chamber.hits[hits[hits.count - 1].index()];
    const bool crosses = sectorsOf(param).side(inner.sector()) != sectorsOf(param).side(outer.sector());
    leg.flags = GPUTPC_TRACK_OK | (crosses ? GPUTPC_TRACK_CROSSES_ELECTRODE : 0) | (args.fitsKinkParts ? GPUTPC_TRACK_KINK : 0);
    leg.tag = scrambled(args.tracks.records[LegIndex::trackOf(index)].tag + inner.row());
    leg.innerTick = inner.tick, leg.outerTick = outer.tick;
    args.legs.records[index] = leg;
  }
};

} // namespace gputpc::gpu

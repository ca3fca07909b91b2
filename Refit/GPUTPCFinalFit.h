// Fits the merged tracks. A track with a kink is cut there, and a second launch fits its two parts.
#pragma once

#include "Refit/GPUTPCSmoother.h"
#include "Refit/GPUTPCdEdx.h"
#include "Refit/GPUTime0Error.h"

namespace gputpc::gpu {

struct GPUTPCFinalFit : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  enum { kWholeTracks, kKinkParts };
  struct Args {
    ChamberBuffers chamber;
    Segments segments;
    Bins byLength;
    Span<int32_t> kinkLegs; // in no fixed order
    Span<Leg> legs;
    Span<SegmentEnds> ends;
    Span<float> scratch; // RowNotes for each worker
    int32_t part;        // kWholeTracks or kKinkParts
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const RowNotes<F> notes{args.scratch, scratchStart<F>(param.nRows * kNotesPerRow, nThreads, iBlock, iThread), nThreads * kLanes<F>};
    const bool whole = args.part == kWholeTracks;
    const uint32_t count = whole ? args.byLength.count() : args.segments.counts[kKinkLegs];
    for (const uint32_t group : GPUlaneGroups(count)) {
      const LaneItems<F> items(group, count);
      const Int<F> leg = whole ? gather(args.byLength.items, items.index) * 2 : gather(args.kinkLegs, items.index);
      RowRange<F> rows{};
      for (const int32_t i : lanesOf(Mask<F>(true))) {
        rows.set(i, whole ? args.segments.records[lane(leg, i) / 2].extent : args.legs[lane(leg, i)].extent);
      }
      fit<F>(param, args, {args.segments.slotsOf<F>(param, leg >> 1), rows, notes, mostOfLanes(rows.last - rows.first) + 1}, leg,
             items.active);
    }
  }

  template <class F>
  GPUdi() static void fit(Param param, const Args& args, const Smoother<F>& smoother, Int<F> leg, Mask<F> active)
  {
    const ChamberBuffers& chamber = args.chamber;
    const Slots<F>& slots = smoother.slots;
    const ThreeHits<F> hits = hitsSpanning(chamber, slots, smoother.rows.first, smoother.rows.last);
    const Time0<F> time0 = time0Of(param, args, hits, leg);
    Track<F> outer = helixThrough(param, chamber, hits, time0.tick);
    smoother.filterOutward(param, chamber, outer);
    Track<F> inner = outer;
    resetCovariance(inner, F(0.01F), 1 + min(100 * outer.cov(kQpt, kQpt), F(1e3F)));
    const Smoothed<F> result = smoother.filterInward(param, chamber, inner);

    // Where the errors are too small for a track, all its differences of chi2 are too large.
    const F misfit = max(result.chi2 / toFloat(2 * result.nHits + 1), F(1));
    const float kinkChi2 = param.measuresMomentum ? param.settings.kinkChi2 : param.settings.kinkChi2WithoutField;
    const Mask<F> kinked = active && args.part == kWholeTracks && result.kink.gain() > kinkChi2 * misfit;
    for (const int32_t i : lanesOf(kinked)) {
      cut(param, args, lane(leg, i), lane(result.kink.row, i));
    }
    active = active && !kinked;
    const RowRange<F> kept{min(result.rows.first, result.rows.last), result.rows.last};
    const ThreeHits<F> ends = hitsSpanning(chamber, slots, kept.first, kept.last);
    Mask<F> good = active && result.nHits >= param.minTrackHits && isChi2(result.chi2);
    good = settle(param, chamber, inner, ends, time0.error, good);
    good = settle<F>(param, chamber, outer, {ends.last, ends.middle, ends.first}, time0.error, good);
    const F dEdx = param.settings.dEdx ? truncatedMean(param, smoother.notes, smoother.steps) : F(0);
    for (int32_t step = 0; step < smoother.steps; step++) {
      const Int<F> row = smoother.rows.first + step;
      slots.set(row, kNoHit, good && row <= smoother.rows.last && smoother.notes.get(step, kCharge) < 0);
    }

    const Mask<F> crosses = sideOf(param, ends.first.sector()) != sideOf(param, ends.last.sector());
    for (const int32_t i : lanesOf(active)) {
      const uint32_t flags =
          GPUTPC_TRACK_OK | (lane(crosses, i) ? GPUTPC_TRACK_CROSSES_ELECTRODE : 0) | (args.part == kKinkParts ? GPUTPC_TRACK_KINK : 0);
      const Extent extent{static_cast<int16_t>(lane(kept.first, i)), static_cast<int16_t>(lane(kept.last, i)), lane(result.nHits, i)};
      const Leg fitted{extent, flags, lane(result.chi2, i), lane(dEdx, i), lane(ends.first.tick, i), lane(ends.last.tick, i)};
      args.legs[lane(leg, i)] = lane(good, i) ? fitted : Leg{};
      if (lane(good, i)) {
        args.ends[lane(leg, i)] = {lane(inner, i), lane(outer, i)};
      }
    }
  }

  template <class F>
  GPUdi() static Time0<F> time0Of(Param param, const Args& args, const ThreeHits<F>& hits, Int<F> leg)
  {
    Time0<F> time0 = estimateTime0(param, args.chamber, hits);
    for (const int32_t i : lanesOf(Mask<F>(true))) {
      if (const Segment track = args.segments.records[lane(leg, i) / 2]; track.crossesElectrode) {
        setLane(time0.tick, i, track.time0);
        setLane(time0.error, i, 0.F);
      }
    }
    return time0;
  }

  // Brings a filter's result back to the first of three hits, in case it went on to rejected ones, and completes its errors.
  template <class F>
  GPUdi() static Mask<F> settle(Param param, const ChamberBuffers& chamber, Track<F>& track, const ThreeHits<F>& hits, F time0Error,
                                Mask<F> active)
  {
    active = moveToHit(param, chamber, track, hits.first, vacuum<F>(param), active).reached;
    addTime0Error(param, chamber, track, hits, time0Error);
    return active && isSound(track);
  }

  GPUdi() static void cut(Param param, const Args& args, int32_t leg, int32_t rowBeyond)
  {
    const Extent whole = args.segments.records[leg / 2].extent;
    const auto rowBefore = static_cast<int16_t>(args.segments.slotsOf(param, leg / 2).filledRow(rowBeyond - 1, -1));
    args.legs[leg].extent = {whole.firstRow, rowBefore, 0};
    args.legs[leg + 1].extent = {static_cast<int16_t>(rowBeyond), whole.lastRow, 0};
    const uint32_t place = fetchAdd(args.segments.counts[kKinkLegs], 2);
    args.kinkLegs[place] = leg;
    args.kinkLegs[place + 1] = leg + 1;
  }
};

} // namespace gputpc::gpu

// Follows each seed outward and then inward, and keeps the tracklets that are long enough.
#pragma once

#include "Definitions/GPUBins.h"
#include "SectorTracker/GPUTPCStartHits.h"
#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPUTrackFollower.h"

namespace gputpc::gpu {

// One tracklet for each seed. Their slots lie in a common pool, in an order that nothing depends on.
struct Tracklets {
  Span<Tracklet> records;
  Span<uint32_t> firstSlot;
  Span<int32_t> pool;

  GPUdi() Slots<float> slotsOf(uint32_t tracklet) const
  {
    return {pool, static_cast<int32_t>(firstSlot[tracklet]) - records[tracklet].extent.firstRow, 1};
  }
};

struct GPUTPCTrackletConstructor : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    ChamberBuffers chamber;
    Span<const uint32_t> owners; // empty in the first round
    Span<const Seed> seeds;
    Tracklets tracklets;
    Span<int32_t> scratch; // a slot for each row and worker
    Span<uint32_t> counts;
    int32_t round;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const uint32_t firstSeed = seedsBefore(args.counts, args.round, args.seeds.size);
    const uint32_t nSeeds = seedsBefore(args.counts, args.round + 1, args.seeds.size) - firstSeed;
    const Slots<F> slots{args.scratch, Lanes<F>::indices() + scratchStart<F>(param.nRows, nThreads, iBlock, iThread), nThreads * kLanes<F>};
    for (const uint32_t group : GPUlaneGroups(nSeeds)) {
      const LaneItems<F> items(group, nSeeds);
      Int<F> first{}, middle{}, last{};
      for (const int32_t i : lanesOf(Mask<F>(true))) {
        const Seed seed = args.seeds[firstSeed + lane(items.index, i)];
        setLane(first, i, seed.first), setLane(middle, i, seed.middle), setLane(last, i, seed.last);
      }
      ThreeHits<F> hits = threeHits<F>(args.chamber, first, middle, last);
      const Int<F> seedRow = hits.last.row(), time0 = estimateTime0(param, args.chamber, hits).tick;
      slots.set(seedRow, last, true);

      Progress<F> outer{}, inner{};
      F qpt{};
      for (int32_t direction = 1; direction >= -1; direction -= 2) {
        const Track<F> track = trackThrough(param, args.chamber, hits, time0);
        const Int<F> endRow = direction > 0 ? param.nRows - 1 : 0;
        const FollowRules rules{direction, param.settings.trackFollowingMaxRowGap, args.owners};
        inner = follow(param, args.chamber, track, slots, seedRow, endRow, rules, items.active && track.sector == hits.last.sector());
        if (direction > 0) {
          outer = inner;
          leanOnOuterHits(param, args.chamber, slots, outer.row, hits);
        }
        qpt = track.qpt;
      }
      for (const int32_t i : lanesOf(items.active)) {
        const Extent extent{static_cast<int16_t>(lane(inner.row, i)), static_cast<int16_t>(lane(outer.row, i)),
                            lane(inner.nHits + outer.nHits, i) + 1};
        const Tracklet tracklet{extent, weightOf(lane(inner.score + outer.score, i), lane(hits.last.y, i)), lane(qpt, i)};
        store(param, args, firstSeed + lane(items.index, i), tracklet, {slots.values, lane(slots.rowZero, i), slots.stride});
      }
    }
  }

  // The track at the last of three hits, as they alone determine it.
  template <class F>
  GPUdi() static Track<F> trackThrough(Param param, const ChamberBuffers& chamber, const ThreeHits<F>& hits, Int<F> time0)
  {
    Track<F> track = helixThrough(param, chamber, hits, time0);
    const Medium<F> medium = mediumAt(param, track, param.settings.followMass);
    for (int32_t i = 0; i < 3; i++) {
      filterHit(param, chamber, track, i == 0 ? hits.first : i == 1 ? hits.middle : hits.last, medium, true);
    }
    return track;
  }

  // For the way inward, the hits found beyond the seed replace its first two where they give a longer lever.
  template <class F>
  GPUdi() static void leanOnOuterHits(Param param, const ChamberBuffers& chamber, const Slots<F>& slots, Int<F> outerRow,
                                      ThreeHits<F>& hits)
  {
    const Int<F> seedRow = hits.last.row(), farRow = slots.filledRow(min(outerRow, seedRow + param.settings.seedRows), -1);
    const ThreeHits<F> outer = hitsSpanning(chamber, slots, farRow, seedRow);
    for (const int32_t i : lanesOf(farRow - seedRow > seedRow - hits.first.row())) {
      setLane(hits.first, i, lane(outer.first, i));
      setLane(hits.middle, i, lane(outer.middle, i));
    }
  }

  // The score counts hits, less their chi2. A hash of the seed's position breaks ties.
  GPUdi() static uint32_t weightOf(float score, float seedY)
  {
    return static_cast<uint32_t>(toInt(score * 64) + 1) << 16 | (static_cast<uint32_t>(bitsOf(abs(seedY))) * 0x9E3779B1U) >> 16;
  }

  GPUdi() static void store(Param param, const Args& args, uint32_t index, Tracklet tracklet, const Slots<float>& slots)
  {
    const Extent extent = tracklet.extent;
    const uint32_t length = extent.lastRow - extent.firstRow + 1;
    const bool wanted = extent.nHits >= roundAt(param, args.round).minHits;
    const uint32_t first = wanted ? fetchAdd(args.counts[kTrackletSlots], length) : 0;
    if (wanted && first + length <= args.tracklets.pool.size) {
      for (int32_t row = extent.firstRow; row <= extent.lastRow; row++) {
        args.tracklets.pool[first + row - extent.firstRow] = slots[row];
      }
    } else {
      tracklet = {};
    }
    args.tracklets.records[index] = tracklet;
    args.tracklets.firstSlot[index] = first;
  }
};

} // namespace gputpc::gpu

// Follows each seed outward and then inward, and keeps the tracklets that are long enough. A lane takes a seed.
//
//   inner rows   <- <- <- <- o - o - O -> -> ->   outer rows        Both ways start at the seed's last hit, O.
#pragma once

#include "SectorTracker/GPUTPCStartHits.h"
#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPUTrackFollower.h"

namespace gputpc::gpu {

// What following a seed gave.
struct Tracklet {
  int32_t nHits;   // 0: it was too short
  uint32_t weight; // the heaviest tracklet through a hit owns it
  float qpt;
};

// One tracklet for each seed. Their hits lie in a common pool, in an order that nothing depends on.
struct Tracklets {
  Span<Tracklet> records;
  Span<int32_t> firstHit, pool;
  Span<uint8_t> gaps; // for each entry of the pool: the empty rows between it and the one before. Blind rows do not count
};

struct GPUTPCTrackletConstructor : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Chamber chamber;
    Grid grid;
    TakenHits taken; // empty in the first round
    Span<const Seed> seeds;
    RoundCounters counters;
    Span<int32_t> trails; // scratch: a Trail for each worker
    Tracklets tracklets;  // out
    Span<uint32_t> poolCounter;
    int32_t minHits, maxGap, seedRows;
    FollowSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    const uint32_t firstSeed = args.counters.first(args.seeds), nSeeds = args.counters.count(args.seeds);
    const Trail<F> trail = trailOfThread<F>(param, args.trails, nThreads, iBlock, iThread);
    const Follower<F> follower{param, args.chamber, args.grid, args.settings, args.taken, args.maxGap};
    for (const uint32_t group : GPUlaneGroups(nSeeds)) {
      const LaneItems<F> items(group, nSeeds);
      Int<F> first{}, middle{}, last{};
      for (const int32_t i : lanesOf(Mask<F>(true))) {
        const Seed seed = args.seeds[firstSeed + lane(items.index, i)];
        setLane(first, i, seed.first), setLane(middle, i, seed.middle), setLane(last, i, seed.last);
      }
      ThreeHits<F> hits = threeHits<F>(args.chamber, first, middle, last);
      const Int<F> seedRow = hits.last.row(), time0 = estimateTime0(param, args.chamber.maps, hits).tick;
      const F firstY = hits.first.y;
      trail.set(seedRow, last, true);
      trail.endPieces(seedRow, 1, true);

      Progress<F> outer{}, inner{};
      F qpt{};
      for (int32_t direction = 1; direction >= -1; direction -= 2) {
        GPUbarrierWarp();
        Track<F> track = helixThrough(param, args.chamber.maps, hits, time0);
        const Mask<F> atLastHit = filterThree(param, args.chamber.maps, track, hits);
        const Progress<F> reached =
            follower.follow(track, trail, seedRow, direction > 0 ? param.detector.nRows - 1 : 0, direction, items.active && atLastHit);
        if (direction > 0) {
          outer = reached;
          leanOnOuterHits(args, trail, outer.row, hits);
        } else {
          inner = reached;
        }
        qpt = track.qpt;
      }
      for (const int32_t i : lanesOf(items.active)) {
        const Tracklet tracklet{lane(inner.nHits + outer.nHits, i) + 1,
                                weightOf(lane(inner.score + outer.score, i), lane(firstY, i), lane(hits.last, i)), lane(qpt, i)};
        store(args, firstSeed + lane(items.index, i), tracklet, trail.ofLane(i), lane(inner.row, i), lane(outer.row, i));
      }
    }
  }

  template <class F>
  GPUdi() static Mask<F> filterThree(Param param, const Maps& maps, Track<F>& track, const ThreeHits<F>& hits)
  {
    const Medium<F> medium = mediumAt(param, maps, track, followedParticle(param));
    Mask<F> taken = false;
    for (int32_t i = 0; i < 3; i++) {
      taken = filterHit(param, maps, track, i == 0 ? hits.first : i == 1 ? hits.middle : hits.last, medium, true).taken;
    }
    return taken;
  }

  // For the way inward, the hits found beyond the seed replace its first two where they give a longer lever.
  template <class F>
  GPUdi() static void leanOnOuterHits(const Args& args, const Trail<F>& trail, Int<F> outerRow, ThreeHits<F>& hits)
  {
    const Int<F> seedRow = hits.last.row(), farRow = trail.filledRow(min(outerRow, seedRow + args.seedRows), -1);
    const Int<F> centre = (farRow + seedRow) >> 1, above = trail.filledRow(centre, 1), below = trail.filledRow(centre, -1);
    const Hit<F> far = gather(args.chamber.hits, trail[farRow]);
    const Hit<F> middle = gather(args.chamber.hits, trail[select(above - centre <= centre - below, above, below)]);
    for (const int32_t i : lanesOf(farRow - seedRow > seedRow - hits.first.row())) {
      setLane(hits.first, i, lane(far, i));
      setLane(hits.middle, i, lane(middle, i));
    }
  }

  // The score, which counts hits less their chi2, above a tag from the seed's place. It is never 0.
  GPUdi() static uint32_t weightOf(float score, float firstY, const Hit<float>& last)
  {
    constexpr uint32_t kTagBits = 32 - kRowBits - 3 - 4; // leaves a score its range, in steps of 1/16
    const uint32_t tag = scrambled(scrambled(scrambled(bitsOf(abs(firstY))) + bitsOf(abs(last.y))) + last.row() + last.shape);
    return static_cast<uint32_t>(toInt(score * 16) + 1) << kTagBits | tag >> (32 - kTagBits);
  }

  GPUdi() static void store(const Args& args, uint32_t index, Tracklet tracklet, const Trail<float>& trail, int32_t firstRow,
                            int32_t lastRow)
  {
    constexpr int32_t kLongestGap = 255;
    const Tracklets& to = args.tracklets;
    const bool wanted = tracklet.nHits >= args.minHits;
    const uint32_t first = wanted ? fetchAdd(args.poolCounter[0], tracklet.nHits) : 0;
    const bool stored = wanted && first < to.pool.size && first + tracklet.nHits <= to.pool.size;
    to.records[index] = stored ? tracklet : Tracklet{};
    to.firstHit[index] = static_cast<int32_t>(first);
    uint32_t entry = first;
    for (int32_t row = firstRow, gap = 0; stored && row <= lastRow; row++) {
      if (const int32_t hit = trail[row]; hit >= 0) {
        for (int32_t pieces = trail.copyRow(row, to.pool, entry); pieces > 0; pieces--, gap = 0) {
          to.gaps[entry++] = static_cast<uint8_t>(min(gap, kLongestGap));
        }
      } else if (hit == kNoHit) {
        gap++;
      }
    }
  }
};

} // namespace gputpc::gpu

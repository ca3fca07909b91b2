// Follows each seed outward and then inward, and keeps the tracklets that are long enough. A lane takes one seed after the other.
//
//   inner rows   <- <- <- <- o - o - O -> -> ->   outer rows        Both ways start at the seed's last hit, O.
#pragma once

#include "Definitions/GPUQueues.h"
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
    Span<uint32_t> poolCounter, queueCounter;
    int32_t minHits, maxGap, seedRows;
    FollowSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    const Trail<F> trail = trailOfThread<F>(param, args.trails, nThreads, iBlock, iThread);
    const Follower<F> follower{param, args.chamber, args.grid, args.settings, args.taken, args.maxGap};
    const uint32_t firstSeed = args.counters.first(args.seeds);
    ItemQueue seeds = GPUqueue(args.counters.count(args.seeds), args.queueCounter);
    Int<F> seed = kNoItem;
    Progress<F> outer{};
    F qpt{}; // of the three hits from which the way inward starts
    Walk<F> walk{};
    while (true) {
      GPUbarrierWarp();
      const Mask<F> turns = !walk.active && seed != kNoItem && walk.direction > 0;
      outer.takeIf(turns, walk.best);
      for (const int32_t i : lanesOf(!walk.active && !turns)) {
        if (lane(seed, i) != kNoItem) {
          store(args, lane(seed, i), trail.ofLane(i), lane(walk.best, i), lane(outer, i), lane(qpt, i));
        }
        setLane(seed, i, seeds.take(firstSeed));
      }
      if (!any(seed != kNoItem)) {
        break;
      }
      GPUbarrierWarp();
      if (const Mask<F> starts = !walk.active && seed != kNoItem; any(starts)) {
        start(args, follower, walk, trail, seed, outer.row, starts, turns);
        assignIf(starts, qpt, walk.track.qpt);
      }
      follower.advance(walk, trail);
    }
  }

  // Outward, or inward for the lanes that turn.
  template <class F>
  GPUdi() static void start(const Args& args, const Follower<F>& follower, Walk<F>& walk, const Trail<F>& trail, Int<F> seed,
                            Int<F> outerRow, Mask<F> starts, Mask<F> turns)
  {
    const Param param = follower.param;
    Int<F> first = 0, middle = 0, last = 0;
    for (const int32_t i : lanesOf(starts)) {
      Seed own = args.seeds[lane(seed, i)];
      if (lane(turns, i)) {
        leanOnOuterHits(args, trail.ofLane(i), lane(outerRow, i), own);
      }
      setLane(first, i, own.first), setLane(middle, i, own.middle), setLane(last, i, own.last);
    }
    const ThreeHits<F> hits = threeHits<F>(args.chamber, first, middle, last);
    const Int<F> seedRow = hits.last.row(), time0 = select(turns, walk.track.time0, estimateTime0(param, args.chamber.maps, hits).tick);
    trail.set(seedRow, last, starts);
    trail.endPieces(seedRow, 1, starts);
    Track<F> track = helixThrough(param, args.chamber.maps, hits, time0);
    const Mask<F> atLastHit = filterThree(param, args.chamber.maps, track, hits);
    const Int<F> endRow = select(turns, Int<F>(0), Int<F>(param.detector.nRows - 1));
    follower.start(walk, starts, track, seedRow, select(atLastHit, endRow, seedRow), select(turns, Int<F>(-1), Int<F>(1)));
  }

  template <class F>
  GPUdi() static Mask<F> filterThree(Param param, const Maps& maps, Track<F>& track, const ThreeHits<F>& hits)
  {
    const Medium<F> medium = mediumAt(param, maps, track, followedParticle(param));
    Mask<F> taken = false;
    for (int32_t i = 0; i < 3; i++) {
      taken = filterHit(param, maps, track, usedAlone(param, i == 0 ? hits.first : i == 1 ? hits.middle : hits.last), medium, true).taken;
    }
    return taken;
  }

  // For the way inward, the hits found beyond the seed replace its first two where they give a longer lever.
  GPUdi() static void leanOnOuterHits(const Args& args, const Trail<float>& trail, int32_t outerRow, Seed& seed)
  {
    const int32_t seedRow = Hit<float>(args.chamber.hits[seed.last]).row();
    const int32_t farRow = trail.filledRow(min(outerRow, seedRow + args.seedRows), -1);
    if (farRow - seedRow > seedRow - Hit<float>(args.chamber.hits[seed.first]).row()) {
      const int32_t centre = (farRow + seedRow) >> 1, above = trail.filledRow(centre, 1), below = trail.filledRow(centre, -1);
      seed = {trail[farRow], trail[above - centre <= centre - below ? above : below], seed.last};
    }
  }

  // The score, which counts hits less their chi2, above a tag from the seed's place. It is never 0.
  GPUdi() static uint32_t weightOf(float score, float firstY, const Hit<float>& last)
  {
    constexpr uint32_t kTagBits = 32 - kRowBits - 3 - 4; // leaves a score its range, in steps of 1/16
    const uint32_t tag = scrambled(scrambled(scrambled(bitsOf(abs(firstY))) + bitsOf(abs(last.y))) + last.row() + last.shape);
    return static_cast<uint32_t>(toInt(score * 16) + 1) << kTagBits | tag >> (32 - kTagBits);
  }

  GPUdi() static void store(const Args& args, int32_t index, const Trail<float>& trail, Progress<float> inner, Progress<float> outer,
                            float qpt)
  {
    constexpr int32_t kLongestGap = 255;
    const Seed seed = args.seeds[index];
    const Tracklets& to = args.tracklets;
    const int32_t nHits = inner.nHits + outer.nHits + 1;
    uint32_t entry = nHits >= args.minHits ? fetchAdd(args.poolCounter[0], nHits) : 0;
    to.firstHit[index] = static_cast<int32_t>(entry);
    if (nHits < args.minHits || entry >= to.pool.size || entry + nHits > to.pool.size) {
      to.records[index] = Tracklet{};
      return;
    }
    const uint32_t weight = weightOf(inner.score + outer.score, args.chamber.hits[seed.first].y, Hit<float>(args.chamber.hits[seed.last]));
    to.records[index] = {nHits, weight, qpt};
    trail.forEachHit(inner.row, outer.row, [&](int32_t hit, int32_t gap) {
      to.pool[entry] = hit;
      to.gaps[entry++] = static_cast<uint8_t>(min(gap, kLongestGap));
    });
  }
};

} // namespace gputpc::gpu

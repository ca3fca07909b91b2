// Follows linked segments on from their fitted ends, through the gaps between them and beyond. A lane takes one segment after the other.
// It takes hits whoever owns them, and so gives back what the selector cut off in dense places.
//
//   <- <- o-o-o-o   <- <- <- o-o-o-o-o -> ->        A gap is filled from the outside, where the hits are cleaner.
#pragma once

#include "Definitions/GPULinks.h"
#include "Definitions/GPUQueues.h"
#include "TrackModel/GPUTrackFollower.h"

namespace gputpc::gpu {

// The hits before and after a segment's own, each from the inside out.
struct Extension {
  HitRange inward, outward;
};

struct GPUTPCExtrapolationTracking : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    Chamber chamber;
    Grid grid;
    Segments segments;
    Span<const TrackEnds> ends;
    Links links;
    Span<int32_t> trails;       // scratch: a Trail for each worker
    Span<Extension> extensions; // out
    Span<int32_t> pool;         // out, in an order that nothing depends on
    Span<uint32_t> poolCounter, queueCounter;
    int32_t maxGap;
    FollowSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    const Trail<F> trail = trailOfThread<F>(param, args.trails, nThreads, iBlock, iThread);
    const Follower<F> follower{param, args.chamber, args.grid, args.settings, {}, args.maxGap};
    ItemQueue segments = GPUqueue(args.segments.count(), args.queueCounter);
    Int<F> segment = kNoItem;
    Walk<F> walk{};
    while (true) {
      GPUbarrierWarp();
      Track<F> track{};
      Int<F> row = 0, endRow = 0, direction = 0;
      for (const int32_t i : lanesOf(!walk.active)) {
        int32_t own = lane(segment, i);
        const bool turns = own != kNoItem && lane(walk.direction, i) > 0;
        if (own != kNoItem) {
          keep(args, own, trail.ofLane(i), lane(walk.best, i), turns);
        }
        own = turns ? own : segments.take();
        setLane(segment, i, own);
        if (own != kNoItem) {
          setLane(track, i, Track<float>(turns ? args.ends[own].inner : args.ends[own].outer));
          setLane(row, i, int32_t{turns ? args.segments.records[own].firstRow : args.segments.records[own].lastRow});
          setLane(direction, i, turns ? -1 : 1);
          setLane(endRow, i, limitOf(param, args, own, turns ? -1 : 1));
        }
      }
      if (!any(segment != kNoItem)) {
        break;
      }
      GPUbarrierWarp();
      follower.start(walk, direction != 0, track, row, endRow, direction);
      follower.advance(walk, trail);
    }
  }

  GPUdi() static void keep(const Args& args, int32_t segment, const Trail<float>& trail, Progress<float> reached, bool wentOutward)
  {
    const Segment own = args.segments.records[segment];
    const HitRange found =
        store(args, trail, wentOutward ? own.lastRow + 1 : reached.row, wentOutward ? reached.row : own.firstRow - 1, reached.nHits);
    if (wentOutward) {
      args.extensions[segment].outward = found;
    } else {
      args.extensions[segment].inward = found;
    }
  }

  GPUdi() static int32_t limitOf(Param param, const Args& args, int32_t segment, int32_t direction)
  {
    if (direction > 0) {
      return args.links.next(segment) < 0 ? param.detector.nRows - 1 : 0;
    }
    const int32_t previous = args.links.previous(segment);
    return previous < 0 ? 0 : args.segments.records[previous].lastRow + 1;
  }

  GPUdi() static HitRange store(const Args& args, const Trail<float>& trail, int32_t firstRow, int32_t lastRow, int32_t nHits)
  {
    const uint32_t first = nHits > 0 ? fetchAdd(args.poolCounter[0], nHits) : 0;
    if (first >= args.pool.size || first + nHits > args.pool.size) {
      return {0, 0};
    }
    uint32_t entry = first;
    trail.forEachHit(firstRow, lastRow, [&](int32_t hit, int32_t /*gap*/) { args.pool[entry++] = hit; });
    return {static_cast<int32_t>(first), nHits};
  }
};

} // namespace gputpc::gpu

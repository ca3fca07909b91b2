// Finds the legs of finished tracks again, so that they can be fitted. A thread takes a track.
#pragma once

#include "Refit/GPUTPCFinalFit.h"

namespace gputpc::gpu {

// A leg of a finished track. Its hits are in flight order.
struct TrackLeg {
  int32_t track;
  HitRange hits;
  int32_t inward;
};

struct TrackLegs {
  Span<TrackLeg> records; // those of one track lie side by side, in flight order
  Span<HitRange> ofTrack; // its stretch of the records; empty if it is not fitted
  Span<uint32_t> counter;
  Bins byLength;
};

// A track's hits, with the rows and the places that tell where it turns.
struct TrackPath {
  Param param;
  const Chamber& chamber;
  HitList<float> hits;

  GPUdi() Hit<float> operator[](int32_t entry) const { return chamber.hits[hits[entry].index()]; }

  // Calls goesOn(entry, hit) from `first` on, and returns the entry where that fails. Reading several at a time overlaps their waits.
  template <class GoesOn>
  GPUdi() int32_t walk(int32_t first, const GoesOn& goesOn) const
  {
    constexpr int32_t kHitsAtATime = 8;
    for (; first < hits.count; first += kHitsAtATime) {
      Hit<float> next[kHitsAtATime];
      GPUunroll() for (int32_t i = 0; i < kHitsAtATime; i++) { next[i] = (*this)[min(first + i, hits.count - 1)]; }
      GPUunroll() for (int32_t i = 0; i < kHitsAtATime; i++)
      {
        if (first + i < hits.count && !goesOn(first + i, next[i])) {
          return first + i;
        }
      }
    }
    return hits.count;
  }

  // In the lab frame.
  GPUdi() Vector<float> placeOf(int32_t entry, int32_t time0) const
  {
    const Position<float> position = positionOf<float>(param, chamber.maps, (*this)[entry], time0);
    return wedgeAt(param, position.wedge).fromLab().back()(position.at);
  }

  // The leg from entry `first` on, relative to the track. Hits in the row in which it turns may belong to either leg.
  // The track runs along the rows there and leaves none, so the longest step is the one between the legs.
  GPUdi() TrackLeg legFrom(int32_t first, int32_t time0) const
  {
    int32_t firstInRow = first, direction = 0, row = (*this)[first].row();
    int32_t end = walk(first + 1, [&](int32_t entry, const Hit<float>& hit) {
      const int32_t step = hit.row() - row;
      const bool turns = step * direction < 0;
      if (step != 0 && !turns) {
        direction = step > 0 ? 1 : -1, firstInRow = entry, row += step;
      }
      return !turns;
    });
    if (end < hits.count) {
      float longest = -1;
      for (int32_t entry = firstInRow, last = end; entry <= last; entry++) {
        const Vector<float> a = placeOf(entry - 1, time0), b = placeOf(entry, time0);
        if (const float step = square(b.x - a.x) + square(b.y - a.y) + square(b.z - a.z); step > longest) {
          longest = step, end = entry;
        }
      }
    }
    return {0, {first, end - first}, direction < 0};
  }
};

struct GPUTPCLegSplitter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Refit;
  struct Args {
    Chamber chamber;
    TrackTable table;
    Span<const FitRequest> requests;
    Span<int32_t> pool; // gets the flags of streaks
    TrackLegs legs;     // out
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t track : GPUitems(args.table.count())) {
      const uint32_t first = args.table.tracks[track].firstHit, count = args.table.tracks[track].nHits;
      args.legs.ofTrack[track] = {0, 0};
      if (args.requests[track].isWanted && count > 0 && first + count <= args.pool.size) {
        const TrackPath path{param, args.chamber, {args.pool, static_cast<int32_t>(first), static_cast<int32_t>(count)}};
        markStreaks(args, path);
        split(param, args, track, path);
      }
    }
  }

  GPUdi() static void markStreaks(const Args& args, const TrackPath& path)
  {
    Hit<float> before = path[0];
    path.walk(1, [&](int32_t entry, const Hit<float>& hit) {
      if (hit.row() == before.row() && hit.sector() == before.sector()) {
        args.pool[path.hits.first + entry] |= TrackHit<float>::kContinuesStreak;
      }
      before = hit;
      return true;
    });
  }

  GPUdi() static void split(Param param, const Args& args, uint32_t track, const TrackPath& path)
  {
    const int32_t time0 = args.requests[track].time0;
    const TrackLeg firstLeg = path.legFrom(0, time0);
    uint32_t nLegs = 1;
    for (int32_t entry = firstLeg.hits.count; entry < path.hits.count; nLegs++) {
      entry += path.legFrom(entry, time0).hits.count;
    }
    uint32_t index = fetchAdd(args.legs.counter[0], nLegs);
    if (index + nLegs > args.legs.records.size) {
      return;
    }
    args.legs.ofTrack[track] = {static_cast<int32_t>(index), static_cast<int32_t>(nLegs)};
    for (int32_t entry = 0; entry < path.hits.count; index++) {
      const TrackLeg leg = entry == 0 ? TrackLeg(firstLeg) : path.legFrom(entry, time0);
      args.legs.records[index] = {static_cast<int32_t>(track), {path.hits.first + entry, leg.hits.count}, leg.inward};
      args.legs.byLength.enlist(index, GPUTPCLengthSorter::binOf(param, track, leg.hits.count));
      entry += leg.hits.count;
    }
  }
};

} // namespace gputpc::gpu

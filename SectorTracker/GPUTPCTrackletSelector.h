// Kills clones: each hit belongs to the heaviest tracklet through it, and a tracklet is cut where it has too few of its own.
//
//   heavier     A A A A A A A A A A A A
//   lighter     b b b b b A A A A A A A        gives the segment b b b b b
#pragma once

#include "SectorTracker/GPUTPCTrackletConstructor.h"

namespace gputpc::gpu {

// A team for each tracklet. After a round its tracklets mark their hits as taken. After the last, all claim them, and note
// which they own.
struct GPUTPCHitClaimer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  enum { kMarkTaken, kClaim, kNoteOwned };
  struct Args {
    Span<const Tracklet> records;
    Span<const int32_t> firstHit, pool;
    RoundCounters counters;
    Span<uint32_t> owners; // by hit: the weight of the heaviest tracklet through it. For kMarkTaken the words of TakenHits
    Span<uint8_t> owned;   // by entry of the pool; only for kNoteOwned
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUteamItems(args.counters.count(args.records)).from(args.counters.first(args.records))) {
      const Tracklet tracklet = args.records[i];
      const IndexRange entries = GPUitemsInTeam(tracklet.nHits).from(args.firstHit[i]);
      for (const uint32_t entry : entries) {
        prefetch(args.owners, TrackHit<float>{args.pool[entry]}.index() / (iKernel == kMarkTaken ? 32 : 1));
      }
      for (const uint32_t entry : entries) {
        const int32_t hit = TrackHit<float>{args.pool[entry]}.index();
        if constexpr (iKernel == kMarkTaken) {
          Bitmap{args.owners}.set(hit);
        } else if constexpr (iKernel == kClaim) {
          raiseTo(args.owners[hit], tracklet.weight);
        } else {
          args.owned[entry] = args.owners[hit] == tracklet.weight ? 1 : 0;
        }
      }
    }
  }
};

// The fewest hits of a segment, by its momentum.
struct MinHits {
  int32_t stiff, soft, softest;
};

// A thread for each tracklet. One launch counts its segments, and after a scan a second writes them.
struct GPUTPCTrackletSelector : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  enum { kCount, kWrite };
  struct Args {
    Span<const Hit<float>> hits;
    Tracklets tracklets;
    Span<const uint8_t> owned;
    Span<const uint32_t> trackletCounter;
    Span<uint32_t> firstSegment; // by tracklet, and one more
    Span<Segment> segments;      // out
    Span<int32_t> firstHit;      // out: by segment, into the tracklets' pool
    Span<uint32_t> segmentCounter;
    MinHits minHits;
    SectorTrackerSettings settings;
  };

  // It keeps all hits between its ends, whoever owns them: close tracks do share clusters.
  struct Piece {
    int32_t first, last; // entries of the pool
    int32_t nCounted;    // the hits that it owns or may share
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const uint32_t nTracklets = itemsIn(args.tracklets.records, args.trackletCounter[0]);
    for (const uint32_t i : GPUitems(nTracklets)) {
      const Tracklet tracklet = args.tracklets.records[i];
      const int32_t first = tracklet.nHits > 0 ? args.tracklets.firstHit[i] : 0, minHits = minHitsAt(param, args, tracklet.qpt);
      uint32_t segment = iKernel == kWrite ? args.firstSegment[i] : 0;
      const uint32_t end = iKernel == kWrite ? itemsIn(args.segments, args.firstSegment[i + 1]) : tracklet.nHits;
      for (int32_t entry = first + tracklet.nHits - 1; entry - first + 1 >= minHits && segment < end;) {
        const Piece piece = pieceBelow(args, first, minHits, entry);
        if (piece.nCounted >= minHits) {
          if constexpr (iKernel == kWrite) {
            write(args, segment, piece, tracklet.weight);
          }
          segment++;
        }
      }
      if constexpr (iKernel == kCount) {
        args.firstSegment[i] = segment;
      }
    }
    if (iKernel == kWrite && get_global_id(0) == 0) {
      args.segmentCounter[0] = args.firstSegment[nTracklets];
    }
  }

  GPUdi() static int32_t minHitsAt(Param param, const Args& args, float qpt)
  {
    const float softness = abs(qpt * param.calibration.bz) * args.settings.softPt.at(param.detector.outerRadius) / kReferenceField;
    return softness > 2 ? args.minHits.softest : softness > 1 ? args.minHits.soft : args.minHits.stiff;
  }

  // Walks inward from `entry`, which it moves on, to the next long gap. A hit that it may not share counts as an empty row.
  // The outer rows are the cleaner ones, so a tracklet earns there the right to share hits further in.
  GPUdi() static Piece pieceBelow(const Args& args, int32_t firstEntry, int32_t minHits, int32_t& entry)
  {
    const SectorTrackerSettings& settings = args.settings;
    const float leastCount = settings.trackletMinSharedNormFactor * toFloat(minHits);
    Piece piece{};
    for (int32_t gap = 0, nShared = 0; entry >= firstEntry && gap <= settings.trackFollowingMaxRowGap; entry--) {
      const bool own = args.owned[entry] != 0;
      if (own || toFloat(nShared + 1) <= settings.trackletMaxSharedFraction * max(toFloat(piece.nCounted), leastCount)) {
        piece = {entry, max(piece.last, entry), piece.nCounted + 1};
        nShared += own ? 0 : 1;
        gap = args.tracklets.gaps[entry];
      } else if (piece.nCounted > 0) {
        gap += 1 + args.tracklets.gaps[entry];
      }
    }
    return piece;
  }

  GPUdi() static void write(const Args& args, uint32_t segment, Piece piece, uint32_t weight)
  {
    const HitList<float> pool{args.tracklets.pool, 0, 0};
    while (pool[piece.first].continuesStreak()) {
      piece.first--;
    }
    const Hit<float> inner = args.hits[pool[piece.first].index()], outer = args.hits[pool[piece.last].index()];
    const uint32_t tag = scrambled(scrambled(weight) + bitsOf(abs(inner.y)) + inner.row());
    args.segments[segment] = {static_cast<int16_t>(inner.row()), static_cast<int16_t>(outer.row()), piece.last - piece.first + 1, tag};
    args.firstHit[segment] = piece.first;
  }
};

} // namespace gputpc::gpu

// Kills clones: each hit belongs to the heaviest tracklet through it, and a tracklet is cut where it has too few of its own.
#pragma once

#include "SectorTracker/GPUTPCTrackletConstructor.h"
#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

// Marks a slot whose hit a heavier tracklet owns.
constexpr int32_t kLostHit = 1 << 30;

// A block for each tracklet. After each round its tracklets claim their hits; after the last, all mark those that they have lost.
struct GPUTPCHitClaimer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  enum { kClaim, kMarkLost };
  struct Args {
    Tracklets tracklets;
    Span<uint32_t> owners;
    Span<uint32_t> counts;
    int32_t firstRound, endRound;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const uint32_t first = seedsBefore(args.counts, args.firstRound, args.tracklets.records.size);
    for (const uint32_t i : GPUblockItems(seedsBefore(args.counts, args.endRound, args.tracklets.records.size) - first)) {
      const Tracklet tracklet = args.tracklets.records[first + i];
      const Slots<float> slots = args.tracklets.slotsOf(first + i);
      for (const int32_t row : GPUblockRows(tracklet.extent)) {
        const int32_t hit = slots[row];
        if (hit >= 0 && iKernel == kClaim) {
          raiseTo(args.owners[hit], tracklet.weight);
        } else if (hit >= 0) {
          slots.set(row, hit | kLostHit, args.owners[hit] != tracklet.weight);
        }
      }
    }
  }
};

// One launch counts each tracklet's segments, and after a scan a second writes them.
struct GPUTPCTrackletSelector : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  enum { kCount, kWrite };
  struct Args {
    Tracklets tracklets;
    Span<uint32_t> firstSegment; // by tracklet, and one more
    Segments segments;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const uint32_t nTracklets = seedsBefore(args.segments.counts, param.nRounds, args.tracklets.records.size);
    for (const uint32_t i : GPUitems(nTracklets)) {
      const Tracklet tracklet = args.tracklets.records[i];
      const Slots<float> slots = args.tracklets.slotsOf(i);
      const int32_t minHits = minHitsAt(param, tracklet.qpt);
      uint32_t segment = iKernel == kWrite ? args.firstSegment[i] : 0;
      const uint32_t end = iKernel == kWrite ? min<uint32_t>(args.firstSegment[i + 1], args.segments.records.size) : param.nRows;
      for (int32_t row = tracklet.extent.lastRow; row - tracklet.extent.firstRow + 1 >= minHits && segment < end;) {
        const Extent piece = pieceBelow(param, tracklet, slots, minHits, row);
        if (piece.nHits >= minHits) {
          if constexpr (iKernel == kWrite) {
            write(param, args.segments, segment, piece, slots);
          }
          segment++;
        }
      }
      if constexpr (iKernel == kCount) {
        args.firstSegment[i] = segment;
      }
    }
    if (iKernel == kWrite && get_global_id(0) == 0) {
      args.segments.counts[kSegments] = args.firstSegment[nTracklets];
    }
  }

  GPUdi() static int32_t minHitsAt(Param param, float qpt)
  {
    return param.minHits[abs(qpt) > 2 * param.softQpt ? 2 : abs(qpt) > param.softQpt ? 1 : 0];
  }

  // Walks inward from `row`, which it moves on, to the next long gap. The outer rows are the cleaner ones,
  // so a tracklet earns there the right to share hits further in.
  GPUdi() static Extent pieceBelow(Param param, const Tracklet& tracklet, const Slots<float>& slots, int32_t minHits, int32_t& row)
  {
    GPUconstantref() const GPUSettings& settings = param.settings;
    const float leastCount = settings.trackletMinSharedNormFactor * toFloat(minHits);
    Extent piece{};
    for (int32_t gap = 0, nShared = 0; row >= tracklet.extent.firstRow && gap <= settings.trackFollowingMaxRowGap; row--) {
      const int32_t hit = slots[row];
      const bool own = hit >= 0 && hit < kLostHit;
      if (own || (hit >= 0 && toFloat(nShared + 1) <= settings.trackletMaxSharedFraction * max(toFloat(piece.nHits), leastCount))) {
        piece.firstRow = static_cast<int16_t>(row);
        piece.lastRow = max(piece.lastRow, piece.firstRow);
        piece.nHits++;
        nShared += own ? 0 : 1;
        gap = 0;
      } else if (hit != kBlindRow && piece.nHits > 0) {
        gap++;
      }
    }
    return piece;
  }

  // A segment keeps all hits between its ends, whoever owns them: close tracks do share clusters.
  GPUdi() static void write(Param param, const Segments& segments, uint32_t segment, const Extent& piece, const Slots<float>& from)
  {
    segments.records[segment] = {piece, 0, 0};
    const Slots<float> to = segments.slotsOf(param, static_cast<int32_t>(segment));
    for (int32_t row = piece.firstRow; row <= piece.lastRow; row++) {
      to.set(row, from[row] >= kLostHit ? from[row] - kLostHit : from[row], true);
    }
  }
};

} // namespace gputpc::gpu

// From matched segments to tracks: the collector gathers each track's hits in its innermost segment, and then clones are removed.
#pragma once

#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCTrackCollector : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    Segments segments;
    Span<const SegmentEnds> ends;
    Span<const Link> links;
    Span<const Extent> extended;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(args.segments.count())) {
      const auto segment = static_cast<int32_t>(i);
      if (previousOf(args.links, segment) >= 0) {
        args.segments.records[i] = {};
        continue;
      }
      const Slots<float> slots = args.segments.slotsOf(param, segment);
      Segment track = collect(param, args, segment, slots);
      for (int32_t row = track.extent.firstRow; row <= track.extent.lastRow; row++) {
        track.extent.nHits += oneIf<float>(slots[row] >= 0);
      }
      args.segments.records[i] = track;
    }
  }

  // Where two segments overlap, the outer one's hits hold.
  GPUdi() static Segment collect(Param param, const Args& args, int32_t segment, const Slots<float>& slots)
  {
    Segment track{args.extended[segment], 0, 0};
    for (int32_t next = nextOf(args.links, segment); next >= 0; segment = next, next = nextOf(args.links, next)) {
      const Extent extent = args.extended[next];
      const Slots<float> from = args.segments.slotsOf(param, next);
      for (int32_t row = min<int32_t>(track.extent.lastRow + 1, extent.firstRow); row <= extent.lastRow; row++) {
        slots.set(row, row < extent.firstRow ? kNoHit : from[row], true);
      }
      track.extent.lastRow = extent.lastRow;
      if (sideOf(param, args.ends[segment].outer.sector) != sideOf(param, args.ends[next].inner.sector)) {
        track.crossesElectrode = 1;
        track.time0 = args.links[segment].time0;
      }
    }
    return track;
  }
};

// A block for each track. From here on, the longest track through a hit owns it.
// A track that mostly runs along longer ones is a clone; the others mark the hits that they share, and enlist for the fit.
struct GPUTPCCloneRemover : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  enum { kClaim, kCountShared, kKeep };
  struct Args {
    Segments segments;
    Span<uint32_t> owners;
    Span<Hit<float>> hits;
    Span<uint32_t> nShared; // by track
    Bins byLength;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t track : GPUblockItems(args.segments.count())) {
      const Extent extent = args.segments.records[track].extent;
      if constexpr (iKernel == kKeep) {
        const uint32_t nShared = args.nShared[track];
        const bool kept = extent.nHits > 0 && static_cast<float>(nShared) <= param.settings.cloneMaxSharedFraction * toFloat(extent.nHits);
        if (kept && get_local_id(0) == 0) {
          args.byLength.enlist(track, lengthBinOf(track, extent.lastRow - extent.firstRow, param.nRows));
        }
        if (!kept || nShared == 0) {
          continue;
        }
      }
      const Slots<float> slots = args.segments.slotsOf(param, static_cast<int32_t>(track));
      for (const int32_t row : GPUblockRows(extent)) {
        if (const int32_t hit = slots[row]; hit >= 0) {
          visit<iKernel>(args, track, rankOf(toFloat(extent.nHits) / toFloat(param.nRows), track), hit);
        }
      }
    }
  }

  template <int pass>
  GPUdi() static void visit(const Args& args, uint32_t track, uint32_t claim, int32_t hit)
  {
    if (pass == kClaim) {
      raiseTo(args.owners[hit], claim);
    } else if (args.owners[hit] != claim && pass == kCountShared) {
      fetchAdd(args.nShared[track], 1);
    } else if (args.owners[hit] != claim) {
      setBits(reinterpret_cast<GPUglobalref() uint32_t&>(args.hits[hit].shape), kHitShared);
    }
  }
};

} // namespace gputpc::gpu

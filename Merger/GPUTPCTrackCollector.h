// From matched segments to tracks: the collector gathers each track's hits in its innermost segment, and then clones are removed.
#pragma once

#include "Base/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCTrackCollector : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    Segments segments;
    Span<const SegmentEnds> ends;
    Span<const Link> links;
    Span<const Extent> extended;
    Span<uint32_t> owners;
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
      // From here on, the longest track through a hit owns it.
      const uint32_t claim = rankOf(toFloat(track.extent.nHits) / toFloat(param.nRows), i);
      for (int32_t row = track.extent.firstRow; row <= track.extent.lastRow; row++) {
        if (const int32_t hit = slots[row]; hit >= 0) {
          raiseTo(args.owners[hit], claim);
        }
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

// Drops the tracks that mostly run along longer ones, and enlists the others for the fit.
struct GPUTPCCloneRemover : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    Segments segments;
    Span<const uint32_t> owners;
    Span<Hit<float>> hits;
    Bins byLength;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(args.segments.count())) {
      const Extent extent = args.segments.records[i].extent;
      if (extent.nHits == 0) {
        continue;
      }
      const Slots<float> slots = args.segments.slotsOf(param, static_cast<int32_t>(i));
      const auto isShared = [&](int32_t hit) { return hit >= 0 && itemOf(args.owners[hit]) != static_cast<int32_t>(i); };
      int32_t nShared = 0;
      for (int32_t row = extent.firstRow; row <= extent.lastRow; row++) {
        nShared += oneIf<float>(isShared(slots[row]));
      }
      if (toFloat(nShared) > param.settings.cloneMaxSharedFraction * toFloat(extent.nHits)) {
        continue;
      }
      args.byLength.enlist(i, lengthBinOf(i, extent.lastRow - extent.firstRow, param.nRows));
      for (int32_t row = extent.firstRow; nShared > 0; row++) {
        if (const int32_t hit = slots[row]; isShared(hit)) {
          setBits(reinterpret_cast<GPUglobalref() uint32_t&>(args.hits[hit].shape), kHitShared);
          nShared--;
        }
      }
    }
  }
};

} // namespace gputpc::gpu

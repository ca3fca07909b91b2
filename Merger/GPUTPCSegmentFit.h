// Fits the two ends of each segment, and enlists the inner one for matching.
#pragma once

#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCSegmentFit : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    ChamberBuffers chamber;
    Segments segments;
    Span<SegmentEnds> ends;
    Span<EndSketch> sketches; // of the inner ends
    Bins innerEnds;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t group : GPUlaneGroups(args.segments.count())) {
      const LaneItems<F> items(group, args.segments.count());
      const Slots<F> slots = args.segments.slotsOf<F>(param, items.index);
      const RowRange<F> rows = rowsOf<F>(args.segments, items.index);
      const ThreeHits<F> hits = hitsSpanning(args.chamber, slots, rows.first, rows.last);
      const Int<F> time0 = estimateTime0(param, args.chamber, hits).tick;
      const Int<F> stretch = min(rows.last - rows.first, Int<F>(param.settings.mergeFitRows));
      for (int32_t direction = 1; direction >= -1; direction -= 2) {
        const Int<F> endRow = direction > 0 ? rows.last : rows.first;
        const Int<F> fromRow = slots.filledRow(endRow - stretch * direction, -direction);
        const Track<F> track = fitStretch(param, args.chamber, slots, fromRow, endRow, direction, time0);
        for (const int32_t i : lanesOf(items.active)) {
          const int32_t segment = lane(items.index, i);
          if (direction > 0) {
            args.ends[segment].outer = lane(track, i);
          } else {
            keepInnerEnd(param, args, segment, lane(track, i), lane(hits.first.tick, i));
          }
        }
      }
    }
  }

  GPUdi() static void keepInnerEnd(Param param, const Args& args, int32_t segment, const Track<float>& end, int32_t tick)
  {
    const Extent extent = args.segments.records[segment].extent;
    args.ends[segment].inner = end;
    if (extent.firstRow > 0) {
      args.sketches[segment] = sketchOf(param, end, tick, extent);
      args.innerEnds.enlist(segment, endBinOf(param, end.sector, dipBinOf(end.tgl), tick));
    }
  }

  template <class F>
  GPUdi() static Track<F> fitStretch(Param param, const ChamberBuffers& chamber, const Slots<F>& slots, Int<F> row, Int<F> endRow,
                                     int32_t direction, Int<F> time0)
  {
    Track<F> track = helixThrough(param, chamber, hitsSpanning(chamber, slots, row, endRow), time0);
    const Medium<F> medium = mediumAt(param, track, param.settings.followMass);
    for (Mask<F> active = true; any(active);) {
      const Int<F> hit = slots[row];
      filterHit(param, chamber, track, gather(chamber.hits, max(hit, Int<F>(0))), medium, active && hit >= 0);
      active = row != endRow;
      row += select(active, Int<F>(direction), Int<F>(0));
    }
    return track;
  }
};

} // namespace gputpc::gpu

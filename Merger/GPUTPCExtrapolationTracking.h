// Extends matched segments from their fitted ends: through the gaps between them, and on inward and outward, into the
// left and right sectors too. It takes hits whoever owns them, and so gives back what the selector cut off in dense places.
#pragma once

#include "TrackModel/GPUSegments.h"
#include "TrackModel/GPUTrackFollower.h"

namespace gputpc::gpu {

struct GPUTPCExtrapolationTracking : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    ChamberBuffers chamber;
    Segments segments;
    Span<const SegmentEnds> ends;
    Span<const Link> links;
    Span<Extent> extended;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t group : GPUlaneGroups(args.segments.count())) {
      const LaneItems<F> items(group, args.segments.count());
      const Slots<F> slots = args.segments.slotsOf<F>(param, items.index);
      RowRange<F> rows = rowsOf<F>(args.segments, items.index);
      for (int32_t direction = 1; direction >= -1; direction -= 2) {
        Track<F> track{};
        Int<F> endRow{};
        for (const int32_t i : lanesOf(items.active)) {
          const int32_t segment = lane(items.index, i);
          setLane(track, i, Track<float>(direction > 0 ? args.ends[segment].outer : args.ends[segment].inner));
          setLane(endRow, i, limitOf(param, args, segment, direction));
        }
        const FollowRules rules{direction, param.settings.extrapolationMaxRowGap, {}};
        const Int<F> row =
            follow(param, args.chamber, track, slots, direction > 0 ? rows.last : rows.first, endRow, rules, items.active).row;
        rows = direction > 0 ? RowRange<F>{rows.first, row} : RowRange<F>{row, rows.last};
      }
      for (const int32_t i : lanesOf(items.active)) {
        args.extended[lane(items.index, i)] = {static_cast<int16_t>(lane(rows.first, i)), static_cast<int16_t>(lane(rows.last, i)), 0};
      }
    }
  }

  // A gap between two segments is filled from the outside, where the hits are cleaner.
  GPUdi() static int32_t limitOf(Param param, const Args& args, int32_t segment, int32_t direction)
  {
    if (direction > 0) {
      return nextOf(args.links, segment) < 0 ? param.nRows - 1 : 0;
    }
    const int32_t previous = previousOf(args.links, segment);
    return previous < 0 ? 0 : args.segments.records[previous].extent.lastRow + 1;
  }
};

} // namespace gputpc::gpu

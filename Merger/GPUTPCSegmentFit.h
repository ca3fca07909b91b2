// Fits the two ends of each segment, and enlists the inner one for matching. A lane takes a segment.
//
//   inner end  <- <- <- <-  . . . . .  -> -> -> ->  outer end        Each filter runs over a few dozen hits towards its end.
#pragma once

#include "Merger/GPUMergerSettings.h"
#include "TrackModel/GPUEndBins.h"
#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPURowReader.h"

namespace gputpc::gpu {

// A segment's end in the lab frame: enough for a first, cheap comparison of two.
struct alignas(16) LabEnd {
  float x, y, cosPhi, sinPhi;
  float tgl, phiError;
  int32_t tick;              // of its hit
  int16_t firstRow, lastRow; // of the whole segment
};

GPUdi() LabEnd labEndOf(Param param, const Track<float>& end, int32_t tick, Segment segment)
{
  const Turn<float> toLab = wedgeAt(param, end.wedge).fromLab().back();
  const float csp = cosineOf(end.snp);
  const Vector<float> at = toLab({end.x, end.y, 0}), toward = toLab({csp, end.snp, 0});
  return {at.x, at.y, toward.x, toward.y, end.tgl, sqrt(end.cov(kSnp, kSnp)) / csp, tick, segment.firstRow, segment.lastRow};
}

struct EndHits {
  Hit<float> inner, outer;
};

struct GPUTPCSegmentFit : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    Chamber chamber;
    Segments segments;
    Span<TrackEnds> ends;   // out
    Span<EndHits> endHits;  // out
    Span<LabEnd> innerEnds; // out, like their bins
    EndBins bins;
    int32_t fitHits;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam all, const Args& args)
  {
    const Param param(all, iKernel);
    for (const uint32_t group : GPUlaneGroups(args.segments.count())) {
      const LaneItems<F> items(group, args.segments.count());
      HitList<F> hits{args.segments.pool, 0, 0};
      for (const int32_t i : lanesOf(Mask<F>(true))) {
        hits.setLaneTo(i, args.segments.rangeOf(lane(items.index, i)));
      }
      const Int<F> last = hits.count - 1, stretch = min(last, Int<F>(args.fitHits));
      const ThreeHits<F> whole = hitsSpanning<F>(args.chamber, hits, 0, last);
      const Int<F> time0 = estimateTime0(param, args.chamber.maps, whole).tick;
      for (int32_t direction = 1; direction >= -1; direction -= 2) {
        const Int<F> end = direction > 0 ? last : Int<F>(0);
        const Track<F> track = filterStretch(param, args.chamber, hits, end - stretch * direction, end, direction, time0);
        for (const int32_t i : lanesOf(items.active)) {
          if (direction > 0) {
            args.ends[lane(items.index, i)].outer = lane(track, i);
            args.endHits[lane(items.index, i)] = {lane(whole.first, i), lane(whole.last, i)};
          } else {
            keepInnerEnd(param, args, lane(items.index, i), lane(track, i), lane(whole.first.tick, i));
          }
        }
      }
    }
  }

  template <class F>
  GPUdi() static Track<F> filterStretch(Param param, const Chamber& chamber, const HitList<F>& hits, Int<F> entry, Int<F> end,
                                        int32_t direction, Int<F> time0)
  {
    Track<F> track = helixThrough(param, chamber.maps, hitsSpanning(chamber, hits, entry, end), time0);
    const Medium<F> medium = mediumAt(param, chamber.maps, track, followedParticle(param));
    for (RowReader<F> reader(chamber.hits, hits, entry, direction, param.hitsPerRow > 1); any(reader.hasMore());) {
      const RowHit<F> row = reader.read(param, true);
      filterHit(param, chamber.maps, track, row, medium, row.exists);
    }
    return track;
  }

  GPUdi() static void keepInnerEnd(Param param, const Args& args, int32_t index, const Track<float>& end, int32_t tick)
  {
    const Segment segment = args.segments.records[index];
    args.ends[index].inner = end;
    if (segment.firstRow > 0) {
      args.innerEnds[index] = labEndOf(param, end, tick, segment);
      args.bins.enlist(param, index, end.wedge, {tick, end.tgl, param.tables.rows[segment.firstRow].x, segment.tag, false});
    }
  }
};

} // namespace gputpc::gpu

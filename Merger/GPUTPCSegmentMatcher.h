// Each segment chooses the one that continues it best: in its own sector, across a sector border or across the electrode.
#pragma once

#include "Base/GPUHelix.h"
#include "Base/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCSegmentMatcher : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    ChamberBuffers chamber;
    Segments segments;
    Span<const SegmentEnds> ends;
    Bins innerEnds;
    Span<Link> links;
  };

  // A segment's end, with the hit there.
  struct End {
    Track<float> track;
    Hit<float> hit;
  };
  struct Match {
    float chi2;
    int32_t time0;
  };
  static constexpr float kNoMatch = 1e9F;

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(args.segments.count())) {
      const auto segment = static_cast<int32_t>(i);
      const Extent extent = args.segments.records[i].extent;
      if (extent.lastRow == param.nRows - 1) {
        continue;
      }
      const End end{args.ends[i].outer, args.chamber.hits[args.segments.slotsOf(param, segment)[extent.lastRow]]};
      const auto rank = [&](int32_t other) {
        const float chi2 = match(param, args, extent, end, other).chi2;
        return chi2 < param.settings.mergeMaxChi2 ? rankOf(1 - chi2 / param.settings.mergeMaxChi2, other) : 0;
      };
      // Its own sector and the one that it heads for, on both sides.
      const int32_t heading = fma(slopesOf(end.track).y, 0.5F * param.settings.mergeMaxGap, end.track.y) > 0 ? 1 : -1;
      uint32_t best = 0;
      for (int32_t place = 0; place < 4; place++) {
        const int32_t sector = neighbourOf(param, end.track.sector, place % 2 * heading);
        const bool across = place >= 2;
        best = max(best, bestEnd(param, args.innerEnds, across ? oppositeOf(param, sector) : sector, searchFrom(param, end, across), rank));
      }
      choose(args.links, i, best);
      if (best != 0 && sideOf(param, args.ends[itemOf(best)].inner.sector) != sideOf(param, end.track.sector)) {
        args.links[i].time0 = match(param, args, extent, end, itemOf(best)).time0;
      }
    }
  }

  // Beyond the electrode, a track's clusters come earlier again.
  GPUdi() static EndSearch searchFrom(Param param, const End& end, bool across)
  {
    constexpr float kMarginZ = 3, kMarginTgl = 0.03F, kBackward = 0.3F;
    const Track<float>& track = end.track;
    const int32_t ahead = ticksIn(param, -sideOf(param, track.sector) * slopesOf(track).z * param.settings.mergeMaxGap);
    const int32_t behind = across ? -ahead : toInt(-kBackward * toFloat(ahead)), margin = ticksIn(param, kMarginZ);
    return {track.tgl, kMarginTgl * (1 + square(track.tgl)) + 4 * sqrt(track.cov(kTgl, kTgl)), end.hit.tick + min(ahead, behind) - margin,
            end.hit.tick + max(ahead, behind) + margin};
  }

  GPUdi() static Match match(Param param, const Args& args, const Extent& extent, End inner, int32_t other)
  {
    GPUconstantref() const GPUSettings& settings = param.settings;
    const Extent next = args.segments.records[other].extent;
    const int32_t gap = next.firstRow - extent.lastRow;
    if (next.firstRow <= extent.firstRow || next.lastRow <= extent.lastRow || gap < -settings.mergeMaxOverlap ||
        param.rows[next.firstRow].x - param.rows[extent.lastRow].x > settings.mergeMaxGap) {
      return {kNoMatch, 0};
    }
    End outer{args.ends[other].inner, args.chamber.hits[args.segments.slotsOf(param, other)[next.firstRow]]};
    const bool across = sideOf(param, inner.track.sector) != sideOf(param, outer.track.sector);
    const bool fixesTime0 = across && param.continuous;
    int32_t time0 = fixesTime0 ? time0Range<float>(param, inner.hit.tick, outer.hit.tick).earliest : inner.track.time0;
    changeTime0(param, args.chamber, inner.track, inner.hit, time0);
    changeTime0(param, args.chamber, outer.track, outer.hit, time0);
    const float side = sideOf(param, inner.track.sector), innerDepth = side * inner.track.z, outerDepth = -side * outer.track.z;
    if (!meetHalfway(param, inner.track, outer.track)) {
      return {kNoMatch, 0};
    }
    if (fixesTime0) {
      // A later collision moves both ends away from the electrode. One time makes them meet; both must then lie in the gas.
      const float later = 0.5F * side * (outer.track.z - inner.track.z);
      if (!(min(innerDepth, outerDepth) + later > -settings.electrodeTolerance)) {
        return {kNoMatch, 0};
      }
      time0 += ticksIn(param, later);
      outer.track.z = inner.track.z;
    }
    return {distanceOf(param, inner.track, outer.track) + settings.mergeGapChi2 * toFloat(abs(gap)), time0};
  }

  GPUdi() static bool meetHalfway(Param param, Track<float>& inner, Track<float>& outer)
  {
    const Medium<float> medium = mediumAt(param, inner, param.settings.followMass);
    if (!enterSector(param, inner, outer.sector, medium, true)) {
      return false;
    }
    const float x = 0.5F * (inner.x + outer.x);
    return propagate(inner, x, medium, true) && propagate(outer, x, medium, true);
  }

  // The chi2 of the difference of two tracks on one plane, by eliminating one parameter after the other.
  GPUdi() static float distanceOf(Param param, const Track<float>& a, const Track<float>& b)
  {
    float difference[kParameters] = {a.y - b.y, a.z - b.z, a.snp - b.snp, a.tgl - b.tgl, a.qpt - b.qpt};
    Covariance<float> cov;
    GPUunroll() for (int32_t i = 0; i < 15; i++) { cov.values[i] = a.cov.values[i] + b.cov.values[i]; }
    float chi2 = 0;
    GPUunroll() for (int32_t i = 0; i < kParameters; i++)
    {
      cov(i, i) += i < kSnp ? square(param.settings.mergeErrorPosition) : i < kQpt ? square(param.settings.mergeErrorAngle) : 0;
      const float inverse = 1 / cov(i, i);
      chi2 += inverse > 0 ? square(difference[i]) * inverse : kNoMatch;
      GPUunroll() for (int32_t j = i + 1; j < kParameters; j++)
      {
        const float factor = -cov(i, j) * inverse;
        difference[j] = fma(factor, difference[i], difference[j]);
        shear(cov, j, i, factor);
      }
    }
    return chi2;
  }
};

} // namespace gputpc::gpu

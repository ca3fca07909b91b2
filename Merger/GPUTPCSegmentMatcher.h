// Each segment chooses the one that continues it best: in its own sector, across a sector border or across the electrode.
#pragma once

#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCSegmentMatcher : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  struct Args {
    ChamberBuffers chamber;
    Segments segments;
    Span<const SegmentEnds> ends;
    Span<const EndSketch> sketches;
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
      chooseFor(param, args, i, end, sketchOf(param, end.track, end.hit.tick, extent));
    }
  }

  // It looks in its own sector and in the one that it heads for, on both sides. Only the likeliest end in each is tested in full.
  GPUdi() static void chooseFor(Param param, const Args& args, uint32_t segment, const End& end, const EndSketch& sketch)
  {
    const Track<float>& track = end.track;
    const int32_t heading = fma(slopesOf(track).y, 0.5F * param.settings.mergeMaxGap, track.y) > 0 ? 1 : -1;
    const bool mayCross = sideOf(param, track.sector) * track.tgl < 4 * sqrt(track.cov(kTgl, kTgl));
    uint32_t best = 0;
    for (int32_t place = 0; place < (mayCross ? 4 : 2); place++) {
      const bool across = place >= 2;
      const int32_t beside = neighbourOf(param, track.sector, place % 2 * heading), sector = across ? oppositeOf(param, beside) : beside;
      const auto rank = [&](int32_t other) {
        const float distance = roughDistance(param, sketch, args.sketches[other], sideOf(param, track.sector), across);
        return distance < 1 ? rankOf(1 - distance, other) : 0;
      };
      if (const uint32_t likeliest = bestEnd(param, args.innerEnds, sector, searchFrom(param, end, across), rank); likeliest != 0) {
        const Match found = match(param, args, sketch.lastRow, end, itemOf(likeliest));
        const uint32_t rated =
            found.chi2 < param.settings.mergeMaxChi2 ? rankOf(1 - found.chi2 / param.settings.mergeMaxChi2, itemOf(likeliest)) : 0;
        if (rated > best) {
          best = rated;
          args.links[segment].time0 = found.time0;
        }
      }
    }
    choose(args.links, segment, best);
  }

  // Below 1 if two ends may lie on one helix. On a circle, the chord between two points halves the angle between their directions.
  GPUdi() static float roughDistance(Param param, const EndSketch& a, const EndSketch b, float side, bool across)
  {
    constexpr float kReach = 2, kAngle = 0.05F; // generous, as the two may have been corrected for different collision times
    const float gap = param.rows[b.firstRow].x - param.rows[a.lastRow].x;
    if (b.firstRow <= a.firstRow || b.lastRow <= a.lastRow || a.lastRow - b.firstRow > param.settings.mergeMaxOverlap ||
        gap > param.settings.mergeMaxGap) {
      return 1;
    }
    const float dx = b.x - a.x, dy = b.y - a.y, meanX = 0.5F * (a.towardX + b.towardX), meanY = 0.5F * (a.towardY + b.towardY);
    const float path = (dx * meanX + dy * meanY) / max(square(meanX) + square(meanY), 0.5F),
                angle = kAngle + 3 * (a.angleError + b.angleError);
    const float tgl = 0.5F * (a.tgl + b.tgl), dip = 1 + square(tgl);
    const float drifted = side * toFloat(a.tick - b.tick) * param.driftPerTick, rise = tgl * path;
    const float offZ = across ? max(abs(drifted) - abs(rise), 0.F) : drifted - rise;
    const float offset2 = (square(dx * meanY - dy * meanX) + square(offZ) / dip) / square(fma(angle, abs(path), kReach));
    return offset2 + square((a.tgl - b.tgl) / (angle * dip)) + 0.5F * abs(gap) / (param.settings.mergeMaxGap + 1);
  }

  // Beyond the electrode, a track's clusters come earlier again.
  GPUdi() static EndSearch searchFrom(Param param, const End& end, bool across)
  {
    constexpr float kMarginZ = 3, kMarginTgl = 0.02F, kBackward = 0.2F, kPathPerGap = 1.2F;
    const Track<float>& track = end.track;
    const float path = min(kPathPerGap * param.settings.mergeMaxGap, abs(param.rows[param.nRows - 1].x - track.x) / cosineOf(track.snp));
    const int32_t ahead = ticksIn(param, -sideOf(param, track.sector) * track.tgl * path);
    const int32_t behind = across ? -ahead : toInt(-kBackward * toFloat(ahead)), margin = ticksIn(param, kMarginZ);
    return {track.tgl, kMarginTgl * (1 + square(track.tgl)) + 3 * sqrt(track.cov(kTgl, kTgl)), end.hit.tick + min(ahead, behind) - margin,
            end.hit.tick + max(ahead, behind) + margin};
  }

  GPUdi() static Match match(Param param, const Args& args, int32_t lastRow, End inner, int32_t other)
  {
    GPUconstantref() const GPUSettings& settings = param.settings;
    const int32_t firstRow = args.sketches[other].firstRow, gap = firstRow - lastRow;
    End outer{args.ends[other].inner, args.chamber.hits[args.segments.slotsOf(param, other)[firstRow]]};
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

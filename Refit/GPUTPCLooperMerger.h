// Joins the legs of spirals, and of cosmic muons that pass the beam by. Between two legs a track runs along the rows and is not seen,
// but both tell where it turns. A helix runs one way in z, so legs are linked in the order of rising z.
#pragma once

#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

struct GPUTPCLooperMerger : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  enum { kEnlist, kMatch, kPrune };
  struct Args {
    Segments segments;
    Span<Leg> legs;
    Span<const SegmentEnds> ends;
    Span<Apex> lowApexes;
    Bins bins;
    Span<Link> links;
    Span<const uint32_t> owners;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(2 * args.segments.count())) {
      const Leg leg = args.legs[i];
      if (leg.extent.nHits == 0 || (leg.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0) {
        continue;
      }
      if constexpr (iKernel == kPrune) {
        prune(param, args, static_cast<int32_t>(i));
      } else {
        const bool atOuterEnd = risesOutward(args.ends[i]) == (iKernel == kMatch);
        const Track<float> end = atOuterEnd ? args.ends[i].outer : args.ends[i].inner;
        const Apex apex = apexOf(param, end, atOuterEnd);
        const int32_t sector = sectorAround(param, apex.x, apex.y) + (sideOf(param, end.sector) < 0 ? param.sectorsPerSide : 0);
        if (apex.path >= 0 && iKernel == kEnlist) {
          args.lowApexes[i] = apex;
          args.bins.enlist(i, endBinOf(param, sector, dipBinOf(apex.tgl), apex.tick));
        } else if (apex.path >= 0) {
          choose(args.links, i, bestLeg(param, args, i, apex, sector));
        }
      }
    }
  }

  GPUdi() static Apex apexOf(Param param, const Track<float>& end, bool outer)
  {
    const Approach<float> nearest = approachTo(param, end, 0, 0);
    const float path = outer ? kPi / abs(nearest.curvature) - nearest.path : nearest.path;
    const float radius = outer ? nearest.distance + 2 / nearest.curvature : nearest.distance;
    const float margin = param.settings.legMaxPath / 8; // the gas reaches a little beyond the rows
    const bool inGas = abs(radius) > param.rows[0].x - margin && abs(radius) < param.rows[param.nRows - 1].x + margin;
    if (!(inGas && abs(path) < param.settings.legMaxPath)) {
      return {0, 0, 0, 0, 0, -1};
    }
    const int32_t tick = tickOf<float>(param, fma(end.tgl, outer ? path : -path, end.z), end.sector, end.time0);
    return {radius * nearest.leftX, radius * nearest.leftY, tick, nearest.curvature, end.tgl, abs(path)};
  }

  GPUdi() static uint32_t bestLeg(Param param, const Args& args, uint32_t leg, const Apex& apex, int32_t sector)
  {
    GPUconstantref() const GPUSettings& settings = param.settings;
    const auto rank = [&](int32_t other) {
      const int32_t later = args.legs[other].firstTick + args.legs[other].lastTick - args.legs[leg].firstTick - args.legs[leg].lastTick;
      const bool goesOn = sideOf(param, sector) * toFloat(later) < 0 && risesOutward(args.ends[other]) != risesOutward(args.ends[leg]);
      const float distance = goesOn ? distanceOf(param, apex, args.lowApexes[other]) : 1;
      return distance < 1 ? rankOf(1 - distance, other) : 0;
    };
    const float dip = 1 + square(apex.tgl);
    const int32_t reach = ticksIn(param, sqrt(dip) * fma(settings.legMaxDeviation, 2 * apex.path, settings.legMaxDistance));
    const EndSearch search{-apex.tgl, settings.legMaxDeviation * dip, apex.tick - reach, apex.tick + reach};
    uint32_t best = 0;
    for (int32_t step = -1; step <= 1 && settings.legMaxDistance > 0; step++) {
      best = max(best, bestEnd(param, args.bins, neighbourOf(param, sector, step), search, rank));
    }
    return best;
  }

  // Squared, in units of what is allowed. Both legs are described outward, so their curvatures and dips are opposite.
  GPUdi() static float distanceOf(Param param, const Apex a, const Apex b)
  {
    const float deviation = param.settings.legMaxDeviation, reach = fma(deviation, a.path + b.path, param.settings.legMaxDistance);
    const float dip = 1 + square(a.tgl), dz = toFloat(a.tick - b.tick) * param.driftPerTick;
    constexpr float kLeastCurvature = 2e-3F; // below it, the difference is mostly the fit's error
    return (square(a.x - b.x) + square(a.y - b.y) + square(dz) / dip) / square(reach) + square((a.tgl + b.tgl) / (deviation * dip)) +
           square((a.curvature + b.curvature) / (deviation * (abs(a.curvature) + abs(b.curvature) + kLeastCurvature)));
  }

  // A joined leg keeps only the hits that it owns, so that no track holds a cluster twice.
  GPUdi() static void prune(Param param, const Args& args, int32_t leg)
  {
    if (previousOf(args.links, leg) < 0 && nextOf(args.links, leg) < 0) {
      return;
    }
    const Extent extent = args.legs[leg].extent;
    const Slots<float> slots = args.segments.slotsOf(param, leg / 2);
    int32_t nHits = extent.nHits;
    for (int32_t row = extent.firstRow; row <= extent.lastRow; row++) {
      if (const int32_t hit = slots[row]; hit >= 0 && itemOf(args.owners[hit]) != leg / 2) {
        slots.set(row, kNoHit, true);
        nHits--;
      }
    }
    args.legs[leg].extent.nHits = nHits;
  }
};

} // namespace gputpc::gpu

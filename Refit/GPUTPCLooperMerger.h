// Joins the legs of spirals, and the halves of cosmic muons. Between two legs a track is not seen, but both tell where it turns.
// A helix runs one way in z, so each leg is linked to the next higher one:
//
//   r ^      . .           . .             It runs once for the outer turning points, and then for the inner ones:
//     |    /     \       /     \             kLocate  a thread per leg finds its turning point, and enlists it if the leg lies above it;
//     |   /       \     /                    kPair    a thread per other leg finds the likeliest partner, by a cheap distance;
//     |             . .                      kTest    a lane per pair flies both legs to the point, and compares them there.
//     +----------------------> z
#pragma once

#include "Definitions/GPULinks.h"
#include "Definitions/GPUQueues.h"
#include "Refit/GPUTPCLegs.h"
#include "Refit/GPUTPCTurningPoint.h"
#include "TrackModel/GPUEndBins.h"

namespace gputpc::gpu {

struct LegPair {
  int32_t lower, upper;
};

struct GPUTPCLooperMerger : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Fit;
  enum { kLocate, kPair, kTest };
  struct Args {
    Maps maps;
    Legs legs;
    Span<TurningPoint> points; // by leg
    EndBins bins;              // by the direction at the turning point, which unlike its place is well defined near the beam
    Span<int32_t> seekers;     // the legs that lie below their turning point, in no fixed order
    Span<uint32_t> seekerCounter;
    Span<LegPair> pairs; // in no fixed order
    Span<uint32_t> pairCounter;
    Links links;             // out
    Span<int32_t> linkTime0; // out: by lower leg, the collision time of a link across the electrode
    int32_t atOuterEnds;
    FitSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kTest) {
      const uint32_t count = args.pairCounter[0];
      for (const uint32_t group : GPUlaneGroups(count)) {
        testPairs(param, args, LaneItems<F>(group, count));
      }
    } else if constexpr (iKernel == kPair) {
      ListFiller<LegPair> pairs(args.pairs, args.pairCounter);
      for (const uint32_t i : GPUitems(args.seekerCounter[0])) {
        pair(param, args, args.seekers[i], pairs);
      }
      pairs.flush();
    } else {
      ListFiller<int32_t> seekers(args.seekers, args.seekerCounter);
      for (const uint32_t leg : GPUitems(args.legs.count())) {
        if (args.legs.records[leg].flags != 0) {
          locate(param, args, static_cast<int32_t>(leg), seekers);
        }
      }
      seekers.flush();
    }
  }

  GPUdi() static Track<float> endOf(const Args& args, int32_t leg)
  {
    return args.atOuterEnds ? args.legs.ends[leg].outer : args.legs.ends[leg].inner;
  }
  GPUdi() static bool liesBelowTurn(const Args& args, int32_t leg) { return args.legs.risesOutward(leg) == (args.atOuterEnds != 0); }

  // All charge of one particle arrives within a drift time, but for distortions and errors of the drift velocity.
  GPUdi() static bool fitInOneDrift(Param param, int32_t earliestTick, int32_t latestTick)
  {
    constexpr float kMostDrifts = 1.05F;
    return latestTick - earliestTick < ticksIn(param, kMostDrifts * param.detector.halfLength);
  }

  GPUdi() static void locate(Param param, const Args& args, int32_t index, ListFiller<int32_t>& seekers)
  {
    const Leg leg = args.legs.records[index];
    const Track<float> end = endOf(args, index);
    const float side = wedgesOf(param).side(end.wedge);
    TurningPoint point = turningPointOf(param, args.maps, end, args.atOuterEnds != 0, liesBelowTurn(args, index));
    if (!(point.path < args.settings.legMaxPath.at(param.detector.outerRadius))) {
      return;
    }
    if (param.hasFieldMap) {
      followField(param, args.maps, args.settings, end, args.atOuterEnds != 0, liesBelowTurn(args, index), point);
    }
    point.earliestTick = min(leg.innerTick, leg.outerTick), point.latestTick = max(leg.innerTick, leg.outerTick);
    if (!fitInOneDrift(param, min(point.earliestTick, point.tick), max(point.latestTick, point.tick))) {
      return;
    }
    point.side = (leg.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0 ? 0 : toInt(side);
    // A leg that has come back from the outside may pass the beam, but does not start there.
    const bool comesBack = (args.links.previous(index) >= 0 || args.links.next(index) >= 0) && side * end.tgl < 0;
    point.mayStartThere = !args.atOuterEnds && !comesBack && pointsAtBeam(param, end);
    args.points[index] = point;
    if (liesBelowTurn(args, index)) {
      seekers.add(index);
    } else {
      args.bins.enlist(param, index, memberAround(param, wedgesOf(param), point.cosPhi, point.sinPhi, side),
                       {point.tick, point.tgl, point.curvature, leg.tag, point.mayStartThere != 0});
    }
  }

  // It looks on its own side first. Only a leg of side C can go on upward across the electrode.
  // A wall and an unknown time together leave too little to test.
  GPUdi() static void pair(Param param, const Args& args, int32_t leg, ListFiller<LegPair>& pairs)
  {
    const TurningPoint point = args.points[leg];
    const float side = wedgesOf(param).side(args.atOuterEnds ? args.legs.ends[leg].outer.wedge : args.legs.ends[leg].inner.wedge);
    const bool mayCross =
        point.side < 0 && param.detector.onlySide == 0 && !point.mayStartThere && !(param.calibration.continuous && point.liesBeyondWall);
    NearestEnd best{-1, 1};
    for (int32_t across = 0; across < (mayCross ? 2 : 1); across++) {
      const NearestEnd found = likeliestPartner(param, args, point, across != 0 ? 1 : side, across != 0);
      best = found.distance < best.distance ? found : best;
    }
    if (best.item >= 0) {
      pairs.add({leg, best.item});
    }
  }

  GPUdi() static NearestEnd likeliestPartner(Param param, const Args& args, const TurningPoint& point, float side, bool across)
  {
    const float deviation = args.settings.legMaxDeviation, sec2 = secLambda2(point.tgl);
    const float unseenPath = 2 * point.path; // the partner's is about as long
    const float reach = sqrt(sec2) * (sizeOf(param, args.settings.legMaxDistance).z + deviation * unseenPath);
    // Across the electrode the drift is mirrored. At an unknown time, the electrode may lie anywhere between the legs.
    const bool timeIsFree = across && param.calibration.continuous;
    const int32_t tick = across && !timeIsFree ? 2 * electrodeTick(param, point) - point.tick : point.tick;
    const int32_t reachTicks = ticksIn(param, reach + (timeIsFree ? abs(point.tgl) * unseenPath : 0));
    const bool skipsPrimaries = point.mayStartThere || across; // two that fly back to back are no pair
    // From |k + k'| < deviation (|k| + |k'| + least), with a margin for rounding.
    const float reachCurvature = deviation * (2 * abs(point.curvature) + leastCurvature(param)) / max(0.99F - deviation, kTiny);
    const EndSearch search{-point.tgl,
                           deviation * sec2,
                           tick - reachTicks,
                           tick + reachTicks,
                           -point.curvature - reachCurvature,
                           -point.curvature + reachCurvature,
                           skipsPrimaries};
    const auto distanceTo = [&](int32_t other) { return roughDistance(param, args.settings, point, args.points[other], across); };

    const Turn<float> aside = smallTurn(min(kAnglePerDeviation * deviation, 0.5F * param.detector.wedgeAngle));
    const Vector<float> right = aside({point.cosPhi, point.sinPhi, 0}), left = aside.back()({point.cosPhi, point.sinPhi, 0});
    const int32_t first = memberAround(param, wedgesOf(param), right.x, right.y, side),
                  second = memberAround(param, wedgesOf(param), left.x, left.y, side);
    NearestEnd best{-1, 1};
    for (int32_t i = 0; i < (first != second ? 2 : 1); i++) {
      const NearestEnd found = args.bins.nearest(param, i == 0 ? first : second, search, distanceTo);
      best = found.distance < best.distance ? found : best;
    }
    return best;
  }

  static constexpr float kAnglePerDeviation = 2; // both legs add to the difference in direction

  // Below half a radian over the outer radius, curvatures differ mostly by the fit's error.
  GPUdi() static float leastCurvature(Param param) { return 0.5F / param.detector.outerRadius; }

  GPUdi() static int32_t electrodeTick(Param param, const TurningPoint& point)
  {
    return tickOf<float>(param, 0, 1, triggerOf(param, point.earliestTick));
  }

  // Legs are ordered by their side, and on one side by their mean z. A chain rises in that order, and so cannot close.
  GPUdi() static bool isHigher(const TurningPoint& lower, const TurningPoint& upper)
  {
    const int32_t later = upper.earliestTick + upper.latestTick - lower.earliestTick - lower.latestTick; // so nearer to the electrode
    return upper.side != lower.side ? upper.side > lower.side : upper.side * later < 0;
  }

  // Squared, in units of what is allowed. Both legs are described outward, so their curvatures and tgl are opposite.
  GPUdi() static float roughDistance(Param param, const FitSettings& settings, const TurningPoint& a, const TurningPoint b, bool across)
  {
    if (!isHigher(a, b) || (across && b.side == 0) ||
        !fitInOneDrift(param, min(a.earliestTick, b.earliestTick), max(a.latestTick, b.latestTick))) {
      return 1;
    }
    float dz = toFloat(across && !param.calibration.continuous ? a.tick + b.tick - 2 * electrodeTick(param, a) : a.tick - b.tick) *
               param.frame.driftPerTick;
    if (across && param.calibration.continuous) {
      dz = max(max(0.5F * dz - abs(a.tgl) * a.path, -0.5F * dz - abs(b.tgl) * b.path), 0.F); // by which an end would lie on the wrong side
    }
    const float deviation = settings.legMaxDeviation, sec2 = secLambda2(a.tgl);
    const float reach = sizeOf(param, settings.legMaxDistance).y + deviation * (a.path + b.path);
    const float place = (square(a.x - b.x) + square(a.y - b.y) + square(dz) / sec2) / square(reach);
    const float direction =
        (square(a.cosPhi - b.cosPhi) + square(a.sinPhi - b.sinPhi)) / square(kAnglePerDeviation) + square((a.tgl + b.tgl) / sec2);
    const float curvature = square((a.curvature + b.curvature) / (abs(a.curvature) + abs(b.curvature) + leastCurvature(param)));
    return place + (direction + curvature) / square(deviation);
  }

  template <class F>
  GPUdi() static Mask<F> flyEnds(Param param, const Args& args, Int<F> leg, FreeTrack<F>& free, Mask<F> active)
  {
    F path{};
    Int<F> beyondWall{};
    for (const int32_t i : lanesOf(Mask<F>(true))) {
      setLane(free.track, i, endOf(args, lane(leg, i)));
      setLane(path, i, float{args.points[lane(leg, i)].path});
      setLane(beyondWall, i, int32_t{args.points[lane(leg, i)].liesBeyondWall});
    }
    free.fromLab = wedgeAt(param, free.track.wedge).fromLab();
    if (!args.atOuterEnds) {
      free.turnRound();
    }
    return flyToTurningPoint(param, args.maps, args.settings, free, path, beyondWall != 0, active);
  }

  template <class F>
  GPUdi() static void testPairs(Param param, const Args& args, const LaneItems<F>& items)
  {
    Int<F> lowerLeg{}, upperLeg{};
    for (const int32_t i : lanesOf(Mask<F>(true))) {
      const LegPair legs = args.pairs[lane(items.index, i)];
      setLane(lowerLeg, i, legs.lower), setLane(upperLeg, i, legs.upper);
    }
    FreeTrack<F> lower{}, upper{};
    Mask<F> met = items.active;
    for (int32_t i = 0; i < 2; i++) {
      lower = upper;
      met = flyEnds(param, args, i == 0 ? lowerLeg : upperLeg, upper, met);
    }
    const Medium<F> bare = vacuum<F>(param);
    upper.turnRound();
    met = propagate(upper.track, lower.track.x, bare, upper.turnBy(upper.fromLab.back().then(lower.fromLab), bare.bend, met));

    // Both take the lower leg's collision time. Across the electrode, one time makes them meet: that leaves z nothing to test.
    constexpr float kChi2OfFreeTime = 6; // for the many more legs that can then pair by chance
    const F side = wedgesOf(param).side(upper.track.wedge);
    upper.track.z += side * toFloat(lower.track.time0 - upper.track.time0) * param.frame.driftPerTick;
    const Mask<F> timeIsFree = param.calibration.continuous != 0 && side != wedgesOf(param).side(lower.track.wedge);
    const Int<F> time0 = lower.track.time0 + select(timeIsFree, ticksIn(param, 0.5F * (lower.track.z - upper.track.z)), Int<F>(0));
    assignIf(timeIsFree, upper.track.z, lower.track.z);

    constexpr float kSigmas = 4;               // legMaxDistance is a limit; as an error it stands for this many sigmas
    constexpr float kAnglePerLimit = 1.F / 16; // gives 5 mrad, like the merger's, for the ends' unmodelled errors
    const Size distance = sizeOf(param, args.settings.legMaxDistance);
    const F chi2 =
        chi2Between(lower.track, upper.track, distance.y / kSigmas, distance.z / kSigmas, kAnglePerLimit * args.settings.legMaxDeviation) +
        select(timeIsFree, F(kChi2OfFreeTime), F(0));
    for (const int32_t i : lanesOf(met && chi2 < args.settings.legMaxChi2)) {
      const int32_t leg = lane(lowerLeg, i);
      args.links.choose(leg, lane(upperLeg, i), rankOf(args.settings.legMaxChi2 - lane(chi2, i), args.legs.records[leg].tag));
      args.linkTime0[leg] = lane(time0, i);
    }
  }
};

} // namespace gputpc::gpu

// What linked legs tell together: when their collision can have been, and which way the particle flew.
#pragma once

#include "Definitions/GPULinks.h"
#include "Refit/GPUTPCLegs.h"
#include "TrackModel/GPUHelix.h"

namespace gputpc::gpu {

struct LinkedLegs {
  Legs legs;
  Links links; // from each leg to the next higher in z
  Span<const int32_t> linkTime0;
};

struct LegChain {
  int32_t lowest, highest;
  int32_t earliestTick, latestTick;
  uint32_t flags;
  Time0Range<float> time0;

  GPUdi() LegChain(Param param, const LinkedLegs& linked, int32_t lowestLeg)
      : lowest(lowestLeg), highest(lowestLeg), earliestTick(linked.legs.records[lowestLeg].innerTick), latestTick(earliestTick), flags(0)
  {
    int32_t crossingTime0 = triggerOf(param, earliestTick);
    for (int32_t index = lowest; index >= 0; index = linked.links.next(index)) {
      const Leg leg = linked.legs.records[index];
      earliestTick = min(earliestTick, min(leg.innerTick, leg.outerTick));
      latestTick = max(latestTick, max(leg.innerTick, leg.outerTick));
      flags |= leg.flags | (index != lowest ? GPUTPC_TRACK_LOOPER : 0);
      if ((leg.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0) {
        crossingTime0 = linked.legs.ends[index].inner.time0;
      } else if (index != lowest && (flags & GPUTPC_TRACK_CROSSES_ELECTRODE) == 0 &&
                 sideOf(param, linked, index) != sideOf(param, linked, highest)) {
        flags |= GPUTPC_TRACK_CROSSES_ELECTRODE;
        crossingTime0 = linked.linkTime0[highest];
      }
      highest = index;
    }
    const bool isFixed = !param.calibration.continuous || (flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0;
    time0 = select<Time0Range<float>>(isFixed, {crossingTime0, crossingTime0}, time0Range<float>(param, earliestTick, latestTick));
  }

  // The same wherever a frame is cut, and less than a drift time from all its clusters.
  GPUdi() int32_t middleTick() const { return earliestTick + (latestTick - earliestTick) / 2; }

  // A single leg is taken to fly outward. For several, each sign adds the logarithm of its odds.
  GPUdi() bool fliesUpward(Param param, const Legs& legs) const
  {
    if (lowest == highest) {
      return legs.risesOutward(lowest);
    }
    // Most particles fly away from the electrode, as their parents did.
    constexpr float kAwayFromElectrode = 2; // odds of 7 to 1, which a loss of two sigma outweighs
    const Track<float> low = legs.ends[lowest].inner, high = legs.ends[highest].inner;
    const float away = 0.5F * kAwayFromElectrode * (wedgesOf(param).side(low.wedge) + wedgesOf(param).side(high.wedge));
    // A particle loses momentum. Half the squared significance of the change in 1/p counts; both legs have about the same lambda.
    const float loss = abs(high.qpt) / sqrt(secLambda2(high.tgl)) - abs(low.qpt) / sqrt(secLambda2(low.tgl));
    const float slowing = 0.5F * loss * abs(loss) * secLambda2(low.tgl) / (low.cov(kQpt, kQpt) + high.cov(kQpt, kQpt));
    const float startsLow = legs.risesOutward(lowest) ? oddsOfBirth(param, low) : 0,
                startsHigh = legs.risesOutward(highest) ? 0 : oddsOfBirth(param, high);
    return away + slowing + startsLow - startsHigh > 0;
  }

 private:
  GPUdi() static float sideOf(Param param, const LinkedLegs& linked, int32_t leg)
  {
    return wedgesOf(param).side(linked.legs.ends[leg].inner.wedge);
  }

  // For an inner end that points at the collisions, at the best time that the chain allows.
  GPUdi() float oddsOfBirth(Param param, const Track<float>& end) const
  {
    constexpr float kPrimary = 10; // few helices point at the collisions by chance: one in e^10
    constexpr float kSigmasInReach = 3;
    const Approach<float> beam = approachTo(param, end, param.settings.beamX, param.settings.beamY);
    const float side = wedgesOf(param).side(end.wedge), offCentre = side * (end.z - end.tgl * beam.path - param.settings.beamZ);
    const float earlier = toFloat(time0.earliest - end.time0) * param.frame.driftPerTick,
                later = toFloat(time0.latest - end.time0) * param.frame.driftPerTick;
    const float offZ = offCentre + clamp(-offCentre, earlier, later), sigma = beamReach(param) / kSigmasInReach + kTiny;
    return max(kPrimary - 0.5F * (square(beam.distance / sigma) + square(offZ) / (square(param.settings.beamLength) + square(sigma))), 0.F);
  }
};

} // namespace gputpc::gpu

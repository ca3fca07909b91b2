// Makes vertices of the peaks. A thread takes a peak.
//   kChoose  finds its likeliest partner on the other side. From the second round on, a partner counts less the better
//            its other offers were, as in belief propagation;
//   kFit     two that choose each other, and have no likely rival, give one vertex. Any other gives a vertex alone,
//            whose errors in z and time span all that it might be.
#pragma once

#include "Vertexer/GPUPeakOdds.h"

namespace gputpc::gpu {

struct PartnerChoice {
  int32_t partner; // or -1
  float odds, oddsOfRivals;
  float delay, variance; // if it stays alone
  int32_t listed;        // for that, or -1
};

// A vertex, with what the tracks of each side should see: those of side A first.
struct FoundVertex {
  gputpc_vertex record;
  int32_t tick;
  float apparent[2], variance[2]; // the first after the tick
  float nTracks[2];
};

struct GPUPeakPairer : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Vertexing;
  enum { kChoose, kFit };
  struct Args {
    Peaks peaks;
    Span<const ListedCollision> listed;
    Span<const PartnerChoice> choices; // of the round before; empty in the first
    Span<PartnerChoice> nextChoices;
    Span<FoundVertex> vertices; // out: by their first peak
    SortedBins byTime;          // out
    TimeCells cells;
    float widestListed;
    VertexSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(args.peaks.count())) {
      const Peak peak = args.peaks.records[i];
      const int32_t middle = peak.tick + ticksIn(param, 2 * peak.side * param.settings.beamZ),
                    reach = ticksIn(param, 2 * collisionReach(param));
      const IndexRange others = args.peaks.inCells(args.cells.of(middle - reach, -peak.side), args.cells.of(middle + reach, -peak.side));
      const PeakOdds odds{param, args.listed, args.widestListed,
                          toFloat(others.last - others.first + 1) / (4 * collisionReach(param) + param.frame.clusterSize.z)};
      if constexpr (iKernel == kChoose) {
        args.nextChoices[i] = choose(args, odds, static_cast<int32_t>(i), others);
      } else {
        fit(param, args, odds, static_cast<int32_t>(i));
      }
    }
  }

  GPUdi() static PartnerChoice choose(const Args& args, const PeakOdds& odds, int32_t index, IndexRange others)
  {
    const Peak peak = args.peaks.records[index];
    const Alternatives alone = odds.alone(peak);
    const bool isClear = alone.bestWeight > args.settings.vertexPairProbability * alone.weight;
    PartnerChoice choice{-1, 0, 0, 0, 0, isClear ? alone.bestIndex : -1};
    Alternatives delays{};
    delays.add(1, isClear ? alone.best : alone.mean, isClear ? alone.bestVariance : alone.variance());
    for (const uint32_t i : others) {
      const Peak other = args.peaks.records[i];
      PartnerChoice its{};
      if (args.choices.size > 0) {
        its = args.choices[i];
      }
      const float ofPair = odds.ofPair(peak, alone.weight, other) / (1 + its.oddsOfRivals + (its.partner == index ? 0 : its.odds));
      delays.add(ofPair, odds.delayIfPaired(peak, other), 0.25F * (peak.variance + other.variance));
      choice.oddsOfRivals += min(ofPair, choice.odds);
      if (ofPair > choice.odds) {
        choice.partner = static_cast<int32_t>(i), choice.odds = ofPair;
      }
    }
    const bool isLikely = 2 * delays.bestWeight > delays.weight;
    choice.delay = isLikely ? delays.best : delays.mean, choice.variance = isLikely ? delays.varianceAboutBest() : delays.variance();
    choice.listed =
        choice.odds > 1 && odds.together(peak, Peak(args.peaks.records[choice.partner])).bestIndex != choice.listed ? -1 : choice.listed;
    return choice;
  }

  GPUdi() static bool arePaired(const Args& args, int32_t index, const PartnerChoice& own)
  {
    const auto isClear = [&](PartnerChoice choice) {
      return choice.odds >= args.settings.vertexPairProbability * (1 + choice.odds + choice.oddsOfRivals);
    };
    if (own.partner < 0 || args.choices[own.partner].partner != index) {
      return false;
    }
    const PartnerChoice other = args.choices[own.partner];
    const bool areOneListed = own.listed >= 0 && own.listed == other.listed && min(own.odds, other.odds) > 1;
    return areOneListed || (isClear(own) && isClear(other));
  }

  // The normal equations of time and z, about a first guess. Sums of positive terms keep the determinant exact.
  struct TimeFit {
    float weights[2], pulls[2]; // of the two sides' apparent times
    float timeWeight, timePull, zWeight, zPull;

    GPUdi() float determinant() const
    {
      return 4 * weights[0] * weights[1] + (weights[0] + weights[1]) * (timeWeight + zWeight) + timeWeight * zWeight;
    }
    GPUdi() float timeVariance() const { return (weights[0] + weights[1] + zWeight) / determinant(); }
    GPUdi() float zVariance() const { return (weights[0] + weights[1] + timeWeight) / determinant(); }
    GPUdi() float covariance() const { return (weights[0] - weights[1]) / determinant(); }
    GPUdi() float apparentVariance(int32_t side) const { return (4 * weights[1 - side] + timeWeight + zWeight) / determinant(); }
    GPUdi() float time() const { return timeVariance() * (pulls[0] + pulls[1] + timePull) + covariance() * (pulls[1] - pulls[0] + zPull); }
    GPUdi() float z() const { return covariance() * (pulls[0] + pulls[1] + timePull) + zVariance() * (pulls[1] - pulls[0] + zPull); }
  };

  GPUdi() static void fit(Param param, const Args& args, const PeakOdds& odds, int32_t index)
  {
    const PartnerChoice choice = args.choices[index];
    const Peak peak = args.peaks.records[index];
    const bool isPaired = arePaired(args, index, choice);
    // A collision shows on both sides. A peak that has no likely partner needs more evidence of its own.
    const bool isLonely = param.detector.onlySide == 0 && choice.odds + choice.oddsOfRivals < 1 &&
                          (choice.listed < 0 || args.listed[choice.listed].zVariance == 0);
    if (isPaired ? peak.side < 0 : isLonely && peak.score < 2 * args.settings.vertexMinScore) {
      return;
    }
    Peak other{};
    if (isPaired) {
      other = args.peaks.records[choice.partner];
    }
    const float delay = isPaired ? odds.delayIfPaired(peak, other) : choice.delay, z = peak.side * delay;
    const int32_t own = peak.side > 0 ? 0 : 1, listed = isPaired ? odds.together(peak, other).bestIndex : choice.listed;
    const float exact = square(0.1F * param.frame.driftPerTick); // stands for a variance of 0
    TimeFit sums{};
    sums.weights[own] = 1 / peak.variance;
    if (!isPaired) {
      sums.timeWeight = 1 / max(choice.variance - peak.variance, exact);
    } else if (sums.weights[1 - own] = 1 / other.variance; listed >= 0) {
      const ListedCollision collision = args.listed[listed];
      sums.timeWeight = 1 / max(collision.variance, exact);
      sums.timePull = sums.timeWeight * (lengthOf(param, collision.tick - peak.tick) - peak.offset - delay);
      sums.zWeight = collision.zVariance > 0 ? 1 / max(collision.zVariance, exact) : 0;
      sums.zPull = sums.zWeight * (collision.z - z);
    }

    const float time = peak.offset + delay + sums.time();
    FoundVertex vertex{};
    vertex.tick = peak.tick + nearestTicks(param, time);
    gputpc_vertex& record = vertex.record;
    record.z = z + sums.z(), record.time0 = toFloat(vertex.tick) * param.frame.binsPerTick;
    record.cov[5] = sums.zVariance(), record.cov[8] = sums.covariance() / driftPerBin(param);
    record.cov[9] = sums.timeVariance() / square(driftPerBin(param)) + kUniformVariance * square(param.frame.binsPerTick);
    record.collision = listed >= 0 ? args.listed[listed].index : -1;
    for (int32_t side = 0; side < 2; side++) {
      vertex.apparent[side] = time - lengthOf(param, vertex.tick - peak.tick) + (side == 0 ? -record.z : record.z);
      vertex.variance[side] = sums.apparentVariance(side);
      vertex.nTracks[side] = isPaired && side != own ? other.nTracks : peak.nTracks;
    }
    fitPlace(param, args.settings, peak.place, other.place, record);
    args.vertices[index] = vertex;
    args.byTime.enlist(index, args.cells.of(vertex.tick), vertex.tick);
  }

  GPUdi() static void fitPlace(Param param, const VertexSettings& settings, PlaceSums sums, const PlaceSums& more, gputpc_vertex& vertex)
  {
    const float beamWeight = 1 / square(settings.beamWidth.at(param.detector.innerRadius));
    sums.add(more);
    const float determinant = max(sums.xx * sums.yy - square(sums.xy), 0.F) + beamWeight * (sums.xx + sums.yy + beamWeight);
    vertex.cov[0] = (sums.yy + beamWeight) / determinant, vertex.cov[1] = -sums.xy / determinant;
    vertex.cov[2] = (sums.xx + beamWeight) / determinant;
    vertex.x = param.settings.beamX + vertex.cov[0] * sums.x + vertex.cov[1] * sums.y;
    vertex.y = param.settings.beamY + vertex.cov[1] * sums.x + vertex.cov[2] * sums.y;
  }
};

} // namespace gputpc::gpu

// Makes the cluster of a peak, or two if it is a close pair of tracks.
//
// Two round clusters with the shares 1 - f and f, at the distance d along a line, exceed one in their moments along it by
//
//   e = f (1 - f) d^2,     m = f (1 - f) (1 - 2 f) d^3,     so that     d^2 = (m / e)^2 + 4 e,     1 - 2 f = m / (e d).
#pragma once

#include "Clusterizer/GPUClusterWindow.h"

namespace gputpc::gpu {

// One that is absent has no charge.
struct TwoClusters {
  gputpc_cluster first, second;
};

template <class F>
class ClusterMaker {
 public:
  GPUdi() ClusterMaker(Param param, const ChargeTile& tile, const AdjacentRows& adjacent, ClusterizerSettings settings, int32_t timeBins)
      : mTile(tile),
        mAdjacent(adjacent),
        mSettings(settings),
        mTimeBins(timeBins),
        mWidths(usualWidths(param, tile.row)),
        mLeastOfPair(kElectronsOfPair * kStepsPerCount * param.detector.readout.chargePerElectron),
        mPairDistance(settings.pairDistance.at(param.detector.readout.knowsWidths != 0 ? kNearestPair : kNearestSurePair))
  {
  }

  GPUdi() TwoClusters clustersAt(int32_t peak) const
  {
    constexpr float kNotableShare = 0.05F; // of contested charge
    const Cell top = mTile.peak(peak);
    if (top.pad < kMarginPads || top.pad >= kMarginPads + kCorePads || summitOf(mTile, peak) != peak) {
      return {};
    }
    const ClusterWindow<F> window(mTile, peak, mWidths, mSettings.crowdedReach);
    ChargeSums<F> sums;
    window.sumUp(sums);
    const float charge = toFloat(sumOfLanes(sums.charge));
    if (!(charge > mSettings.clusterOverNoise * mTile.noiseAt<float>(top.pad))) {
      return {};
    }
    const float perCharge = 1 / charge;
    const auto mean = [&](Int<F> sum) { return toFloat(sumOfLanes(sum)) * perCharge; };
    const Spot centre{mean(sums.pad), mean(sums.bin)};
    const Blob whole{centre,
                     {mean(sums.padPad) - square(centre.pad), mean(sums.binBin) - square(centre.bin)},
                     charge,
                     toFloat(mTile.heightOf(top)),
                     (mean(sums.contestedInPad) > kNotableShare ? GPUTPC_CLUSTER_SPLIT_PAD : 0) |
                         (mean(sums.contestedInTime) > kNotableShare ? GPUTPC_CLUSTER_SPLIT_TIME : 0)};
    const LongAxis axis = longAxisOf(whole, mean(sums.padBin) - centre.pad * centre.bin);
    if (!isPair(top, whole, axis)) {
      return {packed(top, whole), {}};
    }
    SkewSum<F> skew{centre, {axis.step.pad / square(mWidths.pad), axis.step.bin / square(mWidths.bin)}, perCharge};
    window.sumUp(skew);
    return parted(top, whole, axis, skew.moment());
  }

 private:
  static constexpr float kElectronsOfPair = 10; // fewer have no shape to speak of
  // In widths. Where the response is only a guess, a wider one must not turn each track into a pair.
  static constexpr float kNearestPair = 1.7F, kNearestSurePair = 2.2F;

  // A cluster in the tile's units, with its centre from the highest peak.
  struct Blob {
    Spot centre, widths2;
    float charge, height;
    int32_t flags;
  };
  // In units of a usual cluster's widths.
  struct LongAxis {
    Spot step;    // one such unit along it
    float excess; // of the variance
  };

  // Of a radial track's cluster. A continuous frame does not tell the drift, so it is always that of a usual track.
  GPUdi() static Spot usualWidths(Param param, int32_t row)
  {
    constexpr float kShareOfDrift = 0.6F, kLeast = 1.F / 12; // the second is the variance of one cell
    const float drift = kShareOfDrift * param.detector.halfLength;
    return {sqrt(max(param.detector.readout.padWidth2, kLeast) +
                 param.detector.gas.diffusionT2 * drift / square(param.detector.rows[row].padWidth)),
            sqrt(max(param.detector.readout.timeWidth2, kLeast) + param.detector.gas.diffusionL2 * drift * square(param.frame.binsPerCm))};
  }

  // The larger eigenvalue of the covariance ((a, b), (b, c)), and its vector.
  GPUdi() LongAxis longAxisOf(const Blob& blob, float covariance) const
  {
    const float a = blob.widths2.pad / square(mWidths.pad), c = blob.widths2.bin / square(mWidths.bin);
    const float b = covariance / (mWidths.pad * mWidths.bin), variance = 0.5F * (a + c) + hypot(0.5F * (a - c), b);
    const Spot along = a > c ? Spot{variance - c, b} : Spot{b, variance - a};
    return {Spot{along.pad * mWidths.pad, along.bin * mWidths.bin} * (1 / max(hypot(along.pad, along.bin), kTiny)), variance - 1};
  }

  GPUdi() bool isPair(Cell top, const Blob& blob, const LongAxis& axis) const
  {
    constexpr float kOverStreak = 1.5F;
    if (4 * axis.excess <= square(mPairDistance) || blob.charge <= mLeastOfPair || (axis.step.pad == 0 && axis.step.bin == 0)) {
      return false;
    }
    const Spot middle = top.spot() + blob.centre, halfway = axis.step * sqrt(axis.excess);
    const float pair = mAdjacent.ofPair(middle - halfway, middle + halfway);
    return pair > AdjacentRows::kLeastForPair * blob.height && pair > kOverStreak * mAdjacent.ofStreak(middle - halfway, middle + halfway);
  }

  // Both keep a part of the excess width, which the error model takes as a doubt about their places.
  GPUdi() TwoClusters parted(Cell top, const Blob& whole, const LongAxis& axis, float thirdMoment) const
  {
    constexpr float kLeastShare = 0.15F, kKeptExcess = 0.2F;
    const float lean = thirdMoment / axis.excess, distance = sqrt(square(lean) + 4 * axis.excess);
    const float ahead = clamp(0.5F * (1 - lean / distance), kLeastShare, 1 - kLeastShare);
    const Spot widths2 = whole.widths2 - Spot{square(axis.step.pad), square(axis.step.bin)} * (axis.excess * (1 - kKeptExcess));
    const int32_t flags = whole.flags | (abs(axis.step.pad) >= abs(axis.step.bin) ? GPUTPC_CLUSTER_SPLIT_PAD : GPUTPC_CLUSTER_SPLIT_TIME);
    const auto part = [&](float share, float offset) {
      return packed(
          top, {whole.centre + axis.step * offset, widths2, whole.charge * share, whole.height * share / max(share, 1 - share), flags});
    };
    return {part(1 - ahead, -ahead * distance), part(ahead, (1 - ahead) * distance)};
  }

  GPUdi() gputpc_cluster packed(Cell top, const Blob& blob) const
  {
    constexpr int32_t kPlaceSteps = 64, kWidthSteps = 32, kEdgePads = 2; // the first two are the units of gputpc_cluster
    const auto place = [](int32_t whole, float fine, int32_t cells) {
      return clamp(whole * kPlaceSteps + toInt(nearestWhole(fine * kPlaceSteps)), 0, (cells - 1) * kPlaceSteps);
    };
    const auto width = [](float width2) { return static_cast<uint8_t>(toInt(min(sqrt(max(width2, 0.F)) * kWidthSteps + 0.5F, 255.F))); };
    const auto counts = [](float steps) { return static_cast<uint16_t>(toInt(clamp(steps / kStepsPerCount + 0.5F, 1, 65535))); };
    const int32_t pad = mTile.firstPad + top.pad, pads = mTile.image.pads;
    const uint8_t sigmaPad = width(blob.widths2.pad), sigmaTime = width(blob.widths2.bin);
    const int32_t flags = blob.flags | (pad < kEdgePads || pad >= pads - kEdgePads ? GPUTPC_CLUSTER_EDGE : 0) |
                          (sigmaPad == 0 || sigmaTime == 0 ? GPUTPC_CLUSTER_SINGLE : 0);
    return {static_cast<uint32_t>(place(mTile.firstBin + top.bin, blob.centre.bin, mTimeBins) | flags << 24),
            static_cast<uint16_t>(place(pad, blob.centre.pad, pads)),
            sigmaTime,
            sigmaPad,
            counts(min(blob.height, blob.charge)),
            counts(blob.charge)};
  }

  const ChargeTile& mTile;
  const AdjacentRows& mAdjacent;
  ClusterizerSettings mSettings;
  int32_t mTimeBins;
  Spot mWidths;
  float mLeastOfPair, mPairDistance;
};

} // namespace gputpc::gpu

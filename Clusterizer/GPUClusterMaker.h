// Makes a cluster from its moments, or two if it is a close pair of tracks.
//
// Two round clusters with the shares 1 - f and f, at the distance d along a line, exceed one in their moments along it by
//
//   e = f (1 - f) d^2,     m = f (1 - f) (1 - 2 f) d^3,     so that     d^2 = (m / e)^2 + 4 e,     1 - 2 f = m / (e d).
#pragma once

#include "Clusterizer/GPUAdjacentRows.h"
#include "Clusterizer/GPUBlob.h"

namespace gputpc::gpu {

// One that is absent has no charges.
struct TwoClusters {
  PackedCluster<float> first, second;
};

// Of a pair's variance along its axis, in units of a usual cluster's.
GPUdi() float leastExcess(Param param, const ClusterizerSettings& settings)
{
  // In widths. Where the response is only a guess, a wider one must not turn each track into a pair.
  constexpr float kNearestPair = 1.7F, kNearestSurePair = 2.2F;
  return 0.25F * square(settings.pairDistance.at(param.detector.readout.knowsWidths != 0 ? kNearestPair : kNearestSurePair));
}

// Whether the covariance, in those units and less the least variance of a pair, has a positive eigenvalue.
template <class F>
GPUdi() Mask<F> mayBePair(Param param, const ClusterizerSettings& settings, const Moments<F>& m, SpotOf<F> widths2)
{
  constexpr float kFewestElectrons = 10; // fewer have no shape to speak of
  const F least = (1 + leastExcess(param, settings)) * square(m.q);
  const F inPad = m.pp * m.q - square(m.p) - least * widths2.pad, inTime = m.bb * m.q - square(m.b) - least * widths2.bin;
  return m.q > kFewestElectrons * kStepsPerCount * param.detector.readout.chargePerElectron &&
         (inPad > 0 || inTime > 0 || square(m.pb * m.q - m.p * m.b) > inPad * inTime);
}

class ClusterMaker {
 public:
  GPUdi() ClusterMaker(const RowCharges<float>& row, const PadImage& image, const FinderTask& task, const ChargePeak<float>& summit)
      : mRow(row), mImage(image), mTask(task), mSummit(summit), mWidths2(row.usualWidths2())
  {
  }

  GPUdi() TwoClusters clustersOf(const PeakShare<float>& sums) const
  {
    if (!isAboveNoise(mRow, mTask, mSummit, sums.moments.q)) {
      return {};
    }
    const Blob<float> whole = Blob<float>::of(sums, mSummit.height);
    const Spot centre = whole.centre;
    const float perCharge = 1 / whole.charge;
    if (!mayBePair<float>(mRow.param, mTask.settings, sums.moments, mWidths2)) {
      return {packed(whole), {}};
    }
    const LongAxis axis = longAxisOf(whole, sums.moments.pb * perCharge - centre.pad * centre.bin);
    if (!isPair(whole, axis)) {
      return {packed(whole), {}};
    }
    return parted(whole, axis,
                  sums.moments.moved(centre * -1).thirdAlong({axis.step.pad / mWidths2.pad, axis.step.bin / mWidths2.bin}) * perCharge);
  }

 private:
  // In units of a usual cluster's widths.
  struct LongAxis {
    Spot step;    // one such unit along it
    float excess; // of the variance
  };

  // The larger eigenvalue of the covariance ((a, b), (b, c)), and its vector.
  GPUdi() LongAxis longAxisOf(const Blob<float>& blob, float covariance) const
  {
    const Spot widths{sqrt(mWidths2.pad), sqrt(mWidths2.bin)};
    const float a = blob.widths2.pad / mWidths2.pad, c = blob.widths2.bin / mWidths2.bin;
    const float b = covariance / (widths.pad * widths.bin), variance = 0.5F * (a + c) + hypot(0.5F * (a - c), b);
    const Spot along = a > c ? Spot{variance - c, b} : Spot{b, variance - a};
    return {Spot{along.pad * widths.pad, along.bin * widths.bin} * (1 / max(hypot(along.pad, along.bin), kTiny)), variance - 1};
  }

  GPUdi() bool isPair(const Blob<float>& blob, const LongAxis& axis) const
  {
    constexpr float kOverStreak = 1.5F;
    if (axis.excess <= 0 || (axis.step.pad == 0 && axis.step.bin == 0)) {
      return false;
    }
    const AdjacentRows adjacent(mRow.param, mImage, mTask.piece, mSummit);
    const Spot halfway = axis.step * sqrt(axis.excess), a = blob.centre - halfway, b = blob.centre + halfway;
    const float pair = adjacent.ofPair(a, b);
    return pair > AdjacentRows::kLeastForPair * blob.height && pair > kOverStreak * adjacent.ofStreak(a, b);
  }

  // Both keep a part of the excess width, which the error model takes as a doubt about their places.
  GPUdi() TwoClusters parted(const Blob<float>& whole, const LongAxis& axis, float thirdMoment) const
  {
    constexpr float kLeastShare = 0.15F, kKeptExcess = 0.2F;
    const float lean = thirdMoment / axis.excess, distance = sqrt(square(lean) + 4 * axis.excess);
    const float ahead = clamp(0.5F * (1 - lean / distance), kLeastShare, 1 - kLeastShare);
    const Spot widths2 = whole.widths2 - Spot{square(axis.step.pad), square(axis.step.bin)} * (axis.excess * (1 - kKeptExcess));
    const int32_t flags = whole.flags | (abs(axis.step.pad) >= abs(axis.step.bin) ? GPUTPC_CLUSTER_SPLIT_PAD : GPUTPC_CLUSTER_SPLIT_TIME);
    const auto part = [&](float share, float offset) {
      return packed(
          {whole.centre + axis.step * offset, widths2, whole.charge * share, whole.height * share / max(share, 1 - share), flags});
    };
    return {part(1 - ahead, -ahead * distance), part(ahead, (1 - ahead) * distance)};
  }

  GPUdi() PackedCluster<float> packed(const Blob<float>& blob) const { return blob.packed(mSummit, mRow.image.pads, mTask.timeBins); }

  const RowCharges<float>& mRow;
  const PadImage& mImage;
  const FinderTask& mTask;
  ChargePeak<float> mSummit;
  Spot mWidths2;
};

} // namespace gputpc::gpu

// The truncated mean of a track's charges per cm, which leaves out the long tail of the energy loss.
#pragma once

#include "Refit/GPUTPCFitter.h"
#include "Refit/GPUTPCLegs.h"

namespace gputpc::gpu {

constexpr int32_t kChargeNote = 0, kWidthNote = 1; // among a row's notes

// The widths that a lone track's cluster should have, in pads and time bins.
template <class F>
struct ClusterShape {
  F pads2, bins2, both; // its covariance

  GPUdi() ClusterShape(Param param, const Row<F>& row, const Streak<F>& streak)
  {
    const F perPad = 1 / row.padWidth, pads = streak.lengthY * perPad, bins = streak.lengthZ * param.frame.binsPerCm;
    pads2 = streak.diffusionY * square(perPad) + param.detector.readout.padWidth2 + kUniformVariance * square(pads);
    bins2 = streak.diffusionZ * square(param.frame.binsPerCm) + param.detector.readout.timeWidth2 + kUniformVariance * square(bins);
    both = kUniformVariance * pads * bins;
  }
  // A Gaussian's volume over its height. Its tails below a threshold hold this times the threshold.
  GPUdi() F area() const { return 2 * kPi * sqrt(pads2 * bins2 - square(both)); }
};

// Notes a hit's charge per cm of path, or 0 if it tells nothing about the energy loss, and its squared width over the expected one.
template <class F>
GPUdi() void noteCharge(Param param, const FitSettings& settings, const RowNotes<F>& notes, const SmoothedHit<F>& smoothed)
{
  const Hit<F>& hit = smoothed.row.hit;
  const Row<F>& row = smoothed.row.pads;
  const Streak<F> streak = streakOf(param, hit, row, smoothed.measured.point.z, smoothed.measured.slopes);
  const Mask<F> counts = smoothed.kept && hit.charge() > 0 && !hit.has(kHitCutOff) && !smoothed.row.use.isShared;
  F charge = hit.charge(), width = 0;
  if (param.frame.nativeClusters) {
    const ClusterShape<F> shape(param, row, streak);
    charge += param.detector.readout.threshold * shape.area();
    width = max(square(hit.widthY() / row.padWidth) / (shape.pads2 + kUniformVariance),
                square(hit.widthZ() * param.frame.binsPerCm) / (shape.bins2 + kUniformVariance));
  }
  // The most probable loss per cm grows with the logarithm of the path.
  const F path = sqrt(square(row.height) + square(streak.lengthY) + square(streak.lengthZ));
  const F growth = max(1 + param.detector.gas.lossPerLogPath * log(path), F(0.5F));
  notes.set(smoothed.step, kChargeNote, select(counts, charge / (path * growth), F(0)));
  notes.set(smoothed.step, kWidthNote, select(counts, width, F(0)));
}

// A lone cluster is narrower than expected, as the threshold cuts its tails. A wider one holds other tracks' charge too,
// unless the whole track is that wide: then the response is not as stated.
template <class F>
GPUdi() void dropOverlaps(const RowNotes<F>& notes, int32_t steps)
{
  constexpr float kUsualSpread = 1.2F; // of the squared widths along one track
  F sum = 0, count = kTiny;
  for (int32_t step = 0; step < steps; step++) {
    sum += notes.get(step, kWidthNote);
    count += select(notes.get(step, kChargeNote) > 0, F(1), F(0));
  }
  const F limit = max(kUsualSpread * sum / count, F(1));
  constexpr int32_t kStepsAtATime = 4; // so that the waits for memory overlap
  for (int32_t first = 0; first < steps; first += kStepsAtATime) {
    const auto stepOf = [&](int32_t i) { return min(first + i, steps - 1); };
    F kept[kStepsAtATime];
    GPUunroll() for (int32_t i = 0; i < kStepsAtATime; i++)
    {
      kept[i] = select(notes.get(stepOf(i), kWidthNote) > limit, F(0), notes.get(stepOf(i), kChargeNote));
    }
    GPUunroll() for (int32_t i = 0; i < kStepsAtATime; i++) { notes.set(stepOf(i), kChargeNote, kept[i]); }
  }
}

template <class F>
struct ChargeSum {
  F count, sum;
};

template <class F>
GPUdi() ChargeSum<F> chargesBelow(const RowNotes<F>& notes, int32_t steps, F limit)
{
  ChargeSum<F> below{0, 0};
  for (int32_t step = 0; step < steps; step++) {
    const F charge = notes.get(step, kChargeNote);
    const Mask<F> counts = charge > 0 && charge < limit;
    below.count += select(counts, F(1), F(0));
    below.sum += select(counts, charge, F(0));
  }
  return below;
}

// The relative error of a truncated mean follows from the spread of the charges once those above the limit are lowered to it.
// A few made-up samples of a gas's usual spread keep the error of a short track from vanishing.
template <class F>
GPUdi() F relativeErrorOfMean(const RowNotes<F>& notes, int32_t steps, F mean, F limit, F count, float keptShare)
{
  constexpr float kMadeUpSamples = 4, kUsualSpread = 0.4F;
  const F inverse = 1 / max(mean, F(kTiny));
  F sum = 0, squares = 0;
  for (int32_t step = 0; step < steps; step++) {
    const F charge = notes.get(step, kChargeNote), deviation = select(charge > 0, min(charge, limit) * inverse - 1, F(0));
    sum += deviation, squares += square(deviation);
  }
  const F variance = (max(squares - square(sum) / count, F(0)) + kMadeUpSamples * square(kUsualSpread)) / (count - 1 + kMadeUpSamples);
  return sqrt(variance / count) / keptShare;
}

// The limit is found by bisection, which needs no sorting. The result hardly depends on its last digits.
template <class F>
GPUdi() Ionisation<F> truncatedMean(const RowNotes<F>& notes, int32_t steps, float keptShare)
{
  constexpr int32_t kBisections = 7;
  constexpr float kAnyCharge = 1e30F;
  dropOverlaps(notes, steps);
  F count = 0, low = kAnyCharge, high = 0;
  for (int32_t step = 0; step < steps; step++) {
    const F charge = notes.get(step, kChargeNote);
    count += select(charge > 0, F(1), F(0));
    assignIf(charge > 0 && charge < low, low, charge);
    high = max(charge, high);
  }
  low = min(low, high);
  const F wanted = max(keptShare * count, F(1));
  for (int32_t i = 0; i < kBisections; i++) {
    const F limit = sqrt(low) * sqrt(high);
    const Mask<F> enough = chargesBelow(notes, steps, limit).count >= wanted;
    high = select(enough, limit, high);
    low = select(enough, low, limit);
  }
  const ChargeSum<F> below = chargesBelow(notes, steps, low);
  const F limit = 0.5F * (low + high), mean = fma(wanted - below.count, limit, below.sum) / wanted;
  return {mean, mean * relativeErrorOfMean(notes, steps, mean, limit, max(count, F(1)), keptShare), toInt(count)};
}

} // namespace gputpc::gpu

// The truncated mean of a track's charges per cm, which leaves out the long tail of the energy loss.
#pragma once

#include "Refit/GPUTPCFitter.h"

namespace gputpc::gpu {

constexpr int32_t kChargeNote = 0; // among a row's notes

// Notes a hit's charge per cm of path, or 0 if it tells nothing about the energy loss.
template <class F>
GPUdi() void noteCharge(Param param, const RowNotes<F>& notes, const SmoothedHit<F>& smoothed)
{
  const Hit<F>& hit = smoothed.row.hit;
  const Slopes<F>& slopes = smoothed.measured.slopes;
  const F path = rowAt(param, hit.row()).height * sqrt(1 + square(slopes.y) + square(slopes.z));
  notes.set(smoothed.step, kChargeNote,
            select(smoothed.kept && !hit.has(kHitCutOff) && !smoothed.row.use.isShared, hit.charge() / path, F(0)));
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

// The limit is found by bisection, which needs no sorting. The result hardly depends on its last digits.
template <class F>
GPUdi() F truncatedMean(const RowNotes<F>& notes, int32_t steps, float keptShare)
{
  constexpr int32_t kBisections = 7;
  constexpr float kAnyCharge = 1e30F;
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
  return fma(wanted - below.count, 0.5F * (low + high), below.sum) / wanted;
}

} // namespace gputpc::gpu

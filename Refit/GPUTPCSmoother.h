// The final Kalman fit: a filter outward, then one inward. Together they predict each hit from all the others.
#pragma once

#include "TrackModel/GPUHelix.h"
#include "TrackModel/GPUSegments.h"

namespace gputpc::gpu {

enum RowNote { kPredictedY, kPredictedZ, kPredictedYY, kPredictedYZ, kPredictedZZ, kNotesPerRow, kCharge = kPredictedY };
constexpr float kUnusedRow = -1; // in kPredictedYY and kCharge

// What the fit notes for each row of a track, counted from its first row.
template <class F>
struct RowNotes {
  Span<float> scratch;
  int32_t first, stride;

  GPUdi() F get(int32_t step, int32_t note) const { return Lanes<F>::load(&scratch[first + (step * kNotesPerRow + note) * stride]); }
  GPUdi() void set(int32_t step, int32_t note, F value) const
  {
    Lanes<F>::store(&scratch[first + (step * kNotesPerRow + note) * stride], value);
  }

  GPUdi() Point<F> prediction(int32_t step) const
  {
    return {get(step, kPredictedY), get(step, kPredictedZ), get(step, kPredictedYY), get(step, kPredictedYZ), get(step, kPredictedZZ)};
  }
  GPUdi() void setPrediction(int32_t step, const Point<F>& point, Mask<F> valid) const
  {
    set(step, kPredictedY, point.y), set(step, kPredictedZ, point.z);
    set(step, kPredictedYY, select(valid, point.yy, F(kUnusedRow))), set(step, kPredictedYZ, point.yz), set(step, kPredictedZZ, point.zz);
  }
};

template <class F>
GPUdi() Point<F> weightedMean(const Point<F>& a, const Point<F>& b)
{
  const Residual<F> r = residualOf(b, a);
  const F gainYY = fma(a.yy, r.yy, a.yz * r.yz), gainYZ = fma(a.yy, r.yz, a.yz * r.zz);
  const F gainZY = fma(a.yz, r.yy, a.zz * r.yz), gainZZ = fma(a.yz, r.yz, a.zz * r.zz);
  return {fma(gainYY, r.y, fma(gainYZ, r.z, a.y)), fma(gainZY, r.y, fma(gainZZ, r.z, a.z)), fma(gainYY, b.yy, gainYZ * b.yz),
          fma(gainYY, b.yz, gainYZ * b.zz), fma(gainZY, b.yz, gainZZ * b.zz)};
}

// Beyond a kink the outward filter fits worse than the inward one, and before it the inward one does.
// Summed from the outside in, the difference of their chi2 peaks at the kink, at what a second helix would gain.
template <class F>
struct KinkSearch {
  F sum, peak;
  Int<F> row; // the first one beyond the kink

  GPUdi() void add(Param param, F outwardChi2, F inwardChi2, Int<F> hitRow, Mask<F> valid)
  {
    const F most = param.settings.kinkHitChi2;
    sum += select(valid, min(outwardChi2, most) - min(inwardChi2, most), F(0));
    assignIf(sum > peak, row, hitRow);
    peak = max(sum, peak);
  }
  GPUdi() F gain() const { return min(peak, peak - sum); }
};

template <class F>
struct Smoothed {
  RowRange<F> rows; // of the first and the last hit that is kept
  Int<F> nHits;
  F chi2;
  KinkSearch<F> kink;
};

template <class F>
struct Smoother {
  Slots<F> slots;
  RowRange<F> rows;
  RowNotes<F> notes;
  int32_t steps; // the most rows in any lane

  GPUdi() void filterOutward(Param param, const ChamberBuffers& chamber, Track<F>& track) const
  {
    Medium<F> medium{};
    HitReader<F> reader = readHits(chamber, slots, rows.first, rows.last, rows.first, 1);
    for (int32_t step = 0; step < steps; step++) {
      if (step % kRowsPerMedium == 0) {
        medium = mediumAt(param, track, param.settings.mass);
      }
      const Hit<F> hit = reader.hit;
      const Mask<F> hasHit = reader.index >= 0;
      reader.advance(chamber);
      const Encounter<F> encounter = moveToHit(param, chamber, track, hit, medium, hasHit);
      notes.setPrediction(step, positionOf(track), encounter.reached);
      const Residual<F> residual = residualOf(encounter.measured, positionOf(track));
      update(track, residual.weighted(robustWeight(param, residual.chi2())), encounter.reached);
    }
  }

  // Leaves each row's charge per cm in the notes: kUnusedRow if its hit is rejected, 0 if it tells nothing about the energy loss.
  GPUdi() Smoothed<F> filterInward(Param param, const ChamberBuffers& chamber, Track<F>& track) const
  {
    Smoothed<F> result{{rows.last, rows.first}, 0, 0, {0, 0, 0}};
    Medium<F> medium = mediumAt(param, track, param.settings.mass);
    HitReader<F> reader = readHits(chamber, slots, rows.first, rows.last, rows.first + (steps - 1), -1);
    for (int32_t step = steps - 1; step >= 0; step--) {
      if (step % kRowsPerMedium == 0) {
        medium = mediumAt(param, track, param.settings.mass);
      }
      const Hit<F> hit = reader.hit;
      const Mask<F> hasHit = reader.index >= 0;
      reader.advance(chamber);
      const Point<F> fromInside = notes.prediction(step);
      const Encounter<F> encounter = moveToHit(param, chamber, track, hit, medium, hasHit);
      const Residual<F> residual = residualOf(encounter.measured, positionOf(track));
      const F chi2 = residual.chi2(), smoothedChi2 = residualOf(encounter.measured, weightedMean(positionOf(track), fromInside)).chi2();
      const Mask<F> seenByBoth = encounter.reached && fromInside.yy > 0;
      result.kink.add(param, residualOf(encounter.measured, fromInside).chi2(), chi2, hit.row(), seenByBoth);

      // A hit that suits the outer ones keeps its weight, or this filter would not learn the track beyond a kink.
      const F weight = robustWeight(param, min(chi2, smoothedChi2));
      const Mask<F> kept = update(track, residual.weighted(weight), seenByBoth && smoothedChi2 < param.settings.outlierChi2);
      result.nHits += oneIf<F>(kept);
      result.chi2 += select(kept, chi2 * weight, F(0));
      assignIf(kept, result.rows.first, hit.row());
      assignIf(kept, result.rows.last, max(result.rows.last, hit.row()));
      notes.set(step, kCharge, select(kept, chargePerCm(param, hit, encounter.slopes), F(kUnusedRow)));
    }
    return result;
  }

  GPUdi() static F chargePerCm(Param param, const Hit<F>& hit, const Slopes<F>& slopes)
  {
    if (!param.settings.dEdx) {
      return 0;
    }
    const F path = rowAt(param, hit.row()).height * sqrt(1 + square(slopes.y) + square(slopes.z));
    return select(hit.has(kHitCutOff | kHitShared), F(0), hit.charge() / path);
  }
};

} // namespace gputpc::gpu

// The Kalman fit of one list of hits, for the final fit and the refit. A filter runs forward, and then one backward.
// Together they predict each hit from all the others, which finds the outliers:
//
//   forward     o -> o -> o -> ?
//   backward                   ? <- o <- o <- o        The weighted mean of the two predictions is the smoothed one.
#pragma once

#include "Refit/GPUFitSettings.h"
#include "Refit/GPUTime0Error.h"
#include "TrackModel/GPURowReader.h"

namespace gputpc::gpu {

// A fit takes a step per row, in groups that share a Medium.
GPUhd() inline int32_t mostStepsOfFit(int32_t nRows) { return (nRows + kStepsPerMedium - 1) / kStepsPerMedium * kStepsPerMedium; }

// A thread's scratch memory, with a few values for each row of its tracks. The forward filter leaves its predictions there.
// Once the backward one has passed a row, its visitor may use the place.
template <class F>
struct RowNotes {
  enum { kAtY, kAtZ, kYY, kYZ, kZZ, kPerRow };

  Span<float> scratch;
  int32_t first, stride;

  GPUdi() F get(int32_t step, int32_t note) const { return Lanes<F>::load(&scratch[first + (step * kPerRow + note) * stride]); }
  GPUdi() void set(int32_t step, int32_t note, F value) const
  {
    Lanes<F>::store(&scratch[first + (step * kPerRow + note) * stride], value);
  }

  // Its variance in y is 0 where there is none.
  GPUdi() Point<F> prediction(int32_t step) const
  {
    return {get(step, kAtY), get(step, kAtZ), get(step, kYY), get(step, kYZ), get(step, kZZ)};
  }
  GPUdi() void setPrediction(int32_t step, const Point<F>& point, Mask<F> valid) const
  {
    set(step, kAtY, point.y), set(step, kAtZ, point.z);
    set(step, kYY, select(valid, point.yy, F(0))), set(step, kYZ, point.yz), set(step, kZZ, point.zz);
  }
};

template <class F>
GPUdi() RowNotes<F> notesOfThread(Param param, Span<float> scratch, int32_t nThreads, int32_t iBlock, int32_t iThread)
{
  return {scratch, scratchStart<F>(mostStepsOfFit(param.detector.nRows) * RowNotes<F>::kPerRow, nThreads, iBlock, iThread),
          nThreads * kLanes<F>};
}

// With the gain K = A (A + B)^-1, the mean is a + K (b - a) and its covariance K B.
template <class F>
GPUdi() Point<F> weightedMean(const Point<F>& a, const Point<F>& b)
{
  const Residual<F> r = residualOf(b, a);
  const F gainYY = fma(a.yy, r.yy, a.yz * r.yz), gainYZ = fma(a.yy, r.yz, a.yz * r.zz);
  const F gainZY = fma(a.yz, r.yy, a.zz * r.yz), gainZZ = fma(a.yz, r.yz, a.zz * r.zz);
  return {fma(gainYY, r.y, fma(gainYZ, r.z, a.y)), fma(gainZY, r.y, fma(gainZZ, r.z, a.z)), fma(gainYY, b.yy, gainYZ * b.yz),
          fma(gainYY, b.yz, gainYZ * b.zz), fma(gainZY, b.yz, gainZZ * b.zz)};
}

// What the fitter knows of one row, as the backward filter passes it.
template <class F>
struct SmoothedHit {
  int32_t step;
  RowHit<F> row;
  Measurement<F> measured;
  F x;                         // the plane of that measurement
  Slopes<F> slopes;            // the track's, against that plane
  Point<F> expected;           // from all other hits
  F forwardChi2, backwardChi2; // against each filter alone
  Mask<F> seenByBoth, kept;
};

template <class F>
struct Fitted {
  Track<F> first, last;         // at the first and the last hit that is kept
  Int<F> firstEntry, lastEntry; // those hits
  Int<F> nRows;                 // that are kept
  Int<F> nOffered;              // the rows in the list
  F chi2;                       // the plain sum over them
  F robustChi2;                 // in which an outlying hit counts less
  int32_t steps;                // at least the most rows in any lane
};

template <class F>
struct Fitter {
  Param param;
  const Chamber& chamber;
  HitList<F> hits; // their rows go one way
  RowNotes<F> notes;
  const FitSettings& settings;
  Particle<F> particle;
  F flight;       // 1 for a particle that flies outward, else -1: the sign of its energy loss
  bool hasPieces; // whether the list may hold several hits of one row

  // Calls visit(SmoothedHit) for each row, from the last to the first.
  // The two filters share one loop, as two would not fit a GPU's cache of instructions.
  template <class Visit>
  GPUdi() Fitted<F> fit(Int<F> time0, const Visit& visit) const
  {
    Fitted<F> fitted{};
    Track<F>& track = fitted.first; // which ends at the first hit
    track = helixThrough(param, chamber.maps, hitsSpanning<F>(chamber, hits, 0, hits.count - 1), time0);
    Int<F> entry = 0;
    GPUnounroll() for (int32_t direction = 1, step = 0; direction >= -1; direction -= 2, step--)
    {
      const bool isForward = direction > 0;
      RowReader<F> reader(chamber.hits, hits, entry, direction, hasPieces);
      while (isForward ? step < param.detector.nRows && any(reader.hasMore()) : step >= 0) {
        const Medium<F> medium = mediumAhead(track, toFloat(direction) * flight);
        GPUnounroll() for (int32_t i = 0; i < kStepsPerMedium; i++, step += direction)
        {
          const RowHit<F> row = reader.read(param, isForward ? Mask<F>(true) : step < fitted.nOffered);
          Point<F> forward{};
          if (!isForward) { // early, so that the move hides the wait
            forward = notes.prediction(step);
          }
          const Arrival<F> arrival = moveToHit(param, chamber.maps, track, row, medium, row.exists);
          if (isForward) {
            fitted.nOffered += oneIf<F>(row.exists);
            filterForward(track, arrival, step);
          } else {
            visit(filterBackward(fitted, row, arrival, forward, step));
          }
        }
      }
      GPUbarrierWarp();
      if (isForward) {
        fitted.last = track, fitted.steps = step, entry = reader.nextEntry() - 1;
        resetCovariance(param, track, F(kPriorAngle), fitted.last.cov(kQpt, kQpt));
      }
    }
    return fitted;
  }

  // Brings both ends back to their hits, in case a filter went on to rejected ones, and completes their errors.
  GPUdi() Mask<F> finish(Fitted<F>& fitted, F time0Error, Mask<F> active) const
  {
    const ThreeHits<F> kept = hitsSpanning(chamber, hits, fitted.firstEntry, fitted.lastEntry);
    active = finishEnd(fitted.first, kept, time0Error, active && isChi2(fitted.chi2));
    return finishEnd(fitted.last, kept.reversed(), time0Error, active);
  }

 private:
  GPUdi() Medium<F> mediumAhead(const Track<F>& track, F direction) const
  {
    Medium<F> medium = mediumAt(param, chamber.maps, track, particle, direction * (0.5F * kStepsPerMedium));
    medium.loss *= flight;
    return medium;
  }

  GPUdi() void filterForward(Track<F>& track, const Arrival<F>& arrival, int32_t step) const
  {
    notes.setPrediction(step, positionOf(track), arrival.reached);
    const Residual<F> residual = residualOf(arrival.measured.point, positionOf(track));
    update(track, residual.weighted(robustWeight(param, residual.chi2())), arrival.reached);
  }

  GPUdi() SmoothedHit<F> filterBackward(Fitted<F>& fitted, const RowHit<F>& row, const Arrival<F>& arrival, const Point<F>& forward,
                                        int32_t step) const
  {
    Track<F>& track = fitted.first;
    const Point<F> measured = arrival.measured.point, expected = weightedMean(positionOf(track), forward);
    const Residual<F> residual = residualOf(measured, positionOf(track));
    const Slopes<F> slopes = slopesOf(track);
    const F chi2 = residual.chi2(), smoothedChi2 = residualOf(measured, expected).chi2();
    const Mask<F> seenByBoth = arrival.reached && forward.yy > 0;

    // A hit that suits the later ones keeps its weight, or this filter would not learn the track beyond a kink.
    const F weight = robustWeight(param, min(chi2, smoothedChi2));
    const F limit = select(row.use.isShared, F(settings.sharedOutlierChi2), F(settings.outlierChi2));
    const Mask<F> kept = update(track, residual.weighted(weight), seenByBoth && smoothedChi2 < limit);
    assignIf(kept && fitted.nRows == 0, fitted.lastEntry, row.firstEntry + row.nEntries - 1);
    assignIf(kept, fitted.firstEntry, row.firstEntry);
    fitted.nRows += oneIf<F>(kept);
    fitted.chi2 += select(kept, chi2, F(0));
    fitted.robustChi2 += select(kept, chi2 * weight, F(0));
    return {step, row, arrival.measured, track.x, slopes, expected, residualOf(measured, forward).chi2(), chi2, seenByBoth, kept};
  }

  GPUdiLong() Mask<F> finishEnd(Track<F>& track, const ThreeHits<F>& fromEnd, F time0Error, Mask<F> active) const
  {
    active = moveToHit(param, chamber.maps, track, usedAlone(param, fromEnd.first), vacuum<F>(param), active).reached;
    addTime0Error(param, chamber.maps, track, fromEnd, time0Error);
    return makePositiveDefinite(track, active);
  }
};

} // namespace gputpc::gpu

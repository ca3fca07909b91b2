// Follows a track from row to row and across sector borders, and takes the nearest hit in each.
#pragma once

#include "Detector/GPUGrid.h"
#include "TrackModel/GPUTrackSteps.h"

namespace gputpc::gpu {

struct FollowRules {
  int32_t direction; // +1 outward, -1 inward
  int32_t maxGap;
  Span<const uint32_t> owners; // empty where it does not matter whose a hit is
};

// Hits raise a track's score and gaps lower it. The track ends where the score is highest, which leaves out stray hits beyond.
template <class F>
struct Progress {
  Int<F> row;
  Int<F> nHits;
  F score;
};

// A track on a row, and where the row's pads would see it.
template <class F>
struct Crossing {
  Row<F> row;
  Shift<F> shift;
  F y; // uncorrected
  Int<F> tick;
  F sigmaY;
  Slopes<F> slopes;
};

// The only place that knows a row's shape. The correction is smooth, so the last row's serves to find this row's.
template <class F>
GPUdi() Mask<F> stepToRow(Param param, const ChamberBuffers& chamber, Track<F>& track, Int<F> iRow, const Medium<F>& medium,
                          Crossing<F>& crossing, Mask<F> active)
{
  const Row<F> row = rowAt(param, iRow);
  const F x = row.x + crossing.shift.x;
  active = propagate(track, x, medium, active);
  const Mask<F> leaves = active && abs(track.y - crossing.shift.y) > row.x * param.tanHalfSector;
  if (any(leaves)) {
    const Int<F> sector = neighbourOf(param, track.sector, select(track.y > 0, Int<F>(1), Int<F>(-1)));
    active = propagate(track, x, medium, enterSector(param, track, sector, medium, leaves)) || (active && !leaves);
  }
  const F drift = param.halfLength - sideOf(param, track.sector) * (track.z - crossing.shift.z);
  const Shift<F> shift = correctionAt(param, chamber, track.sector, iRow, row, track.y - crossing.shift.y, drift);
  crossing = {
      row, shift, track.y - shift.y, tickOf(param, track.z - shift.z, track.sector, track.time0), sqrt(track.cov(kY, kY)), slopesOf(track)};
  return active && abs(track.snp) < param.settings.maxSnp;
}

template <class F>
GPUdi() F searchWindow(Param param, F sigma, F extent)
{
  const F window = fma(sigma, F(param.settings.followWindowSigmas), F(param.settings.followMinWindow));
  return fma(min(abs(extent), F(10)), F(0.4F), min(window, F(param.settings.followMaxWindow)));
}

template <class F>
GPUdi() Int<F> hitAtCrossing(Param param, const ChamberBuffers& chamber, const Track<F>& track, Int<F> iRow, const Crossing<F>& crossing,
                             Mask<F> active)
{
  const F reachY = searchWindow(param, crossing.sigmaY, crossing.row.height * crossing.slopes.y);
  const F reachZ = searchWindow(param, sqrt(track.cov(kZ, kZ)), crossing.row.height * crossing.slopes.z);
  return nearestHit(param, chamber, track.sector, iRow, crossing.row, crossing.y, crossing.tick, reachY, reachZ, active);
}

// What a row adds to a track: a hit, kNoHit or kBlindRow.
template <class F>
struct RowResult {
  Int<F> hit;
  F score;
};

// Updates the track with a hit, if there is one and it is near enough.
template <class F>
GPUdi() RowResult<F> takeHit(Param param, const ChamberBuffers& chamber, Track<F>& track, Int<F> iRow, const Crossing<F>& crossing,
                             Int<F> index)
{
  GPUconstantref() const GPUSettings& settings = param.settings;
  const Row<F>& row = crossing.row;
  const Hit<F> hit = gather(chamber.hits, max(index, Int<F>(0)));
  const Point<F> measured = measure(param, track, crossing.slopes, hit, row, shiftedPosition(param, hit, row, track.time0, crossing.shift));
  const Residual<F> residual = residualOf(measured, positionOf(track));
  const F chi2 = residual.chi2();
  const Mask<F> taken = update(track, residual.weighted(robustWeight(param, chi2)), index >= 0 && chi2 < settings.followMaxChi2);

  Mask<F> blind = abs(crossing.y) + crossing.sigmaY + 0.5F * row.padWidth > row.halfWidth;
  if (any(!taken)) {
    blind = blind || nearDeadPad(param, chamber.deadPads, track.sector, iRow, row, crossing.y);
  }
  const F missed = select(blind, F(-settings.followBlindCost), F(-settings.followGapCost));
  return {select(taken, index, select(blind, Int<F>(kBlindRow), Int<F>(kNoHit))),
          select(taken, max(1 - settings.followChi2Cost * chi2, F(0)), missed)};
}

// From the row of the track's last hit to `endRow` at most. Fills the slots of the rows that it visits.
template <class F>
GPUdi() Progress<F> follow(Param param, const ChamberBuffers& chamber, Track<F> track, const Slots<F>& slots, Int<F> row, Int<F> endRow,
                           const FollowRules& rules, Mask<F> active)
{
  using I = Int<F>;
  Progress<F> now{row, 0, 0}, best = now;
  Crossing<F> crossing{};
  crossing.shift.x = param.padKnots > 0 ? track.x - rowAt(param, row).x : F(0);
  Medium<F> medium{};
  I gap = 0, takenInARow = 0;
  active = active && (endRow - row) * rules.direction > 0;
  for (int32_t step = 0; any(active); step++) {
    if (step % kRowsPerMedium == 0) {
      medium = mediumAt(param, track, param.settings.followMass);
    }
    now.row += select(active, I(rules.direction), I(0));
    active = stepToRow(param, chamber, track, now.row, medium, crossing, active);
    const I nearest = hitAtCrossing(param, chamber, track, now.row, crossing, active);
    const I owner = rules.owners.size > 0 ? I(gather(rules.owners, max(nearest, I(0)))) : I(0);
    const RowResult<F> result = takeHit(param, chamber, track, now.row, crossing, nearest);
    const I hit = result.hit;
    slots.set(now.row, hit, active);

    now.nHits += oneIf<F>(hit >= 0);
    now.score += result.score;
    const Mask<F> better = active && hit >= 0 && now.score > best.score;
    best = {select(better, now.row, best.row), select(better, now.nHits, best.nHits), select(better, now.score, best.score)};
    gap = select(hit >= 0, I(0), gap + oneIf<F>(hit == kNoHit));
    assignIf(hit >= 0, takenInARow, select(owner != 0, takenInARow + 1, I(0)));
    active = active && now.row != endRow && gap <= rules.maxGap && takenInARow < param.settings.followMaxTaken &&
             best.score - now.score < param.settings.followMaxDeficit;
  }
  return best;
}

} // namespace gputpc::gpu

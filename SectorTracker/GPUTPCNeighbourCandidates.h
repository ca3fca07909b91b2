// Lists the free hits in a window of the row above a hit, or below it. A lane takes a hit.
#pragma once

#include "Detector/GPUTakenHits.h"
#include "SectorTracker/GPUTPCSeedingRound.h"

namespace gputpc::gpu {

// A hit in another row, with the slopes of the line to it. Lengths in z are scaled so that clusters are round.
template <class F>
struct Candidate {
  F slopeY, slopeZ;
  Int<F> hit;

  // Exact copies of a hit go by their index.
  GPUdi() Mask<F> precedes(const Candidate& other) const
  {
    return slopeZ < other.slopeZ || (slopeZ == other.slopeZ && (slopeY < other.slopeY || (slopeY == other.slopeY && hit < other.hit)));
  }
  GPUdi() void takeIf(Mask<F> mask, const Candidate& other)
  {
    assignIf(mask, slopeY, other.slopeY), assignIf(mask, slopeZ, other.slopeZ), assignIf(mask, hit, other.hit);
  }
};

constexpr int32_t kMostCandidates = 32; // bounds the work in a hot spot

template <class F>
struct CandidateList {
  int32_t hits[(kMostCandidates + 1) * kLanes<F>]; // place after place
  Int<F> count;                                    // which may go on beyond what the list holds

  GPUdi() Int<F> operator[](int32_t place) const { return Lanes<F>::load(&hits[place * kLanes<F>]); }
  GPUdi() void add(Int<F> hit, Mask<F> mask)
  {
    scatterOrSpoil(hits, min(count, Int<F>(kMostCandidates)) * kLanes<F> + Lanes<F>::indices(), hit, mask);
    count += oneIf<F>(mask);
  }
};

// The row above or below, as the hits of one row see it.
struct OtherRow {
  RowGrid<float> grid;
  float halfWidth;
  float radialScale, aheadScale; // from a hit's y to that of the radial line through it, and of the line along x
  float slopePerCm, slopePerTick;
  float reachY; // of the window around the radial line
  int32_t ticksLater, reachTicks;

  GPUdi() OtherRow(Param param, const Grid& all, const SeedingRound& round, int32_t sector, int32_t row, int32_t other)
      : grid(all.rows[sector * param.detector.nRows + other])
  {
    const RowSurface<float> surface = surfaceAt<float>(param, other);
    const float x = param.detector.rows[row].x, dx = surface.row.x - x;
    halfWidth = surface.row.halfWidth;
    radialScale = surface.row.x / x, aheadScale = surface.aheadOf(1, x);
    slopePerCm = 1 / dx, slopePerTick = slopePerCm * param.frame.driftPerTick * param.frame.roundness;
    reachY = round.maxSlopeY * abs(dx);
    ticksLater = -ticksIn(param, round.meanSlopeZ * dx), reachTicks = ticksIn(param, round.maxSlopeZ * abs(dx));
  }

  template <class F>
  GPUdi() GridWindow<F> cellsFor(const Hit<F>& hit) const
  {
    return {{grid.firstCell, grid.yBins, grid.timeMask, grid.binsPerTick},
            halfWidth,
            hit.y * radialScale,
            reachY,
            hit.tick + ticksLater,
            reachTicks};
  }
  template <class F>
  GPUdi() Mask<F> windowHolds(const Hit<F>& hit, const Hit<F>& other) const
  {
    return abs(other.y - hit.y * radialScale) <= reachY && abs(other.tick - hit.tick - ticksLater) <= reachTicks;
  }
  template <class F>
  GPUdi() Candidate<F> candidate(const Hit<F>& hit, Span<const Hit<float>> hits, Int<F> index) const
  {
    const Hit<F> other = gather(hits, index);
    return {(other.y - hit.y * aheadScale) * slopePerCm, toFloat(other.tick - hit.tick) * slopePerTick, index};
  }
};

struct CandidateSearch {
  Span<const Hit<float>> hits;
  Grid grid;
  TakenHits taken;
  Span<uint32_t> narrowedWindows; // by event, the windows that held too many hits

  template <class F>
  GPUdi() void collect(Param param, const Hit<F>& hit, const OtherRow& other, Mask<F> active, CandidateList<F>& found) const
  {
    const GridWindow<F> cells = other.cellsFor(hit);
    Mask<F> crowded = false;
    found.count = 0;
    for (Int<F> bin = cells.firstBin; any(active); bin += 1, active = active && bin <= cells.lastBin) {
      const Strip<F> strip = cells.stripIn(grid.cells, min(bin, cells.lastBin));
      crowded = crowded || (active && strip.count > kMostHitsInStrip);
      addFreeHits(hit, other, {strip.first, select(active && !crowded, strip.count, Int<F>(0))}, found);
    }
    for (const int32_t i : lanesOf(crowded || found.count > kMostCandidates)) {
      collectInCrowd(param, lane(hit, i), other, found, i);
    }
  }

  // While the candidates are too many, the window shrinks around the radial direction, where the stiff tracks are.
  template <class F>
  GPUdi() void collectInCrowd(Param param, const Hit<float>& hit, OtherRow other, CandidateList<F>& all, int32_t iLane) const
  {
    constexpr int32_t kAttempts = 4;
    constexpr float kAim = 0.9F * kMostCandidates; // a little under, so that the next attempt is likely to fit
    CandidateList<float> found;
    found.count = kMostCandidates + 1;
    GPUnounroll() for (int32_t attempt = 0; attempt < kAttempts && found.count > kMostCandidates; attempt++)
    {
      if (attempt == 1) {
        countOmission(param, narrowedWindows, hit.tick);
      }
      found.count = 0;
      forEachStrip(param, grid, hits, other.cellsFor(hit), hit.tick + other.ticksLater, other.reachTicks,
                   [&](Strip<float> strip) { addFreeHits(hit, other, strip, found); });
      const float scale = sqrt(kAim / max(toFloat(found.count), kAim));
      other.reachY *= scale;
      other.reachTicks = toInt(toFloat(other.reachTicks) * scale);
    }
    const int32_t count = found.count <= kMostCandidates ? found.count : 0;
    GPUnounroll() for (int32_t place = 0; place < count; place++) { all.hits[place * kLanes<F> + iLane] = found[place]; }
    setLane(all.count, iLane, count);
  }

  template <class F>
  GPUdi() void addFreeHits(const Hit<F>& hit, const OtherRow& other, Strip<F> strip, CandidateList<F>& found) const
  {
    using I = Int<F>;
    GPUnounroll() for (int32_t done = 0; any(done < strip.count); done += TakenHits::kMostAtOnce)
    {
      const I first = strip.first + min(I(done), strip.count);
      GPUnounroll() for (I free = taken.freeAmong(first, strip.count - done); any(free != 0); free = free & (free - 1))
      {
        const I index = select(free != 0, first + log2Of(free & -free), I(0));
        found.add(index, free != 0 && other.windowHolds(hit, Hit<F>(gather(hits, index))));
      }
    }
  }
};

} // namespace gputpc::gpu

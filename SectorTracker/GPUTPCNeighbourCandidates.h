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
};

constexpr int32_t kPlaceBits = 5, kMostCandidates = 1 << kPlaceBits; // bounds the work in a hot spot

template <class F>
struct CandidateList {
  int32_t hits[(kMostCandidates + 1) * kLanes<F>]; // place after place
  Int<F> count;                                    // which may go on beyond what the list holds

  GPUdi() Int<F> operator[](int32_t place) const { return Lanes<F>::load(&hits[place * kLanes<F>]); }
  // In the lanes that are not valid, `otherwise`.
  GPUdi() Int<F> hitAt(Int<F> place, Mask<F> valid, Int<F> otherwise) const
  {
    return select(valid, gatherOwn(hits, select(valid, place, Int<F>(0)) * kLanes<F> + Lanes<F>::indices()), otherwise);
  }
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
    const float x = param.tables.rows[row].x, dx = surface.row.x - x;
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
  static constexpr int32_t kStripsAtOnce = 3; // few windows touch more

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
    for (Int<F> bin = cells.firstBin; any(active); bin += kStripsAtOnce, active = active && bin <= cells.lastBin) {
      Strip<F> strips[kStripsAtOnce];
      GPUunroll() for (int32_t i = 0; i < kStripsAtOnce; i++)
      {
        strips[i] = cells.stripIn(grid.cells, min(bin + i, cells.lastBin));
        crowded = crowded || (active && strips[i].count > kMostHitsInStrip);
        assignIf(!active || crowded || bin + i > cells.lastBin, strips[i].count, Int<F>(0));
      }
      addFreeHits<kStripsAtOnce>(hit, other, strips, found);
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
                   [&](Strip<float> strip) { addFreeHits<1>(hit, other, &strip, found); });
      const float scale = sqrt(kAim / max(toFloat(found.count), kAim));
      other.reachY *= scale;
      other.reachTicks = toInt(toFloat(other.reachTicks) * scale);
    }
    const int32_t count = found.count <= kMostCandidates ? found.count : 0;
    GPUnounroll() for (int32_t place = 0; place < count; place++) { all.hits[place * kLanes<F> + iLane] = found[place]; }
    setLane(all.count, iLane, count);
  }

  // Each lane goes through its strips at its own pace, as the longest strip is seldom in the same lane.
  template <int32_t kStrips, class F>
  GPUdi() void addFreeHits(const Hit<F>& hit, const OtherRow& other, const Strip<F>* strips, CandidateList<F>& found) const
  {
    using I = Int<F>;
    I longest = 0;
    GPUunroll() for (int32_t i = 0; i < kStrips; i++) { longest = max(longest, strips[i].count); }
    GPUnounroll() for (int32_t done = 0; any(done < longest); done += TakenHits::kMostAtOnce)
    {
      I first[kStrips], free[kStrips]; // a queue of those that have free hits
      GPUunroll() for (int32_t i = kStrips - 1; i >= 0; i--)
      {
        first[i] = strips[i].first + min(I(done), strips[i].count);
        free[i] = taken.freeAmong(first[i], strips[i].count - done);
        dropIfEmpty<F>(first + i, free + i, kStrips - i);
      }
      while (any(free[0] != 0)) {
        const I index = select(free[0] != 0, first[0] + log2Of(free[0] & -free[0]), I(0));
        found.add(index, free[0] != 0 && other.windowHolds(hit, Hit<F>(gather(hits, index))));
        free[0] = free[0] & (free[0] - 1);
        dropIfEmpty<F>(first, free, kStrips);
      }
    }
  }

  template <class F>
  GPUdi() static void dropIfEmpty(Int<F>* first, Int<F>* free, int32_t length)
  {
    const Mask<F> isEmpty = free[0] == 0;
    GPUunroll() for (int32_t i = 1; i < length; i++) { assignIf(isEmpty, first[i - 1], first[i]), assignIf(isEmpty, free[i - 1], free[i]); }
    assignIf(isEmpty, free[length - 1], Int<F>(0));
  }
};

} // namespace gputpc::gpu

// Finds hits by position. Each row of each sector has its own grid, with two cells per hit that it holds.
//
//   time bin 0      time bin 1            The cells of one time bin lie side by side, so a window is one run of hits,
//   [ | |#|#| ]     [ | |#|#| ]   ...     a strip, in each time bin. Time bins wrap round, so they are evenly filled
//       y ->            y ->              wherever in a frame its clusters lie. No result depends on the cells' size.
#pragma once

#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

template <class F>
struct alignas(kFourWords<F>) RowGrid {
  Int<F> firstCell, yBins;
  Int<F> timeMask; // the number of time bins, a power of 2, less 1
  F binsPerTick;
};

struct Grid {
  Span<const uint32_t> rowStarts; // each sector row's first hit, and one more
  Span<const RowGrid<float>> rows;
  Span<const uint32_t> cells;     // each cell's first hit. Inside a cell, hits are in the order of time
  Span<uint32_t> crowdedSearches; // by event, the cells in which a search left hits out
};

// What the conversion hands on.
struct SortedHits {
  Chamber chamber;
  Grid grid;
  Span<const uint32_t> clusterOfHit; // the index in the input

  GPUhd() Span<const uint32_t> counter() const { return grid.rowStarts.slice(grid.rowStarts.size - 1, 1); }
};

// A search reads no more hits of one cell, which bounds its work in a hot spot.
constexpr int32_t kMostHitsInStrip = 128;

// Consecutive hits.
template <class F>
struct Strip {
  Int<F> first, count;
};

// The cells of one row that cover a rectangle.
template <class F>
struct GridWindow {
  Int<F> firstBin, lastBin; // in time
  Int<F> corner, width;     // the cells in time bin 0
  Int<F> timeMask, yBins;

  GPUdi() GridWindow(const RowGrid<F>& grid, F halfWidth, F y, F reachY, Int<F> tick, Int<F> reachTicks)
      : timeMask(grid.timeMask), yBins(grid.yBins)
  {
    const F binsPerCm = 0.5F * toFloat(yBins) / halfWidth, lastY = toFloat(yBins - 1);
    const Int<F> left = toInt(clamp((y - reachY + halfWidth) * binsPerCm, 0, lastY));
    corner = grid.firstCell + left;
    width = toInt(clamp((y + reachY + halfWidth) * binsPerCm, 0, lastY)) - left + 1;
    firstBin = toInt(toFloat(tick - reachTicks) * grid.binsPerTick);
    lastBin = min(toInt(toFloat(tick + reachTicks) * grid.binsPerTick), firstBin + timeMask);
  }

  GPUdi() Int<F> cellIn(Int<F> bin) const { return corner + (bin & timeMask) * yBins; }
  GPUdi() Strip<F> stripIn(Span<const uint32_t> cells, Int<F> bin) const
  {
    const Int<F> cell = cellIn(bin), first = gather(cells, cell), end = gather(cells, cell + width);
    return {first, end - first};
  }
};

// The first of a cell's hits that is not earlier than `tick`.
GPUdi() int32_t firstHitFrom(Span<const Hit<float>> hits, int32_t first, int32_t end, int32_t tick)
{
  while (first < end) {
    const int32_t middle = first + (end - first) / 2;
    if (hits[middle].tick < tick) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

// The hits of a cell within `reachTicks` of `tick`. Of too many it keeps the nearest in time, and counts the case.
GPUdi() Strip<float> stripInCell(Param param, const Grid& grid, Span<const Hit<float>> hits, int32_t cell, int32_t tick, int32_t reachTicks)
{
  const auto cellEnd = static_cast<int32_t>(grid.cells[cell + 1]);
  const int32_t first = firstHitFrom(hits, static_cast<int32_t>(grid.cells[cell]), cellEnd, tick - reachTicks);
  const int32_t end = firstHitFrom(hits, first, cellEnd, tick + reachTicks + 1);
  if (end - first <= kMostHitsInStrip) {
    return {first, end - first};
  }
  countOmission(param, grid.crowdedSearches, tick);
  return {clamp(firstHitFrom(hits, first, end, tick) - kMostHitsInStrip / 2, first, end - kMostHitsInStrip), kMostHitsInStrip};
}

// Calls visit(strip) for strips that hold the window's hits, and others. A long strip is taken cell by cell.
template <class Visit>
GPUdi() void forEachStrip(Param param, const Grid& grid, Span<const Hit<float>> hits, const GridWindow<float>& window, int32_t tick,
                          int32_t reachTicks, const Visit& visit)
{
  for (int32_t bin = window.firstBin; bin <= window.lastBin; bin++) {
    const Strip<float> whole = window.stripIn(grid.cells, bin);
    const bool isLong = whole.count > kMostHitsInStrip;
    for (int32_t cell = 0; cell < (isLong ? window.width : 1); cell++) {
      visit(isLong ? stripInCell(param, grid, hits, window.cellIn(bin) + cell, tick, reachTicks) : Strip<float>(whole));
    }
  }
}

// Keeps the hit that is nearest to the centre of an ellipse, if one lies inside. Of two at one distance it keeps the earlier.
template <class F>
struct NearestHit {
  F y, reachY, reachZ;
  Int<F> tick;
  F least;
  Int<F> index, indexTick;

  GPUdi() void consider(Param param, Int<F> candidate, const Hit<F>& hit, Mask<F> valid)
  {
    const F dy = (hit.y - y) * reachZ, dz = toFloat(select(valid, hit.tick, tick) - tick) * (reachY * param.frame.driftPerTick);
    const F distance = fma(dy, dy, dz * dz);
    const Mask<F> nearer = valid && (distance < least || (distance == least && hit.tick < indexTick));
    assignIf(nearer, least, distance);
    assignIf(nearer, index, candidate);
    assignIf(nearer, indexTick, hit.tick);
  }
};

// The hit nearest to (y, tick) inside an ellipse with half axes of reachY and reachZ cm, or kNoHit.
template <class F>
GPUdi() Int<F> nearestHit(Param param, const Grid& grid, Span<const Hit<float>> hits, Int<F> sectorRow, F halfWidth, F y, Int<F> tick,
                          F reachY, F reachZ, Mask<F> active)
{
  using I = Int<F>;
  constexpr int32_t kHitsAtATime = kLanes<F> == 1 ? 4 : 1;
  const I reachTicks = ticksIn(param, reachZ);
  const RowGrid<F> rowGrid = gather(grid.rows, sectorRow);
  const GridWindow<F> window(rowGrid, halfWidth, y, reachY, tick, reachTicks);
  NearestHit<F> nearest{y, reachY, reachZ, tick, square(reachY * reachZ), kNoHit, tick - reachTicks};
  Mask<F> crowded = false;
  // Most windows touch two strips at most. Reading both, and several hits at a time, lets the waits for memory overlap.
  for (I bin = window.firstBin; any(active); bin += 2, active = active && bin <= window.lastBin) {
    const Strip<F> a = window.stripIn(grid.cells, bin), b = window.stripIn(grid.cells, min(bin + 1, window.lastBin));
    const I both = select(active, a.count + select(bin < window.lastBin, b.count, I(0)), I(0));
    const I count = select(both > kMostHitsInStrip, I(0), both);
    crowded = crowded || both > kMostHitsInStrip;
    for (int32_t next = 0; any(next < count); next += kHitsAtATime) {
      I index[kHitsAtATime];
      Hit<F> hit[kHitsAtATime];
      GPUunroll() for (int32_t i = 0; i < kHitsAtATime; i++)
      {
        const I place = i == 0 ? I(next) : min(I(next + i), count - 1); // it does no harm to consider a hit twice
        index[i] = select(next < count, select(place < a.count, a.first, b.first - a.count) + place, a.first);
        hit[i] = gather(hits, index[i]);
      }
      GPUunroll() for (int32_t i = 0; i < kHitsAtATime; i++) { nearest.consider(param, index[i], hit[i], next < count); }
    }
  }
  for (const int32_t i : lanesOf(crowded)) {
    NearestHit<float> alone = lane(nearest, i);
    const GridWindow<float> own(grid.rows[lane(sectorRow, i)], lane(halfWidth, i), alone.y, alone.reachY, alone.tick, lane(reachTicks, i));
    forEachStrip(param, grid, hits, own, alone.tick, lane(reachTicks, i), [&](Strip<float> strip) {
      for (int32_t index = strip.first; index < strip.first + strip.count; index++) {
        alone.consider(param, index, Hit<float>(hits[index]), true);
      }
    });
    setLane(nearest.index, i, alone.index);
  }
  return nearest.index;
}

} // namespace gputpc::gpu

// Finds hits by position. A row's cells hold about half a hit each, and those of one time bin lie side by side.
#pragma once

#include "Detector/GPUGeometry.h"

namespace gputpc::gpu {

// A search looks no further in one time bin, which bounds its work in a hot spot.
constexpr int32_t kMostHitsInStrip = 128;

template <class F>
constexpr int32_t kHitsAtATime = kLanes<F> == 1 ? 4 : 1;

GPUdi() int32_t cellsPerRow(Param param) { return param.grid.yBins * param.grid.time.count; }
GPUdi() int32_t firstCellOf(Param param, int32_t sector) { return sector * param.nRows * cellsPerRow(param); }

// Consecutive hits.
template <class F>
struct Strip {
  Int<F> first, count;
};

// The cells of one row that cover a rectangle: a strip of cells in each of some time bins.
template <class F>
struct GridWindow {
  Int<F> firstBin, lastBin;
  Int<F> corner, width; // the strip in time bin 0

  GPUdi() Int<F> strip(Param param, Int<F> bin) const { return corner + (bin & (param.grid.time.count - 1)) * param.grid.yBins; }
  GPUdi() Strip<F> hitsIn(Param param, Span<const uint32_t> cells, Int<F> bin) const
  {
    const Int<F> cell = strip(param, bin), first = gather(cells, cell), end = gather(cells, cell + width);
    return {first, min(end - first, Int<F>(kMostHitsInStrip))};
  }
};

template <class F>
GPUdi() GridWindow<F> windowAround(Param param, Int<F> sector, Int<F> iRow, F halfWidth, F y, F reachY, Int<F> tick, Int<F> reachTicks)
{
  const GridShape grid = param.grid;
  const F binsPerCm = 0.5F * toFloat(grid.yBins) / halfWidth;
  const Int<F> left = toInt(clamp((y - reachY + halfWidth) * binsPerCm, 0, grid.yBins - 1));
  const Int<F> right = toInt(clamp((y + reachY + halfWidth) * binsPerCm, 0, grid.yBins - 1));
  const Int<F> firstBin = (tick - reachTicks) >> grid.time.shift;
  const Int<F> lastBin = min((tick + reachTicks) >> grid.time.shift, firstBin + (grid.time.count - 1));
  return {firstBin, lastBin, (sector * param.nRows + iRow) * cellsPerRow(param) + left, right - left + 1};
}

GPUdi() int32_t cellOf(Param param, const Hit<float>& hit)
{
  const GridWindow<float> window =
      windowAround<float>(param, hit.sector(), hit.row(), param.rows[hit.row()].halfWidth, hit.y, 0, hit.tick, 0);
  return window.strip(param, window.firstBin);
}

// The hit nearest to (y, tick) inside an ellipse with half axes of reachY and reachZ cm, or kNoHit.
template <class F>
GPUdi() Int<F> nearestHit(Param param, const ChamberBuffers& chamber, Int<F> sector, Int<F> iRow, const Row<F>& row, F y, Int<F> tick,
                          F reachY, F reachZ, Mask<F> active)
{
  using I = Int<F>;
  const GridWindow<F> window = windowAround(param, sector, iRow, row.halfWidth, y, reachY, tick, ticksIn(param, reachZ));
  const F scaleTicks = reachY * param.driftPerTick;
  F least = square(reachY * reachZ);
  I nearest = kNoHit;
  // Most windows touch two strips at most. Reading both, and several hits at a time, lets the waits for memory overlap.
  for (I bin = window.firstBin; any(active); bin += 2, active = active && bin <= window.lastBin) {
    const Strip<F> a = window.hitsIn(param, chamber.cells, bin), b = window.hitsIn(param, chamber.cells, min(bin + 1, window.lastBin));
    const I count = select(active, a.count + select(bin < window.lastBin, b.count, I(0)), I(0));
    for (int32_t next = 0; any(next < count); next += kHitsAtATime<F>) {
      GPUunroll() for (int32_t i = next; i < next + kHitsAtATime<F>; i++)
      {
        const I index = select(i < count, select(i < a.count, a.first, b.first - a.count) + i, a.first);
        const Hit<F> hit = gather(chamber.hits, index);
        const F dy = (hit.y - y) * reachZ, dz = toFloat(select(i < count, hit.tick, tick) - tick) * scaleTicks;
        const F distance = fma(dy, dy, dz * dz);
        const Mask<F> nearer = i < count && distance < least;
        assignIf(nearer, least, distance);
        assignIf(nearer, nearest, index);
      }
    }
  }
  return nearest;
}

} // namespace gputpc::gpu

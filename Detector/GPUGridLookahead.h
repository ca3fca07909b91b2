// A search waits twice for memory: for its cells, and then for their hits. A track knows roughly where it will search,
// so it asks for the cells two rows early, and for their hits one row early. No result depends on it.
#pragma once

#include "Detector/GPUGrid.h"

namespace gputpc::gpu {

template <class F>
struct GridLookahead {
  Int<F> earlyCell, lateCell;

  // `window` is that of the row after the next.
  GPUdi() void advance(const Grid& grid, Span<const Hit<float>> hits, const GridWindow<F>& window)
  {
    prefetch(hits, Int<F>(gather(grid.cells, earlyCell))), prefetch(hits, Int<F>(gather(grid.cells, lateCell)));
    earlyCell = window.cellIn(window.firstBin), lateCell = window.cellIn(window.lastBin);
    prefetch(grid.cells, earlyCell), prefetch(grid.cells, lateCell);
  }
};

} // namespace gputpc::gpu

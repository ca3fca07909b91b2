// Orders the hits of each cell by their content, so that neither the atomics nor the input's order leave a trace.
#pragma once

#include "SectorTracker/GPUTPCConvertKernel.h"

namespace gputpc::gpu {

struct GPUTPCGridSorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Conversion;
  struct Args {
    GridBuffers grid;
    int32_t part;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const FramePart part = param.parts[args.part];
    for (const uint32_t cell : GPUitems(firstCellOf(param, part.endSector - part.firstSector)).from(firstCellOf(param, part.firstSector))) {
      const uint32_t first = args.grid.cells[cell], count = args.grid.cells[cell + 1] - first;
      // Shell's sort: plain insertion for the usual few hits, and near linear in a hot spot.
      for (uint32_t stride = count; stride > 1;) {
        stride = stride < 12 ? 1 : (stride / 9 * 4) | 1;
        for (uint32_t i = first + stride; i < first + count; i++) {
          insert(args.grid, first, i, stride);
        }
      }
    }
  }

  GPUdi() static void insert(const GridBuffers& grid, uint32_t first, uint32_t from, uint32_t stride)
  {
    const Hit<float> hit = grid.hits[from];
    const uint32_t cluster = grid.clusterOfHit[from];
    uint32_t to = from;
    for (; to >= first + stride && precedes(hit, cluster, grid.hits[to - stride], grid.clusterOfHit[to - stride]); to -= stride) {
      grid.hits[to] = grid.hits[to - stride];
      grid.clusterOfHit[to] = grid.clusterOfHit[to - stride];
    }
    if (to != from) {
      grid.hits[to] = hit;
      grid.clusterOfHit[to] = cluster;
    }
  }

  GPUdi() static bool precedes(Hit<float> a, uint32_t clusterA, Hit<float> b, uint32_t clusterB)
  {
    if (a.tick != b.tick) {
      return a.tick < b.tick;
    }
    if (bitsOf(a.y) != bitsOf(b.y)) {
      return bitsOf(a.y) < bitsOf(b.y);
    }
    if (a.place != b.place) {
      return a.place < b.place;
    }
    return a.shape != b.shape ? a.shape < b.shape : clusterA < clusterB;
  }
};

} // namespace gputpc::gpu

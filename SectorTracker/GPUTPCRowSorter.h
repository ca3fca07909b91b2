// Enlists each cluster in the bin of its sector and row, where they do not come in that order: space points, and any of a batch.
// A thread takes a cluster.
#pragma once

#include "Definitions/GPUBins.h"
#include "SectorTracker/GPUTPCHitOfCluster.h"

namespace gputpc::gpu {

// The stretch that holds an item, given the start of each and one more.
GPUdi() int32_t stretchAround(Span<const uint32_t> starts, uint32_t item)
{
  uint32_t first = 0;
  for (uint32_t count = starts.size - 1; count > 1; count -= count / 2) {
    first += starts[first + count / 2] <= item ? count / 2 : 0;
  }
  return static_cast<int32_t>(first);
}

GPUdi() int32_t eventOfCluster(Span<const uint32_t> eventStarts, uint32_t cluster)
{
  return eventStarts.size > 0 ? stretchAround(eventStarts, cluster) : 0;
}

struct GPUTPCRowSorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Conversion;
  struct Args {
    ClusterInput input;
    Bins byRow;
    Span<uint32_t> leftOut; // by event, the clusters that have no place
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t i : GPUitems(param.frame.nClusters)) {
      if (const int32_t bin = binOf(param, args.input, i); bin >= 0) {
        args.byRow.enlist(i, bin);
      } else {
        fetchAdd(args.leftOut[eventOfCluster(args.input.eventStarts, i)], 1);
      }
    }
  }

  GPUdi() static int32_t binOf(Param param, const ClusterInput& input, uint32_t cluster)
  {
    if (param.frame.nativeClusters) {
      const bool fits = fitsInWindow(param, static_cast<int32_t>(input.clusters[cluster].timeAndFlags & 0xFFFFFF));
      return fits ? stretchAround(input.rowStarts, cluster) % param.detector.sectorRows() : -1;
    }
    const gputpc_space_point point = input.points[cluster];
    if (!isValid(param, point)) {
      return -1;
    }
    const int32_t sectorRow = sectorRowOf(param, point);
    return fitsInWindow(param, tickOfPoint(param, float{point.z}, sectorsOf(param).side(sectorRow / param.detector.nRows))) ? sectorRow
                                                                                                                            : -1;
  }

  // The host has checked this and more, unless the points came in device memory. A NaN fails every comparison.
  GPUdi() static bool isValid(Param param, gputpc_space_point point)
  {
    constexpr float kFarthest = 3e5F; // cm
    return abs(point.x) + abs(point.y) + abs(point.z) < kFarthest && point.sector >= -1 &&
           point.sector < 2 * param.detector.sectorsPerSide && point.row >= -1 && point.row < param.detector.nRows;
  }

  GPUdi() static int32_t sectorRowOf(Param param, gputpc_space_point point)
  {
    const float side = param.detector.onlySide != 0 ? toFloat(param.detector.onlySide) : point.z;
    const int32_t sector = point.sector >= 0 ? point.sector : memberAround(param, sectorsOf(param), point.x, point.y, side);
    const Vector<float> at = Axis<float>(param.tables.sectors[sector]).fromLab()({point.x, point.y, point.z});
    return sector * param.detector.nRows + (point.row >= 0 ? point.row : nearestRow(param, surfaceAt<float>(param, 0).xOf(at.x, at.y)));
  }

  GPUdi() static int32_t nearestRow(Param param, float x)
  {
    int32_t low = 0, high = param.detector.nRows - 1;
    while (low < high) {
      const int32_t middle = (low + high) / 2;
      if (2 * x > param.tables.rows[middle].x + param.tables.rows[middle + 1].x) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

} // namespace gputpc::gpu

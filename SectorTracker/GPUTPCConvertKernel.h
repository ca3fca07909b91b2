// Turns clusters into hits and sorts them into the grid. A block takes one row of one sector, which fits the cache:
//
//   lay out its cells -> count each cell's hits -> scan -> place the hits -> order each cell by content
//
// Unless the clusters come in the order of the rows, GPUTPCRowSorter first lists them so.
#pragma once

#include "Definitions/GPUScanKernel.h"
#include "Detector/GPUGrid.h"
#include "SectorTracker/GPUTPCRowSorter.h"

namespace gputpc::gpu {

struct GridOutput {
  Span<RowGrid<float>> rows;
  Span<uint32_t> cells; // two per hit and two per row, and kLanePadding
  Span<Hit<float>> hits;
  Span<uint32_t> clusterOfHit;
};

// Cluster is gputpc_cluster or gputpc_space_point.
template <class Cluster>
struct GPUTPCConvertKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Conversion;
  using GPUSharedMemory = BlockScan::Memory;
  struct Args {
    Span<const Cluster> clusters;
    Span<const int32_t> byRow;      // their indices in the order of the rows; empty if they are in that order
    Span<const uint32_t> rowStarts; // in that order
    Span<const uint32_t> eventStarts;
    Maps maps;
    GridOutput out;
    SectorRange sectors;
    int32_t lacksEarlierSectors; // `clusters` begins with those of `sectors`
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const int32_t nRows = param.detector.nRows;
    for (const uint32_t sectorRow : GPUblockItems(args.sectors.count * nRows).from(args.sectors.first * nRows)) {
      const int32_t sector = static_cast<int32_t>(sectorRow) / nRows, row = static_cast<int32_t>(sectorRow) % nRows;
      const uint32_t firstHit = args.rowStarts[sectorRow], nHits = args.rowStarts[sectorRow + 1] - firstHit;
      const IndexRange own = GPUlaneGroupsInBlock(nHits).from(firstHit);
      const RowGrid<float> grid =
          gridFor(param, static_cast<int32_t>(2 * (firstHit + sectorRow)), nHits, 2 * param.tables.rows[row].halfWidth);
      const uint32_t nCells = grid.yBins * (grid.timeMask + 1);

      for (const uint32_t cell : GPUitemsInBlock(nCells + 1)) {
        args.out.cells[grid.firstCell + cell] = cell == 0 ? firstHit : 0;
      }
      if (iThread == 0) {
        args.out.rows[sectorRow] = grid;
      }
      GPUbarrier();
      visitHits<F, false>(param, args, sector, row, grid, own);
      GPUbarrier();
      BlockScan{smem, iThread, nThreads}.scan(args.out.cells, grid.firstCell + 1, grid.firstCell + 1 + nCells, firstHit);
      GPUbarrier();
      visitHits<F, true>(param, args, sector, row, grid, own);
      GPUbarrier();
      for (const uint32_t group : GPUlaneGroupsInBlock(nCells)) {
        const uint32_t cell = grid.firstCell + group;
        const Int<F> first = Lanes<F>::loadFrom(args.out.cells, cell), end = Lanes<F>::loadFrom(args.out.cells, cell + 1);
        for (const int32_t i : lanesOf(Lanes<F>::indices() < static_cast<int32_t>(nCells - group) && end > first + 1)) {
          sortCell(args.out, lane(first, i), lane(end, i));
        }
      }
    }
  }

  // A cell counts in the next one's entry. The scan makes that its start, and placing its hits makes it the next cell's start.
  template <class F, bool kPlaces>
  GPUdi() static void visitHits(Param param, const Args& args, int32_t sector, int32_t row, const RowGrid<float>& grid, IndexRange own)
  {
    const RowGrid<F> inLanes{grid.firstCell, grid.yBins, grid.timeMask, grid.binsPerTick};
    const auto nLacking = static_cast<int32_t>(args.lacksEarlierSectors ? args.rowStarts[args.sectors.first * param.detector.nRows] : 0);
    for (const uint32_t group : own) {
      const int32_t count = min(static_cast<int32_t>(own.last - group), kLanes<F>);
      Int<F> cluster = lanesFrom<F>(group, own.last), event = 0;
      if (args.byRow.size > 0) {
        cluster = gather(args.byRow, cluster);
      }
      for (const int32_t i : lanesOf(Mask<F>(args.eventStarts.size > 0))) {
        setLane(event, i, eventOfCluster(args.eventStarts, lane(cluster, i)));
      }
      Hit<F> hit = hitsOf<F>(param, args.maps, args.clusters, cluster - nLacking, sector, row);
      hit.tick = tickInBatch(param, event, hit.tick);
      const GridWindow<F> window(inLanes, param.tables.rows[row].halfWidth, hit.y, 0, hit.tick, 0);
      const Int<F> cell = window.cellIn(window.firstBin);
      if constexpr (!kPlaces) {
        prefetch(args.out.hits, Lanes<F>::indices() + static_cast<int32_t>(group));
        prefetch(args.out.clusterOfHit, static_cast<int32_t>(group));
      }
      uint32_t places[kLanes<F>];
      for (int32_t i = 0; i < count; i++) {
        places[i] = fetchAddInBlock(args.out.cells[lane(cell, i) + 1], 1);
      }
      for (int32_t i = 0; kPlaces && i < count; i++) {
        args.out.hits[places[i]] = lane(hit, i);
        args.out.clusterOfHit[places[i]] = lane(cluster, i);
      }
    }
  }

  // Two cells per hit, each about twice as long in time as in y. In a sparse row they stay small, and the time bins wrap round.
  GPUdi() static RowGrid<float> gridFor(Param param, int32_t firstCell, uint32_t nHits, float width)
  {
    constexpr float kShortest = 8, kLongest = 20, kRootOfTwo = 1.414F; // the first two in cluster sizes
    const auto nCells = static_cast<int32_t>(2 * nHits + 1);
    const float aspect = param.frame.clusterSize.z / param.frame.clusterSize.y, sizeZ = param.frame.clusterSize.z;
    const float frameLength = toFloat(param.frame.filled.end - param.frame.filled.first) * param.frame.driftPerTick;
    const float length = clamp(sqrt(2 * aspect * width * frameLength / toFloat(nCells)), kShortest * sizeZ, kLongest * sizeZ);
    const float yBins = clamp(2 * aspect * width / length, 1, sqrt(toFloat(nCells)));
    const int32_t timeBins = 1 << log2Of(min(toInt(kRootOfTwo * toFloat(nCells) / yBins), nCells));
    const float binLength = clamp(frameLength / toFloat(timeBins), length / kRootOfTwo, length * kRootOfTwo);
    return {firstCell, nCells / timeBins, timeBins - 1, min(param.frame.driftPerTick / binLength, 1.F)};
  }

  // Shell's sort: plain insertion for the usual few hits, and near linear in a hot spot.
  GPUdi() static void sortCell(const GridOutput& out, uint32_t first, uint32_t end)
  {
    for (uint32_t stride = end - first; stride > 1;) {
      stride = stride < 12 ? 1 : (stride / 9 * 4) | 1;
      for (uint32_t i = first + stride; i < end; i++) {
        insert(out, first, i, stride);
      }
    }
  }

  GPUdi() static void insert(const GridOutput& out, uint32_t first, uint32_t from, uint32_t stride)
  {
    const Hit<float> hit = out.hits[from];
    const uint32_t cluster = out.clusterOfHit[from];
    uint32_t to = from;
    for (; to >= first + stride && precedes(hit, cluster, out.hits[to - stride], out.clusterOfHit[to - stride]); to -= stride) {
      out.hits[to] = out.hits[to - stride];
      out.clusterOfHit[to] = out.clusterOfHit[to - stride];
    }
    if (to != from) {
      out.hits[to] = hit;
      out.clusterOfHit[to] = cluster;
    }
  }

  // By content, so that neither the atomics nor the input's order leave a trace. Only exact copies go by their index.
  GPUdi() static bool precedes(Hit<float> a, uint32_t clusterA, Hit<float> b, uint32_t clusterB)
  {
    if (a.tick != b.tick) {
      return a.tick < b.tick;
    }
    if (a.y != b.y) {
      return a.y < b.y;
    }
    if (a.place != b.place) {
      return a.place < b.place;
    }
    return a.shape != b.shape ? a.shape < b.shape : clusterA < clusterB;
  }
};

using GPUTPCConvertClusters = GPUTPCConvertKernel<gputpc_cluster>;
using GPUTPCConvertPoints = GPUTPCConvertKernel<gputpc_space_point>;

} // namespace gputpc::gpu

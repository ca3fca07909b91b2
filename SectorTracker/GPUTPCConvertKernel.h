// Turns the input into hits and sorts them into the grid: one launch counts each cell's hits, and after a scan a second places them.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUKernelTemplate.h"
#include "Detector/GPUGrid.h"

namespace gputpc::gpu {

enum ConversionPass { kCountHits, kPlaceHits };

struct GridBuffers {
  Span<Hit<float>> hits;
  Span<uint32_t> clusterOfHit;
  Span<uint32_t> cells;

  // Cell c counts in cells[c + 1]. The scan makes that its start, and placing its hits makes it the next cell's start.
  template <int pass>
  GPUdi() void add(Param param, const Hit<float>& hit, uint32_t cluster) const
  {
    const uint32_t index = fetchAdd(cells[cellOf(param, hit) + 1], 1);
    if constexpr (pass == kPlaceHits) {
      hits[index] = hit;
      clusterOfHit[index] = cluster;
    }
  }
};

// Native clusters: a block for each sector and row.
struct GPUTPCConvertKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Conversion;
  struct Args {
    Span<const gputpc_cluster> clusters;
    Span<const uint32_t> rowStarts;
    Span<const uint8_t> deadPads;
    GridBuffers grid;
    int32_t part;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const FramePart part = param.parts[args.part];
    if (iKernel == kPlaceHits && get_global_id(0) == 0) {
      args.grid.cells[firstCellOf(param, part.firstSector)] = part.firstHit; // the scan began with it, and left 0
    }
    for (const uint32_t sectorRow : GPUblockItems((part.endSector - part.firstSector) * param.nRows).from(part.firstSector * param.nRows)) {
      const int32_t sector = static_cast<int32_t>(sectorRow) / param.nRows, row = static_cast<int32_t>(sectorRow) % param.nRows;
      const uint32_t end = args.rowStarts[sectorRow + 1];
      for (uint32_t i = args.rowStarts[sectorRow] + get_local_id(0); i < end; i += get_local_size(0)) {
        args.grid.add<iKernel>(param, convert(param, args.deadPads, args.clusters[i], sector, row), i);
      }
    }
  }

  GPUdi() static Hit<float> convert(Param param, Span<const uint8_t> deadPads, gputpc_cluster cluster, int32_t sector, int32_t iRow)
  {
    const Row<float> row = param.rows[iRow];
    const float y = sideOf(param, sector) * fma(toFloat(cluster.pad + 32) * (1.F / 64), row.padWidth, -row.halfWidth);
    const bool cutOff =
        abs(y) > row.halfWidth - param.settings.edgePads * row.padWidth || nearDeadPad<float>(param, deadPads, sector, iRow, row, y);
    const int32_t flags = static_cast<int32_t>(cluster.timeAndFlags >> 24 & 15) | (cutOff ? kHitCutOff : 0);
    const float widthY = toFloat(cluster.sigmaPad) * (row.padWidth / 32), widthZ = toFloat(cluster.sigmaTime) * (2 * param.driftPerTick);
    return Hit<float>::pack(sector, iRow, y, static_cast<int32_t>(cluster.timeAndFlags & 0xFFFFFF),
                            {toFloat(cluster.qTot), widthY, widthZ, 0, flags});
  }
};

struct GPUTPCConvertPointsKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Conversion;
  struct Args {
    Span<const gputpc_space_point> points;
    GridBuffers grid;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(param.nHits)) {
      args.grid.add<iKernel>(param, convert(param, args.points[i]), i);
    }
  }

  GPUdi() static Hit<float> convert(Param param, gputpc_space_point point)
  {
    const int32_t sector =
        point.sector >= 0 ? point.sector : sectorAround(param, point.x, point.y) + (point.z < 0 ? param.sectorsPerSide : 0);
    const Sector<float> frame = param.sectors[sector];
    const Position<float> at = Turn<float>{frame.cosAlpha, frame.sinAlpha}({point.x, point.y, point.z});
    const int32_t row = point.row >= 0 ? point.row : nearestRow(param, at.x);
    const int32_t tick = tickOf<float>(param, at.z, sector, 0);
    return Hit<float>::pack(sector, row, at.y, tick, {point.charge, point.sigmaY, point.sigmaZ, at.x - param.rows[row].x, 0});
  }

  GPUdi() static int32_t nearestRow(Param param, float x)
  {
    int32_t low = 0, high = param.nRows - 1;
    while (low < high) {
      const int32_t middle = (low + high) / 2;
      if (2 * x > param.rows[middle].x + param.rows[middle + 1].x) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

} // namespace gputpc::gpu

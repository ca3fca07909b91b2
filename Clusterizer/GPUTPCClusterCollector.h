// Packs the clusters of some sectors behind those of the earlier ones, by row and in the order of their peaks. A block takes a tile.
#pragma once

#include "Clusterizer/GPUTPCClusterMaker.h"
#include "Definitions/GPUScanKernel.h"

namespace gputpc::gpu {

struct GPUTPCClusterCollector : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Clustering;
  using GPUSharedMemory = BlockScan::Memory;
  struct Args {
    FoundInTiles found;          // clustersInTile has been scanned
    Span<const uint32_t> before; // one word: the clusters of the earlier sectors
    Span<uint32_t> after;        // out: with these
    Span<gputpc_cluster> clusters;
    Span<uint32_t> rowStarts; // of these sectors, and their end. They stay within `clusters`
    Span<uint32_t> mostSlots; // a counter
    int32_t tilesInRow;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const FoundInTiles& found = args.found;
    const uint32_t nTiles = found.slotsOfTile.size, before = args.before[0];
    for (const uint32_t row : GPUitems(args.rowStarts.size)) {
      args.rowStarts[row] = min(before + found.clustersInTile[row * args.tilesInRow], args.clusters.size);
    }
    if (get_global_id(0) == 0) {
      args.after[0] = before + found.clustersInTile[nTiles];
      raiseTo(args.mostSlots[0], found.slotCounter[0]);
    }
    for (const uint32_t tile : GPUblockItems(nTiles)) {
      uint32_t next = before + found.clustersInTile[tile];
      const uint32_t end = min(before + found.clustersInTile[tile + 1], args.clusters.size);
      for (uint32_t slot = iThread; next < end; slot += nThreads) {
        const FoundInTiles::Slots slots = found.slotsOfTile[tile];
        const bool isFilled = slot < slots.count && found.slots[slots.first + slot].charges != 0;
        const BlockScan::Sums filled = BlockScan{smem, iThread, nThreads}.overThreads(isFilled ? 1 : 0);
        if (isFilled && next + filled.before < end) {
          args.clusters[next + filled.before] = recordOf(found.slots[slots.first + slot]);
        }
        next += filled.all;
      }
    }
  }
};

} // namespace gputpc::gpu

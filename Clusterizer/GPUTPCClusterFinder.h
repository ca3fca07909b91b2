// Finds the clusters in the image of the pads. A block takes one tile into shared memory:
//
//   load and calibrate -> mark the peaks -> list them -> join those of one track -> sum up each cluster, and part close pairs
//
// Each peak of the core has two slots in the output. GPUTPCClusterCollector then packs the filled ones.
#pragma once

#include "Clusterizer/GPUClusterMaker.h"

namespace gputpc::gpu {

// The clusters of some sectors before they are packed. Tiles count by sector, row, strip and place along the row.
struct FoundInTiles {
  struct Slots {
    uint32_t first, count;
  };
  Span<gputpc_cluster> slots; // an empty one has no charge
  Span<uint32_t> slotCounter;
  Span<Slots> slotsOfTile;
  Span<uint32_t> clustersInTile; // starts as zeros
};

struct TileCounts {
  int32_t inRow, strips; // along the widest row, and along the whole frame
};

struct GPUTPCClusterFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Clustering;
  using GPUSharedMemory = TileMemory;
  struct Args {
    PadImage image;
    Maps maps;
    FoundInTiles found;
    Span<uint32_t> crowdedPeaks; // an omission
    Piece piece;
    TileCounts tiles;
    int32_t timeBins;
    ClusterizerSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const int32_t nRows = param.detector.nRows, tilesInRow = args.piece.nStrips * args.tiles.inRow;
    for (const uint32_t item : GPUblockItems(args.piece.nSectors * nRows * tilesInRow)) {
      const int32_t sectorRow = static_cast<int32_t>(item) / tilesInRow, inRow = static_cast<int32_t>(item) % tilesInRow;
      const int32_t sector = args.piece.firstSector + sectorRow / nRows, row = sectorRow % nRows;
      const int32_t strip = args.piece.firstStrip + inRow / args.tiles.inRow, column = inRow % args.tiles.inRow;
      const ChargeTile tile{smem,
                            RowImage(args.image, args.piece, sector, row),
                            PadResponse(param, args.maps, sector, row),
                            sector,
                            row,
                            column * kCorePads - kMarginPads,
                            strip * kCoreBins - kMarginBins};
      if (column * kCorePads >= tile.image.pads || args.image.isUsed[tile.image.flagOf(strip * kCoreBins)] == 0) {
        continue;
      }
      const int32_t tileIndex = (sectorRow * args.tiles.strips + strip) * args.tiles.inRow + column;
      const AdjacentRows adjacent(param, tile, args.piece);
      findPeaks<F>(nThreads, iThread, param, args, tile);
      const int32_t first = tile.peaksBefore(kMarginBins), nPeaks = tile.peaksBefore(kMarginBins + kCoreBins) - first;
      if (iThread == 0) {
        smem.firstSlot = fetchAdd(args.found.slotCounter[0], 2 * nPeaks);
        args.found.slotsOfTile[tileIndex] = {smem.firstSlot, static_cast<uint32_t>(2 * nPeaks)};
      }
      for (const uint32_t peak : GPUitemsInBlock(tile.peaksBefore(TileMemory::kBins))) {
        const int32_t parent = PeakJoiner{param, tile, adjacent, args.settings}.parentOf<F>(static_cast<int32_t>(peak));
        smem.peakParent[peak] = static_cast<uint16_t>(parent);
      }
      GPUbarrier();
      const ClusterMaker<F> maker(param, tile, adjacent, args.settings, args.timeBins);
      uint32_t nClusters = 0;
      for (const uint32_t i : GPUitemsInBlock(smem.firstSlot + 2 * nPeaks <= args.found.slots.size ? nPeaks : 0)) {
        const TwoClusters found = maker.clustersAt(first + static_cast<int32_t>(i));
        args.found.slots[smem.firstSlot + 2 * i] = found.first;
        args.found.slots[smem.firstSlot + 2 * i + 1] = found.second;
        nClusters += (found.first.qTot > 0 ? 1 : 0) + (found.second.qTot > 0 ? 1 : 0);
      }
      if (nClusters > 0) {
        fetchAddInBlock(args.found.clustersInTile[tileIndex], nClusters);
      }
      GPUbarrier();
    }
  }

  template <class F>
  GPUdi() static void findPeaks(int32_t nThreads, int32_t iThread, Param param, const Args& args, const ChargeTile& tile)
  {
    const int32_t columns = tile.width() / kLanes<F>;
    for (const uint32_t i : GPUitemsInBlock(TileMemory::kBands * columns)) {
      tile.load<F>(static_cast<int32_t>(i) % columns * kLanes<F>, static_cast<int32_t>(i) / columns, args.settings.cellOverNoise,
                   param.detector.readout.tail);
    }
    for (const uint32_t word : GPUitemsInBlock(TileMemory::kBins * TileMemory::kMarkWords)) {
      tile.memory.peakMarks[word] = 0;
    }
    GPUbarrier();
    for (const uint32_t i : GPUitemsInBlock(TileMemory::kBands * columns)) {
      tile.markPeaks<F>(static_cast<int32_t>(i) % columns * kLanes<F>, static_cast<int32_t>(i) / columns, args.settings.peakOverNoise);
    }
    GPUbarrier();
    for (const uint32_t bin : GPUitemsInBlock(TileMemory::kBins)) {
      tile.countPeaks(static_cast<int32_t>(bin));
    }
    GPUbarrier();
    if (const int32_t leftOut = iThread == 0 ? tile.sumPeakCounts() : 0; leftOut > 0) {
      fetchAdd(args.crowdedPeaks[0], leftOut);
    }
    GPUbarrier();
    for (const uint32_t bin : GPUitemsInBlock(TileMemory::kBins)) {
      tile.listPeaks(static_cast<int32_t>(bin));
    }
    GPUbarrier();
  }
};

} // namespace gputpc::gpu

// Adds up the shares of each summit's peaks, and makes its clusters, unless the sharer has. A block takes a tile, and a thread a peak.
// Each peak has two slots in the output. GPUTPCClusterCollector then packs the filled ones.
#pragma once

#include "Clusterizer/GPUClusterMaker.h"
#include "Clusterizer/GPUTPCChargeSharer.h"
#include "Definitions/GPUWorkByKind.h"

namespace gputpc::gpu {

// A tile is a few strips of one row.
struct TilesOfRow {
  static constexpr int32_t kStrips = 16;
  int32_t before, inPiece, inFrame;
};

// The clusters of some sectors before they are packed. Tiles count by sector, row and time.
struct FoundInTiles {
  struct Slots {
    uint32_t first, count;
  };
  Span<PackedCluster<float>> slots; // an empty one has no charge
  Span<uint32_t> slotCounter;
  Span<Slots> slotsOfTile;
  Span<uint32_t> clustersInTile; // starts as zeros
};

struct GPUTPCClusterMaker : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Clustering;
  enum { kSpilling, kWithKin, kLong, kKinds }; // the costliest first
  struct GPUSharedMemory {
    WorkByKind<kKinds>::Memory work;
    uint32_t firstSlot;
  };
  struct Args {
    Readings readings;
    PeakList list;
    Span<const int32_t> summits;
    Span<const PeakShare<float>> shares;
    Span<const PackedCluster<float>> plain;
    Span<const uint8_t> remarks;
    FoundInTiles found; // out
    FinderTask task;
    TilesOfRow tiles;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const Piece& piece = args.task.piece;
    const FoundInTiles& found = args.found;
    const int32_t nRows = param.detector.nRows;
    for (const uint32_t item : GPUblockItems(piece.nSectors * nRows * args.tiles.inPiece)) {
      const int32_t sectorRow = static_cast<int32_t>(item) / args.tiles.inPiece, inPiece = static_cast<int32_t>(item) % args.tiles.inPiece;
      const RowImage<float> row(args.readings.image, piece, piece.firstSector + sectorRow / nRows, sectorRow % nRows);
      const auto peaksBefore = [&](int32_t tiles) {
        return args.list.countBefore(
            boxOf(piece, row, 0, (piece.firstStrip + min(tiles * TilesOfRow::kStrips, piece.nStrips)) * kStripBins));
      };
      const int32_t first = peaksBefore(inPiece), nPeaks = peaksBefore(inPiece + 1) - first;
      const uint32_t tile = sectorRow * args.tiles.inFrame + args.tiles.before + inPiece, nSlots = 2 * nPeaks;
      if (iThread == 0) {
        smem.firstSlot = nPeaks > 0 ? fetchAdd(found.slotCounter[0], nSlots) : 0;
        found.slotsOfTile[tile] = {smem.firstSlot, nSlots};
      }
      GPUbarrier();
      uint32_t nClusters = 0;
      const WorkByKind<kKinds> work{smem.work};
      const int32_t nStored = smem.firstSlot + nSlots <= found.slots.size ? nPeaks : 0;
      for (int32_t done = 0; done < nStored; done += kItemsOfSortedWork) {
        const auto store = [&](int32_t i, const TwoClusters& made) {
          found.slots[smem.firstSlot + 2 * (done + i)] = made.first, found.slots[smem.firstSlot + 2 * (done + i) + 1] = made.second;
          nClusters += (made.first.charges != 0 ? 1 : 0) + (made.second.charges != 0 ? 1 : 0);
        };
        work.begin(iThread);
        for (const uint32_t i : GPUitemsInBlock(min(nStored - done, kItemsOfSortedWork))) {
          const int32_t index = first + done + static_cast<int32_t>(i);
          if (const uint32_t remarks = args.remarks[index]; remarks == 0 || args.summits[index] != index) {
            store(static_cast<int32_t>(i), {args.plain[index], {}});
          } else {
            work.add(kindOf(remarks), i);
          }
        }
        const uint32_t nItems = work.end();
        for (const uint32_t place : GPUitemsInBlock(nItems)) {
          store(work[place], clustersAt(param, args, first + done + work[place]));
        }
      }
      if (nClusters > 0) {
        fetchAddInBlock(found.clustersInTile[tile], nClusters);
      }
      GPUbarrier();
    }
  }

  GPUdi() static int32_t kindOf(uint32_t remarks)
  {
    return (remarks & GPUTPCChargeSharer::kSpills) != 0 ? kSpilling : (remarks & GPUTPCChargeSharer::kHasKin) != 0 ? kWithKin : kLong;
  }

  GPUdi() static TwoClusters clustersAt(Param param, const Args& args, int32_t index)
  {
    const ChargePeak<float> summit = args.list.peaks[index];
    if (summit.height == 0) {
      return {};
    }
    const RowCharges<float> row(param, args.readings, args.task, summit.sector(), summit.row());
    PeakShare<float> sums = args.shares[index];
    if ((args.remarks[index] & (GPUTPCChargeSharer::kHasKin | GPUTPCChargeSharer::kSpills)) != 0) {
      constexpr float kReach = kClusterReach + 1.5F;
      bool isAlone = true, spills = (args.remarks[index] & GPUTPCChargeSharer::kSpills) != 0;
      args.list.forEachNear(args.task.piece, row.image, index, summit, Spot{kReach, kReach},
                            [&](bool isNear, int32_t other, const ChargePeak<float>& peak) {
                              if (!isNear || args.summits[other] != index) {
                                isAlone = isAlone && !isNear;
                                return;
                              }
                              const PeakShare<float> more = args.shares[other];
                              sums.moments.add(more.moments.moved((peak.top() - summit.top()).spot()));
                              sums.contestedInPad += more.contestedInPad, sums.contestedInTime += more.contestedInTime;
                              spills = spills || (args.remarks[other] & GPUTPCChargeSharer::kSpills) != 0;
                            });
      if (isAlone && spills) {
        sums = {allChargeAround(row, summit.top()), 0, 0};
      }
    }
    return ClusterMaker(row, args.readings.image, args.task, summit).clustersOf(sums);
  }

  // A cluster that is alone grows for as long as there is charge, so it follows any response and any streak.
  GPUdi() static Moments<float> allChargeAround(const RowCharges<float>& row, Cell top)
  {
    Moments<float> moments{};
    const uint32_t middle = addLine(row, top, 0, 1U << kClusterReach, moments); // a bit for each pad
    GPUnounroll() for (int32_t direction = -1; direction <= 1; direction += 2)
    {
      uint32_t taken = middle;
      for (int32_t bins = direction; abs(bins) <= kClusterReach && taken != 0; bins += direction) {
        taken = addLine(row, top, bins, taken, moments);
      }
    }
    return moments;
  }

  // Adds the runs of cells with charge that touch those taken from the time bin before, and returns those that it takes.
  GPUdi() static uint32_t addLine(const RowCharges<float>& row, Cell top, int32_t bins, uint32_t takenBefore, Moments<float>& moments)
  {
    const auto around = [](uint32_t pads) { return (pads | pads << 1 | pads >> 1) & ((2U << 2 * kClusterReach) - 1); };
    LineMoments<float> line;
    uint32_t taken = 0, seen = 0;
    while (const uint32_t open = around(takenBefore | taken) & ~seen) {
      const int32_t i = *bitsIn(open);
      const float charge = row.at(top.pad + i - kClusterReach, top.bin + bins);
      line.add(toFloat(i - kClusterReach), charge);
      seen |= 1U << i, taken |= charge > 0 ? 1U << i : 0;
    }
    moments.add(toFloat(bins), line);
    return taken;
  }
};

} // namespace gputpc::gpu

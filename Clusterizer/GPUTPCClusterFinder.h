// Finds the clusters in the image of the pads. A block takes one tile into shared memory:
//
//   load and calibrate -> mark the peaks -> list them -> join those of one track -> sum up each cluster, and part close pairs
//
// Each peak of the core has two slots in the output. GPUTPCClusterCollector then packs the filled ones.
#pragma once

#include "Clusterizer/GPUClusterShape.h"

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
      uint32_t nClusters = 0;
      for (const uint32_t i : GPUitemsInBlock(smem.firstSlot + 2 * nPeaks <= args.found.slots.size ? nPeaks : 0)) {
        const TwoClusters found = clustersAt<F>(param, args, tile, adjacent, first + static_cast<int32_t>(i));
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
      tile.load<F>(static_cast<int32_t>(i) % columns * kLanes<F>, static_cast<int32_t>(i) / columns, args.settings.cellOverNoise, param.detector.readout.tail);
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

  struct TwoClusters {
    gputpc_cluster first, second;
  };
  // A cluster in the tile's units, with its centre from the highest peak.
  struct Blob {
    Spot centre, widths2;
    float charge, height;
    uint32_t flags;
  };

  template <class F>
  GPUdi() static TwoClusters clustersAt(Param param, const Args& args, const ChargeTile& tile, const AdjacentRows& adjacent, int32_t index)
  {
    const ChargePeak top = tile.peak(index);
    if (top.pad < kMarginPads || top.pad >= kMarginPads + kCorePads || summitOf(tile, index) != index) {
      return {};
    }
    const RoundCluster round(param, tile.row);
    const ClusterWindow<F> window(tile, index, round.after(KNOB(12, 0.7F)));
    ChargeSums<F> sums;
    window.sumUp(sums);
    const float charge = toFloat(sumOfLanes(sums.charge));
    if (!(charge > args.settings.clusterOverNoise * tile.noiseAt<float>(top.pad))) {
      return {};
    }
    const float kNotableShare = KNOB(13, 0.05F), perCharge = 1 / charge;
    const auto mean = [&](Int<F> sum) { return toFloat(sumOfLanes(sum)) * perCharge; };
    const uint32_t flags = (mean(sums.contestedInPad) > kNotableShare ? GPUTPC_CLUSTER_SPLIT_PAD : 0) |
                           (mean(sums.contestedInTime) > kNotableShare ? GPUTPC_CLUSTER_SPLIT_TIME : 0);
    const Spot centre{mean(sums.pad), mean(sums.bin)};
    const Blob whole{centre, {mean(sums.padPad) - square(centre.pad), mean(sums.binBin) - square(centre.bin)}, charge, toFloat(tile.heightOf(top)), flags};
    const float covariance = mean(sums.padBin) - centre.pad * centre.bin;

    // In units of a round cluster's widths, the covariance has the eigenvalues `major` and `minor`.
    const Spot bound = whole.widths2 - round.atPads;
    const float drift = clamp(KNOB(14, 1.F) * min(bound.pad / max(round.growth.pad, kTiny), bound.bin / max(round.growth.bin, kTiny)), KNOB(15, 0.3F), 1);
    const Spot unit{sqrt(round.after(drift).pad), sqrt(round.after(drift).bin)};
    const float a = whole.widths2.pad / square(unit.pad), c = whole.widths2.bin / square(unit.bin), b = covariance / (unit.pad * unit.bin);
    const float major = 0.5F * (a + c) + hypot(0.5F * (a - c), b), excess = major - 1;
    if (4 * excess > square(args.settings.pairDistance) && whole.charge > KNOB(16, 10) * kStepsPerCount * param.detector.readout.chargePerElectron) {
      const Spot direction = a > c ? Spot{major - c, b} : Spot{b, major - a};
      const Spot axis = direction * (1 / max(hypot(direction.pad, direction.bin), kTiny)), step{axis.pad * unit.pad, axis.bin * unit.bin};
      const Spot middle = top.spot() + whole.centre, halfway = step * sqrt(excess);
      const float pair = adjacent.ofPair(middle - halfway, middle + halfway);
      if (pair > KNOB(18, 0.3F) * whole.height && pair > KNOB(17, 2.F) * adjacent.ofStreak(middle - halfway, middle + halfway)) {
        SkewSum<F> skew{whole.centre, {axis.pad / unit.pad, axis.bin / unit.bin}, perCharge};
        window.sumUp(skew);
        const float lean = KNOB(19, 1) * skew.moment() / excess, distance = sqrt(square(lean) + 4 * excess);
        const float share = clamp(0.5F * (1 - lean / distance), 0.15F, 0.85F); // of the one ahead
        const Spot widths2 = whole.widths2 - Spot{square(step.pad), square(step.bin)} * (excess * KNOB(20, 0.8F));
        const uint32_t split = flags | (abs(step.pad) >= abs(step.bin) ? GPUTPC_CLUSTER_SPLIT_PAD : GPUTPC_CLUSTER_SPLIT_TIME);
        const auto part = [&](float own, float offset) {
          return packed(args, tile, top, {whole.centre + step * offset, widths2, whole.charge * own, whole.height * min(own / max(own, 1 - own), 1.F), split});
        };
        return {part(1 - share, -share * distance), part(share, (1 - share) * distance)};
      }
    }
    return {packed(args, tile, top, whole), {}};
  }

  GPUdi() static gputpc_cluster packed(const Args& args, const ChargeTile& tile, ChargePeak top, const Blob& blob)
  {
    constexpr int32_t kPlaceSteps = 64, kWidthSteps = 32; // the units of gputpc_cluster
    const auto place = [](int32_t whole, float fine, int32_t cells) {
      return clamp(whole * kPlaceSteps + toInt(nearestWhole(fine * kPlaceSteps)), 0, (cells - 1) * kPlaceSteps);
    };
    const auto width = [](float width2) { return static_cast<uint8_t>(toInt(min(sqrt(max(width2, 0.F)) * kWidthSteps + 0.5F, 255.F))); };
    const auto counts = [](float steps) { return static_cast<uint16_t>(toInt(clamp(steps / kStepsPerCount + 0.5F, 1, 65535))); };
    const int32_t pad = tile.firstPad + top.pad, pads = tile.image.pads;
    const uint8_t sigmaPad = width(blob.widths2.pad), sigmaTime = width(blob.widths2.bin);
    const uint32_t flags =
        blob.flags | (pad < 2 || pad >= pads - 2 ? GPUTPC_CLUSTER_EDGE : 0) | (sigmaPad == 0 || sigmaTime == 0 ? GPUTPC_CLUSTER_SINGLE : 0);
    return {static_cast<uint32_t>(place(tile.firstBin + top.bin, blob.centre.bin, args.timeBins)) | flags << 24,
            static_cast<uint16_t>(place(pad, blob.centre.pad, pads)),
            sigmaTime,
            sigmaPad,
            counts(min(blob.height, blob.charge)),
            counts(blob.charge)};
  }
};

} // namespace gputpc::gpu

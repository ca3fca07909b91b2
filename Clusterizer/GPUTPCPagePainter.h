// Decodes the blocks of pages into the image of the pads. A block of threads takes one time bin of one sector, and a thread about one link.
// They paint its line of all rows in shared memory, and then write it out whole, so the image needs no emptying.
// Two samples of one cell are mixed bit by bit, so that their order leaves no trace.
#pragma once

#include "Clusterizer/GPUPageBlocks.h"

namespace gputpc::gpu {

constexpr int32_t kLinksOfRegion = 32; // all that a block can name
constexpr int32_t kChannelsInRegion = kLinksOfRegion * kChannelsInLink;
constexpr uint16_t kNoPad = 0xFFFF;

struct GPUTPCPagePainter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Decoding;
  static constexpr int32_t kMostColumns = 2200; // of a sector. ALICE's have about 2,040
  union GPUSharedMemory {
    uint32_t line[kMostColumns * PadImage::kWordsInOctet];
    Octet<float> octets[kMostColumns];
  };
  struct Args {
    Span<const uint8_t> pages, joined;
    Span<const PageBlock> blocks;
    Span<const uint32_t> binStarts; // in the next
    Span<const int32_t> blocksByTime;
    Span<const uint16_t> channels; // [region][link][channel]: its cell in the line, or kNoPad
    PadImage image;
    Span<uint32_t> straySamples; // an omission
    Piece piece;
    BlockOrder order;
  };

  // Takes the samples of one block, and counts those that lie on no pad.
  struct Sink {
    const Args& args;
    GPUsharedref() GPUSharedMemory& smem;
    Span<const uint16_t> channels; // of the region
    int32_t region;
    uint32_t nStray;

    GPUdi() void take(uint32_t cell, uint32_t steps)
    {
      if (cell != kNoPad) {
        setSharedBits(smem.line[cell / 2], steps << 16 * (cell % 2));
      } else {
        nStray++;
      }
    }
    GPUdi() void takeOnPad(int32_t row, int32_t pad, uint32_t steps)
    {
      const bool isThere = row < static_cast<int32_t>(args.image.rows.size) && pad < args.image.rows[row].pads;
      take(isThere ? args.image.rows[row].columnsBefore * kColumnPads + pad : kNoPad, steps);
    }
    GPUdi() uint32_t cellOf(int32_t link, int32_t channel) const
    {
      return channels[min(link, kLinksOfRegion - 1) * kChannelsInLink + channel];
    }
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const Piece& piece = args.piece;
    for (const uint32_t word : GPUitemsInBlock(args.image.columnsInSector() * PadImage::kWordsInOctet)) {
      smem.line[word] = 0;
    }
    for (const uint32_t item : GPUblockItems(piece.nSectors * piece.nBins())) {
      const int32_t sector = piece.firstSector + static_cast<int32_t>(item) / piece.nBins();
      const int32_t bin = piece.firstBin() + static_cast<int32_t>(item) % piece.nBins();
      GPUbarrier();
      if (bin >= 0 && bin < args.order.timeBins) {
        paint(nThreads, iThread, smem, args, sector, bin);
      }
      GPUbarrier();
      moveOut(nThreads, iThread, smem, args, sector, bin);
    }
  }

  GPUdi() static void paint(int32_t nThreads, int32_t iThread, GPUsharedref() GPUSharedMemory& smem, const Args& args, int32_t sector,
                            int32_t bin)
  {
    constexpr int32_t kMostShares = 10;   // an endpoint's links
    constexpr int32_t kPrefetchStep = 64; // bytes
    const int32_t place = args.order.placeOf(sector, bin), first = args.binStarts[place], count = args.binStarts[place + 1] - first;
    const int32_t shares = clamp(nThreads / max(count, 1), 1, kMostShares);
    if (iThread == 0 && count > 0) {
      args.image.isUsed[args.piece.stripOf(sector, bin)] = 1;
    }
    for (const uint32_t i : GPUitemsInBlock(count * shares)) {
      const PageBlock block = args.blocks[args.blocksByTime[first + i / shares]];
      const BlockBytes bytes{(block.first & PageBlock::kIsJoined) != 0 ? args.joined : args.pages, block.first & ~PageBlock::kIsJoined};
      prefetchLine(bytes.bytes, bytes.first + kPrefetchStep * (i % shares + 1)); // else each link would wait for the one before
      Sink sink{args, smem, args.channels.slice(block.region * kChannelsInRegion, kChannelsInRegion), block.region, 0};
      withLayout(block.version, bytes, [&](const auto& layout) {
        layout.decode(sink, {static_cast<int32_t>(i) % shares, shares}, block.headBytes);
      });
      if (sink.nStray > 0 && args.piece.owns(bin)) {
        fetchAdd(args.straySamples[0], sink.nStray);
      }
    }
  }

  // Leaves the line empty.
  GPUdi() static void moveOut(int32_t nThreads, int32_t iThread, GPUsharedref() GPUSharedMemory& smem, const Args& args, int32_t sector,
                              int32_t bin)
  {
    const Span<Octet<float>> octets{reinterpret_cast<GPUglobalref() Octet<float>*>(args.image.words.data), args.image.octets().size, 0};
    constexpr int32_t kThreadsOfRow = 8;
    const int32_t shares = nThreads > 1 ? kThreadsOfRow : 1;
    for (const uint32_t i : GPUitemsInBlock(args.image.rows.size * shares)) {
      const RowImage<float> row(args.image, args.piece, sector, static_cast<int32_t>(i) / shares);
      const int32_t from = args.image.rows[i / shares].columnsBefore, to = row.origin + bin * row.columns;
      for (int32_t column = static_cast<int32_t>(i) % shares; column < row.columns; column += shares) {
        GPUprefetch(octets.data + to + 2 * row.columns + column);
        octets[to + column] = smem.octets[from + column];
        smem.octets[from + column] = {};
      }
    }
  }
};

} // namespace gputpc::gpu

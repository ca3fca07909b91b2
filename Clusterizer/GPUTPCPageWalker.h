// Checks zero-suppressed pages, and lists their blocks. Each block tells where the next begins, so they can only be walked through.
// A block of threads copies a page into shared memory, and one of them does that.
// A page that is broken anywhere gives none. A second launch, with a thread for each block, enlists them by their time.
#pragma once

#include "Clusterizer/GPUPageBlocks.h"
#include "Definitions/GPUBins.h"

namespace gputpc::gpu {

// Omissions.
struct PageFaults {
  Span<uint32_t> brokenPages, cutBlocks, straySamples;
};

struct GPUTPCPageWalker : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Decoding;
  enum { kWalk, kEnlist };
  static constexpr int32_t kMostBlocks = 1280; // a page has room for fewer that hold a sample
  struct GPUSharedMemory {
    uint32_t words[PageCopy::kWords];
    int32_t joinFrom, joinTo; // the block that runs on
  };
  struct Args {
    Span<const uint8_t> pages;       // of some sectors
    Span<const uint32_t> pageStarts; // of their endpoints, and their end, in the frame
    Span<PageBlock> blocks;          // out, in an order that nothing depends on
    Span<uint8_t> joined;            // out: PageBlock::kMostJoinedBytes for each page
    Span<uint32_t> blockCounter, mostBlocks;
    Bins byTime; // out
    PageFaults faults;
    BlockOrder order;
    uint32_t firstOrbit;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kWalk) {
      for (const uint32_t item : GPUblockItems(args.pages.size / GPUTPC_PAGE_BYTES)) {
        const auto page = static_cast<int32_t>(item);
        const PageHeader header(args.pages, page);
        if (header.version == 0 || header.nBlocks > kMostBlocks || !liesAmong(args, header.endpoint, page) ||
            !beginsInFrame(args, header.orbit)) {
          if (iThread == 0 && !header.isEmpty) {
            fetchAdd(args.faults.brokenPages[0], 1);
          }
          continue;
        }
        const PageBytes bytes{args.pages, item * GPUTPC_PAGE_BYTES, header.end};
        copy(nThreads, iThread, bytes, smem);
        if (iThread == 0) {
          smem.joinFrom = smem.joinTo = 0;
          withLayout(header.version, PageCopy{smem.words}, [&](const auto& layout) { walk(args, header, page, layout, smem); });
        }
        GPUbarrier();
        for (const uint32_t i : GPUitemsInBlock(smem.joinTo - smem.joinFrom)) {
          args.joined[item * PageBlock::kMostJoinedBytes + i] = static_cast<uint8_t>(bytes.byteAt(smem.joinFrom + static_cast<int32_t>(i)));
        }
      }
    } else {
      for (const uint32_t i : GPUitems(itemsIn(args.blocks, args.blockCounter[0]))) {
        if (const PageBlock block = args.blocks[i]; block.bin != kBroken) {
          args.byTime.enlist(i, args.order.placeOf(block.sector, block.bin));
        }
      }
      if (get_global_id(0) == 0) {
        raiseTo(args.mostBlocks[0], args.blockCounter[0]);
      }
    }
  }

  GPUdi() static void copy(int32_t nThreads, int32_t iThread, const PageBytes& bytes, GPUsharedref() GPUSharedMemory& smem)
  {
    const int32_t nWhole = bytes.end / 4;
    for (const uint32_t line : GPUitemsInBlock(GPUTPC_PAGE_BYTES / 128)) {
      prefetchLine(bytes.pages, bytes.first + 128 * line);
    }
    for (const uint32_t word : GPUitemsInBlock(nWhole)) {
      smem.words[word] = wordAt(bytes.pages, bytes.first + 4 * word);
    }
    for (const uint32_t word : GPUitemsInBlock(PageCopy::kFromNextPage / 4).from(nWhole)) {
      const auto at = static_cast<int32_t>(4 * word);
      smem.words[word] = bytes.shortAt(at) | static_cast<uint32_t>(bytes.shortAt(at + 2)) << 16;
    }
    GPUbarrier();
  }

  // Whether a page lies among those of the endpoint that it names.
  GPUdi() static bool liesAmong(const Args& args, int32_t endpoint, int32_t page)
  {
    const auto inPiece = static_cast<uint32_t>(endpoint - args.order.firstSector * kEndpointsInSector);
    const uint32_t inFrame = args.pageStarts[0] + page;
    return inPiece < args.pageStarts.size - 1 && inFrame >= args.pageStarts[inPiece] && inFrame < args.pageStarts[inPiece + 1];
  }

  GPUdi() static bool beginsInFrame(const Args& args, uint32_t orbit)
  {
    return orbit - args.firstOrbit <= static_cast<uint32_t>(args.order.timeBins * kCrossingsPerBin / kCrossingsPerOrbit);
  }

  // The bytes of the page's last block that lie on the next page, or 0 if that page is lost.
  GPUdi() static int32_t carriedOver(const Args& args, const PageHeader& header, int32_t page)
  {
    if (!header.runsOn || !liesAmong(args, header.endpoint, page + 1)) {
      return 0;
    }
    const PageHeader next(args.pages, page + 1);
    const bool follows = next.version == header.version && next.endpoint == header.endpoint && next.orbit == header.orbit &&
                         next.counter == ((header.counter + 1) & 0xFFFF);
    return follows ? next.firstBlock - kReadoutHeaderBytes : 0;
  }

  // The header's count of the samples serves as a checksum.
  template <class Layout>
  GPUdi() static void walk(const Args& args, const PageHeader& header, int32_t page, const Layout& layout,
                           GPUsharedref() GPUSharedMemory& smem)
  {
    const int32_t carried = carriedOver(args, header, page), end = header.end + carried, padding = header.version <= 2 ? 1 : 0;
    const bool isCut = header.runsOn && carried == 0 && header.nBlocks > 0;
    const int32_t nWhole = header.nBlocks - (isCut ? 1 : 0);
    const int32_t firstCrossing = static_cast<int32_t>(header.orbit - args.firstOrbit) * kCrossingsPerOrbit;
    const uint32_t first = fetchAdd(args.blockCounter[0], nWhole), last = itemsIn(args.blocks, first + nWhole);
    int32_t at = header.firstBlock, nSamples = 0, nLate = 0;
    for (int32_t i = 0; i < nWhole && at != kBroken; i++) {
      const BlockSize size = layout.measure(min(at, header.end));
      const int32_t bin = (firstCrossing + layout.crossingOf(at, i, header.start)) / kCrossingsPerBin;
      const bool isLate = bin >= args.order.timeBins, fits = size.next != kBroken && at < header.end && size.next <= end,
                 runsOn = fits && size.next > header.end;
      if (runsOn) {
        smem.joinFrom = at, smem.joinTo = size.next;
      }
      if (first + i < last) {
        args.blocks[first + i] = {
            runsOn ? page * PageBlock::kMostJoinedBytes | PageBlock::kIsJoined : static_cast<uint32_t>(page * GPUTPC_PAGE_BYTES + at),
            isLate || size.nSamples == 0 ? kBroken : bin,
            static_cast<uint8_t>(header.version),
            static_cast<uint8_t>(header.region()),
            static_cast<int16_t>(header.sector()),
            static_cast<int16_t>(size.headBytes)};
      }
      at = fits ? size.next + (size.next & padding) : kBroken, nSamples += size.nSamples, nLate += isLate ? size.nSamples : 0;
    }
    if (at == kBroken || (isCut ? nSamples > header.nSamples : nSamples != header.nSamples)) {
      fetchAdd(args.faults.brokenPages[0], 1);
      for (uint32_t i = first; i < last; i++) {
        args.blocks[i].bin = kBroken;
      }
    } else if (isCut || nLate > 0) {
      fetchAdd(args.faults.cutBlocks[0], isCut ? 1 : 0), fetchAdd(args.faults.straySamples[0], nLate);
    }
  }
};

} // namespace gputpc::gpu

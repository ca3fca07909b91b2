// Decodes zero-suppressed pages into the image of the pads. A block takes a page:
//
//   one thread walks through its blocks and checks them -> all threads decode one block each
//
// So a page that is broken anywhere leaves nothing in the image.
#pragma once

#include "Clusterizer/GPUPageBlocks.h"

namespace gputpc::gpu {

// Omissions. Only the first piece of a sector counts, as each of its pieces sees all its pages.
struct PageFaults {
  Span<uint32_t> brokenPages, cutBlocks, straySamples;
};

struct GPUTPCPageDecoder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Decoding;
  static constexpr int32_t kMostBlocks = 1280; // a page has room for fewer that hold a sample
  struct GPUSharedMemory {
    uint16_t blockStarts[kMostBlocks];
    int32_t nBlocks;
  };
  struct Args {
    Span<const uint8_t> pages;       // of the piece's sectors
    Span<const uint32_t> pageStarts; // of their endpoints, and their end, in the frame
    Span<const uint8_t> cabling;
    PadImage image;
    PageFaults faults;
    Piece piece;
    uint32_t firstOrbit;
    int32_t timeBins;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t item : GPUblockItems(args.pages.size / GPUTPC_PAGE_BYTES)) {
      const auto page = static_cast<int32_t>(item);
      const PageHeader header(args.pages, page);
      const bool isSound = header.version != 0 && liesAmong(args, header.endpoint, page) && beginsInFrame(args, header.orbit);
      if (iThread == 0) {
        smem.nBlocks = 0;
        if (isSound && mayReachPiece(args, header)) {
          withBlocks(args, header, page, [&](const auto& blocks) { smem.nBlocks = listBlocks(args, blocks, smem); });
        } else if (!isSound && !header.isEmpty) {
          count(args, args.faults.brokenPages, 1);
        }
      }
      GPUbarrier();
      if (iThread < smem.nBlocks) {
        SampleSink sink{args.image,   args.cabling, args.piece, header.sector(), header.region(), firstCrossingOf(args, header),
                        args.timeBins};
        withBlocks(args, header, page, [&](const auto& blocks) {
          for (const uint32_t block : GPUitemsInBlock(smem.nBlocks)) {
            blocks.decode(smem.blockStarts[block], static_cast<int32_t>(block), sink);
          }
        });
        count(args, args.faults.straySamples, sink.nStray);
      }
      GPUbarrier();
    }
  }

  GPUdi() static void count(const Args& args, Span<uint32_t> fault, uint32_t number)
  {
    if (number > 0 && args.piece.firstStrip == 0) {
      fetchAdd(fault[0], number);
    }
  }

  // Whether a page lies among those of the endpoint that it names.
  GPUdi() static bool liesAmong(const Args& args, int32_t endpoint, int32_t page)
  {
    const auto inPiece = static_cast<uint32_t>(endpoint - args.piece.firstSector * kEndpointsInSector);
    const uint32_t inFrame = args.pageStarts[0] + page;
    return inPiece < args.pageStarts.size - 1 && inFrame >= args.pageStarts[inPiece] && inFrame < args.pageStarts[inPiece + 1];
  }

  GPUdi() static bool beginsInFrame(const Args& args, uint32_t orbit)
  {
    return orbit - args.firstOrbit <= static_cast<uint32_t>(args.timeBins * kCrossingsPerBin / kCrossingsPerOrbit);
  }
  GPUdi() static int32_t firstCrossingOf(const Args& args, const PageHeader& header)
  {
    return static_cast<int32_t>(header.orbit - args.firstOrbit) * kCrossingsPerOrbit;
  }
  GPUdi() static bool mayReachPiece(const Args& args, const PageHeader& header)
  {
    constexpr int32_t kLongestPage = 4096; // crossings after its start
    const int32_t first = firstCrossingOf(args, header), last = first + header.start + kLongestPage;
    return args.piece.firstStrip == 0 ||
           (first / kCrossingsPerBin < args.piece.firstBin() + args.piece.nBins() && last / kCrossingsPerBin >= args.piece.firstBin());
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

  template <class Work>
  GPUdi() static void withBlocks(const Args& args, const PageHeader& header, int32_t page, Work work)
  {
    const PageBytes bytes{args.pages, page * GPUTPC_PAGE_BYTES, header.end, carriedOver(args, header, page)};
    if (header.version == 4) {
      work(DenseBlocks{bytes, header});
    } else if (header.version == 3) {
      work(LinkBlocks{bytes, header});
    } else {
      work(RowBlocks{bytes, header});
    }
  }

  // Returns their number, or 0 for a broken page. The header's count of the samples serves as a checksum.
  template <class Blocks>
  GPUdi() static int32_t listBlocks(const Args& args, const Blocks& blocks, GPUsharedref() GPUSharedMemory& smem)
  {
    const bool isCut = blocks.header.runsOn && blocks.bytes.carried == 0 && blocks.header.nBlocks > 0;
    const int32_t nWhole = blocks.header.nBlocks - (isCut ? 1 : 0);
    int32_t at = nWhole <= kMostBlocks ? blocks.header.firstBlock : kBroken, nSamples = 0;
    for (int32_t block = 0; block < nWhole && at != kBroken; block++) {
      smem.blockStarts[block] = static_cast<uint16_t>(at);
      const BlockSize size = blocks.measure(at);
      at = size.next, nSamples += size.nSamples;
    }
    if (at == kBroken || (isCut ? nSamples > blocks.header.nSamples : nSamples != blocks.header.nSamples)) {
      count(args, args.faults.brokenPages, 1);
      return 0;
    }
    count(args, args.faults.cutBlocks, isCut ? 1 : 0);
    return nWhole;
  }
};

} // namespace gputpc::gpu

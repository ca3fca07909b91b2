// One zero-suppressed page of ALICE's readout: its headers, and where its samples go. docs/raw-data.md has the layouts.
// Pages come from hardware, so nothing in one is trusted: each byte is read through byteAt(), which stays inside it.
#pragma once

#include "Clusterizer/GPUPadImage.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

constexpr int32_t kEndpointsInSector = 20, kChannelsInLink = 80;
constexpr int32_t kCrossingsPerOrbit = 3564, kCrossingsPerBin = 8;
constexpr int32_t kReadoutHeaderBytes = 64, kDataHeaderBytes = 16;
constexpr int32_t kBroken = -1; // in place of a place in a page

// The bytes up to `end`, followed by `carried` more from the data of the next page. Beyond them it reads zeros.
struct PageBytes {
  Span<const uint8_t> pages;
  int32_t first, end, carried;

  GPUdi() int32_t size() const { return end + carried; }
  GPUdi() int32_t byteAt(int32_t at) const
  {
    return at < end ? pages[first + at] : at < size() ? pages[first + GPUTPC_PAGE_BYTES + kReadoutHeaderBytes + at - end] : 0;
  }
  GPUdi() int32_t shortAt(int32_t at) const { return byteAt(at) | byteAt(at + 1) << 8; }
  // One of the samples that are packed from `at` on, lowest bit first, in steps of the image.
  GPUdi() uint32_t sampleAt(int32_t at, int32_t index, int32_t bits) const
  {
    return (shortAt(at + (index * bits >> 3)) >> (index * bits & 7) & ((1 << bits) - 1)) << (12 - bits);
  }
};
static_assert(kStepsPerCount == 4, "a sample of 12 bits counts quarters");

// What the two headers of a page say.
struct PageHeader {
  int32_t version; // 1 to 4, or 0 if the headers make no sense
  bool isEmpty, runsOn;
  int32_t endpoint; // counted through all sectors
  int32_t counter;
  uint32_t orbit;
  int32_t start;             // the first bunch crossing, within the orbit
  int32_t nBlocks, nSamples; // that begin on this page
  int32_t firstBlock, end;   // places of the data

  GPUdi() PageHeader(Span<const uint8_t> pages, int32_t page)
  {
    constexpr int32_t kKindOfRows = 15, kKindOfLinks = 21, kKindOfDenseLinks = 22;
    constexpr int32_t kHasTrigger = 1, kRunsOn = 4, kTriggerBytes = 16, kMark = 0xFD;
    const PageBytes bytes{pages, page * GPUTPC_PAGE_BYTES, GPUTPC_PAGE_BYTES, 0};
    const int32_t kind = bytes.byteAt(2) & 63, used = bytes.shortAt(10);
    const bool isReadout = (bytes.byteAt(0) == 6 || bytes.byteAt(0) == 7) && bytes.byteAt(1) == kReadoutHeaderBytes;
    isEmpty = isReadout && used == kReadoutHeaderBytes;
    endpoint = bytes.shortAt(2) >> 6;
    orbit = bytes.shortAt(20) | static_cast<uint32_t>(bytes.shortAt(22)) << 16;
    counter = bytes.shortAt(36);

    const int32_t at = kind == kKindOfDenseLinks ? max(used - kDataHeaderBytes, 0) : kReadoutHeaderBytes;
    const int32_t flags = kind == kKindOfDenseLinks ? bytes.byteAt(at + 12) : 0, offset = bytes.shortAt(at + 8);
    version = bytes.byteAt(at);
    runsOn = (flags & kRunsOn) != 0;
    start = bytes.shortAt(at + 4), nSamples = bytes.shortAt(at + 6);
    nBlocks = kind == kKindOfRows ? bytes.byteAt(at + 1) : bytes.shortAt(at + 10);
    firstBlock = kind == kKindOfRows ? at + kDataHeaderBytes / 2 : kind == kKindOfLinks ? at + kDataHeaderBytes * (1 + offset) : offset;
    end = kind == kKindOfDenseLinks ? at - ((flags & kHasTrigger) != 0 ? kTriggerBytes : 0) : used;

    const bool suitsKind = kind == kKindOfRows ? version == 1 || version == 2
                                               : ((kind == kKindOfLinks && version == 3) || (kind == kKindOfDenseLinks && version == 4)) &&
                                                     bytes.byteAt(at + kDataHeaderBytes - 1) == kMark;
    const bool fits = used <= GPUTPC_PAGE_BYTES && firstBlock >= kReadoutHeaderBytes && firstBlock <= end;
    version = isReadout && suitsKind && fits && bytes.shortAt(at + 2) == endpoint / 2 ? version : 0;
  }

  GPUdi() int32_t sector() const { return endpoint / kEndpointsInSector; }
  GPUdi() int32_t region() const { return endpoint % kEndpointsInSector / 2; }
};

// Takes the samples of one page into the image, and counts those that lie on no pad or outside the frame.
struct SampleSink {
  PadImage image;
  Span<const uint8_t> cabling;
  Piece piece;
  int32_t sector, region;
  int32_t firstCrossing; // of the page's orbit, in the frame
  int32_t timeBins;
  uint32_t nStray = 0;

  GPUdi() int32_t binOf(int32_t crossing) const { return (firstCrossing + crossing) / kCrossingsPerBin; }

  GPUdi() void takeOnPad(int32_t row, int32_t pad, int32_t bin, uint32_t steps)
  {
    if (row < static_cast<int32_t>(image.rows.size) && pad < image.rows[row].pads && bin < timeBins) {
      RowImage(image, piece, sector, row).paint(pad, bin, steps);
    } else {
      nStray++;
    }
  }

  // A front-end card has five chips of 32 inputs, and serves two regions with one link each.
  GPUdi() void takeOnLink(int32_t link, int32_t channel, int32_t bin, uint32_t steps)
  {
    constexpr uint64_t kFirstCards = 0x4733210F00; // a byte per pair of regions
    constexpr uint64_t kHalfChips = 0x5987643210;  // four bits per stream: the 16 inputs that it reads
    const int32_t card = static_cast<int32_t>(kFirstCards >> 8 * (region / 2) & 255) + link;
    const int32_t stream = channel % 10 / 2 + 5 * (region % 2);
    const int32_t input = 16 * static_cast<int32_t>(kHalfChips >> 4 * stream & 15) + channel % 2 + 2 * (channel / 10);
    const uint32_t entry = 2 * (256 * card + input);
    if (link < (region < 2 ? 15 : region < 6 ? 18 : 20) && entry + 1 < cabling.size) {
      takeOnPad(cabling[entry], cabling[entry + 1], bin, steps);
    } else {
      nStray++;
    }
  }
};

} // namespace gputpc::gpu

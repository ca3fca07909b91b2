// One zero-suppressed page of ALICE's readout: its bytes and its headers. docs/raw-data.md has the layouts.
// Pages come from hardware, so nothing in one is trusted: until a block is measured, all reads are kept inside the buffer.
#pragma once

#include "Clusterizer/GPUPadImage.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

constexpr int32_t kRegions = 10, kEndpointsInSector = 2 * kRegions, kChannelsInLink = 80;
constexpr int32_t kCrossingsPerOrbit = 3564, kCrossingsPerBin = 8;
constexpr int32_t kReadoutHeaderBytes = 64, kDataHeaderBytes = 16;
constexpr int32_t kBroken = -1; // in place of a place in a page

// The bits that are set between two bytes. wordAt(byte) gives the word that begins there.
template <class WordAt>
GPUdi() int32_t bitsInWords(uint32_t from, uint32_t to, const WordAt& wordAt)
{
  const auto inWordBefore = [&](uint32_t at) { return countBits(wordAt(at & ~3U) & ((1U << 8 * (at & 3)) - 1)); };
  int32_t bits = inWordBefore(to) - inWordBefore(from);
  uint32_t at = from & ~3U;
  GPUnounroll() for (; at + 16 <= to; at += 16)
  {
    bits += countBits(wordAt(at)) + countBits(wordAt(at + 4)) + countBits(wordAt(at + 8)) + countBits(wordAt(at + 12));
  }
  GPUnounroll() for (; at + 4 <= to; at += 4) { bits += countBits(wordAt(at)); }
  return bits;
}

// The bytes of a page from `first` on. From `end` on they are the data of the next page.
struct PageBytes {
  Span<const uint8_t> pages;
  uint32_t first;
  int32_t end;

  GPUdi() int32_t byteAt(int32_t at) const
  {
    const uint32_t onNextPage = (first / GPUTPC_PAGE_BYTES + 1) * GPUTPC_PAGE_BYTES + kReadoutHeaderBytes - end;
    return pages[min((at < end ? first : onNextPage) + at, pages.size - 1)];
  }
  GPUdi() int32_t shortAt(int32_t at) const { return byteAt(at) | byteAt(at + 1) << 8; }
};

// The bytes of a block that has been measured, and found to lie within them.
struct BlockBytes {
  Span<const uint8_t> bytes;
  uint32_t first;

  GPUdi() int32_t byteAt(int32_t at) const { return bytes[first + at]; }
  GPUdi() int32_t shortAt(int32_t at) const
  {
    GPUglobalref() const uint8_t* high = &bytes[first + at + 1];
    return high[-1] | high[0] << 8;
  }
  GPUdi() int32_t bitsBetween(int32_t from, int32_t to) const
  {
    return from < to ? bitsInWords(first + from, first + to, [&](uint32_t at) { return wordAt(bytes, at); }) : 0;
  }
  // One of the samples that are packed from `at` on, lowest bit first, in steps of the image.
  GPUdi() uint32_t sampleAt(int32_t at, int32_t index, int32_t bits) const
  {
    return (shortAt(at + (index * bits >> 3)) >> (index * bits & 7) & ((1 << bits) - 1)) << (12 - bits);
  }
};
static_assert(kStepsPerCount == 4, "a sample of 12 bits counts quarters");

// A page in shared memory: its data, followed by enough of the next page's for the head of any block.
struct PageCopy {
  static constexpr int32_t kFromNextPage = 256, kWords = (GPUTPC_PAGE_BYTES + kFromNextPage) / 4;
  GPUsharedref() const uint32_t* words;

  GPUdi() int32_t byteAt(int32_t at) const { return reinterpret_cast<GPUsharedref() const uint8_t*>(words)[min(at, 4 * kWords - 1)]; }
  GPUdi() int32_t shortAt(int32_t at) const { return byteAt(at) | byteAt(at + 1) << 8; }
  // Both lie within the copy.
  GPUdi() int32_t bitsBetween(int32_t from, int32_t to) const
  {
    return bitsInWords(from, to, [&](uint32_t at) { return words[at / 4]; });
  }
};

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
    const PageBytes bytes{pages, static_cast<uint32_t>(page) * GPUTPC_PAGE_BYTES, GPUTPC_PAGE_BYTES};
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

} // namespace gputpc::gpu

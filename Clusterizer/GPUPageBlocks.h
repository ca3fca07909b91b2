// The blocks of a page, in its three layouts. A block's samples are all of one time bin. Each layout has three functions:
//   measure(at): where the block ends, or kBroken, and how many samples this one has
//   crossingOf(at, index, start): its bunch crossing within the orbit, given the page's start
//   decode(sink, share, headBytes): for a block that has been measured, and with which the bytes begin. `share` is one thread's rows or
//   links
#pragma once

#include "Clusterizer/GPUPage.h"

namespace gputpc::gpu {

struct BlockSize {
  int32_t next, nSamples;
  int32_t headBytes = 0; // before the samples, where it takes a walk to know them
};

struct BlockShare {
  int32_t first, step;
};

// Versions 1 and 2. A block is a time bin:  a mask of rows | their places | for each row: runs of pads, samples.
template <class Bytes>
struct RowBlocks {
  Bytes bytes;
  int32_t version;

  GPUdi() int32_t sampleBits() const { return version == 1 ? 10 : 12; }
  GPUdi() uint32_t rowsAt(int32_t at) const { return bytes.shortAt(at) & 0x7FFF; }
  GPUdi() int32_t firstRowAfter(int32_t at) const { return at + 2 * max(countBits(rowsAt(at)), 1); }
  // A row begins with its number of runs. Each run has its first pad, and the row's samples up to its end.
  GPUdi() int32_t samplesOfRow(int32_t at) const { return bytes.byteAt(at) > 0 ? bytes.byteAt(at + 2 * bytes.byteAt(at)) : 0; }
  GPUdi() int32_t firstSampleOfRow(int32_t at) const { return at + 1 + 2 * bytes.byteAt(at); }
  GPUdi() int32_t endOfRow(int32_t at) const { return firstSampleOfRow(at) + (samplesOfRow(at) * sampleBits() + 7) / 8; }

  GPUdi() BlockSize measure(int32_t at) const
  {
    BlockSize size{firstRowAfter(at), 0};
    for (int32_t left = countBits(rowsAt(at)); left > 0; left--) {
      size = {endOfRow(size.next), size.nSamples + samplesOfRow(size.next)};
    }
    return size;
  }
  GPUdi() static int32_t crossingOf(int32_t /*at*/, int32_t index, int32_t start) { return start + index * kCrossingsPerBin; }

  template <class Sink>
  GPUdi() void decode(Sink& sink, BlockShare share, int32_t /*headBytes*/) const
  {
    const int32_t rowsInRegion = firstRowOf(sink.region + 1) - firstRowOf(sink.region);
    const int32_t firstRow = firstRowOf(sink.region) + (bytes.shortAt(0) >> 15) * (rowsInRegion / 2);
    int32_t row = firstRowAfter(0), index = 0;
    for (const int32_t rowInHalf : bitsIn(rowsAt(0))) {
      const int32_t samplesAt = firstSampleOfRow(row), nSamples = index++ % share.step == share.first ? samplesOfRow(row) : 0;
      for (int32_t run = row + 1, sample = 0; run < samplesAt; run += 2) {
        for (int32_t pad = bytes.byteAt(run), end = min(bytes.byteAt(run + 1), nSamples); sample < end; pad++, sample++) {
          sink.takeOnPad(firstRow + rowInHalf, pad, bytes.sampleAt(samplesAt, sample, sampleBits()));
        }
      }
      row = endOfRow(row);
    }
  }

  GPUdi() static int32_t firstRowOf(int32_t region)
  {
    constexpr uint64_t kOfLower = 0x3F30201100, kOfUpper = 0x988C7F716151; // a byte per region
    return static_cast<int32_t>((region < 5 ? kOfLower >> 8 * region : kOfUpper >> 8 * (region - 5)) & 255);
  }
};

// Version 3. A block is one link in one time bin:  16 bytes with a mask of channels | samples, five to 8 bytes.
template <class Bytes>
struct LinkBlocks {
  static constexpr int32_t kWord = 16, kGroups = kChannelsInLink / 8;
  Bytes bytes;

  GPUdi() BlockSize measure(int32_t at) const
  {
    constexpr int32_t kMark = 0xFC, kSamplesInWord = 10;
    const int32_t words = bytes.byteAt(at + 11) >> 4, next = at + kWord * (1 + words);
    int32_t nSamples = 0;
    GPUunroll() for (int32_t group = 0; group < kGroups; group++) { nSamples += countBits(bytes.byteAt(at + group)); }
    return {bytes.byteAt(at + kWord - 1) == kMark && nSamples <= kSamplesInWord * words ? next : kBroken, nSamples};
  }
  GPUdi() int32_t crossingOf(int32_t at, int32_t /*index*/, int32_t start) const { return start + (bytes.shortAt(at + 10) & 0xFFF); }

  template <class Sink>
  GPUdi() void decode(Sink& sink, BlockShare share, int32_t /*headBytes*/) const
  {
    const int32_t link = bytes.byteAt(13);
    for (int32_t group = 0, sample = 0; share.first == 0 && group < kGroups; group++) {
      for (const int32_t channel : bitsIn(bytes.byteAt(group))) {
        sink.take(sink.cellOf(link, 8 * group + channel), bytes.sampleAt(kWord + 8 * (sample / 5), sample % 5, 12));
        sample++;
      }
    }
  }
};

// Version 4. A block is a time bin:  the number of links | for each: its groups of channels, their masks | all samples.
template <class Bytes>
struct DenseBlocks {
  Bytes bytes;

  struct Link {
    int32_t number;
    uint32_t groups; // a bit for each that has a mask
    int32_t firstMask, end;
    int32_t headBits; // those that are set before the masks
  };
  GPUdi() Link linkAt(int32_t at) const
  {
    constexpr int32_t kHasAllGroups = 32;
    const int32_t head = bytes.byteAt(at), more = bytes.byteAt(at + 1);
    const bool hasAll = (head & kHasAllGroups) != 0;
    const uint32_t groups = hasAll ? 0x3FF : head >> 6 << 8 | more;
    const int32_t firstMask = at + (hasAll ? 1 : 2);
    return {head & 31, groups, firstMask, firstMask + countBits(groups), countBits(hasAll ? head : head << 8 | more)};
  }
  GPUdi() int32_t linksAt(int32_t at) const { return bytes.byteAt(at) & 15; }

  // Of so many links from `at` on.
  GPUdi() BlockSize skipLinks(int32_t at, int32_t count) const
  {
    int32_t next = at, headBits = 0;
    for (; count > 0; count--) {
      const Link link = linkAt(next);
      next = link.end, headBits += link.headBits;
    }
    return {next, bytes.bitsBetween(at, next) - headBits};
  }

  GPUdi() BlockSize measure(int32_t at) const
  {
    const BlockSize links = skipLinks(at + 2, linksAt(at));
    return {links.next + (12 * links.nSamples + 7) / 8, links.nSamples, links.next - at};
  }
  GPUdi() int32_t crossingOf(int32_t at, int32_t /*index*/, int32_t /*start*/) const { return bytes.shortAt(at) >> 4; }

  template <class Sink>
  GPUdi() void decode(Sink& sink, BlockShare share, int32_t headBytes) const
  {
    const int32_t nLinks = linksAt(0);
    for (int32_t own = share.first, next = 2, sample = 0; own < nLinks; own += share.step) {
      const BlockSize skipped = skipLinks(next, min(own, share.step - 1));
      const Link link = linkAt(skipped.next);
      next = link.firstMask, sample += skipped.nSamples;
      uint32_t masks[3] = {}; // one loop over a word's channels is easier to predict than one per group
      GPUunroll() for (int32_t group = 0; group < kChannelsInLink / 8; group++)
      {
        const uint32_t isThere = link.groups >> group & 1;
        masks[group / 4] |= bytes.byteAt(next) * isThere << 8 * (group % 4), next += static_cast<int32_t>(isThere);
      }
      GPUunroll() for (int32_t word = 0; word < 3; word++)
      {
        while (masks[word] != 0) {
          takeSome(sink, link.number, 32 * word, masks[word], headBytes, sample);
        }
      }
    }
  }

  // A GPU reads a few samples and their cells before it needs the first, which hides the wait.
  template <class Sink>
  GPUdi() void takeSome(Sink& sink, int32_t link, int32_t firstChannel, uint32_t& mask, int32_t headBytes, int32_t& sample) const
  {
    constexpr int32_t kAtOnce = kLanes < NativeFloat >> 1 ? 1 : 4;
    const int32_t count = min(countBits(mask), kAtOnce);
    uint32_t cells[kAtOnce] = {}, steps[kAtOnce] = {};
    GPUunroll() for (int32_t i = 0; i < kAtOnce; i++)
    {
      if (i < count) {
        cells[i] = sink.cellOf(link, firstChannel + *bitsIn(mask)), steps[i] = bytes.sampleAt(headBytes, sample++, 12);
        mask &= mask - 1;
      }
    }
    GPUunroll() for (int32_t i = 0; i < kAtOnce; i++)
    {
      if (i < count) {
        sink.take(cells[i], steps[i]);
      }
    }
  }
};

template <class Bytes, class Work>
GPUdi() void withLayout(int32_t version, const Bytes bytes, Work work)
{
  if (version == 4) {
    work(DenseBlocks<Bytes>{bytes});
  } else if (version == 3) {
    work(LinkBlocks<Bytes>{bytes});
  } else {
    work(RowBlocks<Bytes>{bytes, version});
  }
}

// A block that has been measured.
struct alignas(16) PageBlock {
  static constexpr uint32_t kIsJoined = 1U << 31, kMostJoinedBytes = 2048;
  uint32_t first; // its byte among the pages. One that runs on to the next page is joined in a buffer of its own
  int32_t bin;    // kBroken if it is to be skipped
  uint8_t version, region;
  int16_t sector, headBytes;
};

// Blocks are sorted by sector and time bin.
struct BlockOrder {
  int32_t firstSector, timeBins;

  GPUdi() int32_t placeOf(int32_t sector, int32_t bin) const { return (sector - firstSector) * timeBins + bin; }
};

} // namespace gputpc::gpu

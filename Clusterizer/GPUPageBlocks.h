// The blocks of a page, in its three layouts. Each has two functions:
//   measure(at): where the next block begins, or kBroken, and how many samples this one has
//   decode(at, index, sink): for a block that has been measured
#pragma once

#include "Clusterizer/GPUPage.h"

namespace gputpc::gpu {

struct BlockSize {
  int32_t next, nSamples;
};

// Versions 1 and 2. A block is a time bin:  a mask of rows | their places | for each row: runs of pads, samples.
struct RowBlocks {
  PageBytes bytes;
  PageHeader header;

  GPUdi() int32_t sampleBits() const { return header.version == 1 ? 10 : 12; }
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
    return {size.next <= bytes.size() ? size.next + size.next % 2 : kBroken, size.nSamples};
  }

  GPUdi() void decode(int32_t at, int32_t index, SampleSink& sink) const
  {
    const int32_t rowsInRegion = firstRowOf(sink.region + 1) - firstRowOf(sink.region), bin = sink.binOf(header.start) + index;
    const int32_t firstRow = firstRowOf(sink.region) + (bytes.shortAt(at) >> 15) * (rowsInRegion / 2);
    int32_t row = firstRowAfter(at);
    for (const int32_t rowInHalf : bitsIn(rowsAt(at))) {
      const int32_t samplesAt = firstSampleOfRow(row), nSamples = samplesOfRow(row);
      for (int32_t run = row + 1, sample = 0; run < samplesAt; run += 2) {
        for (int32_t pad = bytes.byteAt(run), end = min(bytes.byteAt(run + 1), nSamples); sample < end; pad++, sample++) {
          sink.takeOnPad(firstRow + rowInHalf, pad, bin, bytes.sampleAt(samplesAt, sample, sampleBits()));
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
struct LinkBlocks {
  static constexpr int32_t kWord = 16, kGroups = kChannelsInLink / 8;
  PageBytes bytes;
  PageHeader header;

  GPUdi() BlockSize measure(int32_t at) const
  {
    constexpr int32_t kMark = 0xFC, kSamplesInWord = 10;
    const int32_t words = bytes.byteAt(at + 11) >> 4, next = at + kWord * (1 + words);
    int32_t nSamples = 0;
    GPUunroll() for (int32_t group = 0; group < kGroups; group++) { nSamples += countBits(bytes.byteAt(at + group)); }
    return {bytes.byteAt(at + kWord - 1) == kMark && nSamples <= kSamplesInWord * words && next <= bytes.size() ? next : kBroken, nSamples};
  }

  GPUdi() void decode(int32_t at, int32_t /*index*/, SampleSink& sink) const
  {
    const int32_t bin = sink.binOf(header.start + (bytes.shortAt(at + 10) & 0xFFF)), link = bytes.byteAt(at + 13);
    for (int32_t group = 0, sample = 0; group < kGroups; group++) {
      for (const int32_t channel : bitsIn(bytes.byteAt(at + group))) {
        sink.takeOnLink(link, 8 * group + channel, bin, bytes.sampleAt(at + kWord + 8 * (sample / 5), sample % 5, 12));
        sample++;
      }
    }
  }
};

// Version 4. A block is a time bin:  the number of links | for each: its groups of channels, their masks | all samples.
struct DenseBlocks {
  PageBytes bytes;
  PageHeader header;

  struct Link {
    int32_t number;
    uint32_t groups; // a bit for each that has a mask
    int32_t firstMask, end;
  };
  GPUdi() Link linkAt(int32_t at) const
  {
    constexpr int32_t kHasAllGroups = 32;
    const int32_t head = bytes.byteAt(at), firstMask = at + ((head & kHasAllGroups) != 0 ? 1 : 2);
    const uint32_t groups = (head & kHasAllGroups) != 0 ? 0x3FF : head >> 6 << 8 | bytes.byteAt(at + 1);
    return {head & 31, groups, firstMask, firstMask + countBits(groups)};
  }
  GPUdi() int32_t linksAt(int32_t at) const { return bytes.byteAt(at) & 15; }

  GPUdi() BlockSize measure(int32_t at) const
  {
    int32_t next = at + 2, nSamples = 0;
    for (int32_t left = linksAt(at); left > 0; left--) {
      const Link link = linkAt(next);
      for (next = link.firstMask; next < link.end; next++) {
        nSamples += countBits(bytes.byteAt(next));
      }
    }
    next += (12 * nSamples + 7) / 8;
    return {next <= bytes.size() ? next : kBroken, nSamples};
  }

  GPUdi() void decode(int32_t at, int32_t /*index*/, SampleSink& sink) const
  {
    const int32_t bin = sink.binOf(bytes.shortAt(at) >> 4);
    int32_t samplesAt = at + 2;
    for (int32_t left = linksAt(at); left > 0; left--) {
      samplesAt = linkAt(samplesAt).end;
    }
    for (int32_t next = at + 2, sample = 0; next < samplesAt;) {
      const Link link = linkAt(next);
      next = link.firstMask;
      uint32_t masks[3] = {}; // one loop over a word's channels is easier to predict than one per group
      for (const int32_t group : bitsIn(link.groups)) {
        const uint32_t mask = static_cast<uint32_t>(bytes.byteAt(next++)) << 8 * (group % 4);
        GPUunroll() for (int32_t word = 0; word < 3; word++) { masks[word] |= group / 4 == word ? mask : 0; }
      }
      GPUunroll() for (int32_t word = 0; word < 3; word++)
      {
        for (const int32_t channel : bitsIn(masks[word])) {
          sink.takeOnLink(link.number, 32 * word + channel, bin, bytes.sampleAt(samplesAt, sample++, 12));
        }
      }
    }
  }
};

} // namespace gputpc::gpu

// The samples of a few sectors over a stretch of time, as one image of (time bin, pad) for each row.
// Decoders paint it in any order, and the cluster finder reads it in tiles.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Detector/GPUParam.h"

namespace gputpc::gpu {

constexpr int32_t kStepsPerCount = 4; // a cell counts quarters of an ADC count, in 16 bits
constexpr int32_t kPadsInGroup = 16;  // a row is filled up to whole groups, which the widest lanes read at once

// A tile is the core, whose clusters one block finds, and a margin that it only looks at. Cores start at multiples of their size,
// so the tiles of a frame are the same however it is cut into pieces.
constexpr int32_t kCorePads = 144, kMarginPads = 16;
constexpr int32_t kCoreBins = 64, kMarginBins = 10;

// The part of a frame that is in the image.
struct Piece {
  int32_t firstSector, nSectors;
  int32_t firstStrip, nStrips; // a strip is kCoreBins long. The image has one more at each end, for the margins

  GPUhd() int32_t firstBin() const { return (firstStrip - 1) * kCoreBins; }
  GPUhd() int32_t nBins() const { return (nStrips + 2) * kCoreBins; }
  GPUhd() bool owns(int32_t bin) const { return bin >= firstStrip * kCoreBins && bin < (firstStrip + nStrips) * kCoreBins; }
};

struct RowLayout {
  int32_t pads;
  int32_t groupsBefore, groups; // of kPadsInGroup pads, in one time bin of one sector
};

struct PadImage {
  Span<uint32_t> words; // two cells each: [sector][row][time bin][pad]
  Span<uint8_t> isUsed; // [sector][row][strip]: it has a sample. The others are neither read nor wiped
  Span<const RowLayout> rows;
};

// One row of an image.
struct RowImage {
  static constexpr int32_t kWordsInGroup = kPadsInGroup / 2;

  PadImage image;
  int32_t pads, wordsInBin;
  int32_t firstBin, nBins;
  int32_t firstWord, firstFlag;

  GPUdi() RowImage(const PadImage& whole, Piece piece, int32_t sector, int32_t row)
      : image(whole), firstBin(piece.firstBin()), nBins(piece.nBins())
  {
    const auto nRows = static_cast<int32_t>(whole.rows.size);
    const RowLayout own = whole.rows[row], last = whole.rows[nRows - 1];
    const int32_t sectorsBefore = sector - piece.firstSector;
    pads = own.pads, wordsInBin = own.groups * kWordsInGroup;
    firstWord = (sectorsBefore * (last.groupsBefore + last.groups) + own.groupsBefore) * kWordsInGroup * nBins;
    firstFlag = (sectorsBefore * nRows + row) * (piece.nStrips + 2);
  }

  GPUdi() bool has(int32_t pad, int32_t bin) const { return pad >= 0 && pad < pads && bin >= firstBin && bin < firstBin + nBins; }
  GPUdi() int32_t wordOf(int32_t pad, int32_t bin) const { return firstWord + (bin - firstBin) * wordsInBin + (pad >> 1); }
  GPUdi() int32_t flagOf(int32_t bin) const { return firstFlag + (bin - firstBin) / kCoreBins; }
  GPUdi() static int32_t cellIn(uint32_t word, int32_t pad) { return static_cast<int32_t>(word >> (16 * (pad & 1)) & 0xFFFF); }
  GPUdi() GPUglobalref() const uint16_t* cellsFrom(int32_t pad, int32_t bin) const
  {
    return reinterpret_cast<GPUglobalref() const uint16_t*>(&image.words[wordOf(pad, bin)]) + (pad & 1);
  }

  // 0 outside.
  GPUdi() int32_t at(int32_t pad, int32_t bin) const { return has(pad, bin) ? cellIn(image.words[wordOf(pad, bin)], pad) : 0; }

  // Returns whether the cell had a sample already. The two are then mixed bit by bit, so that their order leaves no trace.
  GPUdi() bool paint(int32_t pad, int32_t bin, uint32_t steps) const
  {
    if (!has(pad, bin) || steps == 0) {
      return false;
    }
    if (image.isUsed[flagOf(bin)] == 0) {
      image.isUsed[flagOf(bin)] = 1;
    }
    return cellIn(setBits(image.words[wordOf(pad, bin)], steps << (16 * (pad & 1))), pad) != 0;
  }
};

// Empties the image for the next piece. A block takes one strip of one row.
struct GPUPadImageWiper : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Decoding;
  struct Args {
    PadImage image;
    Piece piece;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const int32_t nRows = param.detector.nRows, nStrips = args.piece.nStrips + 2;
    for (const uint32_t flag : GPUblockItems(args.piece.nSectors * nRows * nStrips)) {
      if (args.image.isUsed[flag] != 0) {
        const int32_t sectorRow = static_cast<int32_t>(flag) / nStrips, strip = static_cast<int32_t>(flag) % nStrips;
        const RowImage row(args.image, args.piece, args.piece.firstSector + sectorRow / nRows, sectorRow % nRows);
        for (const uint32_t word : GPUitemsInBlock(kCoreBins * row.wordsInBin).from(row.wordOf(0, row.firstBin + strip * kCoreBins))) {
          args.image.words[word] = 0;
        }
      }
    }
  }
};

} // namespace gputpc::gpu

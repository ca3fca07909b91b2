// The samples of a few sectors over a stretch of time, as one image of (time bin, pad) for each row.
// Decoders paint it in any order. A row's pads are filled up to whole columns, and an empty column follows:
//
//   time bin t       | 0 .. 7 | 8 .. 15 | 16 17 . . | empty |        So a reader may go 8 pads beyond either end of a row.
//   time bin t + 1   | 0 .. 7 | ...
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Detector/GPUParam.h"

namespace gputpc::gpu {

constexpr int32_t kStepsPerCount = 4; // a cell counts quarters of an ADC count, in 16 bits
constexpr int32_t kColumnPads = 8, kStripBins = 32;

// The part of a frame whose clusters are found together. The image also has a margin at each end, which is wider than the reach
// of all steps together. So the clusters are the same however a frame is cut into pieces.
struct Piece {
  static constexpr int32_t kMarginStrips = 2;
  int32_t firstSector, nSectors;
  int32_t firstStrip, nStrips;

  GPUhd() int32_t stripsInImage() const { return nStrips + 2 * kMarginStrips; }
  GPUhd() int32_t firstBin() const { return (firstStrip - kMarginStrips) * kStripBins; }
  GPUhd() int32_t nBins() const { return stripsInImage() * kStripBins; }
  GPUhd() bool has(int32_t bin) const { return bin >= firstBin() && bin < firstBin() + nBins(); }
  GPUhd() bool owns(int32_t bin) const { return bin >= firstStrip * kStripBins && bin < (firstStrip + nStrips) * kStripBins; }
  GPUhd() int32_t stripOf(int32_t sector, int32_t bin) const
  {
    return (sector - firstSector) * stripsInImage() + (bin - firstBin()) / kStripBins;
  }
};

template <class F>
struct alignas(kFourWords<F>) RowLayout {
  Int<F> pads, columns;
  Int<F> columnsBefore, columnsInSector;
};

// The cells of one column in one time bin.
template <class F>
struct alignas(kFourWords<F>) Octet {
  Int<F> a, b, c, d;

  GPUdi() Int<F> operator[](int32_t pad) const { return (pad < 2 ? a : pad < 4 ? b : pad < 6 ? c : d) >> 16 * (pad % 2) & 0xFFFF; }
};

struct PadImage {
  static constexpr int32_t kWordsInOctet = 4;
  Span<uint32_t> words; // two cells each: [sector][row][time bin][pad]
  Span<uint8_t> isUsed; // by Piece::stripOf(): it has a sample. The others are not searched
  Span<const RowLayout<float>> rows;
  Span<const uint16_t> rowOfColumn; // in a sector

  GPUdi() int32_t columnsInSector() const { return static_cast<int32_t>(rowOfColumn.size); }
  GPUdi() Span<const Octet<float>> octets() const
  {
    return {reinterpret_cast<GPUglobalref() const Octet<float>*>(words.data), words.size / kWordsInOctet, 0};
  }
};

// One row of an image.
template <class F>
struct RowImage {
  using I = Int<F>;
  Span<const Octet<float>> octets;
  I pads, columns;
  I firstColumn; // counted through the piece
  I origin;      // the octet that time bin 0 would begin with

  GPUdi() RowImage(const PadImage& image, Piece piece, I sector, I row) : octets(image.octets())
  {
    const RowLayout<F> layout = gather(image.rows, row);
    pads = layout.pads, columns = layout.columns;
    firstColumn = (sector - piece.firstSector) * layout.columnsInSector + layout.columnsBefore;
    origin = firstColumn * piece.nBins() - piece.firstBin() * columns;
  }

  GPUdi() Octet<F> octetAt(I column, I bin) const { return gather(octets, origin + bin * columns + column); }
  GPUdi() void prefetchOnGPU(I column, I bin) const
  {
    if constexpr (kLanes<F> == 1) {
      prefetchLine(octets, origin + bin * columns + column);
    }
  }
  GPUdi() I cellOf(I pad, I bin) const { return (origin + bin * columns) * kColumnPads + pad; }
  GPUdi() I at(I pad, I bin) const
  {
    const auto cells = reinterpret_cast<GPUglobalref() const uint16_t*>(octets.data);
    return gather(Span<const uint16_t>{cells, octets.size * kColumnPads, 0}, cellOf(pad, bin));
  }

  // Eight cells from any pad on. A GPU reads only whole octets, so two are shifted by four, two and one cells.
  GPUdi() Octet<F> octetFrom(I pad, I bin) const
  {
    if constexpr (kLanes < F >> 1) {
      return gatherUnaligned(octets, cellOf(pad, bin));
    }
    const Octet<F> low = octetAt(pad >> 3, bin), high = octetAt((pad >> 3) + 1, bin);
    I words[8] = {low.a, low.b, low.c, low.d, high.a, high.b, high.c, high.d};
    GPUunroll() for (int32_t i = 0; i < 6; i++) { assignIf((pad & 4) != 0, words[i], words[i + 2]); }
    GPUunroll() for (int32_t i = 0; i < 5; i++) { assignIf((pad & 2) != 0, words[i], words[i + 1]); }
    GPUunroll() for (int32_t i = 0; i < 4; i++) { assignIf((pad & 1) != 0, words[i], (words[i] >> 16 & 0xFFFF) | words[i + 1] << 16); }
    return {words[0], words[1], words[2], words[3]};
  }
};

// For a thread that works its way through the image. Only SIMD code is fast enough to gain from it.
class ImagePrefetcher {
 public:
  template <class F>
  GPUdi() void advanceTo(const RowImage<F>& row, Int<F> bin)
  {
    constexpr int32_t kAhead = 1024, kInCacheLine = 4; // octets
    if constexpr (kLanes<NativeFloat> == 1) {
      return;
    }
    const int32_t now = lane(row.origin + bin * row.columns, 0), end = min(now + kAhead, static_cast<int32_t>(row.octets.size));
    for (mNext = max(mNext, now); mNext < end; mNext += kInCacheLine) {
      GPUprefetch(&row.octets[mNext]);
    }
  }

 private:
  int32_t mNext = 0;
};

} // namespace gputpc::gpu

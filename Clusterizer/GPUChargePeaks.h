// The peaks of a piece: the cells that none of their eight neighbours exceeds.
// They are listed by sector, row, part of the time, column and time bin, which is nearly the order of the image.
#pragma once

#include "Clusterizer/GPUCharges.h"

namespace gputpc::gpu {

constexpr int32_t kPlaceSteps = 64;  // per pad and per time bin, as in gputpc_cluster
constexpr int32_t kClusterReach = 7; // pads or time bins from a cluster's highest peak. Twice that, its width would not fit its field

template <class F>
struct alignas(kFourWords<F>) ChargePeak {
  Int<F> pad, time; // the centre of charge of its cell and the four beside it, in kPlaceSteps. It lies inside the cell
  F height;         // 0 if it is only a noisy pad's
  Int<F> place;     // the sector, above kRowBits of the row

  GPUdi() Int<F> sector() const { return place >> kRowBits; }
  GPUdi() Int<F> row() const { return place & ((1 << kRowBits) - 1); }
  GPUdi() Int<F> topPad() const { return ((pad >> 5) + 1) >> 1; }
  GPUdi() Int<F> topBin() const { return ((time >> 5) + 1) >> 1; }
  GPUdi() Cell top() const { return {topPad(), topBin()}; }
};

constexpr int32_t kPartShift = 4, kPartBins = 1 << kPartShift;

// A box is one column in one part of the time.
template <class F>
GPUdi() Int<F> boxOf(Piece piece, const RowImage<F>& row, Int<F> column, Int<F> bin)
{
  return row.firstColumn * (piece.nBins() / kPartBins) + ((bin - piece.firstBin()) >> kPartShift) * row.columns + column;
}

struct PeakList {
  Span<const ChargePeak<float>> peaks; // with kLanePadding to spare
  Span<const uint32_t> before;         // by box, and one more

  template <class I>
  GPUdi() I countBefore(I box) const
  {
    return min(I(gather(before, box)), I(static_cast<int32_t>(peaks.size - kLanePadding)));
  }
  GPUdi() int32_t count() const { return countBefore(static_cast<int32_t>(before.size) - 1); }

  // Calls visit(isNear, index, peak) for the other peaks whose cells lie inside an ellipse about that of `own`, in the order of the list.
  template <class F, class Visit>
  GPUdi() void forEachNear(Piece piece, const RowImage<F>& row, Int<F> index, const ChargePeak<F>& own, SpotOf<F> reach, Visit visit) const
  {
    using I = Int<F>;
    static_assert(kColumnPads == 1 << 3);
    const I pad = own.topPad(), lastBin = own.topBin() + toInt(reach.bin);
    const I firstColumn = max(pad - toInt(reach.pad), I(0)) >> 3, endColumn = min(((pad + toInt(reach.pad)) >> 3) + 1, row.columns);
    for (I bin = (own.topBin() - toInt(reach.bin)) & -kPartBins; any(bin <= lastBin); bin += kPartBins) {
      const I part = boxOf(piece, row, I(0), min(bin, lastBin)), end = select(bin <= lastBin, countBefore(part + endColumn), I(0));
      for (I next = countBefore(part + firstColumn); any(next < end); next += 1) {
        const ChargePeak<F> other = gather(peaks, min(next, end));
        const F pads = toFloat(other.topPad() - pad), bins = toFloat(other.topBin() - own.topBin());
        const Mask<F> isInside = square(pads * reach.bin) + square(bins * reach.pad) <= square(reach.pad * reach.bin);
        visit(next < end && next != index && other.height > 0 && isInside, next, other);
      }
    }
  }
};

// For each peak, those that may compete for its cells.
struct PeakNeighbours {
  static constexpr int32_t kMost = 12;
  Span<uint8_t> counts;
  Span<int32_t> lists; // [kMost][peaks]

  template <class I, class Slot>
  GPUdi() I entryOf(I peak, Slot slot) const
  {
    return slot * static_cast<int32_t>(counts.size) + peak;
  }
};

} // namespace gputpc::gpu

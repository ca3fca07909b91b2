// Two close tracks and the streak of one inclined track look alike in one row. The rows above and below tell them apart:
//
//      next row        . a b .            . . . . o o
//      this row        . a b .            . . a b . .
//      row before      . a b .            o o . . . .
//                      a pair              a streak
#pragma once

#include "Clusterizer/GPUChargePeaks.h"

namespace gputpc::gpu {

class AdjacentRow {
 public:
  // Places count from the cell of `peak`, in the row beside this one.
  GPUdi() AdjacentRow(Param param, const PadImage& image, Piece piece, const ChargePeak<float>& peak, int32_t row)
      : mImage(image, piece, peak.sector(), row), mBin(peak.topBin())
  {
    const Row<float> own = param.tables.rows[peak.row()], other = param.tables.rows[row];
    mPadScale = (own.padWidth * other.x) / (other.padWidth * own.x);
    mPadShift = 0.5F * toFloat(mImage.pads - 1) + mPadScale * (toFloat(peak.topPad()) - 0.5F * toFloat(image.rows[peak.row()].pads - 1));
  }

  // The tracks may move on together, but only across the line between them: a move along it is what a streak does.
  GPUdi() int32_t chargeAtBoth(Spot a, Spot b) const
  {
    constexpr int32_t kLongestMove = 2;
    const Cell cellA = cellAt(a), cellB = cellAt(b), across = stepAcross(a, b);
    int32_t most = 0;
    GPUunroll() for (int32_t steps = -kLongestMove; steps <= kLongestMove; steps++)
    {
      most = max(most, min(chargeBeside(cellA, across, steps), chargeBeside(cellB, across, steps)));
    }
    return most;
  }

  // Where a streak from `from` through `to` goes on. It is one to three times as long as their distance.
  GPUdi() int32_t chargeBeyond(Spot from, Spot to) const
  {
    const Cell nearer = cellAt(to + (to - from)), further = cellAt(to + (to - from) * 1.5F), across = stepAcross(from, to);
    return max(max(chargeBeside(nearer, across, -1), chargeBeside(nearer, across, 1)),
               max(chargeBeside(nearer, across, 0), chargeBeside(further, across, 0)));
  }

 private:
  // Along a line from the beam. It stays far enough inside the image for the steps beside it.
  GPUdi() Cell cellAt(Spot spot) const
  {
    constexpr float kMostPadsOutside = 4, kMostBins = 24;
    return {toInt(nearestWhole(clamp(fma(mPadScale, spot.pad, mPadShift), -kMostPadsOutside, toFloat(mImage.pads) + kMostPadsOutside))),
            mBin + toInt(nearestWhole(clamp(spot.bin, -kMostBins, kMostBins)))};
  }
  GPUdi() static Cell stepAcross(Spot a, Spot b) { return abs(a.pad - b.pad) >= abs(a.bin - b.bin) ? Cell{0, 1} : Cell{1, 0}; }
  GPUdi() int32_t chargeBeside(Cell cell, Cell step, int32_t steps) const
  {
    return mImage.at(cell.pad + steps * step.pad, cell.bin + steps * step.bin);
  }

  RowImage<float> mImage;
  int32_t mBin;
  float mPadScale, mPadShift;
};

// The charges that speak for each reading of two places near a peak. The first and the last row have one neighbour, which does for both.
struct AdjacentRows {
  static constexpr float kLeastForPair = 0.15F, kLeastForStreak = 0.35F; // of the charge in this row; a streak is sought in more cells

  bool isAtEnd;
  AdjacentRow inner, outer;

  GPUdi() AdjacentRows(Param param, const PadImage& image, Piece piece, const ChargePeak<float>& peak)
      : isAtEnd(peak.row() == 0 || peak.row() == param.detector.nRows - 1),
        inner(param, image, piece, peak, peak.row() + (peak.row() == 0 ? 1 : -1)),
        outer(param, image, piece, peak, peak.row() + (peak.row() == param.detector.nRows - 1 ? -1 : 1))
  {
  }

  GPUdi() float ofPair(Spot a, Spot b) const { return toFloat(min(inner.chargeAtBoth(a, b), outer.chargeAtBoth(a, b))); }
  GPUdi() float ofStreak(Spot a, Spot b) const
  {
    const int32_t innerA = inner.chargeBeyond(b, a), innerB = inner.chargeBeyond(a, b);
    return toFloat(isAtEnd ? max(innerA, innerB) : max(min(innerA, outer.chargeBeyond(a, b)), min(innerB, outer.chargeBeyond(b, a))));
  }
};

} // namespace gputpc::gpu

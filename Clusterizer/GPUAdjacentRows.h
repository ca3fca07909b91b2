// Two close tracks and the streak of one inclined track look alike in one row. The rows above and below tell them apart:
//
//      next row        . a b .            . . . . o o
//      this row        . a b .            . . a b . .
//      row before      . a b .            o o . . . .
//                      a pair              a streak
#pragma once

#include "Clusterizer/GPUChargeTile.h"

namespace gputpc::gpu {

class AdjacentRow {
 public:
  GPUdi() AdjacentRow(Param param, const ChargeTile& tile, Piece piece, int32_t row)
      : mImage(tile.image.image, piece, tile.sector, row), mFirstBin(tile.firstBin)
  {
    const Row<float> own = param.detector.rows[tile.row], other = param.detector.rows[row];
    mPadScale = (own.padWidth * other.x) / (other.padWidth * own.x);
    mPadShift = 0.5F * toFloat(mImage.pads - 1) + mPadScale * (toFloat(tile.firstPad) - 0.5F * toFloat(tile.image.pads - 1));
  }

  // The tracks may move on together, but only across the line between them: a move along it is what a streak does.
  GPUdi() int32_t chargeAtBoth(Spot a, Spot b) const
  {
    constexpr int32_t kLongestMove = 2;
    const Cell cellA = cellAt(a), cellB = cellAt(b), across = stepAcross(a, b);
    int32_t most = 0;
    for (int32_t steps = -kLongestMove; steps <= kLongestMove; steps++) {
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
  // From a place in the tile, along a line from the beam.
  GPUdi() Cell cellAt(Spot spot) const
  {
    return {toInt(nearestWhole(clamp(fma(mPadScale, spot.pad, mPadShift), -1, 1e4F))), mFirstBin + toInt(nearestWhole(spot.bin))};
  }
  GPUdi() static Cell stepAcross(Spot a, Spot b) { return abs(a.pad - b.pad) >= abs(a.bin - b.bin) ? Cell{0, 1} : Cell{1, 0}; }
  GPUdi() int32_t chargeBeside(Cell cell, Cell step, int32_t steps) const
  {
    return mImage.at(cell.pad + steps * step.pad, cell.bin + steps * step.bin);
  }

  RowImage mImage;
  int32_t mFirstBin;
  float mPadScale, mPadShift;
};

// The charges that speak for each reading of two places of a tile. The first and the last row have one neighbour, which does for both.
struct AdjacentRows {
  static constexpr float kLeastForPair = 0.15F, kLeastForStreak = 0.35F; // of the charge in this row; a streak is sought in more cells

  bool isAtEnd;
  AdjacentRow inner, outer;

  GPUdi() AdjacentRows(Param param, const ChargeTile& tile, Piece piece)
      : isAtEnd(tile.row == 0 || tile.row == param.detector.nRows - 1),
        inner(param, tile, piece, tile.row + (tile.row == 0 ? 1 : -1)),
        outer(param, tile, piece, tile.row + (tile.row == param.detector.nRows - 1 ? -1 : 1))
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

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
    const int32_t inTime = abs(a.pad - b.pad) >= abs(a.bin - b.bin) ? 1 : 0, reach = KNOBI(0, 2);
    const ChargePeak cellA = cellAt(a), cellB = cellAt(b);
    int32_t most = 0;
    for (int32_t step = -reach; step <= reach; step++) {
      const int32_t pads = step * (1 - inTime), bins = step * inTime;
      most = max(most, min(at(cellA.pad + pads, cellA.bin + bins), at(cellB.pad + pads, cellB.bin + bins)));
    }
    return most;
  }

  // Where a streak from `from` through `to` goes on.
  GPUdi() int32_t chargeBeyond(Spot from, Spot to) const
  {
    const ChargePeak near = cellAt(to + (to - from) * KNOB(1, 1.F)), far = cellAt(to + (to - from) * KNOB(2, 1.5F));
    const int32_t inTime = abs(from.pad - to.pad) >= abs(from.bin - to.bin) ? 1 : 0;
    const int32_t beside = KNOB(22, 0) == 0 ? 0 : max(at(near.pad + 1 - inTime, near.bin + inTime), at(near.pad - 1 + inTime, near.bin - inTime));
    return max(max(at(near.pad, near.bin), beside), at(far.pad, far.bin));
  }

 private:
  // From a place in the tile, along a line from the beam.
  GPUdi() ChargePeak cellAt(Spot spot) const
  {
    return {toInt(nearestWhole(clamp(fma(mPadScale, spot.pad, mPadShift), -1, 1e4F))), mFirstBin + toInt(nearestWhole(spot.bin))};
  }
  GPUdi() int32_t at(int32_t pad, int32_t bin) const { return mImage.at(pad, bin); }

  RowImage mImage;
  int32_t mFirstBin;
  float mPadScale, mPadShift;
};

// The charges that speak for each reading of two places of a tile. The first and the last row have one neighbour, which does for both.
struct AdjacentRows {
  bool isAtEnd;
  AdjacentRow inner, outer;

  GPUdi() AdjacentRows(Param param, const ChargeTile& tile, Piece piece)
      : isAtEnd(tile.row == 0 || tile.row == param.detector.nRows - 1),
        inner(param, tile, piece, tile.row + (tile.row == 0 ? 1 : -1)),
        outer(param, tile, piece, tile.row + (tile.row == param.detector.nRows - 1 ? -1 : 1))
  {
  }

  GPUdi() float ofPair(Spot a, Spot b) const
  {
    const int32_t x = inner.chargeAtBoth(a, b), y = outer.chargeAtBoth(a, b);
    return toFloat(min(x, y)) * (1 - KNOB(23, 0)) + KNOB(23, 0) * toFloat(max(x, y));
  }
  GPUdi() float ofStreak(Spot a, Spot b) const
  {
    const int32_t innerA = inner.chargeBeyond(b, a), innerB = inner.chargeBeyond(a, b);
    return toFloat(isAtEnd ? max(innerA, innerB) : max(min(innerA, outer.chargeBeyond(a, b)), min(innerB, outer.chargeBeyond(b, a))));
  }
};

} // namespace gputpc::gpu

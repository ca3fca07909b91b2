// Under a row of long pads, an inclined track leaves a streak that falls apart into several clusters. They lie on one line:
//
//        z ^       o          x  the hit that the follower has found
//          |     x   +        o  the other pieces
//          |   o              +  too far off the line
//          +---------> y
#pragma once

#include "Detector/GPUClusterErrors.h"
#include "Detector/GPUGrid.h"
#include "Detector/GPUTakenHits.h"

namespace gputpc::gpu {

// Where a track expects its streak, in the row's uncorrected coordinates.
template <class F>
struct ExpectedStreak {
  F y;
  Int<F> tick;
  F lengthY, lengthDrift; // signed
  F error;                // of the expected place
};

// The other pieces, the nearest to the first hit first.
struct StreakPieces {
  static constexpr int32_t kMost = kMostHitsInRow - 1;
  int32_t count;
  int32_t hit[kMost];
  float distance[kMost]; // signed, along the line

  GPUdi() static bool isNearer(float a, float b) { return abs(a) != abs(b) ? abs(a) < abs(b) : a < b; }
  GPUdi() void add(int32_t index, float along)
  {
    int32_t place = count;
    for (; place > 0 && isNearer(along, distance[place - 1]); place--) {
      if (place < kMost) {
        hit[place] = hit[place - 1], distance[place] = distance[place - 1];
      }
    }
    if (place < kMost) {
      hit[place] = index, distance[place] = along;
    }
    count = min(count + 1, kMost);
  }
};

// It leaves out taken hits. `reach` is how far off the line a piece may lie.
GPUdi() StreakPieces otherPiecesOf(Param param, const Grid& grid, Span<const Hit<float>> hits, const TakenHits& taken, int32_t firstPiece,
                                   const ExpectedStreak<float>& streak, float reach)
{
  const Hit<float> first = hits[firstPiece];
  const float length = max(hypot(streak.lengthY, streak.lengthDrift), kTiny), cosine = streak.lengthY / length,
              sine = streak.lengthDrift / length;
  const float reachAlong = 0.5F * length + min(streak.error, 0.5F * length);
  const float aside = 2 * reach; // the first piece may lie off the expected line, and the others off its line
  const float reachY = reachAlong * abs(cosine) + aside;
  const int32_t reachTicks = ticksIn(param, reachAlong * abs(sine) + aside);
  const GridWindow<float> window(grid.rows[first.sector() * param.detector.nRows + first.row()], param.tables.rows[first.row()].halfWidth,
                                 streak.y, reachY, streak.tick, reachTicks);
  StreakPieces pieces{};
  forEachStrip(param, grid, hits, window, streak.tick, reachTicks, [&](Strip<float> strip) {
    for (int32_t index = strip.first; index < strip.first + strip.count; index++) {
      const Hit<float> hit = hits[index];
      if (index == firstPiece || abs(hit.y - streak.y) > reachY || abs(hit.tick - streak.tick) > reachTicks ||
          !inOneEvent(param, hit.tick, first.tick) || (taken.words.size > 0 && taken.holds(index))) {
        continue;
      }
      const float dy = hit.y - first.y, dz = toFloat(hit.tick - first.tick) * param.frame.driftPerTick;
      const float fromMiddle = (hit.y - streak.y) * cosine + toFloat(hit.tick - streak.tick) * param.frame.driftPerTick * sine;
      if (abs(dy * sine - dz * cosine) < reach && abs(fromMiddle) < reachAlong) {
        pieces.add(index, dy * cosine + dz * sine);
      }
    }
  });
  return pieces;
}

} // namespace gputpc::gpu

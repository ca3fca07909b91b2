// Decides which peaks are one cluster. Ionisation is uneven, so one track often leaves several.
#pragma once

#include "Clusterizer/GPUAdjacentRows.h"

namespace gputpc::gpu {

constexpr int32_t kWindowReach = 7; // pads or time bins from a cluster's highest peak. Twice that, its width would not fit its field

struct PeakJoiner {
  Param param;
  const ChargeTile& tile;
  const AdjacentRows& adjacent;
  ClusterizerSettings settings;

  // The nearest higher peak that it cannot be told from, or itself.
  template <class F>
  GPUdi() int32_t parentOf(int32_t index) const
  {
    constexpr int32_t kReach = 4; // pads or time bins
    const Cell own = tile.peak(index);
    int32_t parent = index, nearest = 2 * square(kReach) + 1;
    tile.forEachPeakNear<F>(own, kReach, [&](int32_t other) {
      const Cell peak = tile.peak(other);
      const int32_t distance2 = square(peak.pad - own.pad) + square(peak.bin - own.bin);
      if (tile.heightOf(peak) + (other > index ? 1 : 0) > tile.heightOf(own) && distance2 < nearest && areOne(own, peak)) {
        parent = other, nearest = distance2;
      }
    });
    return parent;
  }

  // The lowest charge on the way between two peaks. Where the line passes between two cells, the higher one counts.
  GPUdi() int32_t saddleBetween(Cell a, Cell b) const
  {
    const int32_t steps = max(abs(b.pad - a.pad), abs(b.bin - a.bin));
    int32_t lowest = tile.heightOf(a);
    const Spot stride = (b.spot() - a.spot()) * (1 / toFloat(steps));
    for (int32_t step = 1; step < steps; step++) {
      const Spot at = a.spot() + stride * toFloat(step);
      lowest = min(lowest,
                   max(tile.charge(toInt(at.pad + 0.1F), toInt(at.bin + 0.1F)), tile.charge(toInt(at.pad + 0.9F), toInt(at.bin + 0.9F))));
    }
    return lowest;
  }

  // A shallow dip parts two peaks only if the adjacent rows show a pair, and a deeper one unless they show a streak.
  // A sample fluctuates by its noise and by the number of its electrons:  sigma^2 = noise^2 + chargePerElectron q.
  GPUdi() bool areOne(Cell lower, Cell higher) const
  {
    constexpr float kLowestSaddle = 0.3F; // of the lower peak
    const float height = toFloat(tile.heightOf(lower)), saddle = toFloat(saddleBetween(lower, higher));
    if (saddle <= kLowestSaddle * height) {
      return false;
    }
    const float variance = square(tile.noiseAt<float>(lower.pad)) + kStepsPerCount * param.detector.readout.chargePerElectron * height;
    const bool isShallow = square(height - saddle) < square(settings.dipSigmas) * variance;
    const float streak = adjacent.ofStreak(lower.spot(), higher.spot());
    if (!isShallow && streak <= AdjacentRows::kLeastForStreak * height) {
      return false;
    }
    const float pair = adjacent.ofPair(lower.spot(), higher.spot());
    return isShallow ? pair <= max(streak, AdjacentRows::kLeastForPair * height) : streak > 2 * pair;
  }
};

// The highest peak of a peak's cluster. A peak that lies too far from that is a cluster of its own.
GPUdi() int32_t summitOf(const ChargeTile& tile, int32_t index)
{
  const Cell own = tile.peak(index);
  int32_t top = tile.memory.peakParent[index];
  while (tile.memory.peakParent[top] != top) {
    top = tile.memory.peakParent[top];
  }
  return max(abs(tile.peak(top).pad - own.pad), abs(tile.peak(top).bin - own.bin)) < kWindowReach ? top : index;
}

} // namespace gputpc::gpu

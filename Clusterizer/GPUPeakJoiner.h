// Decides which peaks are one cluster. Ionisation is uneven, so one track often leaves several.
#pragma once

#include "Clusterizer/GPUAdjacentRows.h"

namespace gputpc::gpu {

constexpr int32_t kWindowReach = 7; // pads or time bins from a cluster's highest peak. Twice that, its width would not fit its field

// The squared r.m.s. widths of a radial track's cluster, in pads^2 and time bins^2.
struct RoundCluster {
  Spot atPads, growth; // the second over the full drift

  GPUdi() RoundCluster(Param param, int32_t row)
      : atPads{max(param.detector.readout.padWidth2, kLeast), max(param.detector.readout.timeWidth2, kLeast)},
        growth{param.detector.gas.diffusionT2 * param.detector.halfLength / square(param.detector.rows[row].padWidth),
               param.detector.gas.diffusionL2 * param.detector.halfLength * square(param.frame.binsPerCm)}
  {
  }
  GPUdi() Spot after(float shareOfDrift) const { return atPads + growth * shareOfDrift; }

 private:
  static constexpr float kLeast = 1.F / 12; // of one cell
};

struct PeakJoiner {
  Param param;
  const ChargeTile& tile;
  const AdjacentRows& adjacent;
  ClusterizerSettings settings;

  // The nearest higher peak that it cannot be told from, or itself.
  template <class F>
  GPUdi() int32_t parentOf(int32_t index) const
  {
    const int32_t kReach = KNOBI(3, 4);
    const ChargePeak own = tile.peak(index);
    int32_t parent = index, nearest = 2 * square(kReach) + 1;
    tile.forEachPeakNear<F>(own, kReach, [&](int32_t other) {
      const ChargePeak peak = tile.peak(other);
      const int32_t distance2 = square(peak.pad - own.pad) + square(peak.bin - own.bin);
      if (tile.heightOf(peak) + (other > index ? 1 : 0) > tile.heightOf(own) && distance2 < nearest && areOne(own, peak)) {
        parent = other, nearest = distance2;
      }
    });
    return parent;
  }

  // The lowest charge on the way between two peaks. Where the line passes between two cells, the higher one counts.
  GPUdi() int32_t saddleBetween(ChargePeak a, ChargePeak b) const
  {
    const int32_t steps = max(abs(b.pad - a.pad), abs(b.bin - a.bin));
    int32_t lowest = tile.heightOf(a);
    const Spot stride = (b.spot() - a.spot()) * (1 / toFloat(steps));
    for (int32_t step = 1; step < steps; step++) {
      const Spot at = a.spot() + stride * toFloat(step);
      lowest = min(lowest, max(tile.charge(toInt(at.pad + 0.1F), toInt(at.bin + 0.1F)), tile.charge(toInt(at.pad + 0.9F), toInt(at.bin + 0.9F))));
    }
    return lowest;
  }

  // A sample fluctuates by its noise and by the number of its electrons:  sigma^2 = noise^2 + chargePerElectron q.
  GPUdi() bool areOne(ChargePeak lower, ChargePeak higher) const
  {
    const float height = toFloat(tile.heightOf(lower)), saddle = toFloat(saddleBetween(lower, higher));
    if (saddle <= KNOB(6, 0.3F) * height) {
      return false;
    }
    const float variance = square(tile.noiseAt<float>(lower.pad)) + kStepsPerCount * param.detector.readout.chargePerElectron * height;
    const bool isShallow = square(height - saddle) < square(settings.dipSigmas) * variance;
    const float streak = adjacent.ofStreak(lower.spot(), higher.spot());
    if (!isShallow && streak <= KNOB(8, 0.3F) * height) {
      return false;
    }
    const float pair = adjacent.ofPair(lower.spot(), higher.spot());
    return isShallow ? pair <= max(KNOB(4, 1.F) * streak, KNOB(5, 0.3F) * height) : streak > KNOB(7, 2.F) * pair;
  }
};

// The highest peak of a peak's cluster. A peak that lies too far from that is a cluster of its own, with those that it has joined.
GPUdi() int32_t summitOf(const ChargeTile& tile, int32_t index)
{
  const ChargePeak own = tile.peak(index);
  int32_t top = tile.memory.peakParent[index];
  while (tile.memory.peakParent[top] != top) {
    top = tile.memory.peakParent[top];
  }
  return max(abs(tile.peak(top).pad - own.pad), abs(tile.peak(top).bin - own.bin)) < kWindowReach ? top : index;
}

} // namespace gputpc::gpu

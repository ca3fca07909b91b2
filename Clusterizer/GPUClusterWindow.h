// Sums up one cluster. Its window grows from its highest peak for as long as there is charge, so it follows any response and any streak.
// Where other clusters are near, each cell is shared as the peaks would fill it:
//
//   share = sum over its own peaks of w / sum over all peaks of w,     w = height exp(-distance^2 / 2 width^2)
#pragma once

#include "Clusterizer/GPUPeakJoiner.h"

namespace gputpc::gpu {

// Of the charge about the highest peak. Sums of integers do not depend on the number of lanes.
template <class F>
struct ChargeSums {
  Int<F> charge = 0, pad = 0, bin = 0, padPad = 0, padBin = 0, binBin = 0;
  Int<F> contestedInPad = 0, contestedInTime = 0; // what might as well be another cluster's

  GPUdi() void add(Int<F> pads, int32_t bins, Int<F> own, Int<F> contested)
  {
    const Int<F> inPad = own * pads, inTime = own * bins;
    charge += own, pad += inPad, bin += inTime;
    padPad += inPad * pads, padBin += inPad * bins, binBin += inTime * bins;
    const Int<F> beside = select(abs(pads) >= abs(bins), contested, Int<F>(0));
    contestedInPad += beside, contestedInTime += contested - beside;
  }
};

// The third moment along a line.
template <class F>
struct SkewSum {
  static constexpr float kSteps = 4096;
  Spot origin, perStep;
  float perCharge;
  Int<F> sum = 0;

  GPUdi() void add(Int<F> pads, int32_t bins, Int<F> own, Int<F> /*contested*/)
  {
    const F along = (toFloat(pads) - origin.pad) * perStep.pad + (toFloat(bins) - origin.bin) * perStep.bin;
    sum += toInt(toFloat(own) * (kSteps * perCharge) * along * square(along));
  }
  GPUdi() float moment() const { return toFloat(sumOfLanes(sum)) / kSteps; }
};

template <class F>
class ClusterWindow {
 public:
  // `widths` are those of a usual cluster, and `reach` counts in them.
  GPUdi() ClusterWindow(const ChargeTile& tile, int32_t summit, Spot widths, float reach)
      : mTile(tile),
        mTop(tile.peak(summit)),
        mFalloff{1 / (2 * kPower * square(widths.pad)), 1 / (2 * kPower * square(widths.bin))},
        mFarthest(1 + square(reach) / (2 * kPower))
  {
    tile.forEachPeakNear<F>(mTop, kWindowReach + 1, [&](int32_t index) { note(tile.peak(index), summitOf(tile, index) == summit); });
  }

  // Calls sums.add(pads, bins, own charge, contested charge) for all cells, which count from the highest peak.
  template <class Sums>
  GPUdi() void sumUp(Sums& sums) const
  {
    const uint32_t middle = addLine(sums, 0, 1U << kWindowReach);
    for (int32_t direction = -1; direction <= 1; direction += 2) {
      uint32_t taken = middle;
      for (int32_t bin = direction; abs(bin) <= kWindowReach && taken != 0; bin += direction) {
        taken = addLine(sums, bin, taken);
      }
    }
  }

 private:
  static constexpr float kPower = 8; // (1 + x / 8)^-8 stands for exp(-x). Its longer tails suit streaks
  static constexpr int32_t kMostSources = 8;
  struct Source {
    Spot at; // from the highest peak
    float height;
    bool isOwn;
  };

  // Keeps the nearest peaks, each at the centre of charge of its neighbouring cells.
  GPUdi() void note(Cell peak, bool isOwn)
  {
    const float height = toFloat(mTile.heightOf(peak));
    const float left = toFloat(mTile.charge(peak.pad - 1, peak.bin)), right = toFloat(mTile.charge(peak.pad + 1, peak.bin));
    const float before = toFloat(mTile.charge(peak.pad, peak.bin - 1)), after = toFloat(mTile.charge(peak.pad, peak.bin + 1));
    const Spot fine{(right - left) / (left + height + right), (after - before) / (before + height + after)};
    const Source source{peak.spot() - mTop.spot() + fine, height, isOwn};
    int32_t place = min(mSourceCount, kMostSources - 1);
    if (mSourceCount == kMostSources) {
      for (int32_t i = 0; i < kMostSources; i++) {
        place = distance2(mSources[i].at) > distance2(mSources[place].at) ? i : place;
      }
      if (distance2(source.at) >= distance2(mSources[place].at)) {
        return;
      }
    }
    mSources[place] = source;
    mSourceCount = min(mSourceCount + 1, kMostSources);
    mHasNeighbours = mHasNeighbours || !isOwn;
  }

  GPUdi() float distance2(Spot step) const { return square(step.pad) * mFalloff.pad + square(step.bin) * mFalloff.bin; }

  GPUdi() F shareAt(F pads, float bins) const
  {
    F own = 0, all = 0, nearest = mFarthest;
    for (int32_t i = 0; i < mSourceCount; i++) {
      const Source& source = mSources[i];
      const F base = fma(square(pads - source.at.pad), F(mFalloff.pad), F(1 + square(bins - source.at.bin) * mFalloff.bin));
      const F weight = source.height / square(square(square(base)));
      own = fma(weight, F(source.isOwn ? 1.F : 0.F), own), all += weight;
      nearest = source.isOwn ? min(nearest, base) : nearest;
    }
    return select(nearest < mFarthest, own / all, F(0));
  }

  // Adds the runs of cells with charge that touch those taken from the time bin before, and returns those that it takes.
  // Both have a bit for each pad of the window.
  template <class Sums>
  GPUdi() uint32_t addLine(Sums& sums, int32_t bins, uint32_t takenBefore) const
  {
    constexpr int32_t kWidth = 2 * kWindowReach + 1;
    constexpr float kLeastShare = 0.05F; // the window stops growing in another cluster
    const int32_t firstPad = mTop.pad - kWindowReach, bin = mTop.bin + bins;
    uint32_t filled = 0, taken = 0;
    GPUunroll() for (int32_t i = 0; i < kWidth; i += kLanes<F>)
    {
      filled |= lanesOf(mTile.chargesFrom<F>(firstPad + i, bin) > 0).bits << i;
    }
    filled &= (1U << kWidth) - 1;
    uint32_t open = filled & (takenBefore | takenBefore << 1 | takenBefore >> 1);
    GPUunroll() for (uint32_t step = 1, left = filled, right = filled; step < 8; step *= 2)
    {
      open |= (open << step & left) | (open >> step & right);
      left &= left << step, right &= right >> step;
    }
    while (open != 0) {
      const int32_t first = *bitsIn(open);
      const Int<F> pads = Lanes<F>::indices() + (first - kWindowReach);
      const F charge = toFloat(mTile.chargesFrom<F>(firstPad + first, bin)),
              share = mHasNeighbours ? shareAt(toFloat(pads), toFloat(bins)) : F(1);
      const Mask<F> takes = (Int<F>(open >> first) >> Lanes<F>::indices() & 1) != 0 && share > kLeastShare;
      const F own = select(takes, charge * share, F(0));
      sums.add(pads, bins, toInt(own + 0.5F), toInt(select(takes, min(own, charge - own), F(0))));
      taken |= lanesOf(takes).bits << first;
      open &= ~0U << (first + kLanes<F>);
    }
    return taken;
  }

  const ChargeTile& mTile;
  Cell mTop;
  Spot mFalloff;
  float mFarthest;
  Source mSources[kMostSources];
  int32_t mSourceCount = 0;
  bool mHasNeighbours = false;
};

} // namespace gputpc::gpu

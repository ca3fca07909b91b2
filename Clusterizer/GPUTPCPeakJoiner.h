// Decides which peaks are one cluster. Ionisation is uneven, so one track often leaves several. A lane takes a peak:
//
//   list its neighbours, and choose its parent: the nearest higher one that it cannot be told from -> climb to its summit
#pragma once

#include "Clusterizer/GPUAdjacentRows.h"
#include "Definitions/GPUWorkByKind.h"

namespace gputpc::gpu {

struct GPUTPCPeakJoiner : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Clustering;
  enum { kChooseParent, kClimb };
  static constexpr int32_t kJoinReach = 4; // pads or time bins
  // Of a peak's neighbours, a bit for each slot of its list.
  struct Saddles {
    uint16_t areHigh, areShallow;
  };
  // LaneItems would wait for the threads of its warp that stand at the block's barrier.
  template <class F>
  struct Items {
    Int<F> index;
    Mask<F> active;
  };
  struct GPUSharedMemory {
    WorkByKind<1>::Memory connected;
    Saddles saddles[kItemsOfSortedWork];
  };
  struct Args {
    Readings readings;
    PeakList list;
    PeakNeighbours neighbours;      // out
    Span<int32_t> parents, summits; // out. A peak may be its own
    Span<uint32_t> crowdedPeaks;    // an omission
    FinderTask task;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const int32_t nPeaks = args.list.count();
    if constexpr (iKernel == kClimb) {
      for (const uint32_t i : GPUitems(nPeaks)) {
        args.summits[i] = summitOf(args, static_cast<int32_t>(i));
      }
      return;
    }
    // Few peaks have a high saddle to another. They wait, so that the threads of a warp look at the adjacent rows together.
    const WorkByKind<1> connected{smem.connected};
    ImagePrefetcher prefetcher;
    for (const uint32_t batch : GPUblockItems((nPeaks + kItemsOfSortedWork - 1) / kItemsOfSortedWork)) {
      const int32_t first = static_cast<int32_t>(batch) * kItemsOfSortedWork;
      connected.begin(iThread);
      for (const uint32_t group : GPUitemsInBlock((min(nPeaks - first, kItemsOfSortedWork) + kLanes<F> - 1) / kLanes<F>)) {
        const Int<F> wanted = Lanes<F>::indices() + first + static_cast<int32_t>(group) * kLanes<F>;
        const Items<F> items{min(wanted, Int<F>(nPeaks - 1)), wanted < nPeaks};
        const ChargePeak<F> peaks = gather(args.list.peaks, items.index);
        const RowCharges<F> rows(param, args.readings, args.task, peaks.sector(), peaks.row());
        prefetcher.advanceTo(rows.image, peaks.topBin());
        scatter(args.parents, items.index, items.index, items.active);
        const Int<F> higher = listNeighbours(args, rows, peaks, items);
        for (const int32_t i : lanesOf(items.active && higher != 0)) {
          const int32_t index = lane(items.index, i);
          if (const Saddles saddles = saddlesTo(param, args, index, lane(higher, i)); saddles.areHigh != 0) {
            smem.saddles[index - first] = saddles;
            connected.add(0, index - first);
          }
        }
      }
      const uint32_t nConnected = connected.end();
      for (const uint32_t place : GPUitemsInBlock(nConnected)) {
        args.parents[first + connected[place]] = parentOf(param, args, first + connected[place], smem.saddles[connected[place]]);
      }
    }
  }

  // Returns a bit for each slot of the list that holds a higher peak within kJoinReach.
  template <class F>
  GPUdi() static Int<F> listNeighbours(const Args& args, const RowCharges<F>& row, const ChargePeak<F>& peak, const Items<F>& items)
  {
    using I = Int<F>;
    constexpr float kFarthest = 12;
    const SpotOf<F> widths2 = row.usualWidths2();
    const auto reachOf = [&](F width2) { return clamp(2 * args.task.settings.crowdedReach * sqrt(width2), kJoinReach + 0.5F, kFarthest); };
    I count = 0, bit = 1, higher = 0;
    const auto add = [&](Mask<F> isNear, I near, const ChargePeak<F>& other) {
      const Mask<F> isListed = isNear && items.active && count < PeakNeighbours::kMost;
      const Mask<F> isHigher = other.height > peak.height || (other.height == peak.height && near > items.index);
      const I distance = max(abs(other.topPad() - peak.topPad()), abs(other.topBin() - peak.topBin()));
      scatter(args.neighbours.lists, args.neighbours.entryOf(items.index, count), near, isListed);
      assignIf(isListed && isHigher && peak.height > 0 && distance <= kJoinReach, higher, higher | bit);
      assignIf(isListed, bit, bit + bit), assignIf(isNear, count, count + 1);
    };
    args.list.forEachNear(args.task.piece, row.image, items.index, peak, SpotOf<F>{reachOf(widths2.pad), reachOf(widths2.bin)}, add);
    for (const int32_t i : lanesOf(items.active)) {
      args.neighbours.counts[lane(items.index, i)] = static_cast<uint8_t>(min(lane(count, i), PeakNeighbours::kMost));
    }
    for (const int32_t i : lanesOf(items.active && count > PeakNeighbours::kMost)) {
      fetchAdd(args.crowdedPeaks[0], args.task.piece.owns(lane(peak.topBin(), i)) ? 1 : 0);
    }
    return higher;
  }

  GPUdi() static int32_t neighbourOf(const Args& args, int32_t index, int32_t slot)
  {
    return args.neighbours.lists[args.neighbours.entryOf(index, slot)];
  }
  GPUdi() static Cell topOf(const Args& args, int32_t index) { return ChargePeak<float>(args.list.peaks[index]).top(); }

  GPUdi() static Saddles saddlesTo(Param param, const Args& args, int32_t index, uint32_t slots)
  {
    constexpr float kLowestSaddle = 0.3F; // of the lower peak
    const ChargePeak<float> peak = args.list.peaks[index];
    const RowCharges<float> row(param, args.readings, args.task, peak.sector(), peak.row());
    Saddles saddles{};
    for (const int32_t slot : bitsIn(slots)) {
      const float saddle = saddleOn(row, peak, topOf(args, neighbourOf(args, index, slot)) - peak.top());
      saddles.areHigh |= saddle > kLowestSaddle * peak.height ? 1U << slot : 0;
      saddles.areShallow |= isShallow(args, row, peak, saddle) ? 1U << slot : 0;
    }
    return saddles;
  }

  GPUdi() static int32_t parentOf(Param param, const Args& args, int32_t index, Saddles saddles)
  {
    const ChargePeak<float> peak = args.list.peaks[index];
    const AdjacentRows adjacent(param, args.readings.image, args.task.piece, peak);
    int32_t parent = index, nearest = 2 * square(kJoinReach) + 1;
    for (const int32_t slot : bitsIn(saddles.areHigh)) {
      const int32_t other = neighbourOf(args, index, slot);
      const Cell way = topOf(args, other) - peak.top();
      const int32_t distance2 = square(way.pad) + square(way.bin);
      if (distance2 < nearest && areOne(adjacent, peak.height, way.spot(), (saddles.areShallow >> slot & 1) != 0)) {
        parent = other, nearest = distance2;
      }
    }
    return parent;
  }

  // The lowest charge on the way to another peak. Where the line passes between two cells, the higher one counts.
  GPUdi() static float saddleOn(const RowCharges<float>& row, const ChargePeak<float>& peak, Cell way)
  {
    const Cell from = peak.top() - Cell{kJoinReach, kJoinReach}; // which keeps the places positive, so that they round down
    const Spot stride = way.spot() * (1 / toFloat(way.size()));
    float lowest = peak.height;
    for (int32_t step = 1; step < way.size(); step++) {
      const Spot at = Spot{kJoinReach, kJoinReach} + stride * toFloat(step);
      const auto charge = [&](float lift) { return row.at(from.pad + toInt(at.pad + lift), from.bin + toInt(at.bin + lift)); };
      lowest = min(lowest, max(charge(0.1F), charge(0.9F)));
    }
    return lowest;
  }

  // A sample fluctuates by its noise and by the number of its electrons:  sigma^2 = noise^2 + chargePerElectron q.
  GPUdi() static bool isShallow(const Args& args, const RowCharges<float>& row, const ChargePeak<float>& peak, float saddle)
  {
    const float variance =
        square(row.responseOf(peak.topPad()).noise) + kStepsPerCount * row.param.detector.readout.chargePerElectron * peak.height;
    return square(peak.height - saddle) < square(args.task.settings.dipSigmas) * variance;
  }

  // A shallow dip parts two peaks only if the adjacent rows show a pair, and a deeper one unless they show a streak.
  GPUdi() static bool areOne(const AdjacentRows& adjacent, float height, Spot way, bool isShallow)
  {
    const float streak = adjacent.ofStreak({0, 0}, way);
    if (!isShallow && streak <= AdjacentRows::kLeastForStreak * height) {
      return false;
    }
    const float pair = adjacent.ofPair({0, 0}, way);
    return isShallow ? pair <= max(streak, AdjacentRows::kLeastForPair * height) : streak > 2 * pair;
  }

  // The highest peak of a peak's cluster. A peak that lies too far from that is a cluster of its own.
  GPUdi() static int32_t summitOf(const Args& args, int32_t index)
  {
    int32_t top = index;
    while (args.parents[top] != top) {
      top = args.parents[top];
      if ((topOf(args, top) - topOf(args, index)).size() >= kClusterReach) {
        return index;
      }
    }
    return top;
  }
};

} // namespace gputpc::gpu

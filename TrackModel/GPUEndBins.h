// The bins in which the ends of tracks look for each other: by wedge, lambda and time.
#pragma once

#include "Definitions/GPUBins.h"
#include "Detector/GPUGeometry.h"

namespace gputpc::gpu {

// Where to look in one wedge.
struct EndSearch {
  float tgl, reachTgl;
  int32_t firstTick, lastTick;
  float leastTrait, mostTrait;
  bool skipsMarked;
};

struct NearestEnd {
  int32_t item;   // -1: none
  float distance; // in units of what is allowed
};

struct EndBins {
  static constexpr int32_t kLambdaBins = 48;
  static constexpr uint32_t kKeysAtATime = 4;
  static constexpr int32_t kBinLengthInSizes = 28; // in cluster sizes: about as long as a search. No result depends on it

  struct End {
    int32_t tick;
    float tgl;
    float trait; // whatever else rules most ends out
    uint32_t tag;
    bool isMarked;
  };
  struct alignas(16) Key {
    int32_t tick;
    float tgl, trait;
    int32_t itemAndMark;

    GPUdi() int32_t item() const { return itemAndMark >> 1; }
    GPUdi() uint32_t isMarked() const { return itemAndMark & 1; }
  };

  Bins bins;            // the time bins wrap round, and their number is a power of 2
  Span<Key> keys;       // by item
  Span<Key> listedKeys; // in the order of the bins, for a search to read on
  Span<uint32_t> tags;  // by item

  GPUdi() void enlist(Param param, int32_t item, int32_t wedge, const End& end) const
  {
    keys[item] = {end.tick, end.tgl, end.trait, 2 * item + oneIf<float>(end.isMarked)};
    tags[item] = end.tag;
    bins.enlist(item, firstBin(param, wedge, lambdaBin(end.tgl)) + (end.tick >> timeShift(param) & (timeBins(param) - 1)));
  }

  // The end with the least distanceTo(item), if that is below 1.
  template <class Distance>
  GPUdi() NearestEnd nearest(Param param, int32_t wedge, const EndSearch& search, const Distance& distanceTo) const
  {
    const int32_t mask = timeBins(param) - 1, shift = timeShift(param);
    const int32_t first = search.firstTick >> shift, last = min(search.lastTick >> shift, first + mask);
    NearestEnd best{-1, 1};
    for (int32_t lambda = lambdaBin(search.tgl - search.reachTgl); lambda <= lambdaBin(search.tgl + search.reachTgl); lambda++) {
      // One stretch of bins, or two where they wrap round.
      for (int32_t bin = first; bin <= last; bin = (bin | mask) + 1) {
        const int32_t start = firstBin(param, wedge, lambda) + (bin & mask);
        const uint32_t end = bins.starts[start + min(last, bin | mask) - bin + 1];
        for (uint32_t next = bins.starts[start]; next < end; next += kKeysAtATime) {
          for (const int32_t i : bitsIn(matchingKeys(search, next, end))) {
            const int32_t item = Key(listedKeys[next + i]).item();
            const float distance = distanceTo(item);
            if (distance < best.distance || (distance == best.distance && best.item >= 0 && precedes(item, best.item))) {
              best = {item, distance};
            }
          }
        }
      }
    }
    return best;
  }

  // Only exact twins go by their index.
  GPUdi() bool precedes(int32_t a, int32_t b) const { return tags[a] != tags[b] ? tags[a] < tags[b] : a < b; }

  // A bit for each of the next few ends that lies in the search. Without branches, the waits for memory overlap.
  GPUdi() uint32_t matchingKeys(const EndSearch& search, uint32_t first, uint32_t end) const
  {
    uint32_t matching = 0;
    GPUunroll() for (uint32_t i = 0; i < kKeysAtATime; i++)
    {
      const Key key = listedKeys[min(first + i, end - 1)];
      const uint32_t inTime = oneIf<float>(key.tick >= search.firstTick) & oneIf<float>(key.tick <= search.lastTick);
      const uint32_t isAlike = oneIf<float>(key.trait >= search.leastTrait) & oneIf<float>(key.trait <= search.mostTrait);
      const uint32_t wanted = 1 - (oneIf<float>(search.skipsMarked) & key.isMarked());
      matching |= (inTime & isAlike & wanted & oneIf<float>(abs(key.tgl - search.tgl) <= search.reachTgl)) << i;
    }
    return matching & ((1U << min(end - first, kKeysAtATime)) - 1);
  }

  GPUdi() static int32_t lambdaBin(float tgl) { return toInt(clamp((1 + tgl / (1 + abs(tgl))) * (kLambdaBins / 2.F), 0, kLambdaBins - 1)); }
  GPUdi() static int32_t timeShift(Param param) { return log2Of(ticksIn(param, kBinLengthInSizes * param.frame.clusterSize.z)); }
  GPUdi() int32_t timeBins(Param param) const
  {
    return static_cast<int32_t>(bins.starts.size / (2 * param.detector.wedgesPerSide * kLambdaBins));
  }
  GPUdi() int32_t firstBin(Param param, int32_t wedge, int32_t lambda) const { return (wedge * kLambdaBins + lambda) * timeBins(param); }

  // How many bins suit so many ends.
  GPUhd() static uint32_t binsFor(int32_t wedgesPerSide, uint32_t ends)
  {
    uint32_t count = 2 * wedgesPerSide * kLambdaBins;
    while (count / 2 <= ends) {
      count *= 2;
    }
    return count;
  }
};

// In place of GPUBinsKernel. A thread takes an item.
struct GPUEndLister : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Utility;
  using Args = EndBins;

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t item : GPUitems(args.bins.places.size)) {
      if (const BinPlace place = args.bins.places[item]; place.bin >= 0) {
        args.listedKeys[args.bins.starts[place.bin] + place.rank] = args.keys[item];
      }
    }
  }
};

} // namespace gputpc::gpu

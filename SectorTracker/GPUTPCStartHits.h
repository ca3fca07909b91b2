// From chains of neighbours to seeds. The finder marks each chain's lowest hit, with a thread for each hit.
// After a scan the sorter lists the seeds in the order of the grid, so that neighbouring threads follow neighbouring tracks.
#pragma once

#include "SectorTracker/GPUTPCNeighboursFinder.h"

namespace gputpc::gpu {

// Three hits of a chain, from the inside out.
struct Seed {
  int32_t first, middle, last;
};

// The seeds of all rounds follow each other in one buffer. These counters tell where one round's lie.
struct RoundCounters {
  Span<const uint32_t> before;
  Span<uint32_t> after;

  template <class T>
  GPUdi() uint32_t first(Span<T> buffer) const
  {
    return itemsIn(buffer, before[0]);
  }
  template <class T>
  GPUdi() uint32_t count(Span<T> buffer) const
  {
    return itemsIn(buffer, after[0]) - first(buffer);
  }
};

struct StartHits {
  Bitmap marks;
  Span<uint32_t> before; // for each word of marks: their number, and after the scan the number before it
};

GPUdi() int32_t chainLength(const Neighbours& neighbours, int32_t hit, int32_t most)
{
  int32_t length = 0;
  for (; hit != kNoHit && length < most; hit = neighbours.up(hit)) {
    length++;
  }
  return length;
}

struct GPUTPCStartHitsFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Neighbours neighbours;
    Span<const uint32_t> rowStarts;
    TakenHits taken;
    StartHits starts; // out
    SeedingRound round;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    // From the outside in, so that the links further up a chain are in the cache.
    for (const uint32_t done : GPUblockItems(args.round.nStretches())) {
      for (const uint32_t i : args.round.hitsOf<float>(param, args.rowStarts, args.round.nStretches() - 1 - done, iThread, nThreads)) {
        const auto hit = static_cast<int32_t>(i);
        const bool lowest = args.neighbours.up(hit) != kNoHit && args.neighbours.up(args.neighbours.down(hit)) != hit;
        if (lowest && isWanted(args, hit)) {
          args.starts.marks.set(i);
          fetchAdd(args.starts.before[i / 32], 1);
        }
      }
    }
  }

  GPUdi() static bool isWanted(const Args& args, int32_t hit)
  {
    const SeedingRound& round = args.round;
    if (round.followedChain == 0) {
      return chainLength(args.neighbours, hit, round.minChain) == round.minChain;
    }
    int32_t length = 0, nFree = 0;
    for (; hit != kNoHit && length < round.followedChain; hit = args.neighbours.up(hit), length++) {
      nFree += oneIf<float>(!args.taken.holds(hit));
    }
    return length < round.followedChain && nFree >= round.minChain;
  }
};

struct GPUTPCStartHitsSorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Neighbours neighbours;
    StartHits starts;
    Span<Seed> seeds; // out
    RoundCounters counters;
    int32_t longest; // the most hits of a chain that a seed spans
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const Span<uint32_t> words = args.starts.marks.words;
    const uint32_t earlier = args.counters.before[0];
    for (const uint32_t word : GPUitems(words.size)) {
      uint32_t seed = earlier + args.starts.before[word];
      for (const int32_t bit : bitsIn(words[word])) {
        if (seed < args.seeds.size) {
          args.seeds[seed++] = seedOf(args.neighbours, static_cast<int32_t>(word * 32) + bit, args.longest);
        }
      }
    }
    if (get_global_id(0) == 0) {
      args.counters.after[0] = earlier + args.starts.before[words.size];
    }
  }

  // A chain's ends may have strayed on to other tracks, so a long one gives its seed from further in:
  // up to half a seed's length, which is why two lengths are counted.
  GPUdi() static Seed seedOf(const Neighbours& neighbours, int32_t start, int32_t longest)
  {
    const int32_t length = chainLength(neighbours, start, 2 * longest), used = min(length, longest);
    const int32_t first = climb(neighbours, start, (length - used) / 2), middle = climb(neighbours, first, used / 2);
    return {first, middle, climb(neighbours, middle, used - 1 - used / 2)};
  }

  GPUdi() static int32_t climb(const Neighbours& neighbours, int32_t hit, int32_t steps)
  {
    for (; steps > 0; steps--) {
      hit = neighbours.up(hit);
    }
    return hit;
  }
};

} // namespace gputpc::gpu

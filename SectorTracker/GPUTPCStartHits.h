// From chains of neighbours to seeds: the finder marks each chain's lowest hit, and after a scan the sorter lists them in row order.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUTrackRecords.h"
#include "SectorTracker/GPUTPCNeighboursFinder.h"

namespace gputpc::gpu {

// One word of each for 32 hits.
struct StartHits {
  Span<uint32_t> marks;
  Span<uint32_t> before; // counts, and after the scan the start hits before these
};

GPUdi() int32_t chainLength(const Neighbours& neighbours, int32_t hit, int32_t most)
{
  int32_t length = 0;
  for (; hit != kNoHit && length < most; hit = neighbours.up[hit]) {
    length++;
  }
  return length;
}

// The seeds of the rounds before `round`, as far as they found room.
GPUdi() uint32_t seedsBefore(Span<uint32_t> counts, int32_t round, uint32_t capacity)
{
  return min<uint32_t>(counts[kSeedsBefore + round], capacity);
}

struct GPUTPCStartHitsFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Neighbours neighbours;
    Span<const uint32_t> cells, owners;
    StartHits starts;
    int32_t round;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const SeedingRound round = roundAt(param, args.round);
    const RoundStretches stretches = stretchesOf(param, args.round, param.nHits);
    for (const uint32_t index : GPUblockItems(stretches.count())) {
      for (const uint32_t i : stretches.at(param, args.cells, index, get_local_id(0), get_local_size(0)).hits) {
        const auto hit = static_cast<int32_t>(i);
        const bool lowest = args.neighbours.up[i] != kNoHit && args.neighbours.up[args.neighbours.down[i]] != hit;
        if (lowest && isWanted(args, round, hit)) {
          setBits(args.starts.marks[i / 32], 1U << i % 32);
          fetchAdd(args.starts.before[i / 32], 1);
        }
      }
    }
  }

  GPUdi() static bool isWanted(const Args& args, const SeedingRound round, int32_t hit)
  {
    if (round.followedChain == 0) {
      return chainLength(args.neighbours, hit, round.minChain) == round.minChain;
    }
    int32_t length = 0, nFree = 0;
    for (; hit != kNoHit && length < round.followedChain; hit = args.neighbours.up[hit], length++) {
      nFree += oneIf<float>(args.owners[hit] == 0);
    }
    return length < round.followedChain && nFree >= round.minChain;
  }
};

struct GPUTPCStartHitsSorter : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Neighbours neighbours;
    StartHits starts;
    Span<Seed> seeds;
    Span<uint32_t> counts;
    int32_t round;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const uint32_t earlier = args.counts[kSeedsBefore + args.round];
    const int32_t longest = max(3, param.settings.seedRows / roundAt(param, args.round).rowStep + 1);
    for (const uint32_t word : GPUitems(args.starts.marks.size)) {
      uint32_t seed = earlier + args.starts.before[word];
      for (uint32_t marks = args.starts.marks[word]; marks != 0 && seed < args.seeds.size; marks &= marks - 1) {
        args.seeds[seed++] = seedOf(args.neighbours, static_cast<int32_t>(word * 32) + countBits(~marks & (marks - 1)), longest);
      }
    }
    if (get_global_id(0) == 0) {
      args.counts[kSeeds] = args.counts[kSeedsBefore + args.round + 1] = earlier + args.starts.before[args.starts.marks.size];
    }
  }

  // A chain's ends may have strayed on to other tracks, so a long one gives its seed from further in.
  GPUdi() static Seed seedOf(const Neighbours& neighbours, int32_t start, int32_t longest)
  {
    const int32_t length = chainLength(neighbours, start, 2 * longest), used = min(length, longest);
    const int32_t first = climb(neighbours, start, (length - used) / 2), middle = climb(neighbours, first, used / 2);
    return {first, middle, climb(neighbours, middle, used - 1 - used / 2)};
  }

  GPUdi() static int32_t climb(const Neighbours& neighbours, int32_t hit, int32_t steps)
  {
    for (; steps > 0; steps--) {
      hit = neighbours.up[hit];
    }
    return hit;
  }
};

} // namespace gputpc::gpu

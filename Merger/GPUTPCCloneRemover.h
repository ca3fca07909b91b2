// Each hit belongs to the longest track through it; the others borrow it. A track that mostly borrows,
// and has few hits of its own, is a clone.
//
//   A  A A A A A A A A A A A A        B is a clone of A, and goes. C stays, and the two hits that it borrows
//   B      a a a a a a B B            are marked as shared, on A too.
//   C  a a C C C C C C C C
//
// Three launches: count each track's borrowed hits, judge the tracks, and mark the shared hits. A team takes a track.
#pragma once

#include "Definitions/GPUKernelTemplate.h"
#include "Definitions/GPUTrackRecords.h"
#include "Detector/GPUParam.h"
#include "Merger/GPUMergerSettings.h"

namespace gputpc::gpu {

// The highest claim on a hit owns it: the track's length, and below that its tag.
GPUdi() uint32_t claimOf(int32_t nHits, uint32_t tag)
{
  constexpr int32_t kLengthBits = 14;
  return static_cast<uint32_t>(min(nHits, (1 << kLengthBits) - 1)) << (32 - kLengthBits) | tag >> kLengthBits;
}

struct GPUTPCCloneRemover : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  enum { kCountBorrowed, kJudge, kMarkShared };
  struct Args {
    Span<const uint32_t> claims; // by hit
    Span<const uint32_t> trackCounter, poolCounter;
    Span<MergedTrack> tracks; // a clone loses its hits
    Span<int32_t> pool;       // gets the flags of TrackHit
    Span<uint32_t> nBorrowed; // by track
    Bitmap shared;            // by hit
    MergerSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kMarkShared) {
      for (const uint32_t entry : GPUitems(args.poolCounter[0] <= args.pool.size ? args.poolCounter[0] : 0)) {
        if (args.shared[TrackHit<float>{args.pool[entry]}.index()]) {
          args.pool[entry] |= TrackHit<float>::kShared;
        }
      }
    } else {
      for (const uint32_t track : GPUteamItems(itemsIn(args.tracks, args.trackCounter[0]))) {
        const HitRange hits = args.tracks[track].hits;
        const IndexRange entries = GPUitemsInTeam(hits.count).from(hits.first);
        if constexpr (iKernel == kCountBorrowed) {
          countBorrowed(args, track, claimOf(hits.count, args.tracks[track].tag), entries);
        } else if (isClone(param, args, track, hits.count)) {
          args.tracks[track].hits.count = 0;
        } else if (args.nBorrowed[track] > 0) {
          noteShared(args, entries);
        }
      }
    }
  }

  GPUdi() static void countBorrowed(const Args& args, uint32_t track, uint32_t claim, IndexRange entries)
  {
    for (const uint32_t entry : entries) {
      prefetch(args.claims, TrackHit<float>{args.pool[entry]}.index());
    }
    for (const uint32_t entry : entries) {
      if (args.claims[TrackHit<float>{args.pool[entry]}.index()] != claim) {
        args.pool[entry] |= TrackHit<float>::kBorrowed;
        fetchAddInBlock(args.nBorrowed[track], 1);
      }
    }
  }

  GPUdi() static bool isClone(Param param, const Args& args, uint32_t track, int32_t nHits)
  {
    const auto nBorrowed = static_cast<float>(args.nBorrowed[track]);
    const bool partsFromOthers = toFloat(nHits) - nBorrowed > args.settings.cloneMaxOwnRows * toFloat(param.detector.mostHitsOfLeg());
    return nBorrowed > args.settings.cloneMaxSharedFraction * toFloat(nHits) && !partsFromOthers;
  }

  GPUdi() static void noteShared(const Args& args, IndexRange entries)
  {
    for (const uint32_t entry : entries) {
      if (const TrackHit<float> hit{args.pool[entry]}; hit.isBorrowed()) {
        args.shared.set(hit.index());
      }
    }
  }
};

} // namespace gputpc::gpu

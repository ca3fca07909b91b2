// Packs the hits of linked segments into one list per track. A track has the index of its innermost segment.
//
//   track's list   | inward | segment 1 | inward | segment 2 | outward |
//
// First a thread per track walks along its links, and gives each segment its place. After a scan, a team per segment copies its hits.
#pragma once

#include "Merger/GPUTPCCloneRemover.h"
#include "Merger/GPUTPCExtrapolationTracking.h"

namespace gputpc::gpu {

struct SegmentPlace {
  int32_t track, offset;
  int32_t nKept; // of its own hits: where two segments overlap, the outer one's hold
};

struct GPUTPCTrackCollector : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Merging;
  enum { kPlace, kCopy };
  struct Args {
    Span<const Hit<float>> hits;
    Segments segments;
    Span<const TrackEnds> ends;
    Links links;
    Span<const int32_t> linkTime0;
    Span<const Extension> extensions;
    Span<const int32_t> extensionPool;
    Span<SegmentPlace> places;
    Span<uint32_t> hitsBefore; // by track, and one more
    Span<MergedTrack> tracks;  // out
    Span<int32_t> pool;        // out
    Span<uint32_t> poolCounter;
    Span<uint32_t> claims; // out; only for kCopy
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const uint32_t nSegments = args.segments.count();
    if constexpr (iKernel == kPlace) {
      for (const uint32_t i : GPUitems(nSegments)) {
        const auto segment = static_cast<int32_t>(i);
        MergedTrack track{};
        if (args.links.previous(segment) < 0) {
          track = placeSegments(param, args, segment);
        }
        args.tracks[i] = track;
        args.hitsBefore[i] = track.hits.count;
      }
    } else {
      for (const uint32_t segment : GPUteamItems(nSegments)) {
        copyHits(args, static_cast<int32_t>(segment), nThreads, iThread);
      }
      if (get_global_id(0) == 0) {
        args.poolCounter[0] = args.hitsBefore[nSegments];
      }
    }
  }

  GPUdi() static MergedTrack placeSegments(Param param, const Args& args, int32_t innermost)
  {
    MergedTrack track{{0, 0}, args.segments.records[innermost].tag, 0, 0};
    for (int32_t segment = innermost; segment >= 0; segment = args.links.next(segment)) {
      const int32_t next = args.links.next(segment);
      const HitList<float> own = args.segments.hitsOf(segment);
      int32_t nKept = own.count;
      if (next >= 0) {
        while (Hit<float>(args.hits[own[nKept - 1].index()]).row() >= args.segments.records[next].firstRow) {
          nKept--;
        }
        if (wedgesOf(param).side(args.ends[segment].outer.wedge) != wedgesOf(param).side(args.ends[next].inner.wedge)) {
          track.crossesElectrode = 1;
          track.time0 = args.linkTime0[segment];
        }
      }
      args.places[segment] = {innermost, track.hits.count, nKept};
      track.hits.count += args.extensions[segment].inward.count + nKept + args.extensions[segment].outward.count;
    }
    return track;
  }

  // Each hit is claimed on the way, for the clone remover.
  GPUdi() static void copyHits(const Args& args, int32_t segment, int32_t nThreads, int32_t iThread)
  {
    const SegmentPlace place = args.places[segment];
    const uint32_t first = args.hitsBefore[place.track], end = args.hitsBefore[place.track + 1];
    const bool fits = end <= args.pool.size;
    if (segment == place.track && *GPUitemsInTeam(1) == 0) {
      args.tracks[segment].hits = fits ? HitRange{static_cast<int32_t>(first), static_cast<int32_t>(end - first)} : HitRange{};
    }
    const Extension extension = args.extensions[segment];
    const uint32_t claim = claimOf(static_cast<int32_t>(end - first), args.segments.records[place.track].tag);
    const int32_t ownFrom = extension.inward.count, ownEnd = ownFrom + place.nKept, firstOwn = args.segments.firstHit[segment];
    for (const uint32_t i : GPUitemsInTeam(place.nKept)) {
      prefetch(args.claims, TrackHit<float>{args.segments.pool[firstOwn + i]}.index());
    }
    for (const uint32_t part : GPUitemsInTeam(fits ? ownEnd + extension.outward.count : 0)) {
      const auto i = static_cast<int32_t>(part);
      const int32_t hit = i < ownFrom  ? args.extensionPool[extension.inward.first + i]
                          : i < ownEnd ? args.segments.pool[firstOwn + i - ownFrom]
                                       : args.extensionPool[extension.outward.first + i - ownEnd];
      args.pool[first + place.offset + i] = hit;
      raiseTo(args.claims[TrackHit<float>{hit}.index()], claim);
    }
  }
};

} // namespace gputpc::gpu

// Lists the clusters that are coded along tracks, by sector and track. Each goes with the first track that holds it.
//
//   claim: a team takes a track -> keep its own: a thread takes a hit -> count: a thread takes a few tracks -> scan -> list: likewise
#pragma once

#include "Compression/GPUArchiveRecords.h"
#include "Compression/GPUCompressionSettings.h"
#include "Definitions/GPUAtomics.h"

namespace gputpc::gpu::archive {

// What `owners` says of a cluster that is not coded along a track. Any other value is the complement of its place in the tracks' list.
enum Owner : uint32_t { kNoTrack = 0, kOnlyDroppedTracks = 1 };

struct GPUTPCTrackLister : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  enum { kClaim, kKeepOwn, kCount, kList };
  static constexpr uint32_t kTracksAtATime = 2, kStartsPiece = 1U << 31, kNotOwn = 0xFFFFFFFF;
  struct Args {
    Span<const gputpc_track> tracks;
    Span<const uint32_t> hits;
    Span<const uint32_t> blockStarts; // among the frame's clusters, and their end. The others are left alone
    Span<uint32_t> owners;            // by cluster of these blocks; starts as zeros
    Span<uint32_t> own;               // as `hits`: the cluster among these blocks, or kNotOwn
    Span<uint32_t> before;            // [block][few tracks], and one more: zeros, then the counts, then scanned
    Span<uint32_t> listed;            // out: clusters of these blocks, with kStartsPiece
    CompressionSettings settings;
  };
  GPUhd() static uint32_t itemsFor(uint32_t nTracks) { return nTracks / kTracksAtATime + 1; }

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kClaim) {
      for (const uint32_t i : GPUteamItems(args.tracks.size)) {
        GPUglobalref() const gputpc_track& track = args.tracks[i];
        const bool isDropped =
            (args.settings.dropLoopers != 0 && (track.flags & GPUTPC_TRACK_LOOPER) != 0) || abs(track.qpt) * args.settings.dropBelowPt > 1;
        for (const uint32_t hit : GPUitemsInTeam(track.nHits).from(track.firstHit)) {
          if (const uint32_t cluster = args.hits[hit] - args.blockStarts[0]; cluster < args.owners.size) {
            raiseTo(args.owners[cluster], isDropped ? kOnlyDroppedTracks : ~hit);
          }
        }
      }
    } else if constexpr (iKernel == kKeepOwn) {
      for (const uint32_t hit : GPUitems(args.hits.size)) {
        const uint32_t cluster = args.hits[hit] - args.blockStarts[0];
        args.own[hit] = cluster < args.owners.size && args.owners[cluster] == ~hit ? cluster : kNotOwn;
      }
    } else {
      for (const uint32_t item : GPUitems(itemsFor(args.tracks.size))) {
        walk<iKernel>(args, item);
      }
    }
  }

  // An item counts in the next one's entry. The scan makes that its start, and listing its clusters makes it the next item's start.
  template <int iKernel>
  GPUdi() static void walk(const Args& args, uint32_t item)
  {
    const uint32_t firstCluster = args.blockStarts[0], nItems = itemsFor(args.tracks.size);
    for (uint32_t track = item * kTracksAtATime; track < min((item + 1) * kTracksAtATime, args.tracks.size); track++) {
      const uint32_t end = args.tracks[track].firstHit + args.tracks[track].nHits;
      uint32_t block = 0, blockStart = 0, blockSize = 0, next = 0;
      for (uint32_t hit = args.tracks[track].firstHit; hit < end; hit++) {
        const uint32_t cluster = args.own[hit];
        if (cluster == kNotOwn) {
          continue;
        }
        const bool startsPiece = cluster - blockStart >= blockSize;
        if (startsPiece) {
          if (blockSize > 0) {
            args.before[block * nItems + item + 1] = next;
          }
          block = lastUpTo(firstCluster + cluster, args.blockStarts.size - 1, [&](uint32_t which) { return args.blockStarts[which]; });
          blockStart = args.blockStarts[block] - firstCluster, blockSize = args.blockStarts[block + 1] - args.blockStarts[block];
          next = args.before[block * nItems + item + 1];
        }
        if constexpr (iKernel == kList) {
          args.listed[next] = cluster | (startsPiece ? kStartsPiece : 0);
        }
        next++;
      }
      if (blockSize > 0) {
        args.before[block * nItems + item + 1] = next;
      }
    }
  }
};

} // namespace gputpc::gpu::archive

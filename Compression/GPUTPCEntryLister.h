// Brings the clusters of some blocks into the order in which they are coded:
//
//   convert: a block takes a row -> (sort) -> mark the free ones -> scan -> plan the runs -> fill them: a thread takes an entry
#pragma once

#include "Compression/GPUTPCEntrySorter.h"
#include "Compression/GPUTPCTrackLister.h"

namespace gputpc::gpu::archive {

struct GPUTPCEntryLister : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Compression;
  enum { kConvert, kMarkFree, kPlanRuns, kFillRuns };
  struct Args {
    Span<const gputpc_cluster> clusters;
    Span<const uint32_t> rowStarts;                // among the frame's clusters, and their end
    Span<const uint32_t> owners;                   // as `clusters`
    Span<const uint32_t> onTracksBefore, onTracks; // of GPUTPCTrackLister; the first begins with these blocks
    Span<Entry> unordered;                         // as `clusters`
    Span<uint32_t> cellStarts, sorted;             // of GPUTPCEntrySorter
    Span<uint32_t> freeBefore;                     // by place in `sorted`, and one more
    Span<Run> runs;                                // out
    Span<Entry> entries;                           // out
    RowCells cells;
    uint32_t trackItems;  // of a block in onTracksBefore
    uint32_t firstListed; // the first of `clusters`, as onTracks counts
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    if constexpr (iKernel == kConvert) {
      for (const uint32_t row : GPUblockItems(args.rowStarts.size - 1)) {
        for (const uint32_t i :
             GPUitemsInBlock(args.rowStarts[row + 1] - args.rowStarts[row]).from(args.rowStarts[row] - args.rowStarts[0])) {
          args.unordered[i] =
              Entry::of(args.clusters[i], args.owners[i] == kOnlyDroppedTracks ? GPUTPCEntrySorter::kDropped : row % args.cells.nRows);
        }
      }
    } else if constexpr (iKernel == kMarkFree) {
      const uint32_t nKept = args.cellStarts[args.cellStarts.size - 1];
      for (const uint32_t i : GPUitems(args.freeBefore.size)) {
        args.freeBefore[i] = i < nKept && args.owners[args.sorted[i]] == kNoTrack ? 1 : 0;
      }
    } else if constexpr (iKernel == kPlanRuns) {
      if (get_global_id(0) == 0) {
        planRuns(args);
      }
    } else {
      fillRuns(nBlocks, nThreads, iBlock, iThread, args);
    }
  }

  GPUdi() static uint32_t onTracksBefore(const Args& args, uint32_t block) { return args.onTracksBefore[block * args.trackItems]; }
  GPUdi() static uint32_t keptBefore(const Args& args, uint32_t block) { return args.cellStarts[block * args.cells.inBlock()]; }

  GPUdi() static void planRuns(const Args& args)
  {
    Run run{0, 0, 0};
    for (uint32_t i = 0; i < args.runs.size; i++) {
      run = {run.firstEntry + run.entries, 0, run.firstStream + run.streams()};
      if (const uint32_t block = i / 2; i + 1 < args.runs.size) {
        const uint32_t onTracks = onTracksBefore(args, block + 1) - onTracksBefore(args, block);
        run.entries = i % 2 == 0 ? onTracks : keptBefore(args, block + 1) - keptBefore(args, block) - onTracks;
      }
      args.runs[i] = run;
    }
  }

  // Before a block's free clusters lie the earlier free ones, and all that are on tracks up to its end.
  GPUdi() static void fillRuns(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, const Args& args)
  {
    const uint32_t blocks = args.runs.size / 2;
    for (const uint32_t i : GPUitems(keptBefore(args, blocks))) {
      const uint32_t block = lastUpTo(i, blocks, [&](uint32_t which) { return args.runs[2 * which].firstEntry; });
      const Run onTracks = args.runs[2 * block];
      if (args.freeBefore[i + 1] != args.freeBefore[i]) {
        args.entries[args.freeBefore[i] + onTracksBefore(args, block + 1) - onTracksBefore(args, 0)] = args.unordered[args.sorted[i]];
      }
      if (i - onTracks.firstEntry < onTracks.entries) {
        const uint32_t listed = args.onTracks[onTracksBefore(args, block) + i - onTracks.firstEntry];
        Entry entry = args.unordered[(listed & ~GPUTPCTrackLister::kStartsPiece) - args.firstListed];
        entry.place |= (listed & GPUTPCTrackLister::kStartsPiece) != 0 ? Entry::kStartsPiece : 0;
        args.entries[i] = entry;
      }
    }
  }
};

} // namespace gputpc::gpu::archive

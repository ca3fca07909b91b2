// The host's part of GPUTPCEntrySorter, which both directions need.
#pragma once

#include <bit>

#include "Base/GPUSchedule.h"
#include "Compression/GPUArchiveModel.h"
#include "Compression/GPUTPCEntrySorter.h"

namespace gputpc::gpu::archive {

// `blockStarts` is one longer than the blocks. The keys' `entries` and the cells' `starts` then tell the order.
inline GPUTPCEntrySorter::Args queueSorting(Schedule& schedule, const ArchiveModel& model, Span<Entry> entries,
                                            Span<const uint32_t> blockStarts, Span<uint32_t> placeOfEntry)
{
  constexpr size_t kEntriesInCell = 3;
  const size_t nRows = model.rows.size() * (blockStarts.size - 1), nKeys = entries.size + 2 * SortedKeys::kMargin + kLanePadding;
  const size_t steps = size_t{kSteps} * (model.timeBins + 1), wanted = entries.size / nRows / kEntriesInCell + 1;
  const auto shift = static_cast<int32_t>(std::bit_width(steps / wanted / 2));
  const RowCells cells{static_cast<int32_t>(model.rows.size()), static_cast<int32_t>(steps >> shift) + 1, shift};
  const GPUTPCEntrySorter::Args args{entries,
                                     blockStarts,
                                     {schedule.fill(schedule.scratch<uint32_t>("cells of time", nRows * cells.inRow + 1), 0),
                                      schedule.scratch<BinPlace>("cells of entries", entries.size),
                                      {}},
                                     {schedule.scratch<uint32_t>("sorted times", nKeys), schedule.scratch<uint32_t>("sorted pads", nKeys),
                                      schedule.scratch<uint32_t>("sorted entries", entries.size)},
                                     placeOfEntry,
                                     cells};
  schedule.launch<GPUTPCEntrySorter, GPUTPCEntrySorter::kEnlist>(threadPerItem(entries.size), args);
  schedule.exclusiveScan(args.cells.starts);
  schedule.launch<GPUTPCEntrySorter, GPUTPCEntrySorter::kPlace>(threadPerItem(entries.size), args);
  schedule.launch<GPUTPCEntrySorter, GPUTPCEntrySorter::kOrder>(threadPerItem(args.cells.starts.size), args);
  schedule.launch<GPUTPCEntrySorter, GPUTPCEntrySorter::kLookAround>(threadPerItem(entries.size), args);
  return args;
}

// Cuts blocks into groups of about the same number of clusters, and of at most about `most`. Returns their starts, and their end.
inline std::vector<uint32_t> groupsOf(std::span<const uint32_t> blockStarts, uint32_t most)
{
  const uint32_t total = blockStarts.back() - blockStarts.front(), wanted = total / (total / most + 1);
  std::vector<uint32_t> starts{0};
  for (uint32_t block = 1; block < blockStarts.size(); block++) {
    const bool isFull = blockStarts[block] - blockStarts[starts.back()] >= wanted * 0.95 && blockStarts[block] < blockStarts.back();
    if (block + 1 == blockStarts.size() || (isFull && total > most)) {
      starts.push_back(block);
    }
  }
  return starts;
}

} // namespace gputpc::gpu::archive

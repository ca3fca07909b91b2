#include "Compression/GPUTPCDecompression.h"

#include <algorithm>
#include <utility>

#include "Compression/GPUTPCBlockPacker.h"
#include "Compression/GPUTPCSorting.h"

namespace gputpc::gpu::archive {
namespace {

constexpr uint32_t kClustersRestoredTogether = 24 << 20; // their way to the host runs beside the next group
constexpr size_t kMostBytesInGroup = INT32_MAX, kLongestGap = 4096;

// As blocks do in a sound file.
bool follows(std::span<const uint8_t> stretch, std::span<const uint8_t> block)
{
  const size_t gap = reinterpret_cast<uintptr_t>(block.data()) - reinterpret_cast<uintptr_t>(stretch.data() + stretch.size());
  return stretch.empty() || block.empty() ||
         (gap <= kLongestGap && gap % 4 == 0 && stretch.size() + gap + block.size() <= kMostBytesInGroup);
}

void append(BlocksToRestore::Group& group, const StoredBlock& block)
{
  if (!block.bytes.empty()) {
    const uint8_t* first = group.bytes.empty() ? block.bytes.data() : group.bytes.data();
    group.bytes = {first, block.bytes.data() + block.bytes.size()};
  }
  group.places.push_back({static_cast<uint32_t>((group.bytes.size() - block.bytes.size()) / 4),
                          static_cast<uint32_t>(block.bytes.size() / 4), block.onTracks, block.free});
  group.blockStarts.push_back(group.blockStarts.back() + block.onTracks + block.free);
  for (const uint32_t entries : {block.onTracks, block.free}) {
    Run& run = group.runs.back();
    run.entries = entries;
    group.runs.push_back({run.firstEntry + entries, 0, run.firstStream + run.streams()});
  }
}

// The spans of a group that its kernels read.
struct Uploaded {
  Span<const uint32_t> blockStarts;
  Runs runs;
  Span<const BlockPlace> places;
};

void queueGroup(Schedule& schedule, const ArchiveModel& model, const Model& onDevice, const Uploaded& group, Span<const uint8_t> bytes,
                uint32_t nStreams, Span<gputpc_cluster> clusters, Span<uint32_t> inRow, Span<uint32_t> checksums)
{
  const Span<uint32_t> partStarts = schedule.fill(schedule.scratch<uint32_t>("starts of parts", size_t{kParts} * nStreams + 1), 0);
  const GPUTPCBlockChecker::Args checking{{}, bytes, group.places, checksums, group.runs, partStarts};
  schedule.launch<GPUTPCBlockChecker, GPUTPCBlockChecker::kSumUp>(
      threadPerItem(bytes.size / 4 / checksums.size / GPUTPCBlockChecker::kWordsOfThread), checking);
  schedule.launch<GPUTPCBlockChecker, GPUTPCBlockChecker::kReadLengths>(threadPerItem(nStreams), checking);
  schedule.exclusiveScan(partStarts);

  CodingArgs coding{onDevice,
                    group.runs,
                    schedule.scratch<Entry>("entries", clusters.size),
                    schedule.scratch<Traits>("traits", clusters.size),
                    {{}, {}, {}, {}, {}, bytes, partStarts, group.places},
                    {},
                    clusters,
                    model.numbers,
                    0,
                    1};
  schedule.launch<GPUTPCPositionCoder, kDecode>(threadPerItem(nStreams), coding);
  const Span<uint32_t> placeOfEntry = schedule.scratch<uint32_t>("places of entries", clusters.size);
  const auto sorted = queueSorting(schedule, model, coding.entries, group.blockStarts, placeOfEntry);
  schedule.launch<GPUTPCRowCounter>(threadPerItem(inRow.size), {sorted.cells.starts, inRow, sorted.shape});
  coding.placeOfEntry = placeOfEntry;
  schedule.launch<GPUTPCShapeCoder, kDecode>(threadPerItem(nStreams), coding);
}

} // namespace

bool StoredBlock::isPlausible() const
{
  const size_t nStreams = size_t{Run{0, onTracks, 0}.streams()} + Run{0, free, 0}.streams();
  return uint64_t{onTracks} + free <= kMostClustersInBlock && bytes.size() % 4 == 0 && bytes.size() <= kMostBytesInGroup &&
         bytes.size() >= (4 + kParts) * nStreams && (nStreams > 0 || bytes.empty());
}

BlocksToRestore::BlocksToRestore(std::span<const StoredBlock> blocks)
{
  std::vector<uint32_t> starts{0};
  for (const StoredBlock& block : blocks) {
    starts.push_back(starts.back() + block.onTracks + block.free);
  }
  const std::vector<uint32_t> firstBlocks = groupsOf(starts, kClustersRestoredTogether);
  for (uint32_t i = 0; i < blocks.size(); i++) {
    if (std::ranges::binary_search(firstBlocks, i) || !follows(groups.back().bytes, blocks[i].bytes)) {
      groups.push_back({{}, {starts[i]}, {Run{}}, {}});
    }
    append(groups.back(), blocks[i]);
  }
}

RestoredClusters queueDecompression(Schedule& schedule, const ArchiveModel& model, std::span<const uint16_t> tables,
                                    const BlocksToRestore& blocks)
{
  schedule.beginStage("decompression");
  uint32_t nBlocks = 0;
  std::vector<Uploaded> groups;
  for (const BlocksToRestore::Group& group : blocks.groups) {
    nBlocks += static_cast<uint32_t>(group.places.size());
    groups.push_back({schedule.upload<uint32_t>("block starts", group.blockStarts),
                      {schedule.upload<Run>("runs", group.runs)},
                      schedule.upload<BlockPlace>("places of blocks", group.places)});
  }
  const auto nRows = static_cast<uint32_t>(model.rows.size());
  const auto clusters = schedule.result<gputpc_cluster>("restored clusters", blocks.clusters());
  const auto inRow = schedule.result<uint32_t>("clusters in rows", size_t{nBlocks} * nRows);
  const auto checksums = schedule.fill(schedule.result<uint32_t>("checksums", nBlocks), 0);
  const Model onDevice{schedule.upload<ModelRow>("rows of the model", model.rows), schedule.upload("code tables", tables),
                       schedule.upload<int16_t>("weights", model.weights)};

  Span<const uint8_t> next = schedule.upload("compressed blocks", blocks.groups.front().bytes, true);
  for (uint32_t i = 0, firstBlock = 0; i < groups.size(); firstBlock += groups[i++].places.size) {
    const BlocksToRestore::Group& group = blocks.groups[i];
    const uint32_t count = groups[i].places.size, first = group.blockStarts.front();
    schedule.awaitAside();
    const Span<const uint8_t> bytes = next;
    next = i + 1 < groups.size() ? schedule.upload("compressed blocks", blocks.groups[i + 1].bytes, true) : next;
    queueGroup(schedule, model, onDevice, groups[i], bytes, group.runs.back().firstStream,
               clusters.slice(first, group.blockStarts.back() - first), inRow.slice(firstBlock * nRows, count * nRows),
               checksums.slice(firstBlock, count));
    schedule.deliver(clusters, groups[i].blockStarts.slice(count, 1));
  }
  return {clusters, inRow, checksums};
}

} // namespace gputpc::gpu::archive

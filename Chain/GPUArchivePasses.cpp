#include "Chain/GPUArchivePasses.h"

#include <numeric>

namespace gputpc::gpu {
namespace {

// Takes the blocks in runs. Where one finds no memory, it goes on with half as many, but the first run needs `leastAtFirst`.
template <class Work>
void inRunsThatFit(int32_t nBlocks, int32_t leastAtFirst, const Work& work)
{
  for (int32_t first = 0, together = nBlocks; first < nBlocks;) {
    const int32_t least = first == 0 ? leastAtFirst : 1, count = std::min(std::max(together, least), nBlocks - first);
    try {
      work(SectorRange{first, count});
      first += count;
    } catch (const NotEnoughMemory&) {
      if (count <= least) {
        throw;
      }
      together = count / 2;
    }
  }
}

void complete(CompressedEvent& compressed, const archive::EventToCompress& event)
{
  compressed.model = event.model.bytes();
  compressed.bitsOfFields = event.bitsOfFields;
  compressed.dropped = event.blockStarts.back();
  for (const archive::StoredBlock& block : compressed.blocks) {
    compressed.dropped -= block.onTracks + block.free;
  }
}

CompressedEvent joined(const std::vector<CompressedEvent>& runs, size_t spareBytes)
{
  size_t bytes = 0;
  for (const CompressedEvent& run : runs) {
    bytes += run.bytes.size();
  }
  const auto storage = std::make_shared<std::vector<uint8_t>>(bytes + 2 * spareBytes);
  CompressedEvent all{.bytes = std::span(*storage).subspan(spareBytes, bytes), .storage = storage};
  for (uint8_t* next = all.bytes.data(); const CompressedEvent& run : runs) {
    for (archive::StoredBlock block : run.blocks) {
      block.bytes = {next + (block.bytes.data() - run.bytes.data()), block.bytes.size()};
      all.blocks.push_back(block);
    }
    next = std::ranges::copy(run.bytes, next).out;
  }
  return all;
}

} // namespace

archive::EventToCompress ArchivePasses::describe(const TrackingInput& input, const Calibration& calibration) const
{
  const DetectorParam& detector = mPasses.param.detector;
  archive::EventToCompress event{
      std::vector<uint32_t>(input.clustersInRow.size() + 1),
      {0},
      archive::modelOfRows(detector, calibration.driftPerBin, calibration.timeBins, mPasses.settings.reducedPrecision != 0),
      input.framing.gapBytes / 4};
  std::partial_sum(input.clustersInRow.begin(), input.clustersInRow.end(), event.rowStarts.begin() + 1);
  for (size_t row = detector.nRows; row < event.rowStarts.size(); row += detector.nRows) {
    if (const uint32_t count = event.rowStarts[row] - event.blockStarts.back(); count > archive::kMostClustersInBlock) {
      throw Error(fmt::format("a sector has {} clusters, but the limit for compression is {}", count, archive::kMostClustersInBlock));
    }
    event.blockStarts.push_back(event.rowStarts[row]);
  }
  return event;
}

CompressedEvent ArchivePasses::compressRun(archive::EventToCompress& event, SectorRange blocks, size_t spareBytes, const InputOf& inputOf)
{
  CompressedEvent compressed;
  Capacities capacities;
  const auto prepare = [&](const Stages::Compression& work, ScheduleRunner& runner) {
    compressed = {};
    const size_t spareWords = spareBytes / 4 + 1;
    ResultBlock block = mFileBlocks.take(mPasses.rec, 4 * (work.output.words.size + 2 * spareWords));
    const std::span<uint32_t> words = block.next<uint32_t>(spareWords + work.output.words.size).subspan(spareWords);
    runner.receive(words, work.output.words);
    compressed.bytes = {reinterpret_cast<uint8_t*>(words.data()), words.size_bytes()}, compressed.storage = block.storage;
  };
  std::vector<archive::BlockPlace> places(blocks.count);
  std::vector<uint32_t> checksums(blocks.count);
  const auto fetch = [&](const Stages::Compression& work, ScheduleRunner& runner) {
    compressed.bytes = compressed.bytes.first(size_t{4} * mPasses.counted(work.output.wordCounter));
    runner.fetch(std::span(places), work.output.blocks), runner.fetch(std::span(checksums), work.output.checksums);
  };
  mPasses.run(
      capacities, [&](const Capacities& room) { return mPasses.stages().scheduleCompression(room, event, blocks, inputOf); }, prepare,
      fetch);
  for (size_t i = 0; i < places.size(); i++) {
    compressed.blocks.push_back({compressed.bytes.subspan(size_t{4} * places[i].firstWord, size_t{4} * places[i].words), places[i].onTracks,
                                 places[i].free, checksums[i]});
  }
  return compressed;
}

void ArchivePasses::compressResident(const TrackingInput& input, const Calibration& calibration, const Resident& resident,
                                     TrackingOutput& output)
{
  archive::EventToCompress event = describe(input, calibration);
  try {
    const SectorRange all{0, static_cast<int32_t>(event.blockStarts.size()) - 1};
    CompressedEvent compressed = compressRun(event, all, input.framing.spareBytes, [&](Schedule& schedule, SectorRange /*blocks*/) {
      schedule.borrow(resident.extras); // which are on their way to the host
      return archive::CompressionInput{schedule.borrow(resident.clusters), schedule.borrow(resident.tracks),
                                       schedule.borrow(resident.hits)};
    });
    complete(output.compressed.emplace(std::move(compressed)), event);
  } catch (const NotEnoughMemory&) { // compress() uploads what it needs
  }
}

void ArchivePasses::compress(const TrackingInput& input, const Calibration& calibration, TrackingOutput& output)
{
  archive::EventToCompress event = describe(input, calibration);
  const auto inputOf = [&](Schedule& schedule, SectorRange blocks) {
    const uint32_t first = event.blockStarts[blocks.first], end = event.blockStarts[blocks.first + blocks.count];
    return archive::CompressionInput{schedule.upload("clusters", input.clusters.subspan(first, end - first)),
                                     schedule.upload("tracks", output.tracks), schedule.upload("clusters of tracks", output.hits)};
  };
  std::vector<CompressedEvent> runs;
  inRunsThatFit(static_cast<int32_t>(event.blockStarts.size()) - 1, event.blocksToLearnFrom(),
                [&](SectorRange blocks) { runs.push_back(compressRun(event, blocks, input.framing.spareBytes, inputOf)); });
  complete(output.compressed.emplace(runs.size() == 1 ? std::move(runs[0]) : joined(runs, input.framing.spareBytes)), event);
}

void ArchivePasses::restoreRun(const archive::ArchiveModel& model, std::span<const uint16_t> tables,
                               std::span<const archive::StoredBlock> blocks, std::span<gputpc_cluster> clusters, std::span<uint32_t> inRow,
                               std::span<uint32_t> checksums)
{
  const archive::BlocksToRestore laidOut(blocks);
  Capacities capacities;
  mPasses.run(
      capacities, [&](const Capacities& /*room*/) { return mPasses.stages().scheduleDecompression(model, tables, laidOut); },
      [&](const Stages::Decompression& work, ScheduleRunner& runner) { runner.receive(clusters, work.output.clusters); },
      [&](const Stages::Decompression& work, ScheduleRunner& runner) {
        runner.fetch(inRow, work.output.inRow), runner.fetch(checksums, work.output.checksums);
      });
}

RestoredEvent ArchivePasses::decompress(std::span<const uint8_t> modelBytes, std::vector<archive::StoredBlock> blocks)
{
  const std::optional<archive::ArchiveModel> model = archive::ArchiveModel::fromBytes(modelBytes);
  if (!model) {
    throw Error("the model of its clusters makes no sense");
  }
  RestoredEvent restored;
  std::vector<size_t> starts{0};
  for (uint32_t i = 0; i < blocks.size(); i++) {
    if (!blocks[i].isPlausible()) {
      blocks[i] = {}, restored.damagedBlocks.push_back(i);
    }
    starts.push_back(starts.back() + blocks[i].onTracks + blocks[i].free);
  }
  if (starts.back() > limits::kClusters) {
    throw Error(fmt::format("it announces {} clusters, but the limit is {}", starts.back(), limits::kClusters));
  }
  const size_t nRows = model->rows.size();
  ResultBlock memory = mClusterBlocks.take(mPasses.rec, starts.back() * sizeof(gputpc_cluster) + blocks.size() * nRows * sizeof(uint32_t));
  const auto clusters = memory.next<gputpc_cluster>(starts.back());
  const auto inRow = memory.next<uint32_t>(blocks.size() * nRows);
  const std::vector<uint16_t> tables = model->tables();
  std::vector<uint32_t> checksums(blocks.size());
  inRunsThatFit(static_cast<int32_t>(blocks.size()), 1, [&](SectorRange run) {
    restoreRun(*model, tables, std::span(blocks).subspan(run.first, run.count), clusters.subspan(starts[run.first]),
               inRow.subspan(run.first * nRows, run.count * nRows), std::span(checksums).subspan(run.first, run.count));
  });

  size_t kept = 0;
  for (uint32_t i = 0; i < blocks.size(); i++) {
    if (checksums[i] != blocks[i].checksum) {
      std::ranges::fill(inRow.subspan(i * nRows, nRows), 0);
      restored.damagedBlocks.push_back(i);
    } else {
      if (kept != starts[i]) {
        std::ranges::copy(clusters.subspan(starts[i], starts[i + 1] - starts[i]), clusters.subspan(kept).begin());
      }
      kept += starts[i + 1] - starts[i];
    }
  }
  std::ranges::sort(restored.damagedBlocks);
  restored.clusters = clusters.first(kept), restored.clustersInRow = inRow, restored.storage = memory.storage;
  return restored;
}

} // namespace gputpc::gpu

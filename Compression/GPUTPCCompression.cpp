#include "Compression/GPUTPCCompression.h"

#include <algorithm>

#include "Compression/GPUTPCBlockPacker.h"
#include "Compression/GPUTPCEntryLister.h"
#include "Compression/GPUTPCSorting.h"

namespace gputpc::gpu::archive {
namespace {

constexpr uint32_t kClustersToLearnFrom = 1 << 21, kSamples = 1 << 14;
constexpr uint32_t kClustersInGroup = 1 << 25; // enough streams to fill a GPU

// The buffers that the groups of one run share, and the steps on a group.
class Compressor {
 public:
  Compressor(Schedule& schedule, const CompressionSettings& settings, EventToCompress& event, SectorRange blocks,
             const CompressionInput& input)
      : mSchedule(schedule), mEvent(event), mFirstBlock(blocks.first), mInput(input)
  {
    const size_t nRows = event.model.rows.size();
    mRowStarts =
        schedule.upload("row starts", std::span<const uint32_t>(event.rowStarts).subspan(blocks.first * nRows, blocks.count * nRows + 1));
    mModel.rows = schedule.upload<ModelRow>("rows of the model", event.model.rows);
    if (blocks.first > 0) {
      mModel = {mModel.rows, schedule.upload<uint16_t>("code tables", event.tables),
                schedule.upload<int16_t>("weights", event.model.weights)};
    }
    constexpr double kWordsOfCluster = 1.5;
    mWordsOfPart = schedule.growingFrom("words of a stream", kWordsOfCluster * kStreamEntries);
    listTracks(settings, blocks);
  }

  // Gives the entries of some of the run's blocks in their order of coding.
  CodingArgs order(uint32_t firstBlock, uint32_t nBlocks) const
  {
    const auto nRows = static_cast<uint32_t>(mEvent.model.rows.size()), trackItems = GPUTPCTrackLister::itemsFor(mInput.tracks.size);
    const uint32_t first = clustersBefore(firstBlock), count = clustersBefore(firstBlock + nBlocks) - first;
    GPUTPCEntryLister::Args args{.clusters = mInput.clusters.slice(first, count),
                                 .rowStarts = mRowStarts.slice(firstBlock * nRows, nBlocks * nRows + 1),
                                 .owners = mTracks.owners.slice(first, count),
                                 .onTracksBefore = mTracks.before.slice(firstBlock * trackItems, nBlocks * trackItems + 1),
                                 .onTracks = mTracks.listed,
                                 .unordered = mSchedule.scratch<Entry>("unordered entries", count),
                                 .cellStarts{},
                                 .sorted{},
                                 .freeBefore{},
                                 .runs{},
                                 .entries{},
                                 .cells{static_cast<int32_t>(nRows), 0, 0},
                                 .trackItems = trackItems,
                                 .firstListed = first};
    mSchedule.launch<GPUTPCEntryLister, GPUTPCEntryLister::kConvert>(blockPerItem(nBlocks * nRows), args);
    const auto sorted = queueSorting(mSchedule, mEvent.model, args.unordered, mTracks.blockStarts.slice(firstBlock, nBlocks + 1), {});
    args.cellStarts = sorted.cells.starts, args.sorted = sorted.keys.entries, args.cells = sorted.shape;
    args.freeBefore = mSchedule.scratch<uint32_t>("free clusters before", size_t{count} + 1);
    args.runs = mSchedule.scratch<Run>("runs", 2 * nBlocks + 1), args.entries = mSchedule.scratch<Entry>("entries", count);
    mSchedule.launch<GPUTPCEntryLister, GPUTPCEntryLister::kMarkFree>(threadPerItem(count), args);
    mSchedule.exclusiveScan(args.freeBefore);
    mSchedule.launch<GPUTPCEntryLister, GPUTPCEntryLister::kPlanRuns>(threadPerItem(1), args);
    mSchedule.launch<GPUTPCEntryLister, GPUTPCEntryLister::kFillRuns>(threadPerItem(count), args);
    return {mModel,
            {args.runs},
            args.entries,
            mSchedule.scratch<Traits>("traits", count),
            {},
            {},
            {},
            mEvent.model.numbers,
            mWordsOfPart.capacity,
            1};
  }

  // The shapes are taken twice: their contexts need the weights, which come from a sample of them.
  void learn(CodingArgs positions)
  {
    const auto nBlocks = static_cast<uint32_t>(mEvent.blocksToLearnFrom());
    const LaunchGrid grid = threadPerItem(GPUTPCShapeCoder::kCutsToLearn * mostStreams(clustersBefore(nBlocks), nBlocks));
    const Span<uint32_t> counts = mSchedule.fill(mSchedule.scratch<uint32_t>("counts of symbols", mEvent.model.levels.size()), 0);
    positions.runs.all = positions.runs.all.slice(0, 2 * nBlocks + 1);
    positions.buffers.counts = counts;
    mSchedule.launch<GPUTPCPositionCoder, kCount>(grid, positions);

    CodingArgs shapes = positions;
    shapes.entriesPerSample = clustersBefore(nBlocks) / kSamples + 1;
    shapes.model.weights = mSchedule.fill(mSchedule.scratch<int16_t>("no weights", mEvent.model.weights.size()), 0);
    shapes.buffers.counts = {}, shapes.buffers.samples = mSchedule.fill(mSchedule.scratch<Features>("samples", kSamples), 0);
    mSchedule.launch<GPUTPCShapeCoder, kSample>(grid, shapes);
    mModel.weights = shapes.model.weights = mSchedule.onHost<int16_t, Features>(
        "weights", mEvent.model.weights.size(), shapes.buffers.samples, [&event = mEvent](std::span<const Features> samples) {
          learnWeights(event.model, samples);
          return std::span<const int16_t>(event.model.weights);
        });

    shapes.buffers.counts = counts;
    mSchedule.launch<GPUTPCShapeCoder, kCount>(grid, shapes);
    mModel.tables =
        mSchedule.onHost<uint16_t, uint32_t>("code tables", counts.size, counts, [&event = mEvent](std::span<const uint32_t> counted) {
          event.bitsOfFields = learnLevels(event.model, counted);
          return std::span<const uint16_t>(event.tables = event.model.tables());
        });
  }

  // Of `packing`, it fills in what it makes itself.
  void encode(CodingArgs coding, GPUTPCBlockPacker::Args packing, Span<uint32_t> checksums) const
  {
    const uint32_t nStreams = mostStreams(coding.entries.size, packing.blocks.size);
    const Span<uint32_t> partStarts = mSchedule.fill(mSchedule.scratch<uint32_t>("starts of parts", size_t{kParts} * nStreams + 1), 0);
    coding.model = mModel;
    coding.buffers.encoded = mSchedule.scratch<uint32_t>("encoded parts", size_t{kParts} * nStreams * mWordsOfPart.capacity);
    coding.buffers.partBytes = partStarts, coding.buffers.mostWords = mWordsOfPart.counter;
    mSchedule.launch<GPUTPCPositionCoder, kEncode>(threadPerItem(nStreams), coding);
    mSchedule.launch<GPUTPCShapeCoder, kEncode>(threadPerItem(nStreams), coding);
    mSchedule.exclusiveScan(partStarts);
    packing.runs = coding.runs, packing.encoded = coding.buffers.encoded, packing.partStarts = partStarts;
    packing.wordsOfPart = mWordsOfPart.capacity, packing.gapWords = mEvent.gapWords;
    mSchedule.launch<GPUTPCBlockPacker, GPUTPCBlockPacker::kLayOut>(threadPerItem(1), packing);
    mSchedule.launch<GPUTPCBlockPacker, GPUTPCBlockPacker::kCopy>(blockPerItem(nStreams), packing);
    mSchedule.launch<GPUTPCBlockChecker, GPUTPCBlockChecker::kSumUp>(
        threadPerItem(coding.entries.size / packing.blocks.size / GPUTPCBlockChecker::kWordsOfThread),
        {packing.words, {}, packing.blocks, checksums, {}, {}});
  }

 private:
  static uint32_t mostStreams(uint32_t clusters, uint32_t blocks) { return clusters / kStreamEntries + 2 * blocks; }
  // In this run.
  uint32_t clustersBefore(uint32_t block) const { return mEvent.blockStarts[mFirstBlock + block] - mEvent.blockStarts[mFirstBlock]; }

  void listTracks(const CompressionSettings& settings, SectorRange blocks)
  {
    const uint32_t nItems = GPUTPCTrackLister::itemsFor(mInput.tracks.size);
    mTracks = {mInput.tracks,
               mInput.hits,
               mSchedule.upload("block starts", std::span<const uint32_t>(mEvent.blockStarts).subspan(blocks.first, blocks.count + 1)),
               mSchedule.fill(mSchedule.scratch<uint32_t>("owners", mInput.clusters.size), 0),
               mSchedule.scratch<uint32_t>("own hits", mInput.hits.size),
               mSchedule.fill(mSchedule.scratch<uint32_t>("clusters on tracks before", size_t{nItems} * blocks.count + 1), 0),
               mSchedule.scratch<uint32_t>("clusters on tracks", std::min(mInput.hits.size, mInput.clusters.size)),
               settings};
    mSchedule.launch<GPUTPCTrackLister, GPUTPCTrackLister::kClaim>(teamPerItem(mInput.tracks.size), mTracks);
    mSchedule.launch<GPUTPCTrackLister, GPUTPCTrackLister::kKeepOwn>(threadPerItem(mInput.hits.size), mTracks);
    mSchedule.launch<GPUTPCTrackLister, GPUTPCTrackLister::kCount>(threadPerItem(nItems), mTracks);
    mSchedule.exclusiveScan(mTracks.before);
    mSchedule.launch<GPUTPCTrackLister, GPUTPCTrackLister::kList>(threadPerItem(nItems), mTracks);
  }

  Schedule& mSchedule;
  EventToCompress& mEvent;
  uint32_t mFirstBlock;
  CompressionInput mInput;
  Span<const uint32_t> mRowStarts{};
  Model mModel{};
  Growing mWordsOfPart{};
  GPUTPCTrackLister::Args mTracks{};
};

} // namespace

int32_t EventToCompress::blocksToLearnFrom() const
{
  return static_cast<int32_t>(std::lower_bound(blockStarts.begin(), blockStarts.end() - 1, kClustersToLearnFrom) - blockStarts.begin());
}

PackedBlocks queueCompression(Schedule& schedule, const CompressionSettings& settings, EventToCompress& event, SectorRange blocks,
                              const CompressionInput& input)
{
  schedule.beginStage("compression");
  constexpr double kWordsOfCluster = 1.4, kWordsOfBlock = 16;
  const Growing nWords = schedule.growingFrom("compressed words", kWordsOfCluster * input.clusters.size + kWordsOfBlock * blocks.count);
  const auto words = schedule.result<uint32_t>("compressed blocks", nWords.capacity);
  const auto places = schedule.result<BlockPlace>("places of blocks", blocks.count);
  const auto checksums = schedule.fill(schedule.result<uint32_t>("checksums", blocks.count), 0);
  const std::vector<uint32_t> groups = groupsOf(std::span(event.blockStarts).subspan(blocks.first, blocks.count + 1), kClustersInGroup);
  const auto totals = schedule.fill(schedule.scratch<uint32_t>("words before each group", groups.size()), 0);
  Compressor compressor(schedule, settings, event, blocks, input);
  for (uint32_t i = 0; i + 1 < groups.size(); i++) {
    const uint32_t first = groups[i], count = groups[i + 1] - first;
    const CodingArgs coding = compressor.order(first, count);
    if (blocks.first + first == 0) {
      compressor.learn(coding);
    }
    const Span<uint32_t> total = i + 2 == groups.size() ? nWords.counter : totals.slice(i + 1, 1);
    compressor.encode(coding, {{}, {}, {}, totals.slice(i, 1), total, places.slice(first, count), words, 0, 0},
                      checksums.slice(first, count));
    schedule.deliver(words, total);
  }
  schedule.show(checksums, nWords.counter);
  return {words, nWords.counter, places, checksums};
}

} // namespace gputpc::gpu::archive

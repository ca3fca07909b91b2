#include "Clusterizer/GPUTPCClusterizer.h"

#include <algorithm>
#include <utility>

#include "Clusterizer/GPUTPCClusterCollector.h"
#include "Clusterizer/GPUTPCPeakFinder.h"
#include "Clusterizer/GPUTPCPeakJoiner.h"

namespace gputpc::gpu {
namespace {

// The buffers that the pieces share, and the steps from an image to its clusters.
class Finder {
 public:
  Finder(Schedule& schedule, const Readings& readings, Piece largest, double likelyPeaks) : mSchedule(schedule), mReadings(readings)
  {
    const Growing count = schedule.growingFrom("peaks", likelyPeaks);
    mMostPeaks = count.counter;
    mCrowded = schedule.omission("crowdedPeaks", "peaks had too many neighbours to share their charge with all");
    mMarks = schedule.scratch<int32_t>("peak marks", size_t{GPUTPCPeakFinder::kWordsInStrip} * GPUTPCPeakFinder::items(largest, columns()));
    mBefore = schedule.scratch<uint32_t>("peaks before", boxesOf(largest) + 1);
    mPeaks = schedule.scratch<ChargePeak<float>>("peaks", size_t{count.capacity} + kLanePadding);
    mNeighbours = {schedule.scratch<uint8_t>("neighbours of peaks", count.capacity),
                   schedule.scratch<int32_t>("neighbouring peaks", size_t{PeakNeighbours::kMost} * count.capacity)};
    mParents = schedule.scratch<int32_t>("parents of peaks", count.capacity);
    mSummits = schedule.scratch<int32_t>("summits", count.capacity);
    mShares = schedule.scratch<PeakShare<float>>("shares of peaks", count.capacity);
    mPlain = schedule.scratch<PackedCluster<float>>("plain clusters", count.capacity);
    mRemarks = schedule.scratch<uint8_t>("remarks on peaks", count.capacity);
  }

  void queue(const FinderTask& task, const FoundInTiles& found, TilesOfRow tiles) const
  {
    const LaunchGrid strips = threadPerItem(GPUTPCPeakFinder::items(task.piece, columns())), peaks = threadPerItem(mPeaks.size);
    const Span<uint32_t> before = mSchedule.fill(mBefore.slice(0, static_cast<uint32_t>(boxesOf(task.piece) + 1)), 0);
    const GPUTPCPeakFinder::Args finding{mReadings, mMarks, before, mPeaks, mMostPeaks, task};
    mSchedule.launch<GPUTPCPeakFinder, GPUTPCPeakFinder::kMark>(strips, finding);
    mSchedule.exclusiveScan(before);
    mSchedule.launch<GPUTPCPeakFinder, GPUTPCPeakFinder::kList>(strips, finding);
    mSchedule.launch<GPUTPCPeakFinder, GPUTPCPeakFinder::kDescribe>(peaks, finding);

    const PeakList list{mPeaks, before};
    const GPUTPCPeakJoiner::Args joining{mReadings, list, mNeighbours, mParents, mSummits, mCrowded, task};
    mSchedule.launch<GPUTPCPeakJoiner, GPUTPCPeakJoiner::kChooseParent>(blockPerItem(mPeaks.size / kItemsOfSortedWork + 1), joining);
    mSchedule.launch<GPUTPCPeakJoiner, GPUTPCPeakJoiner::kClimb>(peaks, joining);
    mSchedule.launch<GPUTPCChargeSharer>(peaks, {mReadings, list, mNeighbours, mSummits, mShares, mPlain, mRemarks, task});
    mSchedule.launch<GPUTPCClusterMaker>(blockPerItem(task.piece.nSectors * mReadings.image.rows.size * tiles.inPiece),
                                         {mReadings, list, mSummits, mShares, mPlain, mRemarks, found, task, tiles});
  }

 private:
  uint32_t columns() const { return mReadings.image.rowOfColumn.size; }
  size_t boxesOf(Piece piece) const { return size_t{columns()} * piece.nSectors * (piece.nBins() / kPartBins); }

  Schedule& mSchedule;
  Readings mReadings;
  Span<uint32_t> mMostPeaks{}, mCrowded{}, mBefore{};
  Span<int32_t> mMarks{}, mParents{}, mSummits{};
  Span<ChargePeak<float>> mPeaks{};
  PeakNeighbours mNeighbours{};
  Span<PeakShare<float>> mShares{};
  Span<PackedCluster<float>> mPlain{};
  Span<uint8_t> mRemarks{};
};

// Nothing runs beside the first group's upload, so the groups begin small.
std::vector<SectorRange> groupsOf(const ClusterTask& task)
{
  std::vector<SectorRange> groups;
  for (int32_t done = 0; done < task.sectors.count; done += groups.back().count) {
    const int32_t most = std::clamp(done, (task.largest.nSectors + 2) / 3, task.largest.nSectors);
    groups.push_back({task.sectors.first + done, std::min(most, task.sectors.count - done)});
  }
  return groups;
}

} // namespace

FoundClusters queueClusterizer(Schedule& schedule, const ClusterizerSettings& settings, const Maps& maps, const ClusterTask& task)
{
  schedule.beginStage("clusterizer");
  const SortedRawData& raw = task.raw;
  const auto nRows = static_cast<int32_t>(raw.rows.size());
  const std::vector<SectorRange> groups = groupsOf(task);
  const int32_t nPieces = (raw.strips() + task.largest.nStrips - 1) / task.largest.nStrips;
  const int32_t tilesInPiece = (task.largest.nStrips + TilesOfRow::kStrips - 1) / TilesOfRow::kStrips, tilesInRow = nPieces * tilesInPiece;

  constexpr double kSamplesPerPeak = 8, kUnevenness = 2; // the second of a sector's pieces
  const double peaksOfGroup =
      raw.samplesIn(std::ranges::max(groups, {}, [&](SectorRange of) { return raw.samplesIn(of); })) / kSamplesPerPeak;
  const Growing slots = schedule.growingFrom("cluster slots", 2 * peaksOfGroup);
  const auto clusters = schedule.result<gputpc_cluster>("found clusters", schedule.capacities().clusters);
  const auto rowStarts = schedule.result<uint32_t>("row starts", size_t{1} + task.sectors.count * raw.rows.size());
  const auto totals = schedule.fill(schedule.scratch<uint32_t>("clusters before each group", groups.size()), 0);
  const Span<uint32_t> counter = schedule.clusterCounter();
  const Decoder decoder(schedule, raw, task.largest, false);
  const Finder finder(schedule, {decoder.image(), maps}, task.largest,
                      peaksOfGroup * std::min(kUnevenness * task.largest.stripsInImage() / raw.strips(), 1.));

  Decoder::Data next = decoder.uploadAside(groups.front());
  for (uint32_t i = 0; i < groups.size(); i++) {
    const auto [firstSector, nSectors] = groups[i];
    const bool isLast = i + 1 == groups.size();
    schedule.awaitAside();
    Decoder::Data data = std::exchange(next, isLast ? Decoder::Data{} : decoder.uploadAside(groups[i + 1]));
    decoder.listBlocks(data);
    const size_t nTiles = raw.rows.size() * nSectors * tilesInRow;
    const FoundInTiles found{schedule.scratch<PackedCluster<float>>("cluster slots", slots.capacity),
                             schedule.fill(schedule.scratch<uint32_t>("slot counter", 1), 0),
                             schedule.scratch<FoundInTiles::Slots>("slots of tiles", nTiles),
                             schedule.fill(schedule.scratch<uint32_t>("clusters in tiles", nTiles + 1), 0)};
    for (int32_t iPiece = 0; iPiece < nPieces; iPiece++) {
      const int32_t strip = iPiece * task.largest.nStrips;
      const Piece piece{firstSector, nSectors, strip, std::min(task.largest.nStrips, raw.strips() - strip)};
      decoder.paint(data, piece);
      finder.queue({piece, raw.timeBins, settings}, found, {iPiece * tilesInPiece, tilesInPiece, tilesInRow});
    }
    schedule.exclusiveScan(found.clustersInTile);
    const Span<uint32_t> total = isLast ? counter : totals.slice(i + 1, 1);
    schedule.launch<GPUTPCClusterCollector>(
        blockPerItem(found.slotsOfTile.size),
        {found, totals.slice(i, 1), total, clusters, rowStarts.slice((firstSector - task.sectors.first) * nRows, nSectors * nRows + 1),
         slots.counter, tilesInRow});
    schedule.deliver(clusters, total);
  }
  schedule.show(clusters, counter);
  return {clusters, rowStarts, counter};
}

} // namespace gputpc::gpu

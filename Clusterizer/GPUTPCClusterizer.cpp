#include "Clusterizer/GPUTPCClusterizer.h"

#include <algorithm>

#include "Clusterizer/GPUTPCClusterCollector.h"
#include "Clusterizer/GPUTPCDigitPainter.h"
#include "Clusterizer/GPUTPCPageDecoder.h"

namespace gputpc::gpu {
namespace {

int32_t partsOf(int32_t length, int32_t part) { return (length + part - 1) / part; }

// The data of some sectors on the device.
struct RawOnDevice {
  Span<const gputpc_digit> digits;
  Span<const uint8_t> pages;
};

// Paints pieces into an image.
class Decoder {
 public:
  Decoder(Schedule& schedule, const SortedRawData& raw, Piece largest, bool keepsImage) : mSchedule(schedule), mRaw(raw)
  {
    const size_t nWords = raw.imageBytesPerBin() * largest.nSectors * largest.nBins() / sizeof(uint32_t);
    mImage = {
        schedule.fill(keepsImage ? schedule.result<uint32_t>("pad image", nWords) : schedule.scratch<uint32_t>("pad image", nWords), 0),
        schedule.scratch<uint8_t>("used strips", raw.rows.size() * largest.nSectors * (largest.nStrips + 2)),
        schedule.upload<RowLayout>("row layouts", raw.rows)};
    if (raw.pageStarts.empty()) {
      mRepeated = schedule.omission(kRepeatedDigits, "digits lie on a pad and time bin that has one already");
      return;
    }
    mPageStarts = schedule.upload<uint32_t>("page starts", raw.pageStarts);
    mCabling = schedule.upload("cabling", raw.cabling);
    mFaults = {schedule.omission("brokenPages", "raw pages were broken, or began outside the frame, and were skipped"),
               schedule.omission("cutBlocks", "time bins of an endpoint were skipped, as the page that continues them is lost"),
               schedule.omission("straySamples", "samples of raw pages lay on no pad, or after the frame's timeBins")};
  }

  const PadImage& image() const { return mImage; }

  // It runs beside the work that follows, up to the schedule's awaitAside().
  RawOnDevice uploadAside(SectorRange sectors) const
  {
    if (mRaw.pageStarts.empty()) {
      const size_t first = mRaw.digitStarts[sectors.first], end = mRaw.digitStarts[sectors.first + sectors.count];
      return {mSchedule.upload("digits", mRaw.digits.subspan(first, end - first), true), {}};
    }
    const auto byteOf = [&](size_t sector) { return size_t{GPUTPC_PAGE_BYTES} * mRaw.pageStarts[sector * kEndpointsInSector]; };
    const size_t first = byteOf(sectors.first);
    return {{}, mSchedule.upload("pages", mRaw.pages.subspan(first, byteOf(sectors.first + sectors.count) - first), true)};
  }

  // Into an empty image.
  void paint(const RawOnDevice& data, Piece piece) const
  {
    mSchedule.fill(mImage.isUsed, 0);
    if (mRaw.pageStarts.empty()) {
      mSchedule.launch<GPUTPCDigitPainter>(threadPerItem(data.digits.size), {data.digits, mImage, mRepeated, piece});
      return;
    }
    const Span<const uint32_t> starts = mPageStarts.slice(piece.firstSector * kEndpointsInSector, piece.nSectors * kEndpointsInSector + 1);
    mSchedule.launch<GPUTPCPageDecoder>(blockPerItem(data.pages.size / GPUTPC_PAGE_BYTES),
                                        {data.pages, starts, mCabling, mImage, mFaults, piece, mRaw.firstOrbit, mRaw.timeBins});
  }

  void wipe(Piece piece) const { mSchedule.launch<GPUPadImageWiper>(blockPerItem(mImage.isUsed.size), {mImage, piece}); }

 private:
  Schedule& mSchedule;
  const SortedRawData& mRaw;
  PadImage mImage{};
  Span<const uint32_t> mPageStarts{};
  Span<const uint8_t> mCabling{};
  Span<uint32_t> mRepeated{};
  PageFaults mFaults{};
};

// Whole sectors where one fits: enough to fill a GPU, and few enough that most of the upload runs beside the work.
Piece largestPiece(const ClusterTask& task, int32_t strips)
{
  constexpr size_t kEnoughBytes = size_t{64} << 20;
  const size_t stripBytes = task.raw.imageBytesPerBin() * kCoreBins;
  const size_t sectors = std::min(task.mostImageBytes, kEnoughBytes) / (stripBytes * (strips + 2));
  const auto fitting = static_cast<int32_t>(std::min<size_t>(task.mostImageBytes / stripBytes, strips + 2));
  return {0, static_cast<int32_t>(std::clamp<size_t>(sectors, 1, task.sectors.count)), 0, std::max(fitting - 2, 1)};
}

} // namespace

double SortedRawData::samplesIn(SectorRange sectors) const
{
  constexpr double kSamplesPerPage = 3600;
  const int32_t end = sectors.first + sectors.count;
  return pageStarts.empty()
             ? static_cast<double>(digitStarts[end] - digitStarts[sectors.first])
             : kSamplesPerPage * (pageStarts[size_t{kEndpointsInSector} * end] - pageStarts[size_t{kEndpointsInSector} * sectors.first]);
}

size_t SortedRawData::imageBytesPerBin() const { return sizeof(uint16_t) * kPadsInGroup * (rows.back().groupsBefore + rows.back().groups); }

FoundClusters queueClusterizer(Schedule& schedule, const ClusterizerSettings& settings, const Maps& maps, const ClusterTask& task)
{
  schedule.beginStage("clusterizer");
  const SortedRawData& raw = task.raw;
  const auto nRows = static_cast<int32_t>(raw.rows.size());
  const TileCounts tiles{partsOf(std::ranges::max(raw.rows, {}, &RowLayout::pads).pads, kCorePads), partsOf(raw.timeBins, kCoreBins)};
  const Piece largest = largestPiece(task, tiles.strips);
  std::vector<SectorRange> groups;
  double mostSamples = 0;
  for (int32_t done = 0; done < task.sectors.count; done += largest.nSectors) {
    groups.push_back({task.sectors.first + done, std::min(largest.nSectors, task.sectors.count - done)});
    mostSamples = std::max(mostSamples, raw.samplesIn(groups.back()));
  }

  constexpr double kSlotsPerCluster = 2.5;
  const Growing slots = schedule.growing("cluster slots", kSlotsPerCluster * mostSamples / std::max(raw.samplesIn(task.sectors), 1.));
  const auto clusters = schedule.result<gputpc_cluster>("found clusters", schedule.capacities().clusters);
  const auto rowStarts = schedule.result<uint32_t>("row starts", size_t{1} + task.sectors.count * raw.rows.size());
  const auto totals = schedule.fill(schedule.scratch<uint32_t>("clusters before each group", groups.size()), 0);
  const Span<uint32_t> counter = schedule.counter();
  const Span<uint32_t> crowded = schedule.omission("crowdedPeaks", "peaks were left out where nearly every cell has charge");
  const Decoder decoder(schedule, raw, largest, false);

  RawOnDevice next = decoder.uploadAside(groups.front());
  for (uint32_t i = 0; i < groups.size(); i++) {
    const auto [firstSector, nSectors] = groups[i];
    const bool isLast = i + 1 == groups.size();
    schedule.awaitAside();
    const RawOnDevice data = std::exchange(next, isLast ? RawOnDevice{} : decoder.uploadAside(groups[i + 1]));
    const int32_t tilesInRow = tiles.strips * tiles.inRow;
    const size_t nTiles = raw.rows.size() * nSectors * tilesInRow;
    const FoundInTiles found{schedule.scratch<gputpc_cluster>("cluster slots", slots.capacity),
                             schedule.fill(schedule.scratch<uint32_t>("slot counter", 1), 0),
                             schedule.scratch<FoundInTiles::Slots>("slots of tiles", nTiles),
                             schedule.fill(schedule.scratch<uint32_t>("clusters in tiles", nTiles + 1), 0)};
    for (int32_t strip = 0; strip < tiles.strips; strip += largest.nStrips) {
      const Piece piece{firstSector, nSectors, strip, std::min(largest.nStrips, tiles.strips - strip)};
      decoder.paint(data, piece);
      schedule.launch<GPUTPCClusterFinder>(blockPerItem(nSectors * nRows * piece.nStrips * tiles.inRow),
                                           {decoder.image(), maps, found, crowded, piece, tiles, raw.timeBins, settings});
      decoder.wipe(piece);
    }
    schedule.exclusiveScan(found.clustersInTile);
    schedule.launch<GPUTPCClusterCollector>(
        blockPerItem(found.slotsOfTile.size),
        {found, totals.slice(i, 1), isLast ? counter : totals.slice(i + 1, 1), clusters,
         rowStarts.slice((firstSector - task.sectors.first) * nRows, nSectors * nRows + 1), slots.counter, tilesInRow});
  }
  schedule.show(clusters, counter);
  return {clusters, rowStarts, counter};
}

Span<const uint32_t> queueDecoding(Schedule& schedule, const SortedRawData& raw, Piece piece)
{
  schedule.beginStage("decoding");
  const Decoder decoder(schedule, raw, piece, true);
  const RawOnDevice data = decoder.uploadAside({piece.firstSector, piece.nSectors});
  schedule.awaitAside();
  decoder.paint(data, piece);
  return decoder.image().words;
}

} // namespace gputpc::gpu

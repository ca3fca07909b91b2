#include "Clusterizer/GPUTPCDecoding.h"

#include <algorithm>

#include "Clusterizer/GPUTPCDigitPainter.h"

namespace gputpc::gpu {
namespace {

size_t wordsOf(const SortedRawData& raw, Piece piece)
{
  return raw.rowOfColumn.size() * PadImage::kWordsInOctet * piece.nSectors * piece.nBins();
}

size_t mostPagesIn(const SortedRawData& raw, int32_t nSectors)
{
  size_t most = 0;
  for (size_t first = 0, count = size_t{kEndpointsInSector} * nSectors; first + count < raw.pageStarts.size();
       first += kEndpointsInSector) {
    most = std::max<size_t>(most, raw.pageStarts[first + count] - raw.pageStarts[first]);
  }
  return most;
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

Piece SortedRawData::largestPiece(int32_t mostSectors, size_t imageBytes) const
{
  const size_t fitting = imageBytes / (rowOfColumn.size() * sizeof(Octet<float>) * kStripBins), whole = strips() + 2 * Piece::kMarginStrips;
  auto sectors = static_cast<int32_t>(std::clamp<size_t>(fitting / whole, 1, mostSectors));
  while (sectors > 1 && mostPagesIn(*this, sectors) * GPUTPC_PAGE_BYTES > INT32_MAX) {
    sectors--;
  }
  return {0, sectors, 0, std::max(static_cast<int32_t>(std::min(fitting, whole)) - 2 * Piece::kMarginStrips, 1)};
}

Decoder::Decoder(Schedule& schedule, const SortedRawData& raw, Piece largest, bool keepsImage) : mSchedule(schedule), mRaw(raw)
{
  const size_t nWords = wordsOf(raw, largest);
  mImage = {keepsImage ? schedule.result<uint32_t>("pad image", nWords) : schedule.scratch<uint32_t>("pad image", nWords),
            schedule.scratch<uint8_t>("used strips", static_cast<size_t>(largest.nSectors) * largest.stripsInImage()),
            schedule.upload<RowLayout<float>>("row layouts", raw.rows), schedule.upload<uint16_t>("rows of columns", raw.rowOfColumn)};
  if (raw.pageStarts.empty()) {
    mRepeated = schedule.omission(kRepeatedDigits, "digits lie on a pad and time bin that has one already");
    return;
  }
  mPageStarts = schedule.upload<uint32_t>("page starts", raw.pageStarts);
  mChannels = schedule.upload<uint16_t>("channels", raw.channels);
  mFaults = {schedule.omission("brokenPages", "raw pages were broken, or began outside the frame, and were skipped"),
             schedule.omission("cutBlocks", "time bins of an endpoint were skipped, as the page that continues them is lost"),
             schedule.omission("straySamples", "samples of raw pages lay on no pad, or after the frame's timeBins")};
  constexpr double kSpare = 1.01; // an orbit's end parts a time bin
  const double inTime = kSpare * raw.timeBins * raw.blocksPerBin * kEndpointsInSector * largest.nSectors;
  mBlocks =
      schedule.growingFrom("blocks of pages", std::min<double>(inTime, mostPagesIn(raw, largest.nSectors) * GPUTPCPageWalker::kMostBlocks));
}

Decoder::Data Decoder::uploadAside(SectorRange sectors) const
{
  if (mRaw.pageStarts.empty()) {
    const size_t first = mRaw.digitStarts[sectors.first], end = mRaw.digitStarts[sectors.first + sectors.count];
    return {.sectors = sectors, .digits = mSchedule.upload("digits", mRaw.digits.subspan(first, end - first), true)};
  }
  const auto byteOf = [&](size_t sector) { return size_t{GPUTPC_PAGE_BYTES} * mRaw.pageStarts[sector * kEndpointsInSector]; };
  const size_t first = byteOf(sectors.first), end = byteOf(sectors.first + sectors.count);
  return {.sectors = sectors, .pages = mSchedule.upload("pages", mRaw.pages.subspan(first, end - first), true)};
}

void Decoder::listBlocks(Data& data) const
{
  if (mRaw.pageStarts.empty()) {
    return;
  }
  const BlockOrder order{data.sectors.first, mRaw.timeBins};
  data.blocks = mSchedule.scratch<PageBlock>("blocks of pages", mBlocks.capacity);
  data.joined = mSchedule.scratch<uint8_t>("joined blocks", size_t{data.pages.size} / GPUTPC_PAGE_BYTES * PageBlock::kMostJoinedBytes);
  data.byTime = mSchedule.bins("blocks by time", static_cast<size_t>(data.sectors.count) * mRaw.timeBins, mBlocks.capacity);
  const GPUTPCPageWalker::Args args{data.pages,
                                    mPageStarts.slice(data.sectors.first * kEndpointsInSector, data.sectors.count * kEndpointsInSector + 1),
                                    data.blocks,
                                    data.joined,
                                    mSchedule.fill(mSchedule.scratch<uint32_t>("block counter", 1), 0),
                                    mBlocks.counter,
                                    data.byTime,
                                    mFaults,
                                    order,
                                    mRaw.firstOrbit};
  mSchedule.launch<GPUTPCPageWalker, GPUTPCPageWalker::kWalk>(blockPerItem(data.pages.size / GPUTPC_PAGE_BYTES), args);
  mSchedule.launch<GPUTPCPageWalker, GPUTPCPageWalker::kEnlist>(threadPerItem(mBlocks.capacity), args);
  mSchedule.listBins(data.byTime);
}

void Decoder::paint(const Data& data, Piece piece) const
{
  mSchedule.fill(mImage.isUsed, 0);
  if (mRaw.pageStarts.empty()) {
    mSchedule.fill(mImage.words.slice(0, static_cast<uint32_t>(wordsOf(mRaw, piece))), 0);
    mSchedule.launch<GPUTPCDigitPainter>(threadPerItem(data.digits.size), {data.digits, mImage, mRepeated, piece});
  } else {
    mSchedule.launch<GPUTPCPagePainter>(blockPerItem(piece.nSectors * piece.nBins()), {data.pages,
                                                                                       data.joined,
                                                                                       data.blocks,
                                                                                       data.byTime.starts,
                                                                                       data.byTime.items,
                                                                                       mChannels,
                                                                                       mImage,
                                                                                       mFaults.straySamples,
                                                                                       piece,
                                                                                       {data.sectors.first, mRaw.timeBins}});
  }
}

Span<const uint32_t> queueDecoding(Schedule& schedule, const SortedRawData& raw, Piece piece)
{
  schedule.beginStage("decoding");
  const Decoder decoder(schedule, raw, piece, true);
  Decoder::Data data = decoder.uploadAside({piece.firstSector, piece.nSectors});
  schedule.awaitAside();
  decoder.listBlocks(data);
  decoder.paint(data, piece);
  return decoder.image().words;
}

} // namespace gputpc::gpu

#include "Chain/GPURawFrame.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "gputpc/Error.h"

namespace gputpc::gpu {

RawFrame::RawFrame(const RawData& raw, const Detector& detector, const Calibration& calibration)
{
  timeBins = static_cast<int32_t>(calibration.timeBins);
  layOutRows(detector);
  if (raw.pagesInEndpoint.empty()) {
    digits = raw.digits;
    sortDigits(2 * static_cast<size_t>(detector.sectorsPerSide));
    return;
  }
  if (rowOfColumn.size() > GPUTPCPagePainter::kMostColumns) {
    throw Error("raw pages are those of ALICE's readout, but this detector's rows have more pads; give digits for it");
  }
  pages = raw.pages;
  placeChannels(raw.cabling);
  pageStarts.resize(raw.pagesInEndpoint.size() + 1);
  std::partial_sum(raw.pagesInEndpoint.begin(), raw.pagesInEndpoint.end(), pageStarts.begin() + 1);
  // The readout gives each endpoint a page in every orbit, so all begin with the same one.
  firstOrbit = raw.firstOrbit.value_or(voteOfFirstPages([](const PageHeader& header) { return header.orbit; }));
  constexpr int32_t kLinksOfEndpoint = 10;
  blocksPerBin = voteOfFirstPages([](const PageHeader& header) { return header.version; }) == 3 ? kLinksOfEndpoint : 1;
}

void RawFrame::layOutRows(const Detector& detector)
{
  for (const PadRow& row : detector.rows) {
    const int32_t columns = (row.pads + kColumnPads - 1) / kColumnPads + 1;
    rows.push_back({row.pads, columns, static_cast<int32_t>(rowOfColumn.size()), 0});
    rowOfColumn.insert(rowOfColumn.end(), columns, static_cast<uint16_t>(rows.size() - 1));
  }
  for (RowLayout<float>& row : rows) {
    row.columnsInSector = static_cast<int32_t>(rowOfColumn.size());
  }
}

// A front-end card has five chips of 32 inputs, and serves two regions with one link each.
void RawFrame::placeChannels(std::span<const uint8_t> cabling)
{
  constexpr std::array kFirstCards{0, 15, 33, 51, 71, 91};
  constexpr std::array kHalfChips{0, 1, 2, 3, 4, 6, 7, 8, 9, 5}; // by stream: the 16 inputs that it reads
  channels.assign(size_t{kRegions} * kLinksOfRegion * kChannelsInLink, kNoPad);
  for (int32_t region = 0; region < kRegions && !cabling.empty(); region++) {
    const int32_t firstCard = kFirstCards.at(region / 2);
    for (int32_t i = 0; i < (kFirstCards.at(region / 2 + 1) - firstCard) * kChannelsInLink; i++) {
      const int32_t card = firstCard + i / kChannelsInLink, channel = i % kChannelsInLink;
      const int32_t input = 16 * kHalfChips.at(channel % 10 / 2 + 5 * (region % 2)) + channel % 2 + 2 * (channel / 10);
      const uint8_t row = cabling[2 * (256 * card + input)], pad = cabling[2 * (256 * card + input) + 1];
      if (row < rows.size() && pad < rows[row].pads) {
        channels[region * kLinksOfRegion * kChannelsInLink + i] = static_cast<uint16_t>(rows[row].columnsBefore * kColumnPads + pad);
      }
    }
  }
}

void RawFrame::sortDigits(size_t nSectors)
{
  digitStarts.resize(nSectors + 1);
  if (std::ranges::is_sorted(digits, {}, &gputpc_digit::sector)) {
    for (size_t sector = 0; sector <= nSectors; sector++) {
      digitStarts[sector] = std::ranges::lower_bound(digits, sector, {}, &gputpc_digit::sector) - digits.begin();
    }
    return;
  }
  for (const gputpc_digit& digit : digits) {
    digitStarts[digit.sector + 1]++;
  }
  std::partial_sum(digitStarts.begin(), digitStarts.end(), digitStarts.begin());
  mSortedDigits.resize(digits.size());
  for (std::vector<size_t> next = digitStarts; const gputpc_digit& digit : digits) {
    mSortedDigits[next[digit.sector]++] = digit;
  }
  digits = mSortedDigits;
}

// A vote keeps a broken page from deciding.
uint32_t RawFrame::voteOfFirstPages(const std::function<uint32_t(const PageHeader&)>& valueOf) const
{
  std::map<uint32_t, uint32_t> votes;
  for (size_t endpoint = 0; endpoint + 1 < pageStarts.size(); endpoint++) {
    if (pageStarts[endpoint] < pageStarts[endpoint + 1]) {
      const PageHeader header({&pages[size_t{pageStarts[endpoint]} * GPUTPC_PAGE_BYTES], GPUTPC_PAGE_BYTES, 0}, 0);
      votes[valueOf(header)] += header.version != 0 || header.isEmpty ? 1 : 0;
    }
  }
  return votes.empty() ? 0 : std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

} // namespace gputpc::gpu

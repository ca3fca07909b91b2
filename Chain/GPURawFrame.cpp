#include "Chain/GPURawFrame.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "Clusterizer/GPUPage.h"

namespace gputpc::gpu {

RawFrame::RawFrame(const RawData& raw, const Detector& detector, const Calibration& calibration)
{
  timeBins = static_cast<int32_t>(calibration.timeBins);
  for (int32_t before = 0; const PadRow& row : detector.rows) {
    rows.push_back({row.pads, before, (row.pads + kPadsInGroup - 1) / kPadsInGroup});
    before += rows.back().groups;
  }
  if (raw.pagesInEndpoint.empty()) {
    digits = raw.digits;
    sortDigits(2 * static_cast<size_t>(detector.sectorsPerSide));
    return;
  }
  pages = raw.pages, cabling = raw.cabling;
  pageStarts.resize(raw.pagesInEndpoint.size() + 1);
  std::partial_sum(raw.pagesInEndpoint.begin(), raw.pagesInEndpoint.end(), pageStarts.begin() + 1);
  firstOrbit = raw.firstOrbit ? *raw.firstOrbit : likeliestFirstOrbit();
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

// The readout gives each endpoint a page in every orbit, so all begin with the same one. A vote keeps a broken page from deciding.
uint32_t RawFrame::likeliestFirstOrbit() const
{
  std::map<uint32_t, uint32_t> votes;
  for (size_t endpoint = 0; endpoint + 1 < pageStarts.size(); endpoint++) {
    if (pageStarts[endpoint] < pageStarts[endpoint + 1]) {
      const PageHeader header({&pages[size_t{pageStarts[endpoint]} * GPUTPC_PAGE_BYTES], GPUTPC_PAGE_BYTES, 0}, 0);
      votes[header.orbit] += header.version != 0 || header.isEmpty ? 1 : 0;
    }
  }
  return votes.empty() ? 0 : std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

} // namespace gputpc::gpu

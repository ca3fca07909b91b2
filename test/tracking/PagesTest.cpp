// Raw pages: whole, broken and lost.
#include <gmock/gmock.h>

#include <map>

#include "test/tracking/Events.h"

namespace gputpc::test {
namespace {

bool areSame(const std::vector<gputpc_digit>& a, const std::vector<gputpc_digit>& b)
{
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

// A dense corner of one sector over three orbits, so that its endpoints fill several pages in each.
class RawPages : public testing::TestWithParam<int> {
 protected:
  static constexpr int kSector = 19;

  RawPages()
  {
    frame.detector = Chamber::alice().description();
    frame.calibration.continuous = true, frame.calibration.timeBins = 1000;
    Random random(1, 1);
    for (const uint16_t row : {0, 9, 16, 70, 151}) {
      for (uint32_t time = 0; time < frame.calibration.timeBins; time += time == 20 ? 300 : 1) {
        for (int pad = 0; pad < frame.detector.rows[row].pads; pad++) {
          if (random.chance(0.4)) {
            digits.push_back({time, kSector, row, static_cast<uint16_t>(pad), static_cast<uint16_t>(random.integer(1, 1024))});
          }
        }
      }
    }
    pages = simulation::packPages(frame.detector, digits, frame.calibration.timeBins, GetParam(), UINT32_MAX - 1);
    tracker = trackerFor(frame, Settings().set("clustersOnly", 1));
  }
  std::span<uint8_t> page(size_t inSector)
  {
    return std::span(pages.bytes).subspan((kSector * 20 * 3 + inSector) * GPUTPC_PAGE_BYTES, GPUTPC_PAGE_BYTES);
  }
  std::map<std::string, uint64_t> faults()
  {
    std::map<std::string, uint64_t> counts;
    for (const Omission& omission : tracker.process({.raw = pages.view()}).omissions) {
      counts[omission.name] = omission.count;
    }
    counts.erase("crowdedPeaks"); // which random digits have
    return counts;
  }

  SimulatedFrame frame;
  std::vector<gputpc_digit> digits;
  simulation::Pages pages;
  Tracker tracker{{.backend = Backend::CPU}};
};
INSTANTIATE_TEST_SUITE_P(OfVersion, RawPages, testing::Values(1, 2, 3, 4));

TEST_P(RawPages, DecodeToTheirDigitsAlsoInLittleMemory)
{
  EXPECT_TRUE(areSame(tracker.decode(pages.view(), kSector), digits));
  EXPECT_TRUE(tracker.decode(pages.view(), kSector + 1).empty());
  EXPECT_THAT(faults(), testing::IsEmpty());
  RawData withoutOrbit = pages.view();
  withoutOrbit.firstOrbit.reset();
  EXPECT_TRUE(areSame(trackerFor(frame, {}, 50'000'000).decode(withoutOrbit, kSector), digits));
  const Tracks fromPages = tracker.process({.raw = pages.view()}), fromDigits = tracker.process({.raw = RawData{.digits = digits}});
  EXPECT_GT(fromPages.found.size(), 1000);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(fromPages.found.native), std::as_bytes(fromDigits.found.native)));
}

TEST_P(RawPages, OneThatIsBrokenIsSkippedAndCounted)
{
  const simulation::Pages whole = pages;
  const size_t dataHeader = GetParam() == 4 ? (page(0)[10] | page(0)[11] << 8) - 16 : 64;
  for (const size_t at : {size_t{0}, size_t{3}, size_t{11}, size_t{23}, dataHeader, dataHeader + 2, dataHeader + 7}) {
    pages = whole;
    page(0)[at] ^= 0x40;
    EXPECT_THAT(faults(), testing::ElementsAre(testing::Pair("brokenPages", 1))) << at;
    const std::vector<gputpc_digit> rest = tracker.decode(pages.view(), kSector);
    const auto order = [](const gputpc_digit& digit) { return std::tuple(digit.row, digit.time, digit.pad, digit.adc); };
    EXPECT_TRUE(std::ranges::includes(digits, rest, {}, order, order));
    EXPECT_THAT(digits.size() - rest.size(), testing::AllOf(testing::Gt(0), testing::Lt(GPUTPC_PAGE_BYTES)));
  }
}

TEST_P(RawPages, SamplesAfterTheFrameAreCounted)
{
  frame.calibration.timeBins = 990;
  tracker.setCalibration(frame.calibration);
  const auto late = std::ranges::count_if(digits, [](const gputpc_digit& digit) { return digit.time >= 990; });
  EXPECT_THAT(faults(), testing::ElementsAre(testing::Pair("straySamples", late)));
}

using DensePages = RawPages;
INSTANTIATE_TEST_SUITE_P(OfVersion, DensePages, testing::Values(4));

TEST_P(DensePages, LoseOnlyTheBlockThatALostPageContinues)
{
  ASSERT_NE(page(0)[GPUTPC_PAGE_BYTES - 4] & 4, 0) << "it runs on";
  page(1)[36]++;
  EXPECT_THAT(faults(), testing::ElementsAre(testing::Pair("cutBlocks", testing::AnyOf(1, 2))));
  EXPECT_THAT(digits.size() - tracker.decode(pages.view(), kSector).size(), testing::AllOf(testing::Gt(0), testing::Lt(200)));
}

TEST_P(DensePages, NeedTheirCablingAndTheRightCounts)
{
  const auto refusal = [&](const char* text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); };
  pages.inEndpoint[0]++;
  EXPECT_THAT([&] { faults(); }, refusal("but there are"));
  pages.inEndpoint[0]--;
  pages.cabling.clear();
  EXPECT_THAT([&] { faults(); }, refusal("tpczslinkmapping.dump"));
}

} // namespace
} // namespace gputpc::test

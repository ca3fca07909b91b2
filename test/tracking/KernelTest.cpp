// The kernels that keep the books, each called directly on records that are written out here.
#include <gmock/gmock.h>

#include <numeric>

#include "Chain/GPUParamBuilder.h"
#include "Merger/GPUTPCTrackCollector.h"
#include "SectorTracker/GPUTPCConvertKernel.h"
#include "SectorTracker/GPUTPCTrackletSelector.h"
#include "Standalone/Simulation/Random.h"
#include "test/tracking/Host.h"
#include "test/tracking/MadeUp.h"

namespace gputpc::test {
namespace {

using testing::ElementsAre, testing::UnorderedElementsAre;

void scan(std::vector<uint32_t>& values) { std::exclusive_scan(values.begin(), values.end(), values.begin(), 0U); }

struct HostBins {
  std::vector<uint32_t> starts;
  std::vector<gpu::BinPlace> places;
  std::vector<int32_t> items;

  HostBins(size_t nBins, size_t nItems) : starts(nBins + 1), places(nItems, {-1, 0}), items(nItems) {}
  gpu::Bins view() { return {spanOf(starts), spanOf(places), spanOf(items)}; }
  std::vector<int32_t> list()
  {
    scan(starts);
    runOnHost<gpu::GPUBinsKernel>(toyParam(), view());
    return {items.begin(), items.begin() + view().count()};
  }
};

TEST(BinsKernel, ListsTheEnlistedItemsByBin)
{
  HostBins bins(4, 5);
  for (const auto& [item, bin] : {std::pair{0, 3}, {1, 0}, {3, 3}, {4, 2}}) {
    bins.view().enlist(item, bin);
  }
  EXPECT_THAT(bins.list(), ElementsAre(1, 4, 0, 3));
  EXPECT_THAT(bins.starts, ElementsAre(0, 1, 1, 2, 4));
}

TEST(Links, OnlyTheBestOfThoseThatChoseAnItemKeepsIt)
{
  std::vector<gpu::Link> links(4);
  gpu::choose(spanOf(links), 1, gpu::rankOf(0.9F, 3));
  gpu::choose(spanOf(links), 2, gpu::rankOf(0.4F, 3));
  gpu::choose(spanOf(links), 3, gpu::rankOf(0, 0));
  const auto each = [&](auto neighbourOf) {
    return std::array{neighbourOf(spanOf(links), 0), neighbourOf(spanOf(links), 1), neighbourOf(spanOf(links), 2),
                      neighbourOf(spanOf(links), 3)};
  };
  EXPECT_THAT(each(gpu::nextOf), ElementsAre(-1, 3, -1, 0));
  EXPECT_THAT(each(gpu::previousOf), ElementsAre(3, -1, -1, 1));
}

TEST(Grid, FindsTheHitThatASearchOfAllFinds)
{
  simulation::Random random(1, 0);
  const auto between = [&](double low, double high) { return static_cast<float>(random.uniform(low, high)); };
  std::vector<gputpc_space_point> points(400);
  std::ranges::generate(points, [&] { return gputpc_space_point{60, between(-18, 18), between(-20, 220), 0, 0, 1, 0, 0}; });

  // As if all rows were as full as this one, in a frame so short that the time bins wrap round.
  gpu::GPUParam param = toyParam();
  const uint32_t nHitsInFrame = points.size() * 2 * kToySectors * kToyRows / 4;
  gpu::describeFrame(param, toyCalibration(), false, nHitsInFrame, 50);
  param.nHits = points.size();
  std::vector<gpu::Hit<float>> hits(points.size() + 1); // a search may read one beyond
  std::vector<uint32_t> clusterOfHit(points.size()), cells(gpu::mostCells(param, nHitsInFrame) + 1);
  const gpu::GPUTPCConvertPointsKernel::Args args{spanOf(points), {spanOf(hits), spanOf(clusterOfHit), spanOf(cells)}};
  runOnHost<gpu::GPUTPCConvertPointsKernel, gpu::kCountHits>(param, args);
  scan(cells);
  runOnHost<gpu::GPUTPCConvertPointsKernel, gpu::kPlaceHits>(param, args);

  gpu::ChamberBuffers chamber{};
  chamber.hits = spanOf(hits), chamber.cells = spanOf(cells);
  for (int search = 0; search < 300; search++) {
    const float y = between(-20, 20), z = between(-25, 225), reachY = between(0.5, 5), reachZ = between(0.5, 5);
    const auto distance = [&](const gputpc_space_point& point) { return std::hypot((point.y - y) / reachY, (point.z - z) / reachZ); };
    const int32_t tick = gpu::tickOf<float>(param, z, 0, 0);
    const int32_t hit = gpu::nearestHit<float>(param, chamber, 0, 0, param.rows[0], y, tick, reachY, reachZ, true);
    EXPECT_NEAR(hit < 0 ? 1 : distance(points[clusterOfHit[hit]]), std::min(distance(std::ranges::min(points, {}, distance)), 1.F), 5e-3);
  }
}

// A track is written as a letter for each row from row 0 on. Tracks share a hit where they have the same letter in a row.
// A blank lies outside the track, a dot is an empty row, and a tilde a dead one.
using Picture = std::string;
using Pictures = std::vector<Picture>;
constexpr int32_t kPictureHits = 26 * kToyRows;

gpu::Extent extentOf(const Picture& picture)
{
  return {static_cast<int16_t>(picture.find_first_not_of(' ')), static_cast<int16_t>(picture.size() - 1),
          static_cast<int32_t>(std::ranges::count_if(picture, ::isalpha))};
}

std::vector<int32_t> slotsOf(const Pictures& pictures)
{
  std::vector<int32_t> slots(pictures.size() * kToyRows, gpu::kNoHit);
  for (size_t track = 0; track < pictures.size(); track++) {
    for (int row = 0; const char letter : pictures[track]) {
      slots[track * kToyRows + row] = letter == '~' ? gpu::kBlindRow : ::isalpha(letter) ? (letter - 'a') * kToyRows + row : gpu::kNoHit;
      row++;
    }
  }
  return slots;
}

struct HostSegments {
  std::vector<gpu::Segment> records;
  std::vector<int32_t> slots;
  std::vector<uint32_t> counts = std::vector<uint32_t>(gpu::kCounts), owners = std::vector<uint32_t>(kPictureHits);

  explicit HostSegments(size_t capacity) : records(capacity), slots(capacity * kToyRows) {}
  gpu::Segments view() { return {spanOf(records), spanOf(slots), spanOf(counts)}; }
  Picture picture(size_t segment) const
  {
    const gpu::Extent extent = records[segment].extent;
    Picture picture(extent.firstRow, ' ');
    for (int row = extent.firstRow; row <= extent.lastRow; row++) {
      const int32_t hit = slots[segment * kToyRows + row];
      picture += hit == gpu::kBlindRow ? '~' : hit == gpu::kNoHit ? '.' : static_cast<char>('a' + hit / kToyRows);
    }
    return picture;
  }
};

class Selector : public testing::Test {
 protected:
  Selector()
  {
    std::ranges::fill(mParam.minHits, 5);
    mParam.settings.trackFollowingMaxRowGap = 2;
    mParam.settings.trackletMaxSharedFraction = 0.1F;
    mParam.settings.trackletMinSharedNormFactor = 0;
    mParam.nRounds = 1;
  }

  // The segments of tracklets whose weight falls from the first to the last.
  Pictures select(const Pictures& pictures, float qpt = 0)
  {
    std::vector<gpu::Tracklet> records;
    std::vector<uint32_t> firstSlot, firstSegment(pictures.size() + 1);
    for (const Picture& picture : pictures) {
      firstSlot.push_back(records.size() * kToyRows + extentOf(picture).firstRow);
      records.push_back({extentOf(picture), static_cast<uint32_t>(pictures.size() - records.size()), qpt});
    }
    std::vector<int32_t> pool = slotsOf(pictures);
    const gpu::Tracklets tracklets{spanOf(records), spanOf(firstSlot), spanOf(pool)};
    HostSegments segments(10);
    segments.counts[gpu::kSeedsBefore + 1] = pictures.size();

    using Claimer = gpu::GPUTPCHitClaimer;
    using Kernel = gpu::GPUTPCTrackletSelector;
    const Kernel::Args args{tracklets, spanOf(firstSegment), segments.view()};
    runOnHost<Claimer, Claimer::kClaim, Claimer::kMarkLost>(mParam, {tracklets, spanOf(segments.owners), spanOf(segments.counts), 0, 1});
    runOnHost<Kernel, Kernel::kCount>(mParam, args);
    scan(firstSegment);
    runOnHost<Kernel, Kernel::kWrite>(mParam, args);

    Pictures selected(segments.view().count());
    std::ranges::generate(selected, [&, segment = 0]() mutable { return segments.picture(segment++); });
    return selected;
  }

  gpu::GPUParam mParam = toyParam();
};

TEST_F(Selector, KillsACloneAndKeepsTheOwnPartOfATrackletThatStrays)
{
  EXPECT_THAT(select({"aaaaaaaaaaaa", "  aaaabaaaaa", "cccccaaaaaaa"}), ElementsAre("aaaaaaaaaaaa", "ccccc"));
}

TEST_F(Selector, LetsATrackletShareATenthOfItsHitsSoFar)
{
  EXPECT_THAT(select({"aaaaaaa", "aaaaaabbbbbbbbbb"}), ElementsAre("aaaaaaa", "     abbbbbbbbbb"));
  EXPECT_THAT(select({"aaaaaaa", "bbbbbba"}), ElementsAre("aaaaaaa", "bbbbbb"));
  mParam.settings.trackletMinSharedNormFactor = 3;
  EXPECT_THAT(select({"aaaaaaa", "bbbbbba"}), ElementsAre("aaaaaaa", "bbbbbba"));
}

TEST_F(Selector, CutsAtLongGapsButNotAtDeadRows)
{
  EXPECT_THAT(select({"aaaaa..aaaaa"}), ElementsAre("aaaaa..aaaaa"));
  EXPECT_THAT(select({"aaaaa...aaaaa"}), UnorderedElementsAre("aaaaa", "        aaaaa"));
  EXPECT_THAT(select({"aaaaa.~~~~~.aaaaa"}), ElementsAre("aaaaa.~~~~~.aaaaa"));
}

TEST_F(Selector, AsksFewerHitsOfSofterTracks)
{
  std::ranges::copy(std::array{7, 5, 3}, mParam.minHits);
  const Pictures tracklets{"aaaaaaa", "bbbbbb", "cccc"};
  EXPECT_EQ(select(tracklets, 0.9F * mParam.softQpt).size(), 1U);
  EXPECT_EQ(select(tracklets, -1.5F * mParam.softQpt).size(), 2U);
  EXPECT_EQ(select(tracklets, 2.5F * mParam.softQpt).size(), 3U);
}

class Collector : public testing::Test {
 protected:
  // The tracks that go on to the fit. Each pair of `joints` is a segment and the one that continues it.
  Pictures collect(const Pictures& pictures, const std::vector<std::pair<int, int>>& joints = {})
  {
    gpu::GPUParam param = toyParam();
    param.settings.cloneMaxSharedFraction = 0.5F;
    HostSegments segments(pictures.size());
    segments.slots = slotsOf(pictures);
    segments.counts[gpu::kSegments] = pictures.size();
    std::vector<gpu::SegmentEnds> ends(pictures.size());
    std::vector<gpu::Link> links(pictures.size());
    std::vector<uint32_t> nShared(pictures.size());
    std::vector<gpu::Extent> extended;
    for (const Picture& picture : pictures) {
      extended.push_back({extentOf(picture).firstRow, extentOf(picture).lastRow, 0});
    }
    for (const auto& [inner, outer] : joints) {
      gpu::choose(spanOf(links), inner, gpu::rankOf(1, outer));
    }
    HostBins byLength(gpu::kLengthClasses, pictures.size());
    runOnHost<gpu::GPUTPCTrackCollector>(param, {segments.view(), spanOf(ends), spanOf(links), spanOf(extended)});
    using Remover = gpu::GPUTPCCloneRemover;
    runOnHost<Remover, Remover::kClaim, Remover::kCountShared, Remover::kKeep>(
        param, {segments.view(), spanOf(segments.owners), spanOf(mHits), spanOf(nShared), byLength.view()});

    Pictures tracks;
    std::ranges::transform(byLength.list(), std::back_inserter(tracks), [&](int32_t track) { return segments.picture(track); });
    return tracks;
  }

  std::vector<gpu::Hit<float>> mHits{kPictureHits};
};

TEST_F(Collector, JoinsSegmentsAcrossGapsAndOverlaps)
{
  EXPECT_THAT(collect({"         ccccc", " aaa", "      bbbbb", "ddd"}, {{1, 2}, {2, 0}}), UnorderedElementsAre(" aaa..bbbccccc", "ddd"));
}

TEST_F(Collector, DropsClonesAndMarksTheHitsThatOtherTracksShare)
{
  EXPECT_THAT(collect({"aaaaaaaaaa", "aabbbbb", "   aaaacc"}), UnorderedElementsAre("aaaaaaaaaa", "aabbbbb"));
  for (int32_t hit = 0; hit < kPictureHits; hit++) {
    ASSERT_EQ(mHits[hit].has(gpu::kHitShared), hit < 2) << hit;
  }
}

} // namespace
} // namespace gputpc::test

// The kernels that keep the books, each called directly on records that are written out here.
#include <gmock/gmock.h>

#include <bitset>
#include <numeric>
#include <span>
#include <utility>

#include "Detector/GPUParamBuilder.h"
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

TEST(TakenHits, AgreeWithASearchBitByBitAcrossTheEndsOfWords)
{
  std::vector<uint32_t> words{0x8000F0A5, 0xFFFFFFFF, 0, 0x7FFFFFFE, 0x80000001, 0};
  const gpu::TakenHits taken{spanOf(words)};
  constexpr int32_t kEnd = 150;
  for (int32_t first = 0; first < kEnd; first++) {
    std::vector<int32_t> free;
    for (int32_t hit = first; hit < kEnd; hit++) {
      if (!std::bitset<32>(words[hit / 32])[hit % 32]) {
        free.push_back(hit);
      }
    }
    EXPECT_EQ(taken.holds(first), free.front() != first) << first;
    for (const int32_t skipped : {0, 1, 17, 40}) {
      EXPECT_EQ(taken.nextFree(first, skipped, kEnd), skipped < std::ssize(free) ? free[skipped] : kEnd) << first << " " << skipped;
    }
    for (const int32_t count : {0, std::min(7, kEnd - first), kEnd - first}) {
      int32_t bits = 0;
      for (const int32_t hit : free) {
        bits |= hit - first < std::min(count, gpu::TakenHits::kMostAtOnce) ? 1 << (hit - first) : 0;
      }
      EXPECT_EQ(taken.freeAmong(first, count), bits) << first << " " << count;
    }
  }
}

TEST(Links, OnlyTheBestOfThoseThatChoseAnItemKeepsIt)
{
  std::vector<gpu::Link> records(4);
  const gpu::Links links{spanOf(records)};
  links.choose(1, 3, gpu::rankOf(0.9F, 0));
  links.choose(2, 3, gpu::rankOf(0.4F, 1000));
  links.choose(3, 0, gpu::rankOf(0, 0));
  runOnHost<gpu::GPULinksKernel>(toyParam(), links);
  EXPECT_THAT((std::array{links.next(0), links.next(1), links.next(2), links.next(3)}), ElementsAre(-1, 3, -1, 0));
  EXPECT_THAT((std::array{links.previous(0), links.previous(1), links.previous(2), links.previous(3)}), ElementsAre(3, -1, -1, 1));
}

TEST(Links, BreakATieByTheTagAndNotByTheIndex)
{
  for (const int winner : {0, 1}) {
    std::vector<gpu::Link> records(3);
    const gpu::Links links{spanOf(records)};
    links.choose(winner, 2, gpu::rankOf(1, 8));
    links.choose(1 - winner, 2, gpu::rankOf(1, 7));
    runOnHost<gpu::GPULinksKernel>(toyParam(), links);
    EXPECT_EQ(links.previous(2), winner);
  }
}

// The grid of points that all lie in the first row of the first sector.
class RowOfPoints {
 public:
  explicit RowOfPoints(std::vector<gputpc_space_point> points) : mPoints(std::move(points))
  {
    gpu::describeFrame(mParam, {1, 0}, false);
    mParam.frame.filled = {0, gpu::ticksIn(mParam, 50.F)}; // so short that the time bins wrap round
    mRowStarts[0] = 0;
    const gpu::GridOutput output{spanOf(mRows), spanOf(mCells), spanOf(mHits), spanOf(mPointOfHit)};
    runOnHost<gpu::GPUTPCConvertPoints>(mParam, {spanOf(mPoints), {}, spanOf(mRowStarts), {}, {}, output, {0, 1}, 0});
  }

  // Expects the grid to find a point as near as a search of all does.
  void expectNearest(float y, float z, float reachY, float reachZ)
  {
    const auto distance = [&](const gputpc_space_point& point) { return std::hypot((point.y - y) / reachY, (point.z - z) / reachZ); };
    const gpu::Grid grid{spanOf(mRowStarts), spanOf(mRows), spanOf(mCells), spanOf(mCrowded)};
    const int32_t hit = gpu::nearestHit<float>(mParam, grid, spanOf(mHits), 0, mParam.detector.rows[0].halfWidth, y,
                                               gpu::tickOf<float>(mParam, z, 1, 0), reachY, reachZ, true);
    EXPECT_NEAR(hit < 0 ? 1 : distance(mPoints[mPointOfHit[hit]]), std::min(distance(std::ranges::min(mPoints, {}, distance)), 1.F), 5e-3);
  }
  uint32_t crowdedSearches() const { return mCrowded[0]; }

 private:
  gpu::GPUParam mParam = toyParam();
  std::vector<gputpc_space_point> mPoints;
  std::vector<uint32_t> mRowStarts = std::vector<uint32_t>(kToyRows + 1, mPoints.size());
  std::vector<uint32_t> mCells = std::vector<uint32_t>(2 * (mPoints.size() + kToyRows) + gpu::kLanePadding);
  std::vector<uint32_t> mPointOfHit = std::vector<uint32_t>(mPoints.size()), mCrowded{0};
  std::vector<gpu::RowGrid<float>> mRows{kToyRows};
  std::vector<gpu::Hit<float>> mHits{mPoints.size() + gpu::kLanePadding};
};

TEST(Grid, FindsTheHitThatASearchOfAllFinds)
{
  simulation::Random random(1, 0);
  const auto between = [&](double low, double high) { return static_cast<float>(random.uniform(low, high)); };
  for (const size_t count : {1, 400, 20'000}) {
    std::vector<gputpc_space_point> points(count);
    std::ranges::generate(points, [&] { return gputpc_space_point{60, between(-18, 18), between(-20, 220), 0, 0, 1, 0, 0}; });
    RowOfPoints row(points);
    for (int search = 0; search < 200; search++) {
      const std::array at{between(-20, 20), between(-25, 225), between(0.5, 5), between(0.5, 5)};
      row.expectNearest(at[0], at[1], at[2], at[3]);
    }
    EXPECT_EQ(row.crowdedSearches(), 0U);
  }
}

TEST(Grid, InAHotSpotKeepsTheNearestHitsAndCountsTheSearch)
{
  std::vector<gputpc_space_point> points(1000);
  for (size_t i = 0; i < points.size(); i++) {
    points[i] = {60, 1, 50 + 0.001F * static_cast<float>(i), 0, 0, 1, 0, 0};
  }
  RowOfPoints row(points);
  for (const float z : {50.02F, 50.5F, 50.97F}) {
    const uint32_t before = row.crowdedSearches();
    row.expectNearest(1, z, 1, 1);
    EXPECT_GT(row.crowdedSearches(), before);
  }
}

// A track is written as a letter for each row from row 0 on. Tracks share a hit where they have the same letter in a row.
// A blank lies outside the track, a dot is an empty row, and a tilde a dead one.
using Picture = std::string;
using Pictures = std::vector<Picture>;
constexpr int32_t kPictureHits = 26 * kToyRows;

// The hits of some pictures, as the kernels keep them.
struct Lists {
  std::vector<gpu::Hit<float>> hits;
  std::vector<int32_t> firstHit, pool;
  std::vector<uint8_t> gaps;
  std::vector<gpu::Segment> segments;
  std::vector<uint32_t> counter;

  explicit Lists(const Pictures& pictures) : counter(1, pictures.size())
  {
    for (int32_t hit = 0; hit < kPictureHits; hit++) {
      hits.push_back(gpu::Hit<float>::pack(0, hit % kToyRows, 0, 0, {}));
    }
    for (const Picture& picture : pictures) {
      firstHit.push_back(static_cast<int32_t>(pool.size()));
      for (int row = 0, gap = 0; row < std::ssize(picture); row++) {
        if (std::isalpha(picture[row]) != 0) {
          pool.push_back((picture[row] - 'a') * kToyRows + row);
          gaps.push_back(std::exchange(gap, 0));
        }
        gap += picture[row] == '.' ? 1 : 0;
      }
      segments.push_back({static_cast<int16_t>(picture.find_first_not_of(' ')), static_cast<int16_t>(picture.size() - 1),
                          static_cast<int32_t>(pool.size()) - firstHit.back(), gpu::scrambled(segments.size())});
    }
  }
};

// Dead rows come out as dots, and shared hits as capitals.
Picture pictureOf(const std::vector<int32_t>& pool, gpu::HitRange range)
{
  Picture picture;
  for (const int32_t entry : std::span(pool).subspan(range.first, range.count)) {
    const gpu::TrackHit<float> hit{entry};
    EXPECT_GE(hit.index() % kToyRows, std::ssize(picture)) << "hits go from the inside out";
    picture.resize(hit.index() % kToyRows, picture.empty() ? ' ' : '.');
    picture += static_cast<char>((hit.isShared() ? 'A' : 'a') + hit.index() / kToyRows);
  }
  return picture;
}

class Selector : public testing::Test {
 protected:
  Selector()
  {
    mSettings.trackFollowingMaxRowGap = 2;
    mSettings.trackletMaxSharedFraction = 0.1F;
    mSettings.trackletMinSharedNormFactor = 0;
  }

  // The segments of tracklets whose weight falls from the first to the last.
  Pictures select(const Pictures& pictures, float qpt = 0)
  {
    Lists lists(pictures);
    std::vector<gpu::Tracklet> records;
    for (const gpu::Segment& whole : lists.segments) {
      records.push_back({whole.nHits, static_cast<uint32_t>(pictures.size() - records.size()), qpt});
    }
    const gpu::Tracklets tracklets{spanOf(records), spanOf(lists.firstHit), spanOf(lists.pool), spanOf(lists.gaps)};
    std::vector<uint32_t> zero{0}, nSegments{0}, owners(kPictureHits), firstSegment(pictures.size() + 1);
    std::vector<uint8_t> owned(lists.pool.size());
    using Claimer = gpu::GPUTPCHitClaimer;
    runOnHost<Claimer, Claimer::kClaim, Claimer::kNoteOwned>(
        toyParam(),
        {tracklets.records, tracklets.firstHit, tracklets.pool, {spanOf(zero), spanOf(lists.counter)}, spanOf(owners), spanOf(owned)});

    using Kernel = gpu::GPUTPCTrackletSelector;
    std::vector<gpu::Segment> segments(10);
    std::vector<int32_t> firstHit(segments.size());
    const Kernel::Args args{
        spanOf(lists.hits), tracklets, spanOf(owned), spanOf(lists.counter), spanOf(firstSegment), spanOf(segments), spanOf(firstHit),
        spanOf(nSegments),  mMinHits,  mSettings};
    runOnHost<Kernel, Kernel::kCount>(toyParam(), args);
    scan(firstSegment);
    runOnHost<Kernel, Kernel::kWrite>(toyParam(), args);

    Pictures selected;
    for (uint32_t i = 0; i < nSegments[0]; i++) {
      selected.push_back(pictureOf(lists.pool, {firstHit[i], segments[i].nHits}));
      EXPECT_EQ(segments[i].firstRow, selected[i].find_first_not_of(' '));
      EXPECT_EQ(segments[i].lastRow, selected[i].size() - 1);
    }
    return selected;
  }

  gpu::SectorTrackerSettings mSettings;
  gpu::MinHits mMinHits{5, 5, 5};
};

TEST_F(Selector, KillsACloneAndKeepsTheOwnPartOfATrackletThatStrays)
{
  EXPECT_THAT(select({"aaaaaaaaaaaa", "  aaaabaaaaa", "cccccaaaaaaa"}), ElementsAre("aaaaaaaaaaaa", "ccccc"));
}

TEST_F(Selector, LetsATrackletShareATenthOfItsHitsSoFar)
{
  EXPECT_THAT(select({"aaaaaaa", "aaaaaabbbbbbbbbb"}), ElementsAre("aaaaaaa", "     abbbbbbbbbb"));
  EXPECT_THAT(select({"aaaaaaa", "bbbbbba"}), ElementsAre("aaaaaaa", "bbbbbb"));
  mSettings.trackletMinSharedNormFactor = 3;
  EXPECT_THAT(select({"aaaaaaa", "bbbbbba"}), ElementsAre("aaaaaaa", "bbbbbba"));
}

TEST_F(Selector, CutsAtLongGapsButNotAtDeadRows)
{
  EXPECT_THAT(select({"aaaaa..aaaaa"}), ElementsAre("aaaaa..aaaaa"));
  EXPECT_THAT(select({"aaaaa...aaaaa"}), UnorderedElementsAre("aaaaa", "        aaaaa"));
  EXPECT_THAT(select({"aaaaa.~~~~~.aaaaa"}), ElementsAre("aaaaa.......aaaaa"));
}

TEST_F(Selector, AsksFewerHitsOfSofterTracks)
{
  mMinHits = {7, 5, 3};
  mSettings.softPt = {0.2F, 0};
  const Pictures tracklets{"aaaaaaa", "bbbbbb", "cccc"};
  EXPECT_EQ(select(tracklets, 1 / 0.22F).size(), 1U);
  EXPECT_EQ(select(tracklets, -1 / 0.13F).size(), 2U);
  EXPECT_EQ(select(tracklets, 1 / 0.08F).size(), 3U);
}

// The tracks that go on to the fit. Each pair of `joints` is a segment and the one that continues it.
Pictures collect(const Pictures& pictures, const std::vector<std::pair<int, int>>& joints = {})
{
  const size_t count = pictures.size();
  std::vector<gpu::Link> linkRecords(count);
  const gpu::Links links{spanOf(linkRecords)};
  for (const auto& [inner, outer] : joints) {
    links.choose(inner, outer, gpu::rankOf(1, 0));
  }
  runOnHost<gpu::GPULinksKernel>(toyParam(), links);

  Lists lists(pictures);
  std::vector<gpu::TrackEnds> ends(count);
  std::vector<gpu::Extension> extensions(count);
  std::vector<gpu::SegmentPlace> places(count);
  std::vector<gpu::MergedTrack> tracks(count);
  std::vector<int32_t> pool(lists.pool.size());
  std::vector<uint32_t> hitsBefore(count + 1), poolCounter{0}, claims(kPictureHits), nBorrowed(count);
  std::vector<uint32_t> shared(gpu::Bitmap::wordsFor(kPictureHits));
  using Collector = gpu::GPUTPCTrackCollector;
  const gpu::Segments segments{spanOf(lists.segments), spanOf(lists.firstHit), spanOf(lists.pool), spanOf(lists.counter)};
  const Collector::Args args{
      spanOf(lists.hits), segments,     spanOf(ends),        links,         {}, spanOf(extensions), {}, spanOf(places), spanOf(hitsBefore),
      spanOf(tracks),     spanOf(pool), spanOf(poolCounter), spanOf(claims)};
  runOnHost<Collector, Collector::kPlace>(toyParam(), args);
  scan(hitsBefore);
  runOnHost<Collector, Collector::kCopy>(toyParam(), args);

  using Remover = gpu::GPUTPCCloneRemover;
  runOnHost<Remover, Remover::kCountBorrowed, Remover::kJudge, Remover::kMarkShared>(toyParam(), {args.claims,
                                                                                                  segments.counter,
                                                                                                  args.poolCounter,
                                                                                                  args.tracks,
                                                                                                  args.pool,
                                                                                                  spanOf(nBorrowed),
                                                                                                  {spanOf(shared)},
                                                                                                  {.cloneMaxSharedFraction = 0.5F}});

  Pictures collected;
  for (const gpu::MergedTrack& track : tracks) {
    if (track.hits.count > 0) {
      collected.push_back(pictureOf(pool, track.hits));
    }
  }
  return collected;
}

TEST(Collector, JoinsSegmentsAcrossGapsAndOverlaps)
{
  EXPECT_THAT(collect({"         ccccc", " aaa", "      bbbbb", "ddd"}, {{1, 2}, {2, 0}}), ElementsAre(" aaa..bbbccccc", "ddd"));
}

TEST(Collector, DropsClonesAndMarksTheHitsThatOtherTracksShare)
{
  EXPECT_THAT(collect({"aaaaaaaaaa", "aabbbbb", "   aaaacc"}), ElementsAre("AAaaaaaaaa", "AAbbbbb"));
}

} // namespace
} // namespace gputpc::test

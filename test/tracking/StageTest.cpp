// What each kernel makes of exact helices in the toy detector, as the chain's observer shows it.
#include <gmock/gmock.h>

#include <map>

#include "Definitions/GPULinks.h"
#include "Interface/TrackerAccess.h"
#include "Refit/GPUTPCLegs.h"
#include "SectorTracker/GPUTPCTrackletConstructor.h"
#include "test/tracking/Host.h"
#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

using Points = std::vector<gputpc_space_point>;
using Rows = std::pair<int, int>;
using testing::ElementsAre;

Points operator+(Points a, const Points& b)
{
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// One round of seeding, and limits that suit the gaps and lengths below.
Settings plainSettings()
{
  Settings settings = Settings().set("seedBands", 0).set("seedLongChain", 4).set("seedMinChain", 4);
  return settings.set("trackFollowingMaxRowGap", 4).set("extrapolationMaxRowGap", 8);
}

class Stages {
 public:
  explicit Stages(const Points& points, const Settings& settings = plainSettings()) : Stages(Clusters{.points = points}, settings) {}
  Stages(const Clusters& clusters, const Settings& settings)
  {
    Tracker tracker({.backend = Backend::CPU, .threads = 1}, settings);
    tracker.configure(toyDetector(), toyCalibration());
    internal::TrackerAccess::observeStages(tracker, [&](const gpu::StageBuffer& buffer) {
      mBuffers[std::string(buffer.name)].assign(buffer.bytes.begin(), buffer.bytes.end());
    });
    process(tracker, clusters);
  }

  template <class T>
  std::vector<T> get(const char* name) const
  {
    const std::vector<std::byte>& bytes = mBuffers.at(name);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(values.data()));
    return values;
  }

  std::vector<gpu::Hit<float>> hits() const { return get<gpu::Hit<float>>("hits"); }
  int pointOf(int32_t hit) const { return static_cast<int>(get<uint32_t>("cluster of hit").at(hit)); }

  std::vector<Rows> rowsOfSegments() const
  {
    std::vector<Rows> rows;
    for (const gpu::Segment& segment : get<gpu::Segment>("segments")) {
      rows.emplace_back(segment.firstRow, segment.lastRow);
    }
    return rows;
  }
  std::vector<Rows> rowsOfMergedTracks() const { return rowsOf<gpu::MergedTrack>("merged tracks"); }
  std::vector<Rows> rowsOfLegs() const { return rowsOf<gpu::Leg>("legs"); }

 private:
  template <class Record>
  std::vector<Rows> rowsOf(const char* name) const
  {
    const auto rowAt = [&](int32_t entry) { return hits().at(gpu::TrackHit<float>{get<int32_t>("merged hits").at(entry)}.index()).row(); };
    std::vector<Rows> rows;
    for (const Record& record : get<Record>(name)) {
      if (record.hits.count > 0) {
        rows.emplace_back(rowAt(record.hits.first), rowAt(record.hits.first + record.hits.count - 1));
      }
    }
    return rows;
  }

  std::map<std::string, std::vector<std::byte>> mBuffers;
};

constexpr int kLastRow = kToyRows - 1;
constexpr Helix kStiff{}, kCrossingIt{-0.5, -0.05, 0.4}, kLeavingItsSector{-2, 0.08, -0.1};

void expectOnHelix(const gpu::Track<float>& track, const Helix& helix, int row)
{
  const State expected = helix.inSector(track.wedge, toyDetector().rows[row].x);
  EXPECT_NEAR(track.x, expected.x, 1e-3);
  EXPECT_NEAR(track.y, expected.values[kY], 0.005);
  EXPECT_NEAR(track.z, expected.values[kZ], 0.005);
  EXPECT_NEAR(track.snp, expected.values[kSnp], 3e-4);
  EXPECT_NEAR(track.tgl, expected.values[kTgl], 3e-4);
  EXPECT_NEAR(track.qpt, expected.values[kQpt], 0.005);
}

TEST(ConvertKernel, GivesNativeClustersTheirPlaceOnBothSides)
{
  SimulatedFrame frame;
  frame.detector = toyDetector();
  gputpc_cluster flagged = clusterAt(10.25, 100.5);
  flagged.timeAndFlags |= GPUTPC_CLUSTER_SPLIT_TIME << 24;
  frame = withClusters(frame, {{2, 0, flagged}, {kToySectors + 2, 0, clusterAt(0, 7)}});
  const auto hits = Stages(frame.view(), {}).hits();
  const float centre = static_cast<float>(frame.detector.rows[0].pads - 1) / 2;
  ASSERT_EQ(hits.size(), 2U);
  EXPECT_EQ(std::tuple(hits[0].sector(), hits[0].row(), hits[0].tick, hits[0].charge()), std::tuple(2, 0, 6432, 80));
  EXPECT_FLOAT_EQ(hits[0].y, (10.25F - centre) * 0.5F);
  EXPECT_FLOAT_EQ(hits[1].y, centre * 0.5F);
  EXPECT_FLOAT_EQ(hits[0].widthY(), 16 * 0.5F / 32);
  EXPECT_FLOAT_EQ(hits[0].widthZ(), 20 * 0.5F / 32);
  EXPECT_TRUE(hits[0].has(GPUTPC_CLUSTER_SPLIT_TIME) && !hits[0].has(gpu::kHitCutOff) && hits[1].has(gpu::kHitCutOff));
}

TEST(ConvertKernel, GivesSpacePointsTheNearestSectorAndRow)
{
  const auto hits = Stages({{-3, 70.9F, 50, -1, -1, 0, 0, 0}, {-177.2F, -4, -50, -1, -1, 0, 0, 0}}).hits();
  ASSERT_EQ(hits.size(), 2U);
  EXPECT_EQ(std::tuple(hits[0].sector(), hits[0].row()), std::tuple(3, 5));
  EXPECT_EQ(std::tuple(hits[1].sector(), hits[1].row()), std::tuple(kToySectors + 6, kLastRow));
  EXPECT_NEAR(hits[0].y, 3, 1e-4);
  EXPECT_NEAR(hits[1].y, 4, 1e-4);
  EXPECT_NEAR(hits[0].offsetX(), 0.9, 0.011);
  EXPECT_NEAR(hits[1].offsetX(), -0.8, 0.011);
  EXPECT_EQ(hits[0].tick, hits[1].tick);
}

TEST(ConvertKernel, RoundsASpacePointsZToTheNearestTick)
{
  constexpr float kTick = 1.F / 1024;
  for (const int side : {0, 1}) {
    for (const float ticks : {-7.75F, -7.25F, -0.25F, 0.25F, 0.75F, 1000.25F, 1000.75F}) {
      const float z = (side == 0 ? 1.F : -1.F) * (toyDetector().halfLength - ticks * kTick);
      EXPECT_EQ(Stages({{60, 0, z, side * kToySectors, 0, 0, 0, 0}}).hits().at(0).tick, std::lround(ticks)) << z;
    }
  }
}

TEST(GridSorter, NumbersTheHitsOfACrowdedCellByTheirContent)
{
  Random random(1, 0);
  Points points(500);
  const auto step = [&] { return 0.01F * static_cast<float>(random.integer(0, 5)); };
  std::ranges::generate(points, [&] { return gputpc_space_point{60, step(), 50 + step(), 0, 0, step(), step(), 0}; });
  const auto words = [](const Points& input) { return Stages(input).get<uint32_t>("hits"); };
  EXPECT_EQ(words(points), words({points.rbegin(), points.rend()}));
}

TEST(NeighboursFinder, LinksEachHitToTheNextOfItsOwnTrackWhereTwoCross)
{
  const Points points = kStiff.points() + kCrossingIt.points();
  const Stages stages(points);
  const auto up = stages.get<int32_t>("neighbours above");
  int nLinks = 0;
  for (int hit = 0; hit < std::ssize(up); hit++) {
    if (up[hit] != gpu::kNoHit) {
      EXPECT_EQ(stages.pointOf(up[hit]), stages.pointOf(hit) + 1);
      nLinks++;
    }
  }
  EXPECT_GE(nLinks, 2 * (kToyRows - 3));
}

TEST(NeighboursCleaner, DropsTheLinkOfAHitThatItsNeighbourDidNotChoose)
{
  Points points = kStiff.points(0, 9) + kStiff.points(5, 5);
  points.back().z += 0.1F;
  const Stages stages(points);
  const auto up = stages.get<int32_t>("neighbours above");
  for (int hit = 0; hit < std::ssize(up); hit++) {
    const int point = stages.pointOf(hit);
    EXPECT_EQ(up[hit] != gpu::kNoHit, point > 0 && point < 8) << point;
  }
}

TEST(StartHits, GiveOneSeedForEachLongChainInTheOrderOfRows)
{
  const Helix beside{0.3, 0.1, 0.9}, tooShort{0.3, 0.1, 0.05};
  const Stages stages(kStiff.points(30, 49) + beside.points(0, 19) + tooShort.points(0, 3));
  const auto seeds = stages.get<gpu::Seed>("seeds");
  ASSERT_EQ(seeds.size(), 2U);
  for (int firstPoint = 20; const gpu::Seed& seed : seeds) {
    const std::array points{firstPoint - 1, stages.pointOf(seed.first), stages.pointOf(seed.middle), stages.pointOf(seed.last),
                            firstPoint + 20};
    EXPECT_EQ(std::ranges::adjacent_find(points, std::greater_equal()), points.end()) << testing::PrintToString(points);
    firstPoint -= 20;
  }
}

TEST(TrackletConstructor, FollowsASeedBothWaysAcrossShortGapsAndSectorBorders)
{
  const Helix& helix = kLeavingItsSector;
  const Points points = helix.points(0, 3) + helix.points(6, 52) + helix.points(56, kLastRow);
  ASSERT_NE(points.front().sector, points.back().sector);
  const auto tracklets = Stages(points).get<gpu::Tracklet>("tracklets");
  ASSERT_FALSE(tracklets.empty());
  for (const gpu::Tracklet& tracklet : tracklets) {
    EXPECT_EQ(tracklet.nHits, std::ssize(points));
    EXPECT_NEAR(tracklet.qpt, helix.qpt, 0.1);
  }
  EXPECT_THAT(Stages(points).rowsOfSegments(), ElementsAre(Rows(0, kLastRow)));
}

TEST(TrackletConstructor, StopsAtALongGap)
{
  const Stages stages(kStiff.points(0, 24) + kStiff.points(30, kLastRow));
  const auto ofLength = [](int nHits) { return testing::Field(&gpu::Tracklet::nHits, nHits); };
  EXPECT_THAT(stages.get<gpu::Tracklet>("tracklets"), ElementsAre(ofLength(25), ofLength(30)));
}

TEST(SegmentFit, GivesTheHelixAtBothEnds)
{
  const auto ends = Stages(kLeavingItsSector.points(3, 50)).get<gpu::TrackEnds>("segment ends");
  ASSERT_EQ(ends.size(), 1U);
  expectOnHelix(ends[0].inner, kLeavingItsSector, 3);
  expectOnHelix(ends[0].outer, kLeavingItsSector, 50);
}

TEST(SegmentMatcher, JoinsEachSegmentToItsOwnSequel)
{
  const Helix close{0.3, 0.12, 0.4}, acrossElectrode{0.5, 2, -0.2, 23};
  Points points = Helix{0.3, 0.1, 0.46}.points(38, kLastRow); // a stranger
  for (const Helix& helix : {kStiff, close, kLeavingItsSector, acrossElectrode}) {
    points = points + helix.points(0, 19) + helix.points(34, kLastRow);
  }
  const Stages stages(points);
  auto links = stages.get<gpu::Link>("segment links");
  const auto ends = stages.get<gpu::TrackEnds>("segment ends");
  ASSERT_EQ(links.size(), 9U);
  int nJoined = 0;
  for (int segment = 0; segment < std::ssize(links); segment++) {
    if (const int next = gpu::Links{spanOf(links)}.next(segment); next >= 0) {
      const gpu::Track<float> inner = ends[segment].outer, outer = ends[next].inner;
      const State reached = State{inner.x, {inner.y, inner.z, inner.snp, inner.tgl, inner.qpt}}
                                .turned((outer.wedge - inner.wedge) % kToySectors * toyParam().detector.wedgeAngle)
                                .at(outer.x, kToyField);
      EXPECT_LT(std::hypot(reached.values[kY] - outer.y, reached.values[kZ] - outer.z), 0.1);
      nJoined++;
    }
  }
  EXPECT_EQ(nJoined, 4);
}

void expectExtrapolated(const Helix& helix, Rows segment, Rows before, Rows after)
{
  const Points points =
      helix.points(before.first, before.second) + helix.points(segment.first, segment.second) + helix.points(after.first, after.second);
  const Stages stages(points, plainSettings().set("minNClustersTrackSeed", 20));
  ASSERT_THAT(stages.rowsOfSegments(), ElementsAre(segment));
  EXPECT_THAT(stages.rowsOfMergedTracks(), ElementsAre(Rows(before.first, after.second)));
  EXPECT_EQ(stages.get<int32_t>("merged hits").size(), points.size());
}

TEST(ExtrapolationTracking, PicksUpPiecesThatAreTooShortToBeSegments) { expectExtrapolated(kStiff, {15, 44}, {0, 9}, {50, kLastRow}); }

TEST(ExtrapolationTracking, CrossesASectorBorderOutwardAndInwardInBothSenses)
{
  for (const double sense : {1, -1}) {
    const Helix leavesLate{sense, -0.131 * sense, 0.5}, entersEarly{sense, -0.207 * sense, -0.5};
    const auto sectorIn = [](const Helix& helix, int row) { return helix.points(row, row).at(0).sector; };
    ASSERT_NE(sectorIn(leavesLate, 51), sectorIn(leavesLate, 58));
    ASSERT_NE(sectorIn(entersEarly, 8), sectorIn(entersEarly, 1));
    expectExtrapolated(leavesLate, {15, 44}, {0, 9}, {50, kLastRow});
    expectExtrapolated(entersEarly, {15, 44}, {0, 9}, {50, kLastRow});
  }
}

TEST(FinalFit, GivesTheHelixAtBothEndsAndLeavesOutAnOutlier)
{
  Points points = kLeavingItsSector.points();
  std::ranges::for_each(points, [](gputpc_space_point& point) { point.sigmaY = point.sigmaZ = 0.1F; });
  points[45].z += 0.5F;
  const Stages stages(points, plainSettings().set("followMaxChi2", 1000).set("outlierChi2", 9));
  ASSERT_EQ(stages.get<gpu::MergedTrack>("merged tracks").at(0).hits.count, std::ssize(points));
  const gpu::TrackEnds ends = stages.get<gpu::TrackEnds>("leg ends").at(0);
  expectOnHelix(ends.inner, kLeavingItsSector, 0);
  EXPECT_NEAR(ends.outer.z, points.back().z, 0.03);
  const auto hits = stages.get<uint32_t>("track hits");
  EXPECT_EQ(hits.size(), points.size() - 1);
  EXPECT_THAT(hits, testing::Not(testing::Contains(45)));
}

void expectCutAtKink(float angle)
{
  Points points = kStiff.points();
  for (gputpc_space_point& point : points) {
    point.z += angle * std::max(point.x - points[35].x, 0.F);
    point.sigmaY = point.sigmaZ = 0.05F;
  }
  const Stages stages(points, plainSettings().set("kinkChi2", 15).set("followChi2Cost", 0));
  ASSERT_THAT(stages.rowsOfMergedTracks(), ElementsAre(Rows(0, kLastRow)));
  const auto legs = stages.rowsOfLegs();
  ASSERT_EQ(legs.size(), 2U);
  EXPECT_NEAR(legs[0].second, 35, 5);
  EXPECT_EQ(legs[1].first, legs[0].second + 1);
  for (const gputpc_track& track : stages.get<gputpc_track>("tracks")) {
    EXPECT_EQ(track.flags, GPUTPC_TRACK_OK | GPUTPC_TRACK_KINK);
  }
}

TEST(FinalFit, CutsATrackAtItsKink)
{
  for (const float angle : {0.005F, 0.01F, 0.015F}) {
    SCOPED_TRACE(angle);
    expectCutAtKink(angle);
  }
}

TEST(LooperMerger, JoinsTheWayOutToTheWayBackAndTheWriterListsThemInFlightOrder)
{
  for (const double tgl : {0.2, -0.2}) {
    const Helix out{11, 1, tgl};
    const double turn = 2 * simulation::kPi / (kBending * kToyField * out.qpt);
    const Points back = Helix{-out.qpt, out.phi + simulation::kPi, -tgl, tgl * turn}.points();
    const Points points = out.points() + Points(back.rbegin(), back.rend());
    const Stages stages(points);
    ASSERT_EQ(stages.rowsOfLegs().size(), 2U);

    const auto tracks = stages.get<gputpc_track>("tracks");
    ASSERT_EQ(tracks.size(), 1U);
    EXPECT_EQ(tracks[0].flags, GPUTPC_TRACK_OK | GPUTPC_TRACK_LOOPER);
    EXPECT_GT(tracks[0].nHits, 0.85 * std::ssize(points));
    EXPECT_TRUE(std::ranges::is_sorted(stages.get<uint32_t>("track hits")));
    for (const End& end : {innerEnd(tracks[0]), outerEnd(tracks[0])}) {
      EXPECT_NEAR(end.values[kQpt], out.qpt, 0.1);
      EXPECT_NEAR(end.values[kTgl], tgl, 0.005);
    }
    EXPECT_NEAR(tracks[0].z, points.front().z, 0.05);
    EXPECT_NEAR(tracks[0].outerZ, points.back().z, 0.05);
    EXPECT_NEAR(tracks[0].outerX, -60, 0.01) << "it flies inward there";
  }
}

} // namespace
} // namespace gputpc::test

// Faults that cost other trackers a frame: nothing to find, a beam in one sector, spirals and hot spots.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

TEST(Emptiness, NoClusterOrOneGivesNoTrackAndSparesTheNextFrame)
{
  for (const Recipe& recipe : {triggered({.count = 10}), continuous({{.count = 10}})}) {
    const SimulatedFrame frame = simulate(recipe);
    Tracker tracker = trackerFor(frame);
    const Result first = process(tracker, frame.view());
    const std::vector<gputpc_space_point> onePoint{{100, 10, 10, -1, -1, 0, 0, 0}};
    EXPECT_TRUE(process(tracker, {}).tracks.empty());
    EXPECT_TRUE(process(tracker, withClusters(frame, {}).view()).tracks.empty());
    EXPECT_TRUE(process(tracker, withClusters(frame, {{35, 151, clusterAt(3, 4)}}).view()).tracks.empty());
    EXPECT_TRUE(process(tracker, {.points = onePoint}).tracks.empty());
    EXPECT_TRUE(process(tracker, frame.view()) == first);
    expectFound(frame, first);
  }
}

TEST(Emptiness, EmptySectorsAndRowsCostNoOtherTrack)
{
  const SimulatedFrame frame = without(simulate(triggered({.pt{1, 3}})), [](const PlacedCluster& at) {
    return at.sector == 0 || at.sector == 35 || at.row == 0 || at.row == 151 || at.row % 40 == 20;
  });
  expectFound(frame, reconstruct(frame));
}

TEST(Emptiness, AFullSectorIsReconstructedWhenAllOthersAreOff)
{
  const SimulatedFrame all = simulate(triggered({.count = 100, .pt{2, 10}, .eta{0.05, 1}, .phi{0.05, 0.3}}));
  const SimulatedFrame frame = without(all, [](const PlacedCluster& at) { return at.sector != 0; });
  expectFound(frame, reconstruct(frame));
  expectFound(frame, reconstruct(frame, spacePoints(frame)));
}

TEST(TestBeam, AThousandTracksInOneSectorOfTheLongestFrameAreAllFound)
{
  constexpr int kTracks = 1000;
  SimulatedFrame frame;
  frame.detector = toyDetector();
  frame.calibration = toyCalibration();
  frame.calibration.continuous = true;
  frame.calibration.timeBins = limits::kTimeBins;
  Random random(1, 0);
  std::vector<PlacedCluster> clusters;
  for (int track = 0; track < kTracks; track++) {
    const double fromMiddle = 2 * random.normal(), bin = 260 * track + random.uniform(10, 200);
    for (int row = 0; row < kToyRows; row++) {
      const double pad = frame.detector.rows[row].pads / 2. + fromMiddle + 0.05 * random.normal();
      clusters.push_back({0, row, clusterAt(pad, bin + 0.05 * random.normal())});
    }
  }
  const Result result = reconstruct(withClusters(frame, clusters));
  EXPECT_EQ(result.tracks.size(), kTracks);
  EXPECT_EQ(result.hits.size(), clusters.size());
  EXPECT_THAT(result.omissions, testing::IsEmpty());
}

TEST(LargeFrames, SeededOneSideAfterTheOtherGiveTheSameBytesEvenIfASideIsEmpty)
{
  const SimulatedFrame both = simulate(continuous({{.vertex{0, 0, 20}}}));
  for (const int emptySide : {-1, 0, 1}) {
    const SimulatedFrame frame = without(both, [&](const PlacedCluster& at) { return at.sector / 18 == emptySide; });
    const Result together = reconstruct(frame);
    EXPECT_GT(together.tracks.size(), 15U);
    EXPECT_TRUE(reconstruct(frame, Settings().set("overlapCopyClusters", 0)) == together) << emptySide;
  }
}

TEST(ClusterOrder, LeavesNoTraceEvenAmongTiesAndDuplicates)
{
  const SimulatedFrame simulated = simulate(triggered({.count = 100, .pt{0.1, 2}, .phi{0, 1}}));
  std::vector<PlacedCluster> clusters = clustersOf(simulated);
  for (size_t i = 0, count = clusters.size(); i + 1 < count; i += 7) {
    PlacedCluster tied = clusters[i + 1];
    tied.cluster.pad += i % 3 * 20;
    tied.cluster.qTot *= 1 + i % 2;
    clusters.insert(clusters.end(), {clusters[i], tied});
  }
  const SimulatedFrame frame = withClusters(simulated, clusters);
  Random random(1, 0);
  for (int i = 1; i < std::ssize(clusters); i++) {
    std::swap(clusters[i], clusters[random.integer(0, i + 1)]);
  }
  const SimulatedFrame shuffled = withClusters(simulated, clusters);

  const Result expected = reconstruct(frame);
  Result result = reconstruct(shuffled);
  ASSERT_GT(Quality(frame, expected).efficiency, 0.9);
  ASSERT_EQ(result.hits.size(), expected.hits.size());
  ASSERT_NE(result.hits, expected.hits);
  for (size_t i = 0; i < result.hits.size(); i++) {
    ASSERT_EQ(std::memcmp(&shuffled.clusters[result.hits[i]], &frame.clusters[expected.hits[i]], sizeof(gputpc_cluster)), 0);
  }
  result.hits = expected.hits;
  EXPECT_TRUE(result == expected);
}

TEST(SoftTracks, AHelixOf60MeVThatSpiralsAlongTheElectrodeEnds)
{
  for (const double eta : {0., 0.002, 0.02}) {
    const Spray spiral{.count = 2, .pt{0.06, 0.06}, .eta{eta, eta}, .phi{0, 0.1}, .vertex{160, 0, -1}, .mass = simulation::kElectron};
    for (const Recipe& recipe : {triggered(spiral), continuous({spiral})}) {
      const SimulatedFrame frame = simulate(recipe);
      const Result result = reconstruct(frame);
      EXPECT_GT(result.hits.size(), frame.clusters.size() / 10) << eta;
      EXPECT_LT(result.hits.size(), 2 * frame.clusters.size()) << eta;
    }
  }
}

TEST(SoftTracks, ThoseLeftWithUnderThreeClustersAreDropped)
{
  const SimulatedFrame soft = simulate(triggered({.count = 60, .pt{0.02, 0.08}, .vertex{150, 0, 50}, .mass = simulation::kElectron}));
  const SimulatedFrame stubs = without(soft, [](const PlacedCluster& at) { return at.row % 12 > 5; });
  Settings settings = Settings().set("seedMinChain", 3).set("minNClustersTrackSeed", 3).set("minTrackHits", 3);
  const Result lenient = reconstruct(stubs, settings);
  const Result strict = reconstruct(stubs, settings.set("outlierChi2", 1));
  EXPECT_LT(strict.tracks.size(), lenient.tracks.size());
  ASSERT_FALSE(strict.tracks.empty());
  EXPECT_EQ(std::ranges::min(strict.tracks, {}, &gputpc_track::nHits).nHits, 3U);
}

// Adds noise to sector 3 of an event, which must cost neither the tracks nor much memory.
Result expectToBear(int count, const std::function<PlacedCluster(int)>& noise, int timeBins = 0)
{
  SimulatedFrame frame = simulate(timeBins > 0 ? continuous({{}}) : triggered());
  frame.calibration.timeBins += timeBins;
  std::vector<PlacedCluster> clusters = clustersOf(frame);
  for (int i = 0; i < count; i++) {
    clusters.push_back(noise(i));
  }
  frame = withClusters(frame, clusters);
  Tracker tracker = trackerFor(frame);
  Result result = process(tracker, frame.view());
  expectFound(frame, result);
  EXPECT_LT(tracker.statistics().peakDeviceBytes, 250 * frame.clusters.size());
  return result;
}

TEST(HotSpots, APadThatFiresInEveryBin)
{
  expectToBear(
      50'000,
      [](int i) {
        return PlacedCluster{3, 40, clusterAt(30, i)};
      },
      50'000);
}

TEST(HotSpots, AWholeRowOfNoise)
{
  expectToBear(80 * 490, [](int i) { return PlacedCluster{3, 55, clusterAt(i % 80, std::floor(i / 80.))}; });
}

TEST(HotSpots, AHundredThousandClustersAtOnePoint)
{
  expectToBear(100'000, [](int) { return PlacedCluster{3, 40, clusterAt(30, 200)}; });
}

auto isOmission(const char* name)
{
  using testing::Field;
  return AllOf(Field(&Omission::name, name), Field(&Omission::meaning, testing::Ne("")), Field(&Omission::count, testing::Gt(0U)));
}

TEST(HotSpots, SuchPointsInAdjacentRowsAreCountedAsOmissions)
{
  const Result result = expectToBear(20'000, [](int i) { return PlacedCluster{3, 40 + i % 5, clusterAt(30, 200)}; });
  EXPECT_THAT(result.omissions, testing::IsSupersetOf({isOmission("crowdedSearches"), isOmission("narrowedWindows")}));
}

TEST(HotSpots, AreCountedInSlicesAndAnewInEachFrame)
{
  const SimulatedFrame clean = simulate(continuous({{.count = 10}, {.count = 10}}, 600));
  std::vector<PlacedCluster> clusters = clustersOf(clean);
  for (int i = 0; i < 1000; i++) {
    clusters.push_back({3, 40 + i % 5, clusterAt(30, 200)});
  }
  const SimulatedFrame hot = withClusters(clean, clusters);
  for (const int sliceBins : {0, 300}) {
    Tracker tracker = trackerFor(clean, Settings().set("sliceBins", sliceBins));
    const std::vector<Omission> omissions = process(tracker, hot.view()).omissions;
    EXPECT_THAT(omissions, testing::Contains(isOmission("crowdedSearches")));
    EXPECT_EQ(process(tracker, hot.view()).omissions, omissions);
    EXPECT_THAT(process(tracker, clean.view()).omissions, testing::IsEmpty());
  }
}

} // namespace
} // namespace gputpc::test

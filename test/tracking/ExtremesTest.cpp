// All that the API admits ends, and gives sound tracks or none. Result checks them; the sanitizers check the way there.
#include <gtest/gtest.h>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

constexpr int kTrials = 40;

// A little of everything: loopers, the electrode, decays, space charge and dead pads.
SimulatedFrame mixedFrame()
{
  const Spray crossing{.count = 10, .pt{0.2, 2}, .eta{-0.4, 0}, .vertex{0, 0, 20}};
  const Spray loopers{.count = 3, .pt{0.04, 0.06}, .eta{0.3, 0.5}, .vertex{120, 0, 0}, .mass = simulation::kElectron};
  Recipe recipe = continuous({crossing, loopers, {.count = 6, .mass = simulation::kKaon}}, 20, Chamber::generic(4, 64));
  recipe.processes.decays = true;
  recipe.deadCards = true;
  recipe.distortion = 0.5;
  return simulate(recipe);
}

// Returns the number of tracks.
size_t fitAndRefit(const SimulatedFrame& frame, const Clusters& clusters, const Settings& settings = {})
{
  Tracker tracker = trackerFor(frame, settings);
  const Result result = process(tracker, clusters);
  for (const bool other : {false, true}) {
    EXPECT_EQ(Result(tracker.refit(clusters, result.view(), {other, other, !other}), clusters.size()).hits, result.hits);
  }
  return result.tracks.size();
}

std::vector<SettingInfo> settingsOfTracking()
{
  std::vector<SettingInfo> settings;
  std::ranges::copy_if(Settings::list(), std::back_inserter(settings),
                       [](const SettingInfo& info) { return std::string_view(info.name) != "clustersOnly"; });
  return settings;
}

TEST(Extremes, EachSettingAtBothOfItsLimits)
{
  const SimulatedFrame frame = mixedFrame();
  size_t withTracks = 0;
  for (const SettingInfo& setting : settingsOfTracking()) {
    for (const double value : {setting.least, setting.most}) {
      SCOPED_TRACE(testing::Message() << setting.name << " = " << value);
      withTracks += fitAndRefit(frame, frame.view(), Settings().set(setting.name, value)) > 0 ? 1 : 0;
    }
  }
  EXPECT_GT(withTracks, Settings::list().size() * 3 / 2);
}

TEST(Extremes, SeveralSettingsAtOnce)
{
  const SimulatedFrame frame = mixedFrame();
  const std::vector<gputpc_space_point> points = spacePoints(frame);
  int withTracks = 0;
  for (int trial = 0; trial < kTrials; trial++) {
    SCOPED_TRACE(trial);
    Random random(trial, 0);
    Settings settings;
    for (const SettingInfo& setting : settingsOfTracking()) {
      if (random.chance(0.2)) {
        settings.set(setting.name, random.chance(0.5) ? setting.least : setting.most);
      }
    }
    settings.set("compress", trial % 2 == 0 ? settings.get("compress") : 0); // space points cannot be
    withTracks += fitAndRefit(frame, trial % 2 == 0 ? frame.view() : Clusters{.points = points}, settings) > 0 ? 1 : 0;
  }
  EXPECT_GT(withTracks, 5);
}

TEST(Extremes, FieldDriftAndGas)
{
  const SimulatedFrame usual = mixedFrame();
  int withTracks = 0;
  for (int trial = 0; trial < kTrials; trial++) {
    SCOPED_TRACE(trial);
    Random random(trial, 1);
    const auto change = [&](float& value, float least, float most) {
      value = random.chance(0.7) ? value : random.chance(0.5) ? least : most;
    };
    SimulatedFrame frame = usual;
    frame.calibration.continuous = trial % 2 == 0;
    change(frame.calibration.bz, 1e-30F, -200);
    change(frame.calibration.driftPerBin, 1e-3F, 100);
    change(frame.calibration.timeOffset, -float{limits::kTimeBins}, limits::kTimeBins);
    change(frame.detector.halfLength, 1, 1e4F);
    change(frame.detector.radiationLength, 1, 1e30F);
    change(frame.detector.density, 0, 5);
    change(frame.detector.diffusionT, 0, 1);
    change(frame.detector.diffusionL, 0, 1);
    change(frame.detector.fieldShape[trial % 3][0], 0, 99);
    for (int knot = 0; knot < 1000; knot++) {
      change(frame.calibration.correction.shifts[random.integer(0, std::ssize(frame.calibration.correction.shifts))], -50, 50);
    }
    withTracks += fitAndRefit(frame, frame.view()) > 0 ? 1 : 0;
  }
  EXPECT_GT(withTracks, 5);
}

// Straight lines in pad and time through all rows of a sector, from the middle of the format's range to its ends.
std::vector<PlacedCluster> linesThrough(const Detector& detector, int sector)
{
  std::vector<PlacedCluster> clusters;
  for (int row = 0; row < std::ssize(detector.rows); row++) {
    const PadRow& pads = detector.rows[row];
    for (const double pad : {0., pads.pads / 2., pads.pads - 1., 0xFFFF / 64.}) {
      for (const double bin : {0., 380. - pads.x, 0xFFFFFF / 64.}) {
        clusters.push_back({sector, row, clusterAt(pad, bin)});
      }
    }
    const auto all = static_cast<uint16_t>(row % 2 == 0 ? 0 : 0xFFFF);
    clusters.back().cluster = {0xFFFFFFFF, 0xFFFF, static_cast<uint8_t>(all), static_cast<uint8_t>(all), all, all};
  }
  return clusters;
}

TEST(Extremes, FewestAndMostSectorsAndRowsWithPadsAndTimesAtTheirLimits)
{
  for (const int sectorsPerSide : {3, limits::kSectorsPerSide}) {
    for (const int nRows : {2, 3, 8, limits::kRows}) {
      SCOPED_TRACE(testing::Message() << sectorsPerSide << " sectors of " << nRows << " rows");
      SimulatedFrame frame;
      frame.detector = toyDetector(sectorsPerSide, nRows, 0.4F);
      frame.calibration = toyCalibration();
      frame.calibration.continuous = sectorsPerSide == 3;
      frame = withClusters(frame, linesThrough(frame.detector, 2 * sectorsPerSide - 1));
      EXPECT_EQ(fitAndRefit(frame, frame.view()) > 0, nRows >= 8);
    }
  }
}

TEST(Extremes, PointsFarOutsideCostNoTrack)
{
  for (const bool isContinuous : {false, true}) {
    SimulatedFrame frame = simulate(triggered({.count = 30}));
    frame.calibration.continuous = isContinuous;
    std::vector<gputpc_space_point> points = spacePoints(frame);
    const size_t expected = fitAndRefit(frame, {.points = points});
    const float farZ = isContinuous ? 2e5F : 4 * frame.detector.halfLength;
    for (const float x : {-1e4F, 0.F, 1e4F}) {
      for (const float z : {-farZ, 0.F, farZ}) {
        points.push_back({x, 0, z, -1, -1, 1e12F, 100, 1e-30F});
        for (int row = 0; row < 20; row++) {
          points.push_back({x, -x, z, 35, row, 1e-30F, 1e-30F, 100});
        }
      }
    }
    EXPECT_GE(fitAndRefit(frame, {.points = points}), expected);
    EXPECT_GE(expected, 29U);
  }
}

TEST(Extremes, PureNoiseThatIsDenseEnoughToLineUp)
{
  SimulatedFrame frame;
  frame.detector = toyDetector(kToySectors, 20);
  frame.calibration = toyCalibration();
  frame.calibration.continuous = true;
  Random random(1, 0);
  std::vector<PlacedCluster> clusters(8000);
  for (PlacedCluster& noise : clusters) {
    noise = {random.integer(0, 2) * kToySectors, random.integer(0, 20), {}};
    const double pad = random.uniform(0, frame.detector.rows[noise.row].pads);
    noise.cluster = clusterAt(pad, random.uniform(0, 25));
  }
  frame = withClusters(frame, clusters);
  EXPECT_GT(fitAndRefit(frame, frame.view(), Settings().set("minTrackHits", 3).set("minNClustersTrackSeed", 3)), 0U);
}

} // namespace
} // namespace gputpc::test

// The cluster finder, on drawn clusters and on simulated digits.
#include <gmock/gmock.h>

#include <map>

#include "test/tracking/Events.h"

namespace gputpc::test {
namespace {

// Gaussian clouds in the first sector of a TPC whose rows are wider than a tile.
class Drawing {
 public:
  static constexpr int kRow = 5, kPads = 400;
  static constexpr double kWidth = 0.7;

  Drawing()
  {
    detector.sectorsPerSide = 3, detector.halfLength = 100, detector.diffusionT = detector.diffusionL = 0;
    detector.response.padWidth2 = detector.response.timeWidth2 = kWidth * kWidth;
    for (int row = 0; row < 10; row++) {
      detector.rows.push_back({static_cast<float>(1000 + row), 1, 0.5F, kPads});
    }
    calibration.timeBins = 300, calibration.driftPerBin = 0.5F;
  }

  void add(double pad, double bin, double charge, int row = kRow)
  {
    for (int t = static_cast<int>(bin) - 4; t <= bin + 5; t++) {
      for (int p = std::max(static_cast<int>(pad) - 4, 0); p <= std::min<double>(pad + 5, kPads - 1); p++) {
        cells[{row, t, p}] += charge * std::exp(-((p - pad) * (p - pad) + (t - bin) * (t - bin)) / (2 * kWidth * kWidth)) /
                              (2 * simulation::kPi * kWidth * kWidth);
      }
    }
  }
  // A straight track through three rows.
  void addTrack(double pad, double bin, double charge, double padsPerRow = 0)
  {
    for (int part = -15; part < 15; part++) {
      add(pad + padsPerRow * (part + 0.5) / 10, bin, charge / 10 * ((part + 15) % 5 == 2 ? 2.2 : 0.7), kRow + (part + 15) / 10 - 1);
    }
  }
  size_t mapIndex(int pad) const { return kRow * kPads + pad; }
  size_t mapSize() const { return 6 * detector.rows.size() * kPads; }

  // Those of kRow, by pad.
  std::vector<gputpc_cluster> clusters() const
  {
    std::vector<gputpc_digit> digits;
    for (const auto& [cell, charge] : cells) {
      digits.push_back({static_cast<uint32_t>(cell[1]), 0, static_cast<uint16_t>(cell[0]), static_cast<uint16_t>(cell[2]),
                        static_cast<uint16_t>(std::lround(charge))});
    }
    Tracker tracker({.backend = Backend::CPU, .threads = 1}, Settings().set("clustersOnly", 1));
    tracker.configure(detector, calibration);
    const Tracks result = tracker.process({.raw = RawData{.digits = digits}});
    const auto inRow = result.found.native.subspan(result.found.nativeInRow[kRow - 1], result.found.nativeInRow[kRow]);
    std::vector found(inRow.begin(), inRow.end());
    std::ranges::sort(found, {}, &gputpc_cluster::pad);
    return found;
  }

  Detector detector;
  Calibration calibration;
  std::map<std::array<int, 3>, double> cells; // by row, time and pad
};

MATCHER_P4(LiesAt, pad, bin, charge, tolerance, "")
{
  const double ownPad = arg.pad / 64., ownBin = (arg.timeAndFlags & 0xFFFFFF) / 64.;
  *result_listener << "pad " << ownPad << ", bin " << ownBin << ", charge " << arg.qTot;
  return std::abs(ownPad - pad) < tolerance && std::abs(ownBin - bin) < tolerance && std::abs(arg.qTot / charge - 1) < tolerance;
}

using testing::ElementsAre, testing::IsEmpty;

TEST(ClusterFinder, GivesCentreWidthAndChargeAnywhereOnTheTiles)
{
  for (const auto& [pad, bin] : {std::pair(30.3, 20.8), {143.5, 63.5}, {143.9, 128.1}, {287.4, 191.6}, {144., 64.}}) {
    Drawing drawing;
    drawing.add(pad, bin, 2000);
    const std::vector<gputpc_cluster> found = drawing.clusters();
    ASSERT_THAT(found, ElementsAre(LiesAt(pad, bin, 2000., 0.02)));
    EXPECT_NEAR(found[0].sigmaPad / 32., Drawing::kWidth, 0.04);
    EXPECT_NEAR(found[0].sigmaTime / 32., Drawing::kWidth, 0.04);
    EXPECT_EQ(found[0].timeAndFlags >> 24, 0);
  }
}

TEST(ClusterFinder, FlagsEdgesSinglePadsAndSharedCharge)
{
  Drawing drawing;
  drawing.add(0.4, 50, 500), drawing.add(100, 50, 500), drawing.add(102.6, 50, 500);
  drawing.cells[{Drawing::kRow, 50, 50}] = drawing.cells[{Drawing::kRow, 51, 50}] = 30;
  std::vector<uint32_t> flags;
  std::ranges::transform(drawing.clusters(), std::back_inserter(flags),
                         [](const gputpc_cluster& found) { return found.timeAndFlags >> 24; });
  EXPECT_THAT(flags, ElementsAre(GPUTPC_CLUSTER_EDGE, GPUTPC_CLUSTER_SINGLE, GPUTPC_CLUSTER_SPLIT_PAD, GPUTPC_CLUSTER_SPLIT_PAD));
}

TEST(ClusterFinder, PartsACloseAndUnequalPairThatHasOnePeak)
{
  Drawing drawing;
  drawing.addTrack(60, 40, 900), drawing.addTrack(61.6, 40, 400);
  EXPECT_THAT(drawing.clusters(), ElementsAre(LiesAt(60, 40, 900., 0.1), LiesAt(61.6, 40, 400., 0.15)));
}

TEST(ClusterFinder, KeepsALumpyStreakWhole)
{
  for (const double length : {3., 5., 7.}) {
    Drawing drawing;
    drawing.addTrack(60, 40, 1500, length);
    EXPECT_THAT(drawing.clusters(), ElementsAre(LiesAt(60, 40, 1500., 0.3))) << length;
    EXPECT_GT(drawing.clusters().at(0).qTot, 1450);
  }
}

TEST(ClusterFinder, TakesGainsDeadPadsAndNoiseFromTheCalibration)
{
  Drawing drawing;
  drawing.add(20, 50, 300), drawing.add(60, 50, 300), drawing.add(100, 50, 300);
  drawing.calibration.padGain.assign(drawing.mapSize(), 1.5F);
  drawing.calibration.padNoise.assign(drawing.mapSize(), 1);
  drawing.calibration.deadPads.resize(drawing.mapSize());
  for (int pad = -3; pad <= 3; pad++) {
    drawing.calibration.deadPads[drawing.mapIndex(60 + pad)] = 1;
    drawing.calibration.padNoise[drawing.mapIndex(100 + pad)] = 40;
  }
  EXPECT_THAT(drawing.clusters(), ElementsAre(LiesAt(20, 50, 450., 0.05)));
  drawing.calibration.padNoise.clear();
  drawing.detector.response.noise = 40;
  EXPECT_THAT(drawing.clusters(), IsEmpty());
}

TEST(ClusterFinder, IgnoresAPadThatFiresAllTheTimeButNotATrackAcrossIt)
{
  Drawing drawing;
  for (int bin = 0; bin < 300; bin++) {
    drawing.cells[{Drawing::kRow, bin, 80}] = bin % 4 == 3 ? 0 : 6 + bin % 5;
  }
  drawing.add(80, 101, 3000);
  EXPECT_THAT(drawing.clusters(), ElementsAre(LiesAt(80, 101, 3000., 0.1)));
}

TEST(ClusterFinder, TakesAwayThePulsesTail)
{
  constexpr double kTail = 0.5;
  Drawing drawing;
  for (int later = 0; later < 14; later++) {
    drawing.add(40, 60.3 + later, 4000 * (1 - kTail) * std::pow(kTail, later));
  }
  EXPECT_THAT(drawing.clusters(), ElementsAre(LiesAt(40, 61.2, 4000., 0.15)));
  drawing.detector.response.tail = kTail;
  EXPECT_THAT(drawing.clusters(), ElementsAre(LiesAt(40, 60.3, 4000., 0.03)));
}

TEST(ClusterFinder, CountsThePeaksThatFindNoRoom)
{
  Drawing drawing;
  std::vector<gputpc_digit> digits;
  for (uint16_t cell = 0; cell < 150 * 200; cell++) {
    digits.push_back({2U * (cell / 200), 0, 1, static_cast<uint16_t>(2 * (cell % 200)), 50});
  }
  Tracker tracker({.backend = Backend::CPU, .threads = 1}, Settings().set("clustersOnly", 1));
  tracker.configure(drawing.detector, drawing.calibration);
  const Tracks result = tracker.process({.raw = RawData{.digits = digits}});
  EXPECT_GT(result.found.size(), digits.size() / 3);
  EXPECT_THAT(result.omissions, ElementsAre(testing::Field(&Omission::name, "crowdedPeaks")));
}

std::string bytesOf(const Tracks& tracks)
{
  const auto text = [](auto values) { return std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes()); };
  return text(tracks.found.native) + text(tracks.found.nativeInRow) + text(tracks.tracks) + text(tracks.hits);
}

TEST(FromDigits, TracksAreAsManyAndAsLongAsFromTheSimulationsClusters)
{
  for (const Chamber& chamber : {Chamber::generic(6, 80), Chamber::compact()}) {
    Recipe recipe = triggered({.count = 200, .pt{0.5, 2}}, chamber);
    const Result fromClusters = reconstruct(simulate(recipe));
    recipe.digits = true;
    const SimulatedFrame frame = simulate(recipe);
    const Tracks tracks = trackerFor(frame).process(frame.view());
    EXPECT_NEAR(tracks.tracks.size(), fromClusters.tracks.size(), 6);
    EXPECT_NEAR(static_cast<double>(tracks.hits.size()) / static_cast<double>(fromClusters.hits.size()), 1, 0.08);
  }
}

TEST(FromDigits, TheFindersSettingsAtTheirLimitsDoNoHarm)
{
  Recipe recipe = triggered({.count = 100, .phi{0, 0.3}}, Chamber::generic(6, 40));
  recipe.digits = true;
  const SimulatedFrame frame = simulate(recipe);
  const size_t usual = trackerFor(frame).process(frame.view()).found.size();
  for (const std::string name : {"cellOverNoise", "peakOverNoise", "clusterOverNoise", "dipSigmas", "pairDistance", "crowdedReach"}) {
    const auto info = std::ranges::find_if(Settings::list(), [&](const SettingInfo& setting) { return setting.name == name; });
    const auto found = [&](double value) { return trackerFor(frame, Settings().set(name, value)).process(frame.view()).found.size(); };
    EXPECT_LT(std::max(found(info->least), found(info->most)), 2 * usual) << name;
  }
}

TEST(FromDigits, NeitherTheirOrderNorTheMemoryNorEarlierFramesChangeAByte)
{
  Recipe recipe = continuous({10, {.count = 30, .phi{0, 1}}}, 250, Chamber::generic(6, 20));
  recipe.digits = true;
  const SimulatedFrame frame = simulate(recipe);
  Tracker tracker = trackerFor(frame);
  const std::string whole = bytesOf(tracker.process(frame.view()));
  const size_t bytes = tracker.statistics().peakDeviceBytes;

  std::vector<gputpc_digit> digits = frame.digits.value_or(std::vector<gputpc_digit>());
  std::ranges::sort(digits, {}, [](const gputpc_digit& digit) { return digit.time * 2654435761U + digit.pad; });
  EXPECT_LT(tracker.process({.raw = RawData{.digits = std::span(digits).first(3000)}}).found.size(), 3000);
  EXPECT_TRUE(bytesOf(tracker.process({.raw = RawData{.digits = digits}})) == whole);
  EXPECT_TRUE(bytesOf(trackerFor(frame, Settings().set("sliceBins", 1000)).process(frame.view())) == whole);
  for (const size_t share : {3, 8}) {
    Tracker small = trackerFor(frame, {}, bytes / share);
    EXPECT_TRUE(bytesOf(small.process(frame.view())) == whole) << share;
  }
}

} // namespace
} // namespace gputpc::test

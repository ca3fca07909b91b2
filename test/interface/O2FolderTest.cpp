// O2's dump folders: made-up ones, and the files that O2 wrote where GPUTPC_O2_GOLDEN names their folder.
#include <algorithm>
#include <cmath>
#include <fstream>

#include "Fixtures.h"
#include "IO/FrameFiles.h"
#include "O2Files.h"

namespace gputpc::test {
namespace {

class O2Folder : public InScratchFolder {
 protected:
  O2Folder()
  {
    writeSettings(0);
    write("tpctransform.dump", transformDump(alice, [](int) { return 0.F; }));
    write("event.0.dump", "CAv1" + packed(2, 19, 1, std::array<int32_t, 8>{}));
  }
  void writeSettings(int32_t lastBin, int32_t isCompressed = 0) const
  {
    write("settings.dump", plainDump(packed(-5.F, 0, 0, lastBin, 1, isCompressed)));
  }
  void writeLuminosity(int32_t mode, float scale) const
  {
    std::string helper(80, '\0');
    putAt(helper, 8, mode);
    putAt(helper, 32, scale);
    write("tpctransformhelper.dump", plainDump(helper));
  }

  const Detector alice = loadDetector("alice-run3");
};

// Where the tracker puts the first of a straight line of clusters, in its sector's frame.
std::array<double, 3> trackersPlaceOf(Tracker& tracker, const Detector& detector, int sector, int row, double pad, double time)
{
  constexpr int kHits = 12;
  const int first = std::min(row, static_cast<int>(detector.rows.size()) - kHits);
  std::vector<gputpc_cluster> clusters;
  std::vector<uint32_t> inRow(36 * detector.rows.size()), hits;
  for (int i = first; i < first + kHits; i++) {
    const double share = (pad + 0.5) / detector.rows[row].pads, own = i == row ? pad : std::max(share * detector.rows[i].pads - 0.5, 0.);
    hits.push_back(clusters.size());
    clusters.push_back({static_cast<uint32_t>(std::lround(64 * time)), static_cast<uint16_t>(std::lround(64 * own)), 20, 20, 20, 80});
    inRow[sector * detector.rows.size() + i]++;
  }
  const double alpha = (sector % 18 + 0.5) * std::numbers::pi / 9;
  gputpc_track track{};
  track.x = track.outerX = detector.rows[first].x, track.alpha = track.outerAlpha = static_cast<float>(alpha);
  track.nHits = kHits, track.flags = GPUTPC_TRACK_OK;
  const gputpc_residual at = tracker.refit({clusters, inRow}, {{&track, 1}, hits}).residuals[row - first];
  return {at.labX * std::cos(alpha) + at.labY * std::sin(alpha), at.labY * std::cos(alpha) - at.labX * std::sin(alpha), at.labZ};
}

Tracker placingTracker(const Frame& frame)
{
  Tracker tracker({.backend = Backend::CPU, .threads = 1}, Settings().set("residuals", 1));
  tracker.configure(frame.detector(), frame.calibration());
  return tracker;
}

TEST_F(O2Folder, NeedsNoFrameJsonAndAnEmptyTimeFrameGivesNoTracks)
{
  const Frame triggered(folder);
  EXPECT_EQ(triggered.detector(), alice);
  EXPECT_EQ(triggered.calibration(), (Calibration{-5, false, 600, 0.5F, 8, {}, {}}));
  const Tracks tracks = placingTracker(triggered).process(triggered.read().clusters);
  EXPECT_TRUE(tracks.tracks.empty());
  EXPECT_EQ(tracks.found.nativeInRow.size(), 36 * 152);

  writeSettings(-1);
  EXPECT_TRUE(Frame(folder).calibration().continuous);
  EXPECT_EQ(Frame(folder).calibration().timeBins, 114050);
  write("settings.dump", plainDump(packed(2.F, 1)));
  EXPECT_EQ(Frame(folder).detector().fieldShape, Detector().fieldShape);
  EXPECT_FALSE(Frame(folder).read().clusters.raw) << "an older version's settings end early";
}

TEST_F(O2Folder, FollowsRoughSplinesAndKeepsThemInAFrame)
{
  write("tpctransform.dump", transformDump(alice, [](int knot) { return knot % 2 == 0 ? -1.F : 2.F; }));
  const Frame frame(folder);
  EXPECT_TRUE(frame.warnings().empty());
  Tracker tracker = placingTracker(frame);
  for (const auto& [drift, shift] : {std::pair(62.5, 2.), std::pair(125., -1.), std::pair(140.625, -1 + 3 * 5. / 32)}) {
    const auto [x, y, z] = trackersPlaceOf(tracker, alice, 21, 70, 10, 8 + 2 * drift);
    EXPECT_NEAR(x, alice.rows[70].x + shift, 5e-4);
    EXPECT_NEAR(z, drift - 250, 5e-4);
  }
  internal::writeFrame(folder / "copy", alice, frame.calibration(), frame.read().clusters);
  EXPECT_EQ(Frame(folder / "copy").calibration(), frame.calibration());

  Calibration spoilt = frame.calibration();
  spoilt.splines.shifts[16 + 7] = 0.9F;
  EXPECT_REFUSED(tracker.setCalibration(spoilt), "knots in sector 0, row 0 do not rise");
}

TEST_F(O2Folder, ScalesTheCorrectionWithTheLuminosity)
{
  const auto shiftWith = [&](int32_t mode, float scale) {
    writeLuminosity(mode, scale);
    const CorrectionMap table = Frame(folder).calibration().correction;
    return table.shifts.empty() ? 0 : table.shifts[0];
  };
  write("tpctransform.dump", transformDump(alice, [](int) { return 1.F; }));
  EXPECT_NEAR(shiftWith(0, 0.5F), 1, 1e-5) << "without a second map";
  write("tpctransformref.dump", transformDump(alice, [](int) { return 0.2F; }));
  EXPECT_NEAR(shiftWith(0, 0.5F), 0.6, 1e-5);
  EXPECT_NEAR(shiftWith(0, 0), 1, 1e-5);
  EXPECT_NEAR(shiftWith(1, -2), 0.6, 1e-5);
  write("tpctransformmshape.dump", transformDump(alice, [](int) { return 0.05F; }));
  EXPECT_NEAR(shiftWith(2, 1), 1.25, 1e-5);
  EXPECT_EQ(shiftWith(0, -1), 0);
}

TEST_F(O2Folder, ReadsTheGainsAndDigitsBehindOtherSections)
{
  std::string gains(1048912, '\0'),
      event = "CAv1" + packed(2, 10, 0) + std::string(size_t{4} * 36 * 152, '\0') + packed(15, uint64_t{3}) + "abc" + packed(13);
  for (size_t sector = 0; sector < 36; sector++) {
    putAt(gains, 304 + sector * 29128, 0.5F, 2.5F, std::array<uint16_t, 67>{}, uint16_t{32767});
    event += sector == 7 ? packed(uint64_t{1}, 33, 11.6F, uint16_t{70}, uint8_t{1}, uint8_t{5}) : packed(uint64_t{0});
  }
  write("tpcpadgaincalib.dump", plainDump(gains));
  write("event.0.dump", event);
  const Frame frame(folder);
  EXPECT_EQ(frame.calibration().padGain[138], 0.5F);
  EXPECT_EQ(frame.calibration().padGain[139], 1.5F);
  const Event read = frame.read();
  EXPECT_EQ(rawBytes(read.clusters.raw.value_or(RawData{}).digits), packed(gputpc_digit{33, 7, 1, 5, 12}));
  write("event.0.dump", event.substr(0, event.size() - 8 * 28 - 3));
  EXPECT_REFUSED(frame.read(), "event.0.dump", "truncated");
}

TEST_F(O2Folder, RefusesOtherVersionsAndCompressedClusters)
{
  write("event.0.dump", "CAv1" + packed(2, 12, uint64_t{0}));
  EXPECT_REFUSED(Frame(folder).read(), "event.0.dump", "compressed clusters", "dump native clusters");
  write("tpcpadgaincalib.dump", plainDump(std::string(1000, '\0')));
  EXPECT_REFUSED(Frame{folder}, "tpcpadgaincalib.dump", "1000 bytes", "another version");
  write("tpctransform.dump", packed(uint64_t{4600}));
  EXPECT_REFUSED(Frame{folder}, "tpctransform.dump", "4600 bytes", "another version");
  fs::remove(folder / "tpctransform.dump");
  EXPECT_REFUSED(Frame{folder}, "tpctransform.dump", "drift velocity", "frame.json");
  writeSettings(0, 1);
  EXPECT_REFUSED(Frame{folder}, "settings.dump", "compressed clusters", "dump native clusters");
  EXPECT_REFUSED(FrameWriter(folder, "a test"), "holds a frame");
}

class O2Golden : public InScratchFolder {
 protected:
  void SetUp() override
  {
    const char* const named = std::getenv("GPUTPC_O2_GOLDEN");
    if (named == nullptr) {
      GTEST_SKIP() << "GPUTPC_O2_GOLDEN names no folder with the files that O2 wrote";
    }
    golden = fs::absolute(named);
    for (const char* file : {"settings.dump", "tpctransform.dump", "tpctransformhelper.dump", "tpczslinkmapping.dump"}) {
      fs::create_symlink(golden / file, folder / file);
    }
    for (int number = 0; const char* file : {"digits.dump", "zs1.dump", "zs2.dump", "zs3.dump", "zs4.dump", "zs4_orbit.dump"}) {
      fs::create_symlink(golden / file, folder / ("event." + std::to_string(number++) + ".dump"));
    }
  }

  fs::path golden;
};

TEST_F(O2Golden, AllDumpsDecodeToTheDigits)
{
  const Frame frame(folder);
  Tracker tracker = placingTracker(frame);
  ASSERT_EQ(frame.eventCount(), 6);
  for (size_t index = 0; index < frame.eventCount(); index++) {
    const Event event = frame.read(index);
    std::string digits;
    for (int sector = 0; sector < 36; sector++) {
      digits += rawBytes<gputpc_digit>(tracker.decode(event.clusters.raw.value_or(RawData{}), sector));
    }
    EXPECT_EQ(digits.size(), 109256 * sizeof(gputpc_digit)) << index;
    EXPECT_TRUE(contentOf(golden / "digits.npy").ends_with(digits)) << index;
  }
}

TEST_F(O2Golden, TheTransformIsMetInsideTheGas)
{
  const Frame frame(folder);
  Tracker tracker = placingTracker(frame);
  std::ifstream table(golden / "transform.csv");
  int inside = 0;
  table.ignore(100, '\n');
  for (std::array<double, 7> line{}; std::ranges::all_of(line, [&](double& cell) { return !(table >> cell).ignore().fail(); });) {
    const auto [sector, row, pad, time, x, y, z] = line;
    if (const double drift = (time - frame.calibration().timeOffset) * frame.calibration().driftPerBin; drift >= 0 && drift <= 250) {
      const auto at = trackersPlaceOf(tracker, frame.detector(), static_cast<int>(sector), static_cast<int>(row), pad, time);
      EXPECT_LT(std::hypot(at[0] - x, at[1] - y, at[2] - z), 10e-4) << sector << ' ' << row << ' ' << pad << ' ' << time;
      inside++;
    }
  }
  EXPECT_GT(inside, 900);
}

} // namespace
} // namespace gputpc::test

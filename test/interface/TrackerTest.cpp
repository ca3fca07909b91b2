// The C++ API.
#include <algorithm>
#include <cmath>
#include <future>

#include "Fixtures.h"

namespace gputpc::test {
namespace {

void expectHelices(const Tracks& found, float qpt, float tgl = HelixEvent::kTgl)
{
  ASSERT_EQ(found.tracks.size(), HelixEvent::kTracks);
  for (const gputpc_track& track : found.tracks) {
    EXPECT_NEAR(track.qpt, qpt, 0.02);
    EXPECT_NEAR(track.tgl, tgl, 0.005);
    EXPECT_GE(track.nHits, 55U);
    EXPECT_EQ(found.hitsOf(track).front() / 60, found.hitsOf(track).back() / 60) << "a helix has 60 clusters in a row of the input";
  }
}

TEST(Tracker, FindsHelicesInNativeClustersAndSpacePoints)
{
  Tracker tracker = smallTracker();
  HelixEvent event(-1);
  expectHelices(tracker.process(event.asNative()), -1);
  expectHelices(tracker.process(event.asPoints()), -1);
  for (gputpc_space_point& point : event.points) {
    point.sector = point.row = -1;
  }
  expectHelices(tracker.process(event.asPoints()), -1);
}

TEST(Tracker, TakesANewCalibrationBetweenFrames)
{
  Tracker tracker = smallTracker();
  const HelixEvent event;
  const std::string before = rawBytes(tracker.process(event.asNative()));

  Calibration calibration = smallCalibration();
  calibration.bz *= -2;
  tracker.setCalibration(calibration);
  expectHelices(tracker.process(event.asNative()), -0.5F);

  calibration.driftPerBin *= 1.02F;
  tracker.setCalibration(calibration);
  const Tracks stretched = tracker.process(event.asNative());
  expectHelices(stretched, -0.5F, 1.02F * HelixEvent::kTgl);
  const gputpc_track unshifted = stretched.tracks[0];

  calibration.correction = {2, 2, std::vector<float>(event.nativeInRow.size() * 2 * 2 * 3)};
  for (size_t dy = 1; dy < calibration.correction.shifts.size(); dy += 3) {
    calibration.correction.shifts[dy] = 0.5F;
  }
  calibration.deadPads.assign(event.nativeInRow.size() * smallDetector().rows.back().pads, 0);
  tracker.setCalibration(calibration);
  const Tracks shifted = tracker.process(event.asNative());
  ASSERT_EQ(shifted.tracks.size(), HelixEvent::kTracks);
  EXPECT_NEAR(shifted.tracks[0].y, unshifted.y + 0.5F, 0.02);

  tracker.setCalibration(smallCalibration());
  EXPECT_EQ(rawBytes(tracker.process(event.asNative())), before);
}

TEST(Tracker, RefitsItsOwnOutputWithANewField)
{
  Tracker tracker = smallTracker();
  const HelixEvent event;
  Tracks tracks = tracker.process(event.asNative());
  Calibration calibration = smallCalibration();
  for (const bool trackParCov : {false, true}) {
    calibration.bz *= 1.1F;
    tracker.setCalibration(calibration);
    tracks = tracker.refit(event.asNative(), tracks, {.trackParCov = trackParCov});
    expectHelices(tracks, smallCalibration().bz / calibration.bz);
  }
}

TEST(Tracker, SeveralInstancesRunInSeveralThreads)
{
  const auto reconstruct = [](int instance) {
    Tracker tracker = smallTracker(Settings().set("mass", 0.1 + 0.3 * instance));
    std::string bytes;
    for (int frame = 0; frame < 5; frame++) {
      bytes += rawBytes(tracker.process(HelixEvent(0.5F + 0.1F * frame).asNative()));
    }
    return bytes;
  };
  std::vector<std::future<std::string>> together(4);
  for (int i = 0; i < 4; i++) {
    together[i] = std::async(std::launch::async, reconstruct, i);
  }
  for (int i = 0; i < 4; i++) {
    EXPECT_TRUE(together[i].get() == reconstruct(i)) << i;
  }
  EXPECT_FALSE(reconstruct(0) == reconstruct(1)) << "each instance has its own settings";
}

TEST(Tracker, RefusesBadArgumentsAndGoesOn)
{
  Tracker tracker = smallTracker();
  HelixEvent event;
  EXPECT_REFUSED(tracker.process({event.native, event.nativeInRow, event.points}), "not both");
  EXPECT_REFUSED(tracker.process({event.native}), "0 counts", "24 sectors x 60 rows");
  EXPECT_REFUSED(tracker.process({event.asNative().native.first(5), event.nativeInRow}), "add up to 720");
  event.points[7].y = NAN;
  EXPECT_REFUSED(tracker.process(event.asPoints()), "point 7: y is nan");

  const std::vector<uint32_t> hits{720};
  EXPECT_REFUSED(tracker.refit(event.asNative(), {.hits = hits}), "hit 0", "cluster 720");

  Calibration calibration = smallCalibration();
  calibration.deadPads = {1};
  EXPECT_REFUSED(tracker.setCalibration(calibration), "deadPads has 1 values");
  calibration.correction = {2, 2, {0}};
  EXPECT_REFUSED(tracker.setCalibration(calibration), "correction has 1 values");
  EXPECT_REFUSED(tracker.configure({}, smallCalibration()), "detector: sectorsPerSide is 0");
  expectHelices(tracker.process(event.asNative()), 1);

  tracker.setCalibration({});
  EXPECT_REFUSED(tracker.process(event.asNative()), "timeBins is 0");
  EXPECT_REFUSED(Tracker({.backend = Backend::CPU}).process({}), "call configure first");
  EXPECT_REFUSED(Tracker({.threads = -1}), "threads is -1");
}

TEST(Tracker, TracksOutliveLaterFramesAndTheTracker)
{
  std::vector<Tracks> kept;
  {
    Tracker tracker = smallTracker();
    for (const float qpt : {0.5F, 0.6F, 0.7F, 0.8F}) {
      kept.push_back(tracker.process(HelixEvent(qpt).asNative()));
    }
  }
  for (size_t i = 0; i < kept.size(); i++) {
    expectHelices(kept[i], 0.5F + 0.1F * i);
  }
}

TEST(Tracker, ToleratesAnyPadAndTimeInMemory)
{
  HelixEvent event;
  for (size_t i = 0; i < 60; i++) { // the first helix
    event.native[i] = {i % 2 == 0 ? UINT32_MAX : 0, static_cast<uint16_t>(i % 3 == 0 ? 0 : UINT16_MAX), 255, 0, 0, UINT16_MAX};
  }
  EXPECT_EQ(smallTracker().process(event.asNative()).tracks.size(), HelixEvent::kTracks - 1);
}

TEST(Tracker, PinnedMemoryOutlivesIt)
{
  const HelixEvent event;
  const size_t bytes = event.asNative().native.size_bytes();
  std::shared_ptr<std::byte[]> memory;
  std::shared_ptr<const void> pin;
  {
    Tracker tracker = smallTracker();
    memory = tracker.allocatePinned(bytes);
    pin = tracker.pin(event.native.data(), bytes);
  }
  auto* clusters = reinterpret_cast<gputpc_cluster*>(memory.get());
  std::copy(event.native.begin(), event.native.end(), clusters);
  expectHelices(smallTracker().process({{clusters, event.native.size()}, event.nativeInRow}), 1);
}

TEST(Tracker, GivesStatisticsAndPrintsNothing)
{
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  Tracker tracker({.timeKernels = true});
  tracker.configure(smallDetector(), smallCalibration());
  tracker.process(HelixEvent().asNative());
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");

  const Statistics statistics = tracker.statistics();
  EXPECT_GT(statistics.peakDeviceBytes, 0U);
  EXPECT_TRUE(std::any_of(statistics.kernels.begin(), statistics.kernels.end(), [](const KernelTime& time) { return time.step == "fit"; }));
}

TEST(Devices, EachBackendHasDevicesOrAReason)
{
  for (const BackendStatus& status : listBackends()) {
    EXPECT_NE(status.devices.empty(), status.whyUnavailable.empty());
    EXPECT_EQ(backendFromName(backendName(status.backend)), status.backend);
  }
  EXPECT_EQ(backendFromName("cuda"), Backend::CUDA);
  EXPECT_REFUSED(backendFromName("Metal"), "no back end \"Metal\"");
}

using SettingsFile = InScratchFolder;

TEST_F(SettingsFile, SetsAllOrNothing)
{
  Settings settings;
  settings.load(write("good.json", R"({"dEdx": false, "mass": 0.938, "user": "protons"})"));
  EXPECT_EQ(settings.get("dEdx"), 0);
  EXPECT_EQ(settings.get("mass"), 0.938);
  const Settings before = settings;
  EXPECT_REFUSED(settings.load(write("bad.json", R"({"dEdx": 1, "mas": 1})")), "bad.json", "did you mean \"mass\"?");
  EXPECT_REFUSED(settings.load(write("bad.json", "[]")), "must be an object");
  EXPECT_REFUSED(settings.set("mass", 938), "mass is 938");
  EXPECT_REFUSED(settings.set("mass", NAN), "mass is nan");
  EXPECT_REFUSED(settings.set("dEdx", 0.5), "whole number");
  EXPECT_EQ(settings, before);
}

TEST_F(SettingsFile, SpellsAutoWhereThatIsTheDefault)
{
  EXPECT_TRUE((SettingInfo{"length", false, Settings::kAuto, 0, 10, "cm", ""}.isAuto(-1)));
  EXPECT_FALSE((SettingInfo{"position", false, -1, -10, 10, "cm", ""}.isAuto(-1)));
  for (const SettingInfo& info : Settings::list()) {
    const fs::path file = write("auto.json", replaced(R"({"NAME": "auto"})", "NAME", info.name));
    if (info.canBeAuto()) {
      EXPECT_EQ(Settings().set(info.name, info.most).load(file), Settings()) << info.name;
      EXPECT_REFUSED(Settings().set(info.name, -2), "or auto");
    } else {
      EXPECT_REFUSED(Settings().load(file), info.name, "must be a number");
    }
  }
}

TEST(Settings, TakeTheirDefaultsAndBothLimits)
{
  for (const SettingInfo& info : Settings::list()) {
    EXPECT_EQ(Settings().set(info.name, info.least).set(info.name, info.most).set(info.name, info.byDefault), Settings()) << info.name;
  }
}

} // namespace
} // namespace gputpc::test

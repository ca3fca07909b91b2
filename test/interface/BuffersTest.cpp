// The caller's own buffers. On the CPU back end, device memory is the host's.
#include <cmath>

#include "Fixtures.h"

namespace gputpc::test {
namespace {

struct OwnBuffers {
  std::vector<gputpc_track> tracks = std::vector<gputpc_track>(HelixEvent::kTracks + 1);
  std::vector<gputpc_track_extras> extras = std::vector<gputpc_track_extras>(HelixEvent::kTracks);
  std::vector<uint32_t> hits = std::vector<uint32_t>(1000, 7);
};

TEST(CallersBuffers, GetTheBytesOfProcessOnEveryWay)
{
  const HelixEvent event;
  for (const Settings& settings : {Settings(), Settings().set("atBeam", 1).set("residuals", 1), Settings().set("sliceBins", 100)}) {
    Tracker tracker = smallTracker(settings);
    Calibration calibration = smallCalibration();
    calibration.continuous = settings.get("sliceBins") > 0;
    tracker.setCalibration(calibration);
    for (const Clusters& clusters : {event.asNative(), event.asPoints()}) {
      const std::string expected = allBytes(tracker.process(clusters));
      for (const bool onDevice : {false, true}) {
        OwnBuffers own;
        const Tracks tracks = tracker.processInto(clusters, {own.tracks, own.extras, own.hits, onDevice, onDevice});
        EXPECT_EQ(allBytes(tracks), expected);
        EXPECT_EQ(tracks.tracks.data(), own.tracks.data());
        EXPECT_EQ(tracks.extras.data(), own.extras.data());
        EXPECT_EQ(tracks.hits.data(), own.hits.data());
        EXPECT_EQ(own.hits.at(tracks.hits.size()), 7U);
      }
    }
  }
}

TEST(CallersBuffers, MayBeLeftOutAndServeAFrameInFlight)
{
  const HelixEvent event;
  Tracker tracker = smallTracker();
  OwnBuffers own;
  const Tracks tracks = tracker.wait(tracker.submit(event.asNative(), {.hits = own.hits}));
  EXPECT_EQ(tracks.hits.data(), own.hits.data());
  EXPECT_EQ(allBytes(tracks), allBytes(tracker.process(event.asNative())));
  tracker.setConcurrency({.allDevices = true});
  EXPECT_REFUSED(tracker.submit(event.asNative(), {.clustersOnDevice = true}), "one GPU");
}

TEST(CallersBuffers, ThatAreTooSmallAreLeftAloneAndTheSizesNamed)
{
  const HelixEvent event;
  OwnBuffers own;
  for (const int atBeam : {0, 1}) {
    Tracker tracker = smallTracker(Settings().set("atBeam", atBeam));
    EXPECT_REFUSED(tracker.processInto(event.asNative(), {.tracks = std::span(own.tracks).first(3), .hits = own.hits}), "room for 3",
                   "12 tracks with 720 hits");
    EXPECT_EQ(own.hits[0], 7U);
    EXPECT_EQ(tracker.process(event.asNative()).tracks.size(), HelixEvent::kTracks);
  }
}

TEST(CallersBuffers, BadPointsOnTheDeviceAreLeftOutAndCounted)
{
  HelixEvent event;
  Tracker tracker = smallTracker();
  const std::string expected = allBytes(tracker.process(event.asPoints()));
  event.points.push_back({NAN, 0, 0, -1, -1, 0, 0, 0});
  event.points.push_back({100, 0, 0, 24, -1, 0, 0, 0});
  event.points.push_back({100, 0, 0, 0, -2, 0, 0, 0});
  const Tracks tracks = tracker.processInto(event.asPoints(), {.clustersOnDevice = true});
  EXPECT_EQ(allBytes(tracks), expected);
  ASSERT_EQ(tracks.omissions.size(), 1U);
  EXPECT_EQ(tracks.omissions[0].name, "invalidPoints");
  EXPECT_EQ(tracks.omissions[0].count, 3U);
  EXPECT_REFUSED(tracker.processBatch(std::vector{event.asNative(), event.asPoints()}), "event 1: point 720");
}

} // namespace
} // namespace gputpc::test

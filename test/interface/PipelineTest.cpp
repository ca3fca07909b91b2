// Frames in flight give the bytes of process(), each with the calibration that it was submitted under.
#include "Fixtures.h"

namespace gputpc::test {
namespace {

TEST(Pipeline, EachFrameKeepsItsCalibrationAndMayBeAwaitedInAnyOrder)
{
  const std::vector<HelixEvent> events{HelixEvent(1), HelixEvent(-0.5F), HelixEvent(0.7F)};
  Tracker tracker = smallTracker();
  tracker.setConcurrency({.framesPerDevice = 3, .allDevices = true});
  std::vector<std::pair<Ticket, std::string>> expected;
  for (size_t i = 0; i < 10; i++) {
    Calibration calibration = smallCalibration();
    calibration.bz *= 1 + 0.1F * static_cast<float>(i / 2 % 3);
    tracker.setCalibration(calibration);
    const Clusters clusters = i % 2 == 0 ? events[i % 3].asNative() : events[i % 3].asPoints();
    expected.emplace_back(tracker.submit(clusters), allBytes(tracker.process(clusters)));
  }
  EXPECT_NE(expected[1].second, expected[2].second);
  EXPECT_REFUSED(tracker.setConcurrency({}), "in flight");
  for (; !expected.empty(); expected.pop_back()) {
    EXPECT_EQ(allBytes(tracker.wait(expected.back().first)), expected.back().second);
    EXPECT_GT(tracker.statistics().peakDeviceBytes, 0);
  }
  tracker.setConcurrency({});
  EXPECT_EQ(tracker.wait(tracker.submit(events[0].asNative())).tracks.size(), HelixEvent::kTracks);
}

TEST(Pipeline, ABadFrameFailsAloneAndATicketServesOnce)
{
  const HelixEvent event;
  EXPECT_REFUSED(Tracker({.backend = Backend::CPU}).submit(event.asNative()), "configure");
  Tracker tracker = smallTracker();
  EXPECT_REFUSED(tracker.wait(Ticket{1}), "ticket 1");
  EXPECT_REFUSED(tracker.setConcurrency({.framesPerDevice = -1}), "framesPerDevice");
  const Ticket bad = tracker.submit({.native = event.native, .nativeInRow = std::span(event.nativeInRow).first(3)});
  const Ticket good = tracker.submit(event.asNative());
  EXPECT_EQ(tracker.wait(good).tracks.size(), HelixEvent::kTracks);
  EXPECT_TRUE(tracker.isFinished(bad));
  EXPECT_REFUSED(tracker.wait(bad), "3 counts");
  EXPECT_REFUSED(tracker.wait(good), "in flight");
  EXPECT_REFUSED(tracker.isFinished(good), "in flight");
}

TEST(Pipeline, TracksOutliveATrackerThatEndsWithFramesInFlight)
{
  const HelixEvent event;
  Tracks first;
  {
    Tracker tracker = smallTracker();
    const Ticket ticket = tracker.submit(event.asNative());
    for (int i = 0; i < 50; i++) {
      tracker.submit(event.asNative());
    }
    first = tracker.wait(ticket);
  }
  EXPECT_EQ(allBytes(first), allBytes(smallTracker().process(event.asNative())));
}

} // namespace
} // namespace gputpc::test

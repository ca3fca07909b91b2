// Each event of a batch gives the bytes that it gives alone.
#include <gtest/gtest.h>

#include "Base/GPUScheduleRunner.h"
#include "Interface/TrackerAccess.h"
#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

std::vector<SimulatedFrame> eventsOf(const std::string& kind, const std::vector<std::string>& changes, int count)
{
  std::vector<SimulatedFrame> events;
  for (int i = 0; i < count; i++) {
    std::vector<std::string> own = changes;
    own.insert(own.end(), {"seed=" + std::to_string(i + 1), "dNdEta=" + std::to_string(4 + i % 3 * 10)});
    events.push_back(simulate(simulation::recipeOf(kind, own)));
  }
  return events;
}

std::vector<Clusters> viewsOf(const std::vector<SimulatedFrame>& frames)
{
  std::vector<Clusters> views;
  std::ranges::transform(frames, std::back_inserter(views), &SimulatedFrame::view);
  return views;
}

// Returns how often the tracking ran for the batch.
int expectSameAsAlone(Tracker& tracker, const std::vector<Clusters>& events)
{
  int runs = 0;
  internal::TrackerAccess::observeStages(tracker, [&](const gpu::StageBuffer& buffer) { runs += buffer.name == "segments" ? 1 : 0; });
  const std::vector<Tracks> together = tracker.processBatch(events);
  internal::TrackerAccess::observeStages(tracker, {});
  EXPECT_EQ(together.size(), events.size());
  size_t nTracks = 0;
  for (size_t i = 0; i < together.size(); i++) {
    const Tracks alone = tracker.process(events[i]);
    EXPECT_TRUE(Result(together[i], events[i].size()) == Result(alone, events[i].size())) << "event " << i;
    EXPECT_EQ(together[i].omissions, alone.omissions) << "event " << i;
    EXPECT_EQ(together[i].warnings, alone.warnings) << "event " << i;
    nTracks += alone.tracks.size();
  }
  EXPECT_GT(nTracks, 5 * events.size());
  return runs;
}

TEST(Batch, OfNativeClustersOrOfPointsIsOneRun)
{
  const std::vector<SimulatedFrame> frames = eventsOf("tiny", {"distortion=1", "dead=1"}, 5);
  Tracker tracker = trackerFor(frames[0]);
  EXPECT_EQ(expectSameAsAlone(tracker, viewsOf(frames)), 1);

  std::vector<std::vector<gputpc_space_point>> points;
  std::vector<Clusters> events;
  std::ranges::transform(frames, std::back_inserter(events),
                         [&](const SimulatedFrame& frame) { return Clusters{.points = points.emplace_back(spacePoints(frame))}; });
  EXPECT_EQ(expectSameAsAlone(tracker, events), 1);
}

TEST(Batch, KeepsLoopersAndCrossingTracksInTheirEventAlsoAtItsLastTicks)
{
  const Chamber chamber = Chamber::generic(6, 30);
  std::vector<SimulatedFrame> frames{
      simulate(triggered({.count = 10, .pt{0.04, 0.05}, .eta{-0.4, -0.2}, .vertex{125, 0, 30}, .mass = simulation::kElectron}, chamber)),
      simulate(triggered({.count = 14, .eta{-0.5, -0.2}, .vertex{0, 0, 50}}, chamber))};
  std::vector<Clusters> events;
  for (size_t i = 0; i < 300; i++) {
    events.push_back(frames[i % 2].view());
  }
  Tracker tracker = trackerFor(frames[0]);
  uint32_t flags = 0;
  for (const Tracks& tracks : tracker.processBatch({events.data(), 2})) {
    std::ranges::for_each(tracks.tracks, [&](const gputpc_track& track) { flags |= track.flags; });
  }
  ASSERT_NE(flags & GPUTPC_TRACK_LOOPER, 0U);
  ASSERT_NE(flags & GPUTPC_TRACK_CROSSES_ELECTRODE, 0U);
  EXPECT_EQ(expectSameAsAlone(tracker, events), 2);
}

TEST(Batch, TakesArcsWithStreaksAndTheLaterPasses)
{
  for (const char* kind : {"compact", "widepads"}) {
    const std::vector<SimulatedFrame> frames = eventsOf(kind, {}, 3);
    Tracker tracker = trackerFor(frames[0], Settings().set("atBeam", 1).set("residuals", 1));
    EXPECT_EQ(expectSameAsAlone(tracker, viewsOf(frames)), 1) << kind;
  }
}

TEST(Batch, LeavesAnEventWithAHotSpotOrAStrayClusterToItself)
{
  std::vector<SimulatedFrame> frames = eventsOf("tiny", {}, 4);
  std::vector<PlacedCluster> hot = clustersOf(frames[1]), stray = clustersOf(frames[2]);
  for (int i = 0; i < 3000; i++) {
    hot.push_back({3, 100 + i % 3, clusterAt(30 + 0.001 * i, 200 + 0.002 * i)});
  }
  stray.push_back({0, 0, clusterAt(30, 200000)});
  frames[1] = withClusters(frames[1], hot), frames[2] = withClusters(frames[2], stray);
  Tracker tracker = trackerFor(frames[0]);
  EXPECT_EQ(expectSameAsAlone(tracker, viewsOf(frames)), 3);
}

TEST(Batch, IsHalvedWhereMemoryIsShortAndMayHoldAnything)
{
  const std::vector<SimulatedFrame> frames = eventsOf("tiny", {}, 6);
  Tracker roomy = trackerFor(frames[0]);
  roomy.processBatch(viewsOf(frames));
  Tracker tight = trackerFor(frames[0], {}, roomy.statistics().peakDeviceBytes / 2);
  EXPECT_GT(expectSameAsAlone(tight, viewsOf(frames)), 1);

  const std::vector<gputpc_space_point> points = spacePoints(frames[2]);
  EXPECT_EQ(expectSameAsAlone(roomy, {frames[0].view(), frames[1].view(), {}, {.points = points}, frames[3].view()}), 3);
  EXPECT_TRUE(roomy.processBatch({}).empty());
}

} // namespace
} // namespace gputpc::test

// A frame that is cut into slices of time gives the same bytes as the whole one.
#include <gtest/gtest.h>

#include <algorithm>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

// Ten drift times, with loopers that fill a whole one and tracks that cross the electrode.
SimulatedFrame longFrame()
{
  std::vector<Spray> collisions;
  for (int i = 0; i < 18; i++) {
    collisions.push_back({.count = 12, .pt{0.15, 2}, .vertex{0, 0, 2. * i - 17}});
    collisions.push_back({.count = 1, .pt{0.04, 0.05}, .eta{0.3, 0.4}, .vertex{125, 0, 2}, .mass = simulation::kElectron});
  }
  return simulate(continuous(collisions, 100, Chamber::generic(6, 66)));
}

void expectSameBytes(const Result& sliced, const Result& whole)
{
  ASSERT_GT(whole.tracks.size(), 200U);
  EXPECT_EQ(whole.sliceBins, 0U);
  EXPECT_GT(sliced.sliceBins, 0U);
  EXPECT_EQ(sliced.tracks.size(), whole.tracks.size());
  EXPECT_TRUE(sliced == whole);
}

TEST(TimeSlices, GiveTheBytesOfTheWholeFrame)
{
  const SimulatedFrame frame = longFrame();
  const Result whole = reconstruct(frame);
  for (const uint32_t sliceBins : {230U, 1000U, limits::kTimeBins}) {
    SCOPED_TRACE(sliceBins);
    const Result sliced = reconstruct(frame, Settings().set("sliceBins", sliceBins));
    EXPECT_EQ(sliced.sliceBins, sliceBins);
    expectSameBytes(sliced, whole);
  }
}

TEST(TimeSlices, CutSpacePointsInAnyOrder)
{
  const SimulatedFrame frame = longFrame();
  std::vector<gputpc_space_point> points = spacePoints(frame);
  expectSameBytes(reconstruct(frame, points, Settings().set("sliceBins", 700)), reconstruct(frame, points));
  // Each sector is now in the order of time, so that long runs of points lie wholly in a slice or outside it.
  std::ranges::sort(points, {}, [](const gputpc_space_point& point) { return std::pair(point.sector, point.z); });
  expectSameBytes(reconstruct(frame, points, Settings().set("sliceBins", 700)), reconstruct(frame, points));
}

TEST(TimeSlices, GiveThoseBytesAlsoInCrowdedArcsWithSpaceChargeAndDeadPads)
{
  const SimulatedFrame frame = simulate(simulation::recipeOf("streaming", {"us=50", "kHz=500", "dead=1", "randomTimes=1"}));
  expectSameBytes(reconstruct(frame, Settings().set("sliceBins", 170)), reconstruct(frame));
  const std::vector<gputpc_space_point> points = spacePoints(frame);
  expectSameBytes(reconstruct(frame, points, Settings().set("sliceBins", 300)), reconstruct(frame, points));
}

TEST(TimeSlices, AreChosenWhereMemoryIsShort)
{
  const SimulatedFrame frame = longFrame();
  const size_t limit = 40 * frame.clusters.size();
  Tracker tracker = trackerFor(frame, {}, limit);
  const Result sliced = process(tracker, frame.view());
  ASSERT_GT(sliced.sliceBins, 0U);
  EXPECT_LE(tracker.statistics().peakDeviceBytes, limit);
  expectSameBytes(sliced, reconstruct(frame));
}

TEST(TimeSlices, LeaveATriggeredEventWhole)
{
  const SimulatedFrame frame = simulate(triggered({.count = 10}));
  const Result result = reconstruct(frame, Settings().set("sliceBins", 50));
  EXPECT_EQ(result.sliceBins, 0U);
  EXPECT_TRUE(result == reconstruct(frame));
}

} // namespace
} // namespace gputpc::test

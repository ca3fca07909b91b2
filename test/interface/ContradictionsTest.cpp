// Descriptions that are valid, but not those of their clusters.
#include <gmock/gmock.h>

#include "Fixtures.h"

namespace gputpc::test {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Contradictions : public testing::Test {
 protected:
  // Also checks that the log gets the same.
  std::vector<std::string> warningsOf(const Clusters& clusters) const
  {
    std::vector<std::string> logged;
    const auto log = [&](const std::string& message) {
      if (message.starts_with(kWarningPrefix)) {
        logged.push_back(message.substr(kWarningPrefix.size()));
      }
    };
    Tracker tracker({.backend = Backend::CPU, .threads = 1, .log = log});
    tracker.configure(smallDetector(), calibration);
    const Tracks tracks = tracker.process(clusters);
    EXPECT_EQ(tracks.warnings, logged);
    return tracks.warnings;
  }

  HelixEvent event;
  Calibration calibration = smallCalibration();
};

TEST_F(Contradictions, ARightDescriptionHasNone)
{
  EXPECT_THAT(warningsOf(event.asNative()), IsEmpty());
  EXPECT_THAT(warningsOf(event.asPoints()), IsEmpty());
  EXPECT_THAT(warningsOf({}), IsEmpty());
}

TEST_F(Contradictions, AWrongTimeOffsetIsNamed)
{
  calibration.timeOffset = 10'000;
  EXPECT_THAT(warningsOf(event.asNative()), ElementsAre(AllOf(HasSubstr("100% of the clusters"), HasSubstr("timeOffset"))));
}

TEST_F(Contradictions, ContinuousDataThatIsCalledTriggeredIsNamed)
{
  for (size_t i = 0; i < event.native.size(); i++) {
    event.native[i].timeAndFlags += i / smallDetector().rows.size() * 200 * 64; // each track 200 bins after the one before
  }
  calibration.timeBins = 3000;
  EXPECT_THAT(warningsOf(event.asNative()), ElementsAre(HasSubstr("set continuous")));
  calibration.continuous = true;
  EXPECT_THAT(warningsOf(event.asNative()), IsEmpty());
  calibration.timeBins = 1000;
  EXPECT_THAT(warningsOf(event.asNative()), ElementsAre(HasSubstr("1000 timeBins")));
}

TEST_F(Contradictions, PointsOutsideTheGasAreNamed)
{
  for (gputpc_space_point& point : event.points) {
    point.z += 200;
  }
  EXPECT_THAT(warningsOf(event.asPoints()), ElementsAre(HasSubstr("outside the gas")));
}

TEST_F(Contradictions, ClustersOfAnotherDetectorAreNamed)
{
  for (gputpc_cluster& cluster : event.native) {
    cluster.pad *= 3;
  }
  EXPECT_THAT(warningsOf(event.asNative()), ElementsAre(HasSubstr("beyond their row's pads")));
}

TEST_F(Contradictions, AMapOfLivePadsInPlaceOfDeadOnesIsNamed)
{
  calibration.deadPads.assign(event.nativeInRow.size() * smallDetector().rows.back().pads, 1);
  EXPECT_THAT(warningsOf(event.asNative()), ElementsAre(HasSubstr("on dead pads")));
}

} // namespace
} // namespace gputpc::test

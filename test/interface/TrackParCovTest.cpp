#include "gputpc/TrackParCov.h"

#include <cmath>

#include "Fixtures.h"

namespace gputpc::test {
namespace {

// From the origin along x, with q/pT = 2 and uncorrelated variances of 0.04.
TrackParCov startingTrack()
{
  TrackParCov track{.tgl = 0.5F, .qpt = 2};
  for (const size_t diagonal : {0, 2, 5, 9, 14}) {
    track.cov[diagonal] = 0.04F;
  }
  return track;
}

TEST(TrackParCov, FollowsTheHelixOverALongWay)
{
  const double curvature = -2.99792458e-4 * 5 * 2, turn = std::asin(curvature * 320); // 74 degrees
  TrackParCov track = startingTrack();
  ASSERT_TRUE(track.propagateTo(320, 5));
  EXPECT_NEAR(track.y, (1 - std::cos(turn)) / curvature, 2e-3);
  EXPECT_NEAR(track.z, 0.5 * turn / curvature, 2e-3);

  ASSERT_TRUE(track.rotate(turn, 5));
  EXPECT_NEAR(track.snp, 0, 1e-5);
  EXPECT_NEAR(track.x, 320, 2e-3) << "seen along its end, an arc is the mirror image of itself";
}

TEST(TrackParCov, TakesMeasurementsAndMaterial)
{
  TrackParCov track = startingTrack();
  const TrackParCov::Measurement measurement{.y = 0.4F, .z = -0.4F, .covYY = 0.04F, .covZZ = 0.12F};
  EXPECT_NEAR(track.chi2(measurement), 2 + 1, 1e-5);
  ASSERT_TRUE(track.update(measurement));
  EXPECT_NEAR(track.y, 0.2, 1e-6);
  EXPECT_NEAR(track.z, -0.1, 1e-6);
  EXPECT_NEAR(track.cov[0], 0.02, 1e-6);

  ASSERT_TRUE(track.correctForMaterial(0.01F, 0.05F));
  EXPECT_NEAR(track.qpt, 2.1, 1e-6);
  EXPECT_NEAR(track.cov[5], 0.04 + 0.01 * 1.25, 1e-6);
}

TEST(TrackParCov, FailedStepChangesNothing)
{
  TrackParCov track = startingTrack();
  EXPECT_FALSE(track.propagateTo(340, 5)) << "it turns back at 334 cm";
  EXPECT_FALSE(track.propagateTo(NAN, 5));
  EXPECT_FALSE(track.rotate(2, 5));
  EXPECT_FALSE(track.rotate(NAN, 5));
  EXPECT_FALSE(track.correctForMaterial(-1e-3F, 0));
  EXPECT_FALSE(track.update({.y = NAN}));
  EXPECT_EQ(track, startingTrack());
}

TEST(TrackParCov, LeadsBothEndsOfATrackBackToItsVertex)
{
  const Tracks found = smallTracker().process(HelixEvent().asPoints());
  ASSERT_FALSE(found.tracks.empty());
  EXPECT_GT(TrackParCov::outerOf(found.tracks[0]).x, TrackParCov::innerOf(found.tracks[0]).x + 80);
  for (TrackParCov track : {TrackParCov::innerOf(found.tracks[0]), TrackParCov::outerOf(found.tracks[0])}) {
    ASSERT_TRUE(track.propagateTo(0, smallCalibration().bz));
    EXPECT_NEAR(track.y, 0, 0.02);
    EXPECT_NEAR(track.z, 0, 0.02);
  }
}

} // namespace
} // namespace gputpc::test

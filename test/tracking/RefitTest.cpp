// The refit's two track models, against each other and against the fit.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

End endOf(const gputpc_track& track, bool outer) { return outer ? outerEnd(track) : innerEnd(track); }

// The share of the tracks that are OK in `b`, and whose parameters there differ from `a` by less than so many errors.
double shareThatAgrees(const Result& a, const Result& b, bool outer, double sigmas, Range errorRatio = {0.8, 1.25})
{
  double agreeing = 0;
  for (size_t track = 0; track < a.tracks.size(); track++) {
    const End one = endOf(a.tracks[track], outer), other = endOf(b.tracks.at(track), outer);
    bool agrees = (b.tracks[track].flags & GPUTPC_TRACK_OK) != 0 && std::abs(one.x - other.x) < 0.01 && one.alpha == other.alpha;
    for (int i = 0; i < kParameters; i++) {
      const double ratio = other.sigma(i) / one.sigma(i);
      agrees =
          agrees && std::abs(one.values[i] - other.values[i]) < sigmas * one.sigma(i) && ratio > errorRatio.low && ratio < errorRatio.high;
    }
    agreeing += agrees ? 1 : 0;
  }
  return agreeing / static_cast<double>(a.tracks.size());
}

struct Fitted {
  explicit Fitted(const Recipe& recipe = triggered()) : frame(simulate(recipe)) {}

  Result refit(const RefitOptions& options) { return {tracker.refit(frame.view(), result.view(), options), frame.clusters.size()}; }

  SimulatedFrame frame;
  Tracker tracker = trackerFor(frame);
  Result result = process(tracker, frame.view());
};

TEST(Refit, BothModelsAgreeWithEachOtherAndWithTheFitAtBothEnds)
{
  Recipe distorted = continuous({{.count = 30, .vertex{0, 0, 15}}, {.count = 30}}, 100, Chamber::generic(8, 66));
  distorted.distortion = 1;
  for (const Recipe& recipe : {triggered(), distorted}) {
    Fitted fitted(recipe);
    for (const bool outward : {false, true}) {
      const Result own = fitted.refit({.outward = outward}), general = fitted.refit({.trackParCov = true, .outward = outward});
      EXPECT_GT(shareThatAgrees(fitted.result, own, outward, 1), 0.9);
      EXPECT_GT(shareThatAgrees(own, general, outward, 1, {0.95, 1.05}), 0.9) << "one of them ignores the field across z";
      EXPECT_FALSE(own == general || own == fitted.result);
      EXPECT_EQ(shareThatAgrees(fitted.result, own, !outward, 1e-9, {1 - 1e-9, 1 + 1e-9}), 1) << "the other end stays as it is";
      EXPECT_EQ(own.hits, fitted.result.hits);
    }
  }
}

TEST(Refit, WithoutResetGoesOnFromWhatTheTrackKnows)
{
  Fitted fitted(triggered({.pt{3, 10}}));
  for (const bool general : {false, true}) {
    for (const bool outward : {false, true}) {
      const Result twice = fitted.refit({.trackParCov = general, .outward = outward, .resetCovariance = false});
      EXPECT_GT(shareThatAgrees(fitted.result, twice, outward, 1, {0.6, 0.97}), 0.85) << "each cluster counts twice";
    }
  }
}

TEST(Refit, TakesTheLegOfALooperAtTheEndInQuestion)
{
  Fitted fitted(triggered({.count = 30, .pt{0.08, 0.12}, .eta{0.1, 0.25}, .vertex{30, 0, 0}, .mass = simulation::kElectron}));
  const auto isLooper = [](const gputpc_track& track) { return (track.flags & GPUTPC_TRACK_LOOPER) != 0; };
  ASSERT_GT(std::ranges::count_if(fitted.result.tracks, isLooper), 15);
  for (const bool general : {false, true}) {
    for (const bool outward : {false, true}) {
      EXPECT_GT(shareThatAgrees(fitted.result, fitted.refit({.trackParCov = general, .outward = outward}), outward, 2, {0.6, 1.6}), 0.85);
    }
  }
}

TEST(Refit, MendsTracksThatWereFittedWithAWrongCalibration)
{
  Fitted fitted;
  Calibration wrong = fitted.frame.calibration;
  wrong.bz *= 1.1F;
  wrong.driftPerBin *= 1.01F;
  fitted.tracker.setCalibration(wrong);
  fitted.result = process(fitted.tracker, fitted.frame.view());
  fitted.tracker.setCalibration(fitted.frame.calibration);
  for (const int i : {kZ, kQpt}) {
    EXPECT_GT(Quality(fitted.frame, fitted.result).pullWidth(i), 4);
    EXPECT_LT(Quality(fitted.frame, fitted.refit({})).pullWidth(i), 1.4);
    EXPECT_LT(Quality(fitted.frame, fitted.refit({.trackParCov = true})).pullWidth(i), 1.4);
  }
}

TEST(Refit, LeavesAFailedTrackItsValuesAndSkipsOneThatIsNotOK)
{
  using Words = std::array<uint32_t, sizeof(gputpc_track) / sizeof(uint32_t)>;
  Fitted fitted(triggered({.count = 8}));
  std::vector<gputpc_track>& tracks = fitted.result.tracks;
  ASSERT_GE(tracks.size(), 6U);
  tracks[0].flags &= ~GPUTPC_TRACK_OK;
  tracks[1].nHits = 2;
  tracks[2].nHits = 0;
  std::fill_n(&fitted.result.hits[tracks[3].firstHit], tracks[3].nHits, 0);
  tracks[4].outerCov[0] = -1;
  for (const bool general : {false, true}) {
    const Tracks refitted = fitted.tracker.refit(fitted.frame.view(), fitted.result.view(), {general, false, false});
    for (int i = 0; i < 5; i++) {
      gputpc_track expected = tracks[i];
      expected.flags &= ~GPUTPC_TRACK_OK;
      EXPECT_EQ(std::bit_cast<Words>(refitted.tracks[i]), std::bit_cast<Words>(expected)) << "track " << i;
    }
    EXPECT_NE(refitted.tracks[5].flags & GPUTPC_TRACK_OK, 0U);
  }
}

} // namespace
} // namespace gputpc::test

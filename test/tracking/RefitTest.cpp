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

Recipe withCrossingTracks()
{
  return continuous({{.count = 60, .eta{-0.2, 0.1}, .vertex{0, 0, 10}}, {.count = 30}}, 100, Chamber::generic(8, 66));
}

TEST(Refit, WithNothingChangedLosesNoTrackAndKeepsTheTimes)
{
  Fitted fitted(simulation::recipeOf("pp", {"us=130"}));
  const Result again = fitted.refit({.bothEnds = true});
  ASSERT_GT(again.tracks.size(), 2000U);
  for (size_t i = 0; i < again.tracks.size(); i++) {
    ASSERT_NE(again.tracks[i].flags & GPUTPC_TRACK_OK, 0U) << "track " << i;
    ASSERT_TRUE(again.tracks[i].time0 == fitted.result.tracks[i].time0 || again.tracks[i].flags != GPUTPC_TRACK_OK) << "track " << i;
  }
  for (const int i : {kY, kZ, kQpt}) {
    const auto error = [i](const Match& match) { return match.error[i]; };
    EXPECT_LT(Quality(fitted.frame, again).width(error), 1.03 * Quality(fitted.frame, fitted.result).width(error));
  }
}

TEST(Refit, FindsTheTimesAnewAfterANewDriftVelocity)
{
  Fitted fitted(withCrossingTracks());
  const Result right = fitted.result;
  Calibration wrong = fitted.frame.calibration;
  wrong.driftPerBin *= 1.02F;
  wrong.timeOffset += 3;
  fitted.tracker.setCalibration(wrong);
  fitted.result = fitted.refit({});
  ASSERT_GT(std::ranges::count_if(right.tracks, [](const gputpc_track& t) { return (t.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0; }), 2);
  fitted.tracker.setCalibration(fitted.frame.calibration);
  const Result mended = fitted.refit({});
  for (size_t i = 0; i < right.tracks.size(); i++) {
    EXPECT_GT(std::abs(fitted.result.tracks[i].time0Min - right.tracks[i].time0Min), 1);
    EXPECT_NEAR(mended.tracks[i].time0, right.tracks[i].time0, 0.4);
    EXPECT_NEAR(mended.tracks[i].time0Min, right.tracks[i].time0Min, 0.4);
    EXPECT_NEAR(mended.tracks[i].outerZ, right.tracks[i].outerZ, 0.3);
  }
}

TEST(Refit, TakesATimeThatTheCallerHasSetInEveryMode)
{
  constexpr float kLater = 6; // bins
  Fitted fitted(withCrossingTracks());
  std::erase_if(fitted.result.tracks, [](const gputpc_track& track) { return track.flags != GPUTPC_TRACK_OK; });
  const std::vector<gputpc_track> before = fitted.result.tracks;
  std::vector<gputpc_hypothesis> hypotheses;
  for (gputpc_track& track : fitted.result.tracks) {
    hypotheses.push_back({track.time0 += kLater, 0, 0, 0});
  }
  const Tracks changed{.tracks = fitted.result.tracks, .hits = fitted.result.hits}, unchanged{.tracks = before, .hits = fitted.result.hits};
  for (const auto& [given, options] : {std::pair(changed, RefitOptions{}), std::pair(changed, RefitOptions{.resetCovariance = false}),
                                       std::pair(changed, RefitOptions{.trackParCov = true, .outward = true}),
                                       std::pair(unchanged, RefitOptions{.hypotheses = hypotheses})}) {
    const Tracks moved = fitted.tracker.refit(fitted.frame.view(), given, options);
    for (size_t i = 0; i < before.size(); i++) {
      const float shift = static_cast<float>(moved.extras[i].side) * kLater * fitted.frame.calibration.driftPerBin;
      EXPECT_EQ(moved.tracks[i].time0, before[i].time0 + kLater);
      EXPECT_NEAR(moved.tracks[i].z, before[i].z + shift, 0.2);
      EXPECT_NEAR(moved.tracks[i].outerZ, before[i].outerZ + shift, 0.2);
    }
  }

  Calibration faster = fitted.frame.calibration;
  faster.driftPerBin *= 1.02F;
  fitted.tracker.setCalibration(faster);
  EXPECT_EQ(fitted.tracker.refit(fitted.frame.view(), changed).tracks[0].time0, before[0].time0 + kLater)
      << "with a new drift velocity too";
}

TEST(Refit, TakesAMassAndAChargeForChosenTracksAndNeedsMemoryOnlyForThose)
{
  Fitted fitted(triggered({.count = 600, .pt{0.3, 0.4}}));
  const size_t forAll = fitted.tracker.statistics().peakDeviceBytes;
  Tracker tracker = trackerFor(fitted.frame);
  const auto fit = [&](float mass, float charge) {
    const gputpc_hypothesis hypothesis{NAN, 0, mass, charge};
    const Tracks one{.tracks = std::span(fitted.result.tracks).subspan(50, 1), .hits = fitted.result.hits};
    const Tracks refitted = tracker.refit(fitted.frame.view(), one, {.bothEnds = true, .hypotheses = {&hypothesis, 1}});
    EXPECT_EQ(refitted.extras[0].mass, mass);
    EXPECT_EQ(refitted.tracks[0].firstHit, one.tracks[0].firstHit);
    return refitted.tracks[0];
  };
  const gputpc_track pion = fit(0.14F, 1), proton = fit(0.94F, 1), twice = fit(1.88F, 2);
  const auto loss = [](const gputpc_track& t) { return t.outerQpt / std::hypot(1, t.outerTgl) / (t.qpt / std::hypot(1, t.tgl)) - 1; };
  EXPECT_GT(innerEnd(proton).sigma(kSnp), 1.3 * innerEnd(pion).sigma(kSnp));
  EXPECT_GT(loss(proton), 5 * loss(pion));
  EXPECT_GT(loss(twice), 1.4 * loss(proton));
  EXPECT_LT(tracker.statistics().peakDeviceBytes, forAll / 4);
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

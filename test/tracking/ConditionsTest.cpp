// The chain in every running condition: space charge, dead pads, any field, cosmic muons, other detectors and beams.
#include <gtest/gtest.h>

#include <algorithm>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

double errorOfQpt(const Quality& quality)
{
  return quality.rms([](const Match& match) { return match.error[kQpt]; });
}

// As a drift length.
double typicalErrorOfTime0(const SimulatedFrame& frame, const Quality& quality)
{
  return quality.mean([](const Match& match) { return std::abs(match.track.time0 - match.particle.time0); }) *
         frame.calibration.driftPerBin;
}

// The correction's map is much smaller for this one than for ALICE's.
Chamber smallChamber() { return Chamber::generic(8, 66); }

TEST(SpaceCharge, IsCorrectedAtEachTracksOwnTime0)
{
  Recipe recipe = continuous(std::vector(4, Spray{.count = 25, .pt{0.6, 3}}), 250, smallChamber());
  const SimulatedFrame undistorted = simulate(recipe);
  const double best = errorOfQpt(Quality(undistorted, reconstruct(undistorted)));

  recipe.distortion = 1;
  SimulatedFrame frame = simulate(recipe);
  EXPECT_LT(errorOfQpt(expectFound(frame, reconstruct(frame))), 1.7 * best);
  frame.calibration.correction = {};
  EXPECT_GT(errorOfQpt(Quality(frame, reconstruct(frame))), 4 * best);
}

TEST(SpaceCharge, IsCorrectedForSpacePointsAndInArcsToo)
{
  for (const RowShape shape : {RowShape::Straight, RowShape::Arc}) {
    SCOPED_TRACE(static_cast<int>(shape));
    Recipe recipe = triggered({.count = 100, .pt{0.6, 3}}, Chamber::generic(8, 66, shape));
    recipe.distortion = 1;
    SimulatedFrame frame = simulate(recipe);
    const std::vector<gputpc_space_point> points = spacePoints(frame);
    for (const Result& result : {reconstruct(frame), reconstruct(frame, points)}) {
      const Quality quality = expectFound(frame, result);
      for (const int i : {kY, kZ, kQpt}) {
        EXPECT_LT(quality.pullWidth(i), 1.35) << "parameter " << i;
      }
    }
    frame.calibration.correction = {};
    EXPECT_GT(Quality(frame, reconstruct(frame, points)).pullWidth(kY), 4);
  }
}

TEST(SpaceCharge, PutsTheErrorOfTime0IntoTheCovariance)
{
  constexpr double kBeamLength = 20;
  std::vector<Spray> collisions;
  for (const double sigmas : {0.3, 0.7, 1., 1.4}) {
    collisions.push_back({.count = 20, .pt{0.5, 1}, .eta{0.5, 0.7}, .vertex{0, 0, sigmas * kBeamLength}});
    collisions.push_back({.count = 20, .pt{0.5, 1}, .eta{0.5, 0.7}, .vertex{0, 0, -sigmas * kBeamLength}});
  }
  Recipe recipe = continuous(collisions, 100, smallChamber());
  recipe.distortion = 2;
  const SimulatedFrame frame = simulate(recipe);
  const Quality honest(frame, reconstruct(frame, Settings().set("beamLength", kBeamLength)));
  const Quality tooSure(frame, reconstruct(frame, Settings().set("beamLength", 0).set("beamDistance", 100)));
  EXPECT_NEAR(honest.pullWidth(kY), 1, 0.3);
  EXPECT_GT(tooSure.pullWidth(kY), 1.5 * honest.pullWidth(kY));
}

// In all sectors.
SimulatedFrame withDeadPads(int firstRow, int nRows, int firstPad, int nPads)
{
  Recipe recipe = triggered({.count = 100, .pt{0.5, 3}});
  const Chamber& chamber = recipe.chamber;
  recipe.deadPads.resize(static_cast<size_t>(chamber.sectors()) * chamber.rowCount() * chamber.mostPads());
  for (int sector = 0; sector < chamber.sectors(); sector++) {
    for (int row = firstRow; row < firstRow + nRows; row++) {
      std::fill_n(&recipe.deadPads[(sector * chamber.rowCount() + row) * chamber.mostPads() + firstPad], nPads, 1);
    }
  }
  return simulate(recipe);
}

TEST(DeadPads, AreNoGaps)
{
  SimulatedFrame frame = withDeadPads(70, 14, 5, 30);
  const Settings withoutMerging = Settings().set("mergeMaxGap", 0).set("extrapolationMaxRowGap", 0);
  const Quality told(frame, reconstruct(frame, withoutMerging));
  frame.calibration.deadPads = {};
  const Quality untold(frame, reconstruct(frame, withoutMerging));
  EXPECT_GT(untold.clones, told.clones + 0.2);
}

TEST(DeadPads, TracksCrossADeadStack)
{
  const SimulatedFrame frame = withDeadPads(63, 34, 0, Chamber::alice().mostPads());
  EXPECT_NEAR(expectFound(frame, reconstruct(frame)).pullWidth(kQpt), 1, 0.3);
}

Quality qualityInField(double bz)
{
  Recipe recipe = triggered({.count = 100});
  recipe.chamber.bz = bz;
  const SimulatedFrame frame = simulate(recipe);
  return expectFound(frame, reconstruct(frame));
}

TEST(AnyField, GivesMomentumAndChargeAtEitherSignAndStrength)
{
  for (const double bz : {5., -5., 2., -2.}) {
    SCOPED_TRACE(bz);
    const Quality quality = qualityInField(bz);
    EXPECT_LT(quality.rms([](const Match& match) { return match.error[kQpt] / match.track.qpt; }), 0.15 / std::abs(bz));
    EXPECT_NEAR(quality.pullWidth(kQpt), 1, 0.3);
  }
}

TEST(AnyField, GivesStraightTracksWithoutOneAndInAResidualOne)
{
  for (const double bz : {0., 0.001}) {
    SCOPED_TRACE(bz);
    const Quality quality = qualityInField(bz);
    EXPECT_LT(quality.rms([](const Match& match) { return std::hypot(match.error[kSnp], match.error[kTgl]); }), 4e-3);
    EXPECT_EQ(quality.mean([](const Match& match) { return 2 * match.track.nHits - match.track.ndf; }), 4);
  }
}

TEST(AnyField, GivesPositiveDefiniteCovariancesInAWeakOne)
{
  const SimulatedFrame frame = simulate(simulation::recipeOf("tiny", {"bz=0.5"}));
  Tracker tracker = trackerFor(frame);
  const Result fitted = process(tracker, frame.view());
  const auto refit = [&](const RefitOptions& options) {
    return Result(tracker.refit(frame.view(), fitted.view(), options), frame.clusters.size());
  };
  const auto isGood = [](const gputpc_track& track) {
    return (track.flags & GPUTPC_TRACK_OK) != 0 && innerEnd(track).isPositiveDefinite() && outerEnd(track).isPositiveDefinite();
  };
  ASSERT_GT(fitted.tracks.size(), 500U);
  EXPECT_TRUE(std::ranges::all_of(fitted.tracks, isGood));
  for (const Result& result : {refit({}), refit({.trackParCov = true, .outward = true}), refit({.resetCovariance = false})}) {
    EXPECT_GT(std::ranges::count_if(result.tracks, isGood), 0.9 * std::ssize(fitted.tracks));
  }
}

TEST(CosmicMuons, AreFoundThoughTheyMissTheBeam)
{
  for (const char* field : {"field=1", "field=0"}) {
    SCOPED_TRACE(field);
    const SimulatedFrame frame = simulate(simulation::recipeOf("cosmic", {"us=200", "kHz=300", field}));
    const Quality quality(frame, reconstruct(frame));
    EXPECT_GT(quality.efficiency, 0.85);
    EXPECT_GT(quality.coverage, 0.55) << "one that passes the inner wall gives two tracks";
    EXPECT_LT(quality.fakes, 0.05);
  }
}

TEST(OtherDetectors, WorkFromTheirDescriptionAlone)
{
  Chamber turned = Chamber::generic(6, 110);
  turned.rotation = -1;
  for (const Chamber& chamber : {Chamber::uneven(), Chamber::generic(24, 60), turned}) {
    SCOPED_TRACE(chamber.rowCount());
    const SimulatedFrame frame = simulate(triggered({.count = 150}, chamber));
    EXPECT_NEAR(expectFound(frame, reconstruct(frame)).pullWidth(kQpt), 1, 0.3);
    expectFound(frame, reconstruct(frame, spacePoints(frame)));
  }
}

TEST(OtherBeams, TriggeredTracksNeedNotComeFromTheCentre)
{
  for (const double z : {50., -50.}) {
    const SimulatedFrame frame = simulate(triggered({.count = 100, .vertex{0, 0, z}}, Chamber::uneven()));
    expectFound(frame, reconstruct(frame));
  }
}

TEST(OtherBeams, GiveTime0WhereTheSettingsSayWhereTheyRun)
{
  const SimulatedFrame frame = simulate(continuous(std::vector(2, Spray{.count = 40, .eta{0, 0.6}, .vertex{12, -9, 50}})));
  const Settings alongZ = Settings().set("beamZ", 50), beam = Settings(alongZ).set("beamX", 12).set("beamY", -9);
  EXPECT_LT(typicalErrorOfTime0(frame, expectFound(frame, reconstruct(frame, beam))), 1);
  EXPECT_GT(typicalErrorOfTime0(frame, expectFound(frame, reconstruct(frame, alongZ))), 2);
  EXPECT_GT(typicalErrorOfTime0(frame, expectFound(frame, reconstruct(frame))), 20);
}

} // namespace
} // namespace gputpc::test

// What the chain makes of the hard cases in simulated events, and what it tells about each track.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <utility>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

TEST(DenseRows, TracksStartInTheInnermostRowsAtTheDensityOfACentralCollision)
{
  const SimulatedFrame frame = simulate(triggered({.count = 400, .pt{0.25, 1.5}, .eta{0.05, 0.85}, .phi{0, 1.05}}));
  const Quality quality = expectFound(frame, reconstruct(frame));
  EXPECT_LT(quality.mean([&](const Match& match) { return match.track.x > frame.detector.rows[0].x + 15; }), 0.15);
}

TEST(DenseRows, TwoTracksShareTheClustersWhereTheyMerge)
{
  Recipe recipe = triggered();
  recipe.given[0].particles = {primary(2, 0.17 - 0.0357, 0.4, 1), primary(2, 0.17 + 0.0357, 0.4, -1)}; // they cross at 95 cm
  const SimulatedFrame frame = simulate(recipe);
  const Result result = reconstruct(frame);
  ASSERT_EQ(result.tracks.size(), 2U);
  EXPECT_GT(result.hits.size(), std::set(result.hits.begin(), result.hits.end()).size() + 5);
  for (const Match& match : expectFound(frame, result).found) {
    EXPECT_LT(match.track.x, frame.detector.rows[3].x);
    EXPECT_LT(std::abs(match.pull[kQpt]), 4);
  }
}

TEST(Merging, BridgesALongGap)
{
  const SimulatedFrame frame = without(simulate(triggered()), [](const PlacedCluster& at) { return at.row >= 60 && at.row < 85; });
  expectFound(frame, reconstruct(frame));
  EXPECT_GT(Quality(frame, reconstruct(frame, Settings().set("mergeMaxGap", 0))).clones, 0.8);
}

TEST(Merging, CrossesSectorBordersAlsoAtAShallowAngle)
{
  const double border = 2 * simulation::kPi / 18;
  Recipe recipe = triggered();
  recipe.given[0].particles.clear();
  for (int i = 0; i < 36; i++) {
    const double pt = 0.3 + 0.03 * i, atBorder = std::asin(160 * kBending * recipe.chamber.bz / (2 * pt));
    recipe.given[0].particles.push_back(
        primary(pt, i * border + atBorder * (i % 2 == 0 ? 1 : -1), i < 18 ? 0.5 : -0.3, i % 2 == 0 ? 1 : -1));
  }
  const SimulatedFrame frame = simulate(recipe);
  const Quality quality = expectFound(frame, reconstruct(frame));
  EXPECT_GT(quality.mean([](const Match& match) { return match.track.alpha != match.track.outerAlpha; }), 0.9);
}

TEST(Merging, CrossesTheElectrodeWhichFixesTime0)
{
  const Spray rising{.count = 25, .pt{0.5, 2}, .eta{0.14, 0.2}, .vertex{0, 0, -25}};
  const Spray falling{.count = 25, .pt{0.5, 2}, .eta{-0.2, -0.14}, .vertex{0, 0, 25}};
  const SimulatedFrame frame = simulate(continuous({rising, falling}));
  const Quality quality = expectFound(frame, reconstruct(frame));
  const auto knowsTime0 = [](const Match& match) {
    const gputpc_track& track = match.track;
    return (track.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0 && std::abs(track.time0 - match.particle.time0) < 0.5 &&
           track.time0Max - track.time0Min < 1 && track.z * track.outerZ < 0;
  };
  EXPECT_GT(quality.mean(knowsTime0), 0.9);
}

TEST(Loopers, AreJoinedInFlightOrder)
{
  const Spray electrons{.count = 12, .pt{0.045, 0.055}, .eta{0.25, 0.3}, .vertex{165, 0, 20}, .mass = simulation::kElectron};
  const SimulatedFrame frame = simulate(triggered(electrons));
  const Result result = reconstruct(frame);
  const Quality joined(frame, result), apart(frame, reconstruct(frame, Settings().set("legMaxDistance", 0)));
  EXPECT_GT(joined.efficiency, 0.9);
  EXPECT_LT(joined.clones, apart.clones / 3);
  EXPECT_GT(joined.coverage, 2.5 * apart.coverage);
  const auto fliesAsItsParticle = [](const Match& match) {
    const gputpc_track& track = match.track;
    return (track.flags & GPUTPC_TRACK_LOOPER) != 0 && track.qpt * match.particle.charge > 0 && track.tgl > 0 && track.outerZ > track.z;
  };
  EXPECT_GT(joined.mean(fliesAsItsParticle), 0.8);
}

// The tracks that owe a fifth of their clusters each to a hadron and to its muon.
int countThroughDecay(const SimulatedFrame& frame, const Result& result)
{
  int count = 0;
  for (const gputpc_track& track : result.tracks) {
    const auto muonHits = std::ranges::count_if(result.hitsOf(track), [&](uint32_t hit) {
      return frame.labels[hit][0] >= 0 && frame.particles[frame.labels[hit][0]].primary == 0;
    });
    count += muonHits > 0.2 * track.nHits && muonHits < 0.8 * track.nHits ? 1 : 0;
  }
  return count;
}

TEST(Kinks, PartAPionFromItsMuonAndLeaveOtherTracksWhole)
{
  Recipe recipe = triggered({.count = 1200, .pt{0.3, 0.8}});
  recipe.processes.decays = true;
  const SimulatedFrame frame = simulate(recipe);
  const Result result = reconstruct(frame);
  const int uncut = countThroughDecay(frame, reconstruct(frame, Settings().set("kinkChi2", 1e6)));
  ASSERT_GE(uncut, 6);
  EXPECT_LT(countThroughDecay(frame, result), 0.75 * uncut);
  const auto isCutWithoutDecay = [&](const Match& match) {
    const bool decays = match.particle.primary == 0 || frame.particles[(match.index + 1) % frame.particles.size()].primary == 0;
    return !decays && (match.track.flags & GPUTPC_TRACK_KINK) != 0;
  };
  EXPECT_LT(expectFound(frame, result).mean(isCutWithoutDecay), 0.04);
}

void expectHonestErrors(const Quality& quality, double tolerance)
{
  for (int i = 0; i < kParameters; i++) {
    EXPECT_NEAR(quality.pullWidth(i), 1, tolerance) << "parameter " << i;
  }
  EXPECT_NEAR(quality.chi2PerNdf(), 0.9, 0.5) << "the errors of clusters leave room for their tails";
}

TEST(ClusterErrors, GivePullsOfOneAtLongAndShortDriftAndAtLargeAngles)
{
  for (const Spray& spray : {Spray{.count = 150, .pt{1, 5}, .eta{0.02, 0.2}}, Spray{.count = 150, .eta{0, 0.1}, .vertex{0, 0, 210}},
                             Spray{.count = 150, .pt{0.2, 0.3}, .eta{-0.9, -0.6}}}) {
    SCOPED_TRACE(spray.pt.low);
    const SimulatedFrame frame = simulate(triggered(spray));
    expectHonestErrors(Quality(frame, reconstruct(frame)), 0.3);
  }
}

TEST(ClusterErrors, AreSensibleForSpacePointsWithoutCharge)
{
  const SimulatedFrame frame = simulate(triggered({.count = 150}));
  std::vector<gputpc_space_point> points = spacePoints(frame);
  std::ranges::for_each(points, [](gputpc_space_point& point) { point = {point.x, point.y, point.z, -1, -1, 0, 0, 0}; });
  const Quality quality = expectFound(frame, reconstruct(frame, points));
  expectHonestErrors(quality, 0.35);
  EXPECT_EQ(quality.mean([](const Match& match) { return match.track.dEdx; }), 0);
}

TEST(ClusterErrors, OfTheUserReplaceTheModel)
{
  SimulatedFrame toy;
  toy.detector = toyDetector();
  toy.detector.radiationLength = 1e30F;
  toy.calibration = toyCalibration();
  std::vector<gputpc_space_point> points = Helix{0.1, 0.01, 0.01, 50}.points();
  std::ranges::for_each(points, [](gputpc_space_point& point) { point.sigmaY = 0.5F, point.sigmaZ = 0.03125F; });
  const End end = innerEnd(reconstruct(toy, points).tracks.at(0));

  // The errors at the end of a parabola and of a line through n even points.
  const double n = kToyRows;
  EXPECT_NEAR(end.sigma(kY) / (0.5 * std::sqrt(3 * (3 * n * n - 3 * n + 2) / (n * (n + 1) * (n + 2)))), 1, 0.03);
  EXPECT_NEAR(end.sigma(kZ) / (0.03125 * std::sqrt(2 * (2 * n - 1) / (n * (n + 1)))), 1, 0.03);
}

// Of exact helices whose points are smeared by `error`, and state an error of `stated`.
double chi2PerNdfOfToy(double error, float stated)
{
  SimulatedFrame toy;
  toy.detector = toyDetector();
  toy.detector.radiationLength = 1e30F;
  toy.calibration = toyCalibration();
  Random random(1, 0);
  for (int i = 0; i < 150; i++) {
    for (gputpc_space_point point : Helix{std::sin(i), 0.77 * i, (i % 2 == 0 ? 1 : -1) * (0.1 + 0.005 * i)}.points()) {
      const double alpha = point.sector * 2 * simulation::kPi / kToySectors, along = error * random.normal();
      point.x -= static_cast<float>(along * std::sin(alpha));
      point.y += static_cast<float>(along * std::cos(alpha));
      point.z += static_cast<float>(error * random.normal());
      point.sigmaY = point.sigmaZ = stated;
      toy.points.push_back(point);
    }
  }
  const Result result = reconstruct(toy);
  EXPECT_NEAR(result.tracks.size(), 150, 5);
  double chi2 = 0, ndf = 0;
  for (const gputpc_track& track : result.tracks) {
    chi2 += track.chi2;
    ndf += track.ndf;
  }
  return chi2 / ndf;
}

TEST(Chi2, IsOnePerDegreeOfFreedomWithTrueErrorsAndGoesWithTheirSquare)
{
  EXPECT_NEAR(chi2PerNdfOfToy(0.0625, 0.0625F), 1, 0.04);
  EXPECT_NEAR(chi2PerNdfOfToy(0.0625, 0.125F), 0.25, 0.01);
  EXPECT_NEAR(chi2PerNdfOfToy(0.0625 * std::sqrt(2), 0.0625F), 1.9, 0.15) << "a little under 2, as the largest residuals are rejected";
}

TEST(EnergyLoss, TellsProtonsFromPionsAndIsPerPathLength)
{
  const auto dEdxOf = [](double momentum, double eta, double mass) {
    const double pt = momentum / std::cosh(eta);
    const SimulatedFrame frame = simulate(triggered({.count = 20, .pt{pt, pt}, .eta{eta, eta}, .mass = mass}));
    const Quality quality = expectFound(frame, reconstruct(frame));
    const double mean = quality.mean([](const Match& match) { return match.track.dEdx; });
    EXPECT_LT(quality.rms([&](const Match& match) { return match.track.dEdx / mean - 1; }), 0.12);
    return mean;
  };
  const double pions = dEdxOf(0.6, 0.1, simulation::kPion);
  EXPECT_NEAR(dEdxOf(0.6, 0.9, simulation::kPion) / pions, 1, 0.15) << "their path under a row is half as long again";
  EXPECT_NEAR(dEdxOf(0.6, 0.1, simulation::kProton) / pions, 3.3, 0.8);
}

TEST(EnergyLoss, SwitchedOffChangesNothingElse)
{
  const SimulatedFrame frame = simulate(triggered());
  Settings asPions = Settings().set("mass", simulation::kPion);
  Result expected = reconstruct(frame, asPions);
  for (gputpc_track& track : expected.tracks) {
    EXPECT_GT(std::exchange(track.dEdx, 0.F), 0);
  }
  const Result without = reconstruct(frame, asPions.set("dEdx", 0));
  expected.extras = without.extras; // they hold what follows from dE/dx
  EXPECT_TRUE(without == expected);
}

void expectAtPoint(const End& end, const gputpc_space_point& point)
{
  const State lab = end.turned(-end.alpha);
  EXPECT_LT(std::hypot(lab.x - point.x, lab.values[kY] - point.y, lab.values[kZ] - point.z), 1.5);
}

TEST(TrackFields, ParametersLieAtTheFirstAndLastClusterAndOnOneHelix)
{
  const SimulatedFrame frame = simulate(triggered({.pt{0.6, 3}}));
  const std::vector<gputpc_space_point> points = spacePoints(frame);
  const Result result = reconstruct(frame);
  const Quality quality = expectFound(frame, result);
  for (const Match& match : quality.found) {
    const gputpc_track& track = match.track;
    const auto hits = result.hitsOf(track);
    expectAtPoint(innerEnd(track), points[hits.front()]);
    expectAtPoint(outerEnd(track), points[hits.back()]);
    EXPECT_TRUE(std::ranges::is_sorted(hits, {}, [&](uint32_t hit) { return points[hit].row; }));
    EXPECT_EQ(track.ndf, 2 * static_cast<int>(track.nHits) - 5);
    EXPECT_EQ(std::tuple(track.time0, track.time0Min, track.time0Max), std::tuple(0, 0, 0));
  }
  EXPECT_GT(quality.mean([](const Match& match) { return match.track.flags == GPUTPC_TRACK_OK; }), 0.9);
  for (const int i : {kSnp, kTgl, kQpt}) {
    const auto difference = [&](const Match& match) {
      const End inner = innerEnd(match.track), outer = outerEnd(match.track);
      return (inner.turned(outer.alpha - inner.alpha).at(outer.x, frame.calibration.bz).values[i] - outer.values[i]) / outer.sigma(i);
    };
    EXPECT_LT(quality.rms(difference), 2.5) << "parameter " << i;
  }
}

TEST(TrackFields, RangeOfTime0IsWhatKeepsAllClustersInTheGas)
{
  const SimulatedFrame frame = simulate(continuous({{.count = 20, .vertex{0, 0, 4}}, {.count = 20, .eta{1, 1.2}}}));
  const std::vector<PlacedCluster> clusters = clustersOf(frame);
  const Result result = reconstruct(frame);
  for (const Match& match : expectFound(frame, result).found) {
    const gputpc_track& track = match.track;
    EXPECT_TRUE(track.time0Min < match.particle.time0 + 2 && match.particle.time0 - 2 < track.time0Max);
    if ((track.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) == 0) {
      const auto [first, last] = std::ranges::minmax(result.hitsOf(track), {}, [&](uint32_t hit) { return clusters[hit].tick(); });
      EXPECT_NEAR(track.time0Max, clusters[first].tick() / 64., 2);
      EXPECT_NEAR(track.time0Min, clusters[last].tick() / 64. - frame.detector.halfLength / frame.calibration.driftPerBin, 2);
    }
  }
}

} // namespace
} // namespace gputpc::test

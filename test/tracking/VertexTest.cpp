// Tracks at the beam line, their collisions and their residuals, against the truth.
#include <gtest/gtest.h>

#include <algorithm>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

Settings atBeam() { return Settings().set("atBeam", 1); }

Chamber walled(Chamber chamber = Chamber::generic(8, 66))
{
  chamber.material = {chamber.wall()};
  return chamber;
}

// Collisions of different sizes and places, several in each drift time.
const std::vector<Spray> kPileUp{
    {.count = 120, .vertex{0, 0, 7}}, {.count = 30, .vertex{0, 0, -4}}, {.count = 70, .vertex{0, 0, -11}}, {.count = 24, .vertex{0, 0, 1}}};
constexpr double kBinsApart = 90;

void expectTimesOfTheirCollisions(const SimulatedFrame& frame, const Result& result, double share)
{
  const Quality quality(frame, result);
  EXPECT_GT(quality.mean([&](const Match& match) {
    return std::abs(match.track.time0 - match.particle.time0) * frame.calibration.driftPerBin < 0.3;
  }),
            share);
}

TEST(Vertices, AreFoundInZAndTimeThroughPileUpAndSpaceCharge)
{
  for (const double distortion : {0., 1.}) {
    Recipe recipe = continuous(kPileUp, kBinsApart, walled());
    recipe.distortion = distortion;
    const SimulatedFrame frame = simulate(recipe);
    const Result result = reconstruct(frame, atBeam());
    ASSERT_EQ(result.vertices.size(), kPileUp.size());
    for (size_t i = 0; i < kPileUp.size(); i++) {
      const gputpc_vertex& vertex = result.vertices[i];
      EXPECT_LT(vertex.cov[5], 0.1 * 0.1);
      EXPECT_NEAR(vertex.z, kPileUp[i].vertex.z, 4 * std::sqrt(vertex.cov[5]));
      EXPECT_NEAR(vertex.time0, kBinsApart * static_cast<double>(i + 1), 4 * std::sqrt(vertex.cov[9]));
      EXPECT_NEAR(vertex.x, 0, 4 * std::sqrt(vertex.cov[0]));
      EXPECT_EQ(vertex.nTracks, std::ranges::count(result.beam, i, &gputpc_beam_track::vertex));
    }
    expectTimesOfTheirCollisions(frame, result, 0.95);
    EXPECT_LT(Quality(frame, result).pullWidth(kZ), 1.3);
    EXPECT_EQ(reconstruct(frame).hits, result.hits);
  }
}

TEST(Vertices, ATriggeredEventKeepsItsTimeAndShowsABeamThatIsOffCentre)
{
  const Result result = reconstruct(simulate(triggered({.count = 150, .vertex{0.3, -0.2, 42}}, walled())), atBeam());
  ASSERT_EQ(result.vertices.size(), 1U);
  EXPECT_EQ(result.vertices[0].time0, 0);
  EXPECT_NEAR(result.vertices[0].x, 0.3, 0.06);
  EXPECT_NEAR(result.vertices[0].y, -0.2, 0.06);
  EXPECT_NEAR(result.vertices[0].z, 42, 0.06);
}

TEST(Vertices, OneSideAloneSaysSoInTheErrorsUntilTheCollisionsAreGiven)
{
  std::vector<Spray> collisions = kPileUp;
  for (Spray& spray : collisions) {
    spray.eta = {0.4, 0.9};
  }
  const SimulatedFrame frame = simulate(continuous(collisions, kBinsApart, walled()));
  Tracker tracker = trackerFor(frame, atBeam());
  const Result alone = process(tracker, frame.view());
  ASSERT_EQ(alone.vertices.size(), collisions.size());
  for (const gputpc_vertex& vertex : alone.vertices) {
    EXPECT_NEAR(std::sqrt(vertex.cov[5]), 6, 0.5) << "the beam's length";
    EXPECT_GT(vertex.cov[8] / std::sqrt(vertex.cov[5] * vertex.cov[9]), 0.99);
  }

  const std::vector<gputpc_collision> given{{360, 0.02F, 0, 0}, {270, 0.02F, 0, 0}, {180, 0.02F, 0, 0}, {90, 0.02F, 0, 0}};
  Clusters clusters = frame.view();
  clusters.collisions = given;
  const Result helped = process(tracker, clusters);
  ASSERT_EQ(helped.vertices.size(), collisions.size());
  for (size_t i = 0; i < collisions.size(); i++) {
    EXPECT_EQ(helped.vertices[i].collision, static_cast<int32_t>(given.size() - 1 - i));
    EXPECT_NEAR(helped.vertices[i].z, collisions[i].vertex.z, 0.2);
  }
  expectTimesOfTheirCollisions(frame, helped, 0.95);
}

TEST(Vertices, TheErrorOfTime0CoversItsErrorWithAndWithoutThem)
{
  const SimulatedFrame frame = simulate(simulation::recipeOf("pp", {"us=150", "material=1"}));
  for (const int withVertices : {0, 1}) {
    const Result result = reconstruct(frame, Settings().set("atBeam", withVertices));
    Quality quality(frame, result);
    std::erase_if(quality.found, [](const Match& match) { return match.particle.primary == 0; });
    const auto pull = [&](const Match& match) {
      return (match.track.time0 - match.particle.time0) / result.extras[match.trackIndex].time0Error;
    };
    EXPECT_NEAR(quality.width(pull), 1, 0.3);
  }
}

TEST(Vertices, NarrowTheErrorOfPtInAFieldMap)
{
  const SimulatedFrame frame = simulate(continuous({30, {.count = 20, .eta{0.7, 1}}}, 300, Chamber::compact()));
  std::vector<gputpc_collision> given;
  for (int i = 1; i <= 30; i++) {
    given.push_back({300.F * static_cast<float>(i), 0.02F, 0, 0});
  }
  Clusters clusters = frame.view();
  clusters.collisions = given;
  Tracker tracker = trackerFor(frame, atBeam());
  const Result timed = process(tracker, clusters), alone = reconstruct(frame, Settings().set("beamLength", 30));
  const auto usualError = [&](const Result& result) {
    return Quality(frame, result).width([](const Match& match) { return std::sqrt(match.track.cov[14]) / match.track.qpt; });
  };
  EXPECT_GT(usualError(alone), 1.05 * usualError(timed));
}

TEST(BeamLine, GivesTheMomentumAtBirthAndHonestErrors)
{
  const SimulatedFrame frame = simulate(triggered({.count = 300, .pt{0.2, 0.4}, .vertex{0, 0, 5}}, walled()));
  const Result result = reconstruct(frame, atBeam());
  const Quality quality(frame, result);
  const auto at = [&](const Match& match) { return result.beam[match.trackIndex]; };
  EXPECT_NEAR(quality.width([&](const Match& match) { return at(match).dca / std::sqrt(at(match).cov[0]); }), 1, 0.15);
  EXPECT_NEAR(quality.width([&](const Match& match) { return (at(match).z - 5) / std::sqrt(at(match).cov[2]); }), 1, 0.15);
  const auto bias = [](float qpt, const Match& match) { return std::clamp(std::abs(qpt) * match.particle.birthPt - 1., -0.03, 0.03); };
  EXPECT_GT(quality.mean([&](const Match& match) { return bias(match.track.qpt, match); }), 0.005);
  EXPECT_NEAR(quality.mean([&](const Match& match) { return bias(at(match).qpt, match); }), 0, 0.002);
}

TEST(Residuals, AreUnbiasedAndTellAMovedRowInStraightRowsAndInArcs)
{
  constexpr int kMovedRow = 20;
  constexpr double kShift = 0.05;
  for (const RowShape shape : {RowShape::Straight, RowShape::Arc}) {
    const SimulatedFrame frame = simulate(triggered({.count = 400, .eta{0.1, 0.8}}, Chamber::generic(8, 66, shape)));
    const auto steps = static_cast<uint16_t>(std::lround(64 * kShift / frame.detector.rows[kMovedRow].padWidth));
    const SimulatedFrame moved =
        withEachCluster(frame, [&](PlacedCluster& placed) { placed.cluster.pad += placed.row == kMovedRow ? steps : 0; });
    const Result result = reconstruct(moved, Settings().set("residuals", 1));
    const std::vector<PlacedCluster> clusters = clustersOf(moved);
    const std::vector<gputpc_space_point> points = spacePoints(moved);
    ASSERT_EQ(result.residuals.size(), result.hits.size());
    std::vector<int> holders(clusters.size());
    for (const uint32_t hit : result.hits) {
      holders[hit]++;
    }
    double inMovedRow = 0, shift = 0, withinOneSigma = 0;
    for (size_t i = 0; i < result.hits.size(); i++) {
      const gputpc_residual& residual = result.residuals[i];
      const gputpc_space_point& point = points[result.hits[i]];
      ASSERT_LT(std::hypot(residual.labX - point.x, residual.labY - point.y, residual.labZ - point.z), 0.01);
      ASSERT_EQ(residual.shared, holders[result.hits[i]] > 1 ? 1U : 0U);
      ASSERT_GE(residual.sigmaY, residual.clusterSigmaY);
      withinOneSigma += std::abs(residual.y) < residual.sigmaY ? 1 : 0;
      if (clusters[result.hits[i]].row == kMovedRow) {
        inMovedRow++, shift += residual.y;
      }
    }
    EXPECT_NEAR(shift / inMovedRow, kShift, 0.015);
    EXPECT_NEAR(withinOneSigma / static_cast<double>(result.hits.size()), 0.76, 0.06) << "the errors also cover the tails";
  }
}

TEST(TrackPasses, GiveTheSameBytesInSlicesAndInLittleMemory)
{
  Recipe recipe = continuous({12, {.count = 25, .pt{0.15, 2}, .vertex{0, 0, 3}}}, 250, walled(Chamber::generic(6, 66)));
  recipe.distortion = 1;
  const SimulatedFrame frame = simulate(recipe);
  const Settings all = atBeam().set("residuals", 1);
  const Result whole = reconstruct(frame, all);
  ASSERT_EQ(whole.vertices.size(), 12U);
  const size_t limit = frame.calibration.correction.shifts.size() * 16 / 3 + 60 * frame.clusters.size();
  Tracker tracker = trackerFor(frame, all, limit);
  const Result sliced = process(tracker, frame.view());
  EXPECT_GT(sliced.sliceBins, 0U);
  EXPECT_LE(tracker.statistics().peakDeviceBytes, limit);
  EXPECT_TRUE(sliced == whole);
}

} // namespace
} // namespace gputpc::test

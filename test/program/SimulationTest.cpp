#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>

#include "Standalone/Simulation/Cases.h"

namespace gputpc::simulation {
namespace {

// One particle's plain path in a uniform field.
Recipe withOnly(const Particle& particle, const Chamber& chamber)
{
  Recipe recipe;
  recipe.chamber = chamber;
  recipe.processes = {.decays = false, .matter = false, .noise = false};
  recipe.given = {{.particles = {particle}}};
  return recipe;
}

TEST(Simulation, ClustersLieOnTheHelixInAnUnevenDetectorWithTurnedSectors)
{
  constexpr double kPt = 0.8, kPhi = 0.45, kEta = -0.2, kVertexZ = 50;
  Detector detector = Chamber::uneven().description();
  detector.firstSectorAngle = 0.3;
  const SimulatedFrame frame = simulate(withOnly(primary(kPt, kPhi, kEta, 1, kPion, {0, 0, kVertexZ}), Chamber(detector)));

  const double radius = kPt / (2.99792458e-4 * frame.calibration.bz);
  const Vector centre{radius * std::sin(kPhi), -radius * std::cos(kPhi), 0}; // a positive particle turns clockwise
  const std::vector<gputpc_space_point> points = spacePoints(frame);
  EXPECT_NEAR(points.size(), detector.rows.size(), 3);
  for (const gputpc_space_point& point : points) {
    const double arc = 2 * radius * std::asin(std::hypot(point.x, point.y) / (2 * radius));
    EXPECT_NEAR(std::hypot(point.x - centre.x, point.y - centre.y), radius, 0.5);
    EXPECT_NEAR(point.z, kVertexZ + arc * std::sinh(kEta), 0.5);
  }
  ASSERT_EQ(frame.particles.size(), 1);
  EXPECT_NEAR(std::hypot(frame.particles[0].px, frame.particles[0].py), kPt, 1e-4);
  EXPECT_EQ(std::ranges::count(frame.labels, Label{0, -1}), points.size());
}

TEST(Simulation, DeadRowsGiveNoClusters)
{
  constexpr int kDeadRows = 20;
  Recipe recipe = withOnly(primary(5, 0.26, 0.3), Chamber::generic(12, 72));
  const auto mostPads = static_cast<size_t>(recipe.chamber.mostPads());
  recipe.deadPads.assign(mostPads * kDeadRows, 1);
  recipe.deadPads.resize(mostPads * 24 * 72);
  const std::vector<gputpc_space_point> points = spacePoints(simulate(recipe));
  ASSERT_FALSE(points.empty());
  EXPECT_EQ(points.front().row, kDeadRows);
}

TEST(Simulation, TheCorrectionUndoesTheDistortion)
{
  Recipe recipe = withOnly(primary(5, 0.26, 0.1), Chamber::generic(12, 72));
  recipe.chamber.bz = 0;
  recipe.distortion = 1;
  const Chamber& chamber = recipe.chamber;
  const double alpha = chamber.alpha(0);
  double before = 0, after = 0; // mean distances from the straight path, in the first rows
  const std::vector<gputpc_space_point> points = spacePoints(simulate(recipe));
  ASSERT_GT(points.size(), 20);
  for (const gputpc_space_point& point : std::span(points).first(20)) {
    const double x = chamber.rows[point.row].x, y = point.y * std::cos(alpha) - point.x * std::sin(alpha);
    const Vector shift = chamber.correction(0, x, y, chamber.halfLength - point.z, 1);
    before += (y - x * std::tan(0.26 - alpha)) / 20;
    after += (y + shift.y - (x + shift.x) * std::tan(0.26 - alpha)) / 20;
  }
  EXPECT_GT(std::abs(before), 0.3);
  EXPECT_LT(std::abs(after), 0.05);
}

TEST(Simulation, CollisionsComeFromTheGivenVertex)
{
  Recipe recipe = recipeOf("generic", {"dNdEta=5", "field=0", "vertexZ=-50", "vertexSigmaZ=0"});
  recipe.processes.matter = false;
  int primaries = 0;
  for (const TrueParticle& particle : simulate(recipe).particles) {
    if (particle.primary != 0) {
      EXPECT_NEAR(particle.z - std::hypot(particle.x, particle.y) * std::sinh(particle.eta), -50, 0.1);
      primaries++;
    }
  }
  EXPECT_GT(primaries, 5);
}

TEST(Simulation, TheFrameDoesNotDependOnTheThreads)
{
  const Recipe recipe = recipeOf("pp", {"us=50", "kHz=40", "dNdEta=2"});
  const int usualThreads = omp_get_max_threads();
  omp_set_num_threads(1);
  const SimulatedFrame byOne = simulate(recipe);
  omp_set_num_threads(3);
  const SimulatedFrame byThree = simulate(recipe);
  omp_set_num_threads(usualThreads);
  EXPECT_GT(byOne.clusters.size(), 100);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(byOne.clusters)), std::as_bytes(std::span(byThree.clusters))));
  EXPECT_EQ(byOne.labels, byThree.labels);
}

} // namespace
} // namespace gputpc::simulation

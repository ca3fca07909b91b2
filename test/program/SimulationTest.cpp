#include <gtest/gtest.h>
#include <omp.h>

#include <algorithm>
#include <numeric>

#include "Standalone/Simulation/Cases.h"
#include "Standalone/Simulation/Field.h"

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

// Forty whole rings with pads of about `padWidth`, and the gas of a collider's TPC.
Detector rings(float padWidth)
{
  Detector detector = Chamber::collider().description();
  detector.fieldMap = {};
  detector.sectorsPerSide = 1;
  detector.halfLength = 50;
  detector.rows.clear();
  for (int row = 0; row < 40; row++) {
    detector.rows.push_back({20 + 0.6F * static_cast<float>(row), 0.6F, padWidth, 0});
  }
  return detector;
}

TEST(Simulation, ClustersLieOnTheHelixAndOnTheirArcs)
{
  Chamber uniform = Chamber::compact();
  uniform.fieldMap = {};
  for (const Chamber& chamber : {uniform, Chamber(rings(0.3F)), Chamber(rings(0.1F))}) {
    for (const double eta : {0.3, -0.3}) {
      constexpr double kPt = 2, kPhi = 0.42;
      const SimulatedFrame frame = simulate(withOnly(primary(kPt, kPhi, eta), chamber));
      EXPECT_EQ(frame.clusters.empty(), chamber.mostPads() > 1023);
      const double radius = kPt / (2.99792458e-4 * chamber.bz);
      const std::vector<gputpc_space_point> points = spacePoints(frame);
      EXPECT_NEAR(points.size(), chamber.rows.size(), 3);
      for (const gputpc_space_point& point : points) {
        EXPECT_NEAR(std::hypot(point.x, point.y), chamber.rows[point.row].x, 1e-4);
        EXPECT_NEAR(std::hypot(point.x - radius * std::sin(kPhi), point.y + radius * std::cos(kPhi)), radius, 0.15);
        EXPECT_NEAR(point.z, std::hypot(point.x, point.y) * std::sinh(eta), 0.4);
      }
    }
  }
}

TEST(Simulation, ATrackAlongTheSeamOfARingLeavesWholeClusters)
{
  for (const float padWidth : {0.3F, 0.1F}) {
    Recipe recipe = withOnly(primary(5, 0, 0.2), Chamber(rings(padWidth)));
    recipe.chamber.bz = 0;
    recipe.chamber.amplification.padVariance = 0.5;
    const SimulatedFrame frame = simulate(recipe);
    const std::vector<gputpc_space_point> points = spacePoints(frame);
    EXPECT_NEAR(points.size(), 40, 1);
    for (const gputpc_space_point& point : points) {
      EXPECT_NEAR(point.y, 0, 0.35 * padWidth); // half a cluster's centre would lie over half a pad away
    }
    EXPECT_TRUE(std::ranges::none_of(frame.clusters, [](const auto& found) { return found.timeAndFlags >> 24 & GPUTPC_CLUSTER_EDGE; }));
  }
}

TEST(Simulation, OneSideSeesOnlyItsOwnHalf)
{
  Recipe recipe = withOnly(primary(5, 1, 0.3, 1, kPion, {0, 0, -10}), Chamber(rings(0.3F)));
  const double electrodeRadius = 10 / std::sinh(0.3);
  for (const Sides sides : {Sides::A, Sides::C}) {
    recipe.chamber.sides = sides;
    const std::vector<gputpc_space_point> points = spacePoints(simulate(recipe));
    EXPECT_GT(points.size(), 15);
    for (const gputpc_space_point& point : points) {
      EXPECT_EQ(point.sector, sides == Sides::A ? 0 : 1);
      EXPECT_GT((std::hypot(point.x, point.y) - electrodeRadius) * (sides == Sides::A ? 1 : -1), -1);
    }
  }
}

TEST(Simulation, AFieldMapGivesTheFieldOfTheShapeThatItSamples)
{
  Chamber shaped(rings(0.3F));
  shaped.fieldShape = {{{0, 1e-3, 0, 2e-4}, {0.01, 0, -1e-3, 0, 0, 0, 1e-5}, {1, 0, 5e-4, -1e-3, 0, 2e-5}}};
  Chamber mapped(rings(0.3F));
  mapped.fieldMap = {{2, 3, 5}, {-50, -60, -50}, {70, 60, 50}, {}};
  for (int knot = 0; knot < 2 * 3 * 5; knot++) {
    const int ix = knot / 15, iy = knot / 5 % 3, iz = knot % 5;
    const Vector field = shaped.fieldAt({-50 + 120. * ix, -60 + 60. * iy, -50 + 25. * iz}) * (1 / shaped.bz);
    for (const double component : {field.x, field.y, field.z}) {
      mapped.fieldMap.values.push_back(static_cast<float>(component));
    }
  }
  EXPECT_LT((mapped.fieldAt({31, -17, 8}) - shaped.fieldAt({31, -17, 8})).norm(), 1e-5);
  EXPECT_LT((mapped.fieldAt({-90, 61, 500}) - shaped.fieldAt({-50, 60, 50})).norm(), 1e-5) << "beyond the map its edge holds";
}

TEST(Simulation, TheSolenoidsFieldHasNoSources)
{
  const FieldMap map = fieldOf({.radius = 150, .halfLength = 170}, 80, 105);
  const Vector at{40, 20, 70};
  const auto change = [&](Vector step) { return (interpolate(map, at + step) - interpolate(map, at - step)) * (0.5 / step.norm()); };
  const double alongZ = change({0, 0, 3.5}).z;
  EXPECT_LT(alongZ, -1e-3);
  EXPECT_NEAR(change({4, 0, 0}).x + change({0, 4, 0}).y, -alongZ, 0.01 * -alongZ);
}

TEST(Simulation, TheGasSetsTheLossOfEnergy)
{
  const auto lossWith = [](float zOverA, float excitationEnergy) {
    Detector detector = rings(0.3F);
    detector.zOverA = zOverA;
    detector.excitationEnergy = excitationEnergy;
    Recipe recipe = withOnly(primary(0.5, 1, 0.1), Chamber(detector));
    recipe.processes.matter = true;
    const TrueParticle seen = simulate(recipe).particles.at(0);
    return 0.5 * std::cosh(0.1) - std::hypot(seen.px, seen.py, seen.pz);
  };
  EXPECT_NEAR(lossWith(0.25F, 130) / lossWith(0.5F, 130), 0.5, 0.005);
  EXPECT_NEAR(lossWith(0.5F, 390) / lossWith(0.5F, 130), 1 - std::log(9) / 17.25, 0.005); // 17.25: Bethe's bracket at 130 eV
}

TEST(Simulation, DeclaredMaterialIsCrossedWithItsSlant)
{
  const auto energyLoss = [](const std::vector<MaterialLayer>& material, double eta) {
    Detector detector = rings(0.3F);
    detector.density = 0;
    detector.response.electronsPerCm = 100;
    detector.material = material;
    Recipe recipe = withOnly(primary(1 / std::cosh(eta), 1, eta), Chamber(detector));
    recipe.processes.matter = true;
    const SimulatedFrame frame = simulate(recipe);
    EXPECT_EQ(frame.detector.material, (material.empty() ? std::vector<MaterialLayer>{{18, 0.03F, 0.9F}} : material));
    const TrueParticle seen = frame.particles.at(0);
    EXPECT_FLOAT_EQ(seen.birthPt, 1 / std::cosh(eta));
    return std::hypot(1, kPion) - std::hypot(std::hypot(seen.px, seen.py, seen.pz), kPion);
  };
  const double inWall = energyLoss({}, 1);
  EXPECT_NEAR(inWall, 0.0014, 0.0003);
  const std::vector<MaterialLayer> twoWalls{{12, 0, 0.9F}, {2, 0, 0.9F}, {45, 0, 50}}; // the last lies behind the rows
  EXPECT_NEAR(energyLoss(twoWalls, 0.01) / inWall, 2, 0.01);
  EXPECT_NEAR(energyLoss(twoWalls, 1) / inWall, 2 * std::cosh(1), 0.01);
}

TEST(Simulation, ParticlesScatterAtTheRadiusOfTheLayer)
{
  Detector detector = rings(0.3F);
  detector.radiationLength = 1e30F;
  detector.material = {{2.2F, 0.1F, 0}};
  Recipe recipe = withOnly(primary(0.2, 0, 0.5), Chamber(detector));
  recipe.chamber.bz = 0;
  recipe.processes.matter = true;
  const TrueParticle seen = simulate(recipe).particles.at(0);
  ASSERT_GT(std::abs(seen.py / seen.px), 1e-3);
  EXPECT_NEAR(seen.x - seen.y * seen.px / seen.py, 2.2, 0.02);
}

TEST(Simulation, ClustersHaveTheChargeAndTheWidthsOfTheResponse)
{
  Detector detector = rings(0.3F);
  detector.diffusionT = detector.diffusionL = 0;
  detector.response = {.chargePerElectron = 6, .electronsPerCm = 100, .padWidth2 = 0.5F, .timeWidth2 = 0.7F};
  Recipe recipe = withOnly({}, Chamber(detector));
  recipe.chamber.bz = 0;
  recipe.given[0].particles.clear();
  for (int track = 0; track < 20; track++) {
    recipe.given[0].particles.push_back(primary(3.6 * kPion, 0.3 * track, 0, 1, kPion, {0, 0, 10.1 + track}));
  }
  const SimulatedFrame frame = simulate(recipe);
  const auto meanOf = [&](auto value) {
    return std::transform_reduce(frame.clusters.begin(), frame.clusters.end(), 0., std::plus(), value) / std::ssize(frame.clusters);
  };
  EXPECT_EQ(frame.detector.response, detector.response);
  EXPECT_NEAR(meanOf([](const gputpc_cluster& found) { return found.qTot; }), 6 * 100 * 0.6, 45); // less what the threshold takes
  EXPECT_NEAR(meanOf([](const gputpc_cluster& found) { return std::pow(found.sigmaPad / 32., 2); }), 0.5, 0.1);
  EXPECT_NEAR(meanOf([](const gputpc_cluster& found) { return std::pow(found.sigmaTime / 32., 2); }), 0.7, 0.13);
}

TEST(Simulation, AWrongDriftAndADelayMoveClustersButNotTheTruth)
{
  Recipe recipe = withOnly(primary(5, 0.26, 0, 1, kPion, {0, 0, 100}), Chamber::generic(12, 72));
  recipe.driftError = 0.02;
  recipe.delay = 8;
  const SimulatedFrame frame = simulate(recipe);
  const std::vector<gputpc_space_point> points = spacePoints(frame);
  const double z = std::transform_reduce(points.begin(), points.end(), 0., std::plus(), [](const auto& point) { return point.z; });
  EXPECT_NEAR(z / std::ssize(points), 200 - 1.02 * (100 + 8 * 0.515), 0.05);
  EXPECT_EQ(frame.particles.at(0).time0, 0);
  EXPECT_EQ(frame.calibration.timeOffset, 0);
}

TEST(Simulation, CollisionsAtRandomTimesLeaveGapsThatEvenOnesCannot)
{
  for (const bool random : {false, true}) {
    Recipe recipe = recipeOf("generic", {"us=300", "kHz=100", "dNdEta=0.01", "jets=1", "rows=10", random ? "randomTimes=1" : "seed=1"});
    const SimulatedFrame frame = simulate(recipe);
    std::vector<float> times(frame.particles.size());
    std::ranges::transform(frame.particles, times.begin(), &TrueParticle::time0);
    std::ranges::sort(times);
    std::adjacent_difference(times.begin(), times.end(), times.begin());
    const double meanGap = 10 / recipe.chamber.microsecondsPerBin;
    EXPECT_EQ(*std::max_element(times.begin() + 1, times.end()) > 2.1 * meanGap, random);
  }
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
      EXPECT_EQ(particle.birthZ, -50);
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

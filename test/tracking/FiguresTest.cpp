// Holds what the chain finds in simulated collisions, and how well it measures it, near what it achieves today.
#include <gtest/gtest.h>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

// Each bound is a few tracks or a tenth beyond today's figure. Tighten it when the figure improves.
struct Bounds {
  double efficiency, coverage, clones, fakes;
  double errorOfPt, errorOfY, errorOfTgl; // the first is relative
};

void expectFigures(const SimulatedFrame& frame, const Bounds& bounds)
{
  const Result result = reconstruct(frame);
  const Quality quality(frame, result);
  ASSERT_GT(quality.found.size(), 300U) << "fewer would not show a loss of a few per cent";
  EXPECT_GT(quality.efficiency, bounds.efficiency);
  EXPECT_GT(quality.coverage, bounds.coverage);
  EXPECT_LT(quality.clones, bounds.clones);
  EXPECT_LT(quality.fakes, bounds.fakes);
  EXPECT_LT(quality.width([](const Match& match) { return match.error[kQpt] / match.track.qpt; }), bounds.errorOfPt);
  EXPECT_LT(quality.width([](const Match& match) { return match.error[kY]; }), bounds.errorOfY);
  EXPECT_LT(quality.width([](const Match& match) { return match.error[kTgl]; }), bounds.errorOfTgl);
  EXPECT_EQ(result.omissions.size(), 0U) << result.omissions.front().name;
}

constexpr Range kPrimaryPt{0.2, 3};

TEST(Figures, SparseEvent)
{
  expectFigures(simulate(triggered({.count = 400, .pt = kPrimaryPt})), {0.99, 0.98, 0.015, 0.01, 0.0073, 0.024, 0.00097});
}

TEST(Figures, SparseEventAsSpacePoints)
{
  Recipe recipe = triggered({.count = 400, .pt = kPrimaryPt});
  recipe.points = true;
  expectFigures(simulate(recipe), {0.99, 0.96, 0.08, 0.012, 0.0088, 0.033, 0.00094});
}

TEST(Figures, DensityOfACentralCollision)
{
  expectFigures(simulate(triggered({.count = 600, .pt = kPrimaryPt, .eta{0.05, 0.85}, .phi{0, 1.5}})),
                {0.985, 0.94, 0.02, 0.015, 0.0076, 0.026, 0.00091});
}

TEST(Figures, OverlappingCollisionsWithSpaceChargeAndDeadPads)
{
  std::vector<Spray> collisions;
  for (const double z : {-8., 3., 0., 6., -2.}) {
    collisions.push_back({.count = 100, .pt = kPrimaryPt, .phi{0, 2}, .vertex{0, 0, z}});
  }
  Recipe recipe = continuous(collisions, 30, Chamber::generic(12, 100));
  recipe.distortion = 1;
  recipe.deadCards = true;
  expectFigures(simulate(recipe), {0.988, 0.975, 0.015, 0.01, 0.0092, 0.028, 0.00105});
}

// With its decays and its soft secondaries, which spiral.
TEST(Figures, WholeCollision)
{
  const SimulatedFrame frame = simulate(simulation::recipeOf("tiny"));
  const Result result = reconstruct(frame);
  const Quality quality(frame, result);
  EXPECT_GT(quality.efficiency, 0.81);
  EXPECT_GT(quality.coverage, 0.84);
  EXPECT_LT(quality.clones, 0.52);
  EXPECT_LT(quality.fakes, 0.02);
  EXPECT_EQ(result.omissions.size(), 0U);
}

TEST(Figures, SmallDenseTPCWithArcs)
{
  expectFigures(simulate(triggered({.count = 500, .pt = kPrimaryPt, .phi{0, 2.5}}, Chamber::compact())),
                {0.978, 0.975, 0.015, 0.014, 0.016, 0.0155, 0.0016});
}

TEST(Figures, ColliderTPCWithNarrowPads)
{
  expectFigures(simulate(triggered({.count = 320, .pt{1, 30}, .phi{0, 1.5}}, Chamber::collider())),
                {0.987, 0.965, 0.02, 0.012, 0.0022, 0.0058, 0.00027});
}

} // namespace
} // namespace gputpc::test

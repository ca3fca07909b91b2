// A particle gives one track with its own charge, also where it is unseen for a long way or runs steeply.
#include <gtest/gtest.h>

#include <algorithm>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

TEST(WholeTracks, StiffOnesRunAlongTheBlindEdgeOfASector)
{
  Recipe recipe = triggered();
  recipe.given[0].particles.clear();
  for (int i = 0; i < 54; i++) {
    const int charge = i % 2 == 0 ? 1 : -1;
    const double pt = 2.4 + 0.011 * i, atBorder = 170 * kBending * recipe.chamber.bz * charge / (2 * pt);
    recipe.given[0].particles.push_back(primary(pt, i * recipe.chamber.sectorAngle() + atBorder, 0.1 + 0.013 * i, charge));
  }
  const SimulatedFrame frame = simulate(recipe);
  const Quality quality = expectFound(frame, reconstruct(frame));
  ASSERT_LT(quality.mean([](const Match& match) { return match.nClusters; }), 125) << "they are unseen in many of the 152 rows";
  EXPECT_GT(quality.mean([](const Match& match) { return match.nTracks == 1 && match.track.alpha != match.track.outerAlpha; }), 0.9);
}

TEST(WholeTracks, ForwardOnesAreFoundOnceThoughTheirStreaksFallApart)
{
  for (const double sign : {1, -1}) {
    Chamber chamber = Chamber::collider();
    chamber.rows.resize(24); // all that they cross
    const Range eta{std::asinh(sign * 3.6), std::asinh(sign * 4.2)};
    const SimulatedFrame frame = simulate(triggered({.count = 50, .pt{1, 5}, .eta = eta}, chamber));
    EXPECT_GE(expectFound(frame, reconstruct(frame)).found.size(), 47U);
  }
}

void expectJoined(const Recipe& recipe)
{
  const SimulatedFrame frame = simulate(recipe);
  const Quality quality(frame, reconstruct(frame));
  EXPECT_GT(quality.efficiency, 0.94);
  EXPECT_GT(Quality(frame, reconstruct(frame, Settings().set("legMaxDistance", 0))).clones, 0.9) << "the particles do come back";
  EXPECT_GT(quality.mean([](const Match& match) { return (match.track.flags & GPUTPC_TRACK_LOOPER) != 0; }), 0.89);
  EXPECT_GT(quality.mean([](const Match& match) { return match.nTracks == 1; }), 0.79);
  EXPECT_GT(quality.mean([](const Match& match) { return match.track.qpt * match.particle.charge > 0; }), 0.91);
}

TEST(WideLoopers, ThatTurnInTheGasAreJoined)
{
  const Spray pions{.count = 50, .pt{0.14, 0.17}, .eta{0.3, 0.36}};
  expectJoined(triggered(pions));
  expectJoined(continuous({pions}));
}

// At 3.5 T, the first spiral through the bore, and the second turn round beyond the last row.
constexpr Spray kThroughBore{.count = 40, .pt{0.5, 0.7}, .eta{-0.35, -0.25}}, kBeyondRows{.count = 40, .pt{1.0, 1.2}, .eta{0.28, 0.32}};

Chamber collider(bool uniformField)
{
  Chamber chamber = Chamber::collider();
  chamber.outerWall = 260; // the simulation ends a particle there
  if (uniformField) {
    chamber.fieldMap = {};
  }
  return chamber;
}

TEST(WideLoopers, AreJoinedThroughTheBore) { expectJoined(triggered(kThroughBore, collider(true))); }

TEST(WideLoopers, AreJoinedBeyondTheLastRow) { expectJoined(triggered(kBeyondRows, collider(true))); }

TEST(WideLoopers, AreJoinedAlsoWhereAnUnevenFieldTiltsThem)
{
  expectJoined(triggered(kThroughBore, collider(false)));
  expectJoined(triggered(kBeyondRows, collider(false)));
}

TEST(WideLoopers, AreJoinedAcrossTheElectrodeWhichFixesTime0)
{
  for (const double sign : {1, -1}) {
    SCOPED_TRACE(sign);
    // They turn round near the electrode.
    const Spray pions{.count = 40, .pt{0.15, 0.16}, .eta{sign * 0.29, sign * 0.31}, .vertex{0, 0, -sign * 95}};
    for (const Recipe& recipe : {triggered(pions), continuous({pions})}) {
      const SimulatedFrame frame = simulate(recipe);
      const Quality quality(frame, reconstruct(frame, Settings().set("beamZ", pions.vertex.z)));
      const auto isWhole = [](const Match& match) {
        constexpr uint32_t kBoth = GPUTPC_TRACK_LOOPER | GPUTPC_TRACK_CROSSES_ELECTRODE;
        return (match.track.flags & kBoth) == kBoth && match.track.qpt * match.particle.charge > 0 &&
               std::abs(match.track.time0 - match.particle.time0) < 3;
      };
      EXPECT_GT(quality.mean(isWhole), 0.84);
    }
  }
}

} // namespace
} // namespace gputpc::test

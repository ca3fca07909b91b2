// dE/dx, the distances from each species, and the fit with the likeliest mass.
#include <gtest/gtest.h>

#include <algorithm>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

// Pions that tell the scale, and these beside them.
SimulatedFrame amongPions(const Spray& spray, double gain = 1)
{
  Recipe recipe = triggered({.count = 160, .pt{0.35, 1}, .seed = 7}, Chamber::generic(8, 100));
  recipe.chamber.amplification.adcPerElectron *= gain;
  recipe.given.push_back({0, spray.particles()});
  return simulate(recipe);
}

Quality ofMass(const SimulatedFrame& frame, const Result& result, double mass)
{
  Quality quality(frame, result);
  std::erase_if(quality.found, [&](const Match& match) { return std::abs(match.particle.mass - mass) > 1e-3; });
  return quality;
}

TEST(Identity, ASlowProtonIsFittedAsOneAtAnyGain)
{
  for (const double gain : {1., 3.}) {
    const SimulatedFrame frame = amongPions({.count = 70, .pt{0.3, 0.45}, .eta{-0.5, 0.5}, .mass = simulation::kProton}, gain);
    const Result result = reconstruct(frame);
    const auto shareFittedAs = [&](double mass) {
      return ofMass(frame, result, mass).mean([&](const Match& match) {
        return std::abs(result.extras[match.trackIndex].mass - mass) < 1e-3;
      });
    };
    EXPECT_GT(shareFittedAs(simulation::kProton), 0.95);
    EXPECT_GT(shareFittedAs(simulation::kPion), 0.95);
    EXPECT_LT(ofMass(frame, result, simulation::kProton).pullWidth(kQpt), 1.3);
    EXPECT_GT(ofMass(frame, reconstruct(frame, Settings().set("mass", simulation::kPion)), simulation::kProton).pullWidth(kQpt), 1.8);
  }
}

TEST(Identity, PionsLieWithinOneSigmaOfTheirCurveAtAnyDip)
{
  const SimulatedFrame frame = amongPions({.count = 200, .pt{0.2, 2}, .eta{-1.1, 1.1}});
  const Result result = reconstruct(frame);
  const auto nSigma = [&](const Match& match) { return result.extras[match.trackIndex].nSigma[GPUTPC_PION]; };
  const auto ratio = [&](const Match& match) { return match.track.dEdx / result.extras[match.trackIndex].dEdxExpected[GPUTPC_PION]; };
  Quality flat(frame, result), steep = flat;
  EXPECT_NEAR(flat.width(nSigma), 1, 0.2);
  std::erase_if(flat.found, [](const Match& match) { return std::abs(match.track.tgl) > 0.4; });
  std::erase_if(steep.found, [](const Match& match) { return std::abs(match.track.tgl) < 0.8; });
  EXPECT_NEAR(steep.mean(ratio) / flat.mean(ratio), 1, 0.03);
}

TEST(Identity, NeedsAScaleFromTheDetectorOrFromEnoughTracks)
{
  SimulatedFrame frame = simulate(triggered({.count = 4, .pt{0.3, 0.4}, .mass = simulation::kProton}, Chamber::generic(8, 100)));
  const gputpc_track_extras unknown = reconstruct(frame).extras.at(0);
  EXPECT_GT(unknown.dEdxSamples, 40U);
  EXPECT_EQ(unknown.dEdxOfMip, 0);
  EXPECT_EQ(unknown.nSigma[GPUTPC_PION], -999);
  EXPECT_FLOAT_EQ(unknown.mass, 0.13957F);

  frame.detector.response.dEdxOfMip = reconstruct(amongPions({.count = 0})).extras.at(0).dEdxOfMip;
  EXPECT_NEAR(reconstruct(frame).extras.at(0).mass, simulation::kProton, 1e-3);
}

TEST(Identity, TheGainOfEachRowIsTakenOut)
{
  SimulatedFrame frame = amongPions({.count = 0});
  const std::vector<gputpc_space_point> even = spacePoints(frame);
  const Result expected = reconstruct(frame, even);
  std::vector<gputpc_space_point> uneven = even;
  const auto gainOf = [](size_t sector, size_t row) { return (sector + row / 30) % 2 == 0 ? 2.F : 0.5F; };
  for (gputpc_space_point& point : uneven) {
    point.charge *= gainOf(point.sector, point.row);
  }
  EXPECT_FALSE(reconstruct(frame, uneven) == expected);
  for (size_t i = 0, nRows = frame.detector.rows.size(); i < frame.clustersInRow.size(); i++) {
    frame.calibration.rowGain.push_back(gainOf(i / nRows, i % nRows));
  }
  EXPECT_TRUE(reconstruct(frame, uneven) == expected);
}

} // namespace
} // namespace gputpc::test

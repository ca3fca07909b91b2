// Carrying tracks, against exact helices and the formulas for a thin layer.
#include <gtest/gtest.h>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

Tracker toyCarrier(const std::vector<MaterialLayer>& material = {})
{
  Detector detector = toyDetector();
  detector.radiationLength = 1e9F, detector.density = 1e-9F;
  detector.material = material;
  Tracker tracker({.backend = Backend::CPU, .threads = 1});
  tracker.configure(detector, toyCalibration());
  return tracker;
}

gputpc_state stateOf(const Helix& helix, double x = 60)
{
  const Values at = helix.inSector(0, x).values;
  const auto value = [&](int parameter) { return static_cast<float>(at[parameter]); };
  gputpc_state state{static_cast<float>(x), 0, value(kY), value(kZ), value(kSnp), value(kTgl), value(kQpt), {}, 0, 0, 1};
  for (int i = 0; i < kParameters; i++) {
    state.cov[i * (i + 3) / 2] = 1e-12F;
  }
  return state;
}

gputpc_state carried(Tracker& tracker, const gputpc_state& state, const gputpc_target& target)
{
  return tracker.carry({&state, 1}, {&target, 1}).at(0);
}

simulation::Vector placeOf(const gputpc_state& s)
{
  return {s.x * std::cos(s.alpha) - s.y * std::sin(s.alpha), s.x * std::sin(s.alpha) + s.y * std::cos(s.alpha), s.z};
}

void expectOnHelix(const gputpc_state& state, const Helix& helix)
{
  ASSERT_EQ(state.ok, 1U);
  const simulation::Vector at = placeOf(state);
  const Values exact = helix.inSector(0, at.x).values;
  EXPECT_NEAR(at.y, exact[kY], 2e-3);
  EXPECT_NEAR(at.z, exact[kZ], 2e-3);
  EXPECT_NEAR(std::sin(state.alpha + std::asin(state.snp)), exact[kSnp], 2e-5);
}

TEST(Carry, ReachesEachKindOfTargetOnTheExactHelix)
{
  Tracker tracker = toyCarrier();
  for (const double qpt : {0.01, -2., 3.}) {
    const Helix helix{.qpt = qpt, .z0 = 3};
    const gputpc_state start = stateOf(helix);
    for (const float radius : {2.F, 150.F}) {
      const gputpc_state there = carried(tracker, start, {GPUTPC_TO_RADIUS, radius, {}, {}});
      expectOnHelix(there, helix);
      EXPECT_NEAR(there.x, radius, 1e-3);
      EXPECT_NEAR(there.y, 0, 1e-3);
    }
    const gputpc_state onEndCap = carried(tracker, start, {GPUTPC_TO_PLANE, 0, {0, 0, 55}, {0, 0, -2}});
    expectOnHelix(onEndCap, helix);
    EXPECT_NEAR(onEndCap.z, 55, 1e-3);

    const gputpc_state atLine = carried(tracker, start, {GPUTPC_TO_LINE, 0, {}, {}});
    EXPECT_NEAR(placeOf(atLine).perp(), 0, 2e-3);
    EXPECT_NEAR(atLine.z, helix.z0, 2e-3);

    const gputpc_state atPoint = carried(tracker, start, {GPUTPC_TO_POINT, 0, {100, 5, 20}, {}});
    expectOnHelix(atPoint, helix);
    const simulation::Vector way = placeOf(atPoint) - simulation::Vector{100, 5, 20};
    EXPECT_NEAR(way.dot({std::cos(atPoint.alpha), std::sin(atPoint.alpha), atPoint.tgl}), 0, 2e-3);
  }
}

TEST(Carry, LeavesATrackThatDoesNotGetThereAsItWas)
{
  Tracker tracker = toyCarrier({{40, 1, 200}});
  gputpc_state soft = stateOf({.qpt = 7});
  const gputpc_state curled = carried(tracker, soft, {GPUTPC_TO_RADIUS, 250, {}, {}});
  EXPECT_EQ(curled.ok, 0U);
  EXPECT_EQ(curled.y, soft.y);
  EXPECT_EQ(carried(tracker, stateOf({.qpt = 7}, 20), {GPUTPC_TO_RADIUS, 50, {}, {}}).ok, 0U) << "it stops in the layer";
  soft.ok = 0;
  EXPECT_EQ(carried(tracker, soft, {GPUTPC_TO_RADIUS, 70, {}, {}}).ok, 0U);
}

TEST(Carry, ALayerScattersAndSlowsByItsSlantAndByTheParticle)
{
  constexpr double kRadius = 40, kThickness = 0.04, kGrams = 1, kTgl = 0.75, kSlant = 1.25, kMomentum = 2.5;
  Tracker tracker = toyCarrier({{kRadius, kThickness, kGrams}});
  const gputpc_state start = stateOf({.qpt = kSlant / kMomentum, .tgl = kTgl});
  const gputpc_target beam{GPUTPC_TO_LINE, 0, {}, {}};
  const gputpc_state pion = carried(tracker, start, beam);
  const double angle = 0.0125 / kMomentum * std::sqrt(kThickness * kSlant);
  EXPECT_NEAR(std::sqrt(pion.cov[0]) / (angle * kSlant * kRadius), 1, 0.01);
  const double gained = kMomentum * (start.qpt / pion.qpt - 1);
  EXPECT_NEAR(gained / (kGrams * kSlant), 1.5e-3, 1e-4) << "the most probable loss in carbon, in GeV cm2/g";
  EXPECT_NEAR(carried(tracker, pion, {GPUTPC_TO_RADIUS, 60, {}, {}}).qpt / start.qpt, 1, 2e-5) << "the way out takes it again";

  gputpc_state helium = start;
  helium.mass = 0.28F, helium.charge = 2; // as fast as the pion, with twice its momentum and four times its loss
  EXPECT_NEAR((start.qpt / carried(tracker, helium, beam).qpt - 1) / (start.qpt / pion.qpt - 1), 2, 0.01);
}

} // namespace
} // namespace gputpc::test

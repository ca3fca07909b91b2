// The kernels' functions, correction, first estimates and truncated mean, against answers in double precision.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "Refit/GPUTPCdEdx.h"
#include "Standalone/Simulation/Random.h"
#include "TrackModel/GPUHelix.h"
#include "test/tracking/Host.h"
#include "test/tracking/MadeUp.h"

namespace gputpc::test {
namespace {

using Hit = gpu::Hit<float>;
using simulation::kPi;

TEST(Maths, ArcTangentHoldsInAllDirectionsAndAtAllLengths)
{
  for (const double length : {1e-6, 1., 3e4}) {
    for (int step = -999; step < 1000; step++) {
      const auto y = static_cast<float>(length * std::sin(step * kPi / 1000)), x = static_cast<float>(length * std::cos(step * kPi / 1000));
      ASSERT_NEAR(gpu::atan2(y, x), std::atan2(double{y}, double{x}), 1e-6) << y << ", " << x;
    }
  }
  EXPECT_EQ(gpu::atan2(0.F, 0.F), 0);
}

TEST(Maths, SineAndCosineHoldOverTwoTurnsEachWay)
{
  for (int step = -2000; step <= 2000; step++) {
    const auto angle = static_cast<float>(step * kPi / 500);
    ASSERT_NEAR(gpu::sin(angle), std::sin(double{angle}), 1e-6) << angle;
    ASSERT_NEAR(gpu::cos(angle), std::cos(double{angle}), 1e-6) << angle;
  }
}

TEST(Maths, LogarithmHoldsOverFortyDecades)
{
  for (int step = -2000; step <= 2000; step++) {
    const auto value = static_cast<float>(std::pow(10., step / 100.));
    ASSERT_NEAR(gpu::log(value), std::log(double{value}), 2e-5) << value;
  }
}

TEST(Maths, SmallTurnHoldsUpToHalfARadian)
{
  for (int step = -50; step <= 50; step++) {
    const gpu::Turn<float> turn = gpu::smallTurn(0.01F * static_cast<float>(step));
    ASSERT_NEAR(turn.cosine, std::cos(0.01 * step), 1e-6);
    ASSERT_NEAR(turn.sine, std::sin(0.01 * step), 1e-6);
  }
}

TEST(Maths, ClampTurnsNaNIntoTheLowerLimit) { EXPECT_EQ(gpu::clamp(std::nanf(""), 2, 5), 2); }

TEST(Correction, IsLinearBetweenItsKnotsAndConstantBeyond)
{
  constexpr int kPadKnots = 4, kDriftKnots = 6, kRow = 7;
  const Detector detector = toyDetector();
  Calibration calibration = toyCalibration();
  calibration.correction = {kPadKnots, kDriftKnots, {0}};
  const gpu::GPUParam param = toyParam(detector, calibration);

  // Each component is linear in the shares of the pads and of the drift, so that interpolation gives it exactly.
  const auto shiftAt = [](int sectorRow, float pad, float drift) {
    return gpu::Knot<float>{pad - 2 * drift, 3 * pad * drift, 1e-3F * static_cast<float>(sectorRow), 0};
  };
  std::vector<gpu::Knot<float>> knots(2 * kToySectors * kToyRows * kPadKnots * kDriftKnots);
  for (int i = 0; i < std::ssize(knots); i++) {
    const int padKnot = i / kDriftKnots % kPadKnots, driftKnot = i % kDriftKnots;
    knots[i] = shiftAt(i / (kDriftKnots * kPadKnots), padKnot / (kPadKnots - 1.F), driftKnot / (kDriftKnots - 1.F));
  }
  gpu::Maps maps{};
  maps.correction = spanOf(knots);

  const PadRow row = detector.rows[kRow];
  for (const int sector : {1, 2 * kToySectors - 1}) {
    for (const float pad : {-0.2F, 0.F, 0.21F, 0.9F, 1.F, 1.3F}) {
      for (const float drift : {-0.5F, 0.F, 0.33F, 0.97F, 1.F, 2.F}) {
        const float y = (sector < kToySectors ? 1 : -1) * (pad - 0.5F) * (row.pads - 1) * row.padWidth;
        const auto shift = gpu::correctionAt<float>(param, maps, sector, kRow, param.detector.rows[kRow], y, drift * detector.halfLength);
        const auto expected = shiftAt(sector * kToyRows + kRow, std::clamp(pad, 0.F, 1.F), std::clamp(drift, 0.F, 1.F));
        EXPECT_LT(std::hypot(shift.x - expected.x, shift.y - expected.y, shift.z - expected.z), 1e-5) << pad << ", " << drift;
      }
    }
  }
}

// Of a collision at the tick `time0`.
Hit hitOn(const Helix& helix, int row, int time0 = 0)
{
  const gputpc_space_point point = helix.points(row, row).at(0);
  const State state = helix.inSector(point.sector, toyDetector().rows[row].x);
  const double ticks = (toyDetector().halfLength - std::abs(point.z)) / toyCalibration().driftPerBin * 64;
  return Hit::pack(point.sector, row, static_cast<float>(state.values[kY]), time0 + static_cast<int>(std::lround(ticks)), {});
}

TEST(FirstEstimate, HelixThroughThreeHitsIsTheirsAcrossSectorsAndBothWays)
{
  const gpu::GPUParam param = toyParam();
  for (const Helix& helix : {Helix{}, Helix{-4, 0.1, -0.7, -3}, Helix{3, 2, 0.3, -35}}) {
    for (const auto& [first, last] : {std::pair{0, 50}, std::pair{50, 0}}) {
      const gpu::Track<float> track = gpu::helixThrough<float>(param, {}, {hitOn(helix, first), hitOn(helix, 22), hitOn(helix, last)}, 0);
      const Values expected = helix.inSector(track.wedge, param.detector.rows[first].x).values;
      EXPECT_EQ(track.x, param.detector.rows[first].x);
      EXPECT_NEAR(track.y, expected[kY], 1e-4);
      EXPECT_NEAR(track.z, expected[kZ], 0.01);
      EXPECT_NEAR(track.snp, expected[kSnp], 1e-3);
      EXPECT_NEAR(track.tgl, expected[kTgl], 1e-3);
      EXPECT_NEAR(track.qpt, expected[kQpt], 5e-3 * std::abs(helix.qpt));
    }
  }
}

TEST(FirstEstimate, HelixThroughOneHitThriceIsFinite)
{
  const Hit hit = hitOn({}, 5);
  EXPECT_TRUE(gpu::isSound(gpu::helixThrough<float>(toyParam(), {}, {hit, hit, hit}, 0)));
}

TEST(FirstEstimate, ClosestApproachIsThatOfASearchAlongTheCircle)
{
  const gpu::GPUParam param = toyParam();
  constexpr float kLineX = 4, kLineY = -7;
  constexpr double kStep = 0.01;
  for (const float qpt : {-5.F, 0.F, 0.2F, 3.F}) {
    const gpu::Track<float> track{90, 5, 0, -0.07F * qpt, 0, qpt, {}, 3, 0}; // sector 3 lies along the lab's y
    double x = -track.y - kLineX, y = track.x - kLineY, azimuth = kPi / 2 + std::asin(track.snp), path = 0;
    for (; x * std::cos(azimuth) + y * std::sin(azimuth) > 0; path += kStep) {
      const double halfTurn = kBending * kToyField * qpt * kStep / 2;
      x -= kStep * std::cos(azimuth + halfTurn);
      y -= kStep * std::sin(azimuth + halfTurn);
      azimuth += 2 * halfTurn;
    }
    const gpu::Approach<float> approach = gpu::approachTo(param, track, kLineX, kLineY);
    EXPECT_NEAR(approach.path, path, 2 * kStep) << qpt;
    EXPECT_NEAR(approach.distance * approach.leftX, x, 2 * kStep) << qpt;
    EXPECT_NEAR(approach.distance * approach.leftY, y, 2 * kStep) << qpt;
  }
}

TEST(FirstEstimate, Time0OfATrackFromTheMiddleOfTheBeamIsExact)
{
  Calibration calibration = toyCalibration();
  calibration.continuous = true;
  const gpu::GPUParam param = toyParam(toyDetector(), calibration);
  constexpr int kTime0 = 16'000'001;
  for (const Helix& helix : {Helix{}, Helix{-3, 1, -0.8}}) {
    const gpu::ThreeHits<float> hits{hitOn(helix, 0, kTime0), hitOn(helix, 25, kTime0), hitOn(helix, 50, kTime0)};
    EXPECT_NEAR(gpu::estimateTime0(param, {}, hits).tick, kTime0, 8);
  }
}

TEST(Maths, ExpIsWithinItsStatedError)
{
  for (float x = -79; x < 79; x += 0.37F) {
    EXPECT_NEAR(gpu::exp(x) / std::exp(double{x}), 1, 5e-6) << x;
  }
}

float truncatedMeanOf(const std::vector<float>& charges, float keep)
{
  const auto steps = static_cast<int>(charges.size());
  std::vector<float> scratch(charges.size() * gpu::RowNotes<float>::kPerRow);
  const gpu::RowNotes<float> notes{spanOf(scratch), 0, 1};
  for (int step = 0; step < steps; step++) {
    notes.set(step, gpu::kChargeNote, charges[step]);
  }
  return gpu::truncatedMean(notes, steps, keep).dEdx;
}

TEST(TruncatedMean, IsThatOfTheSortedCharges)
{
  simulation::Random random(2, 0);
  for (const float outlier : {60.F, 6e4F, 1e9F}) {
    for (const int count : {20, 60, 150}) {
      std::vector<float> charges(count, outlier);
      std::generate(charges.begin() + 1, charges.end(), [&] { return random.gamma(4, 40) + 3 / random.uniform(); });
      std::vector<float> sorted = charges;
      std::ranges::sort(sorted);
      charges.insert(charges.begin() + 5, {0, 0});
      for (const float keep : {0.2F, 0.7F, 0.9F}) {
        const auto kept = std::lround(keep * count);
        const double expected = std::accumulate(sorted.begin(), sorted.begin() + kept, 0.) / kept;
        EXPECT_NEAR(truncatedMeanOf(charges, keep), expected, 0.02 * expected) << count << " with " << outlier << ", keeping " << keep;
      }
    }
  }
}

TEST(TruncatedMean, OfEqualChargesIsThatChargeAndOfNoneIsZero)
{
  EXPECT_NEAR(truncatedMeanOf({50, 50, 50, 50}, 0.7F), 50, 1);
  EXPECT_EQ(truncatedMeanOf({0, 0}, 0.7F), 0);
}

} // namespace
} // namespace gputpc::test

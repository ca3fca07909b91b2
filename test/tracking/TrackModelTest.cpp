// The steps of the Kalman filter, and of the general track class, against numerical integration, finite differences and the matrix
// formulas.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

#include "Standalone/Simulation/Chamber.h"
#include "TrackModel/GPUMedium.h"
#include "gputpc/TrackParCov.h"
#include "test/tracking/MadeUp.h"

namespace gputpc::test {
namespace {

using Track = gpu::Track<float>;
using Matrix = std::array<Values, kParameters>;
using simulation::Vector;

constexpr std::array kStates{State{90, {5, 20, 0.1, 0.3, 0.5}}, State{100, {-12, -60, -0.5, -1.2, -4}}, State{80, {9, 3, 0.6, 0.8, 6}}};

Track trackOf(const State& state, const Matrix& cov = {})
{
  const auto narrow = [&](int parameter) { return static_cast<float>(state.values[parameter]); };
  Track track{static_cast<float>(state.x), narrow(kY), narrow(kZ), narrow(kSnp), narrow(kTgl), narrow(kQpt), {}, 0, 0};
  for (int i = 0; i < kParameters * kParameters; i++) {
    track.cov(i / kParameters, i % kParameters) = static_cast<float>(cov[i / kParameters][i % kParameters]);
  }
  return track;
}

Matrix matrixOf(const std::function<double(int, int)>& element)
{
  Matrix matrix{};
  for (int i = 0; i < kParameters * kParameters; i++) {
    matrix[i / kParameters][i % kParameters] = element(i / kParameters, i % kParameters);
  }
  return matrix;
}

Matrix timesTransposed(const Matrix& a, const Matrix& b)
{
  return matrixOf([&](int i, int j) { return std::inner_product(a[i].begin(), a[i].end(), b[j].begin(), 0.); });
}

// With all parameters correlated.
Matrix someCovariance()
{
  constexpr Values kSigmas{0.1, 0.1, 0.01, 0.01, 0.3};
  const Matrix root = matrixOf([&](int i, int j) { return kSigmas[i] * (i == j ? 1 : 0.4 * std::sin(3 * i + 7 * j)); });
  return timesTransposed(root, root);
}

void expectValues(const Track& track, const Values& expected, const Values& tolerance)
{
  const Values values{track.y, track.z, track.snp, track.tgl, track.qpt};
  for (int i = 0; i < kParameters; i++) {
    EXPECT_NEAR(values[i], expected[i], tolerance[i]) << "parameter " << i;
  }
}

void expectCovariance(const Track& track, const Matrix& expected, double tolerance)
{
  for (int i = 0; i < kParameters; i++) {
    for (int j = 0; j <= i; j++) {
      EXPECT_NEAR(track.cov(i, j), expected[i][j], tolerance * std::sqrt(expected[i][i] * expected[j][j])) << i << ", " << j;
    }
  }
}

Vector turnedAboutZ(Vector v, double angle)
{
  return {v.x * std::cos(angle) - v.y * std::sin(angle), v.x * std::sin(angle) + v.y * std::cos(angle), v.z};
}

// The Lorentz force in small steps of x, by the midpoint rule, in a frame that is turned by `alpha`.
State integrated(const State& start, double x, const simulation::Chamber& chamber, double alpha, int steps = 2000)
{
  const auto [y, z, snp, tgl, qpt] = start.values;
  const double dx = (x - start.x) / steps, chargeOverP = qpt / std::hypot(1, tgl);
  Vector position{start.x, y, z}, direction = Vector{std::sqrt(1 - snp * snp), snp, tgl}.unit();
  const auto turnPerX = [&](Vector at, Vector along) {
    return along.cross(turnedAboutZ(chamber.fieldAt(turnedAboutZ(at, alpha)), -alpha)) * (kBending * chargeOverP / along.x);
  };
  for (int step = 0; step < steps; step++) {
    const Vector middle = position + direction * (dx / 2 / direction.x), along = direction + turnPerX(position, direction) * (dx / 2);
    position = position + along * (dx / along.x);
    direction = direction + turnPerX(middle, along) * dx;
  }
  return {x, {position.y, position.z, direction.y / direction.perp(), direction.z / direction.perp(), chargeOverP / direction.perp()}};
}

// In steps of 1 cm, as between rows.
Track propagatedThroughGas(const gpu::GPUParam& param, Track track, int centimetres)
{
  for (int step = 0; step < std::abs(centimetres); step++) {
    const gpu::Medium<float> medium = gpu::mediumAt(param, {}, track, gpu::assumedParticle(param));
    EXPECT_TRUE(gpu::propagate(track, track.x + (centimetres > 0 ? 1.F : -1.F), medium, true));
  }
  return track;
}

TEST(TrackModel, PropagationFollowsTheHelixBothWays)
{
  for (const State& state : kStates) {
    for (const float dx : {1.F, -5.F, 30.F}) {
      Track track = trackOf(state);
      ASSERT_TRUE(gpu::propagate(track, track.x + dx, gpu::vacuum<float>(toyParam()), true));
      expectValues(track, state.at(state.x + dx, kToyField).values, {1e-4, 1e-3, 1e-6, 1e-6, 1e-6});
    }
  }
}

TEST(TrackModel, PropagationInAnUnevenFieldAgreesWithNumericalIntegration)
{
  Detector detector = toyDetector();
  detector.fieldShape = {{{0.01F, 2e-4F, 0, 1e-4F, 0, 0, 2e-6F},
                          {-0.02F, 0, 2e-4F, 0, 0, 1e-6F, 0, 0, 2e-6F},
                          {1, 1e-4F, -2e-4F, -4e-4F, 1e-6F, 0, 0, 1e-6F, 0, -2e-6F}}};
  simulation::Chamber chamber(detector);
  chamber.bz = kToyField;
  const gpu::GPUParam param = toyParam(detector);
  for (const int sector : {0, 4}) {
    for (const State& state : kStates) {
      Track start = trackOf(state);
      start.wedge = sector;
      const Values expected = integrated(state, state.x + 80, chamber, param.detector.wedges[sector].alpha).values;
      const Values uniform = state.at(state.x + 80, kToyField).values;

      // A twentieth of what the field's shape changes.
      const auto change = [&](int a, int b) { return std::hypot(expected[a] - uniform[a], expected[b] - uniform[b]) / 20; };
      const double position = change(kY, kZ), angle = change(kSnp, kTgl);
      expectValues(propagatedThroughGas(param, start, 80), expected, {position, position, angle, angle, angle * std::abs(start.qpt)});
    }
  }
}

// By finite differences.
Matrix jacobianOf(const std::function<State(const State&)>& function, const State& state)
{
  constexpr double kDifference = 1e-5;
  Matrix differences{};
  for (int j = 0; j < kParameters; j++) {
    State above = state, below = state;
    above.values[j] += kDifference;
    below.values[j] -= kDifference;
    std::ranges::transform(function(above).values, function(below).values, differences[j].begin(), std::minus());
  }
  return matrixOf([&](int i, int j) { return differences[j][i] / (2 * kDifference); });
}

// Compares what `step` does to a covariance with the finite differences of `exact`.
void expectJacobian(const State& state, const std::function<void(Track&)>& step, const std::function<State(const State&)>& exact)
{
  const Matrix jacobian = jacobianOf(exact, state);
  for (int j = 0; j < kParameters; j++) {
    Track track = trackOf(state, matrixOf([&](int row, int column) { return row == j && column == j ? 1 : 0; }));
    step(track);
    for (int i = 0; i < kParameters; i++) {
      const double tolerance = i == kZ && j == kQpt ? 0.02 : 1e-3; // that one is a series in the angle turned
      EXPECT_NEAR(track.cov(i, j) / std::sqrt(track.cov(j, j)), jacobian[i][j], tolerance * std::abs(jacobian[i][j]) + 1e-6) << i << j;
    }
  }
  Track track = trackOf(state, someCovariance());
  step(track);
  expectCovariance(track, timesTransposed(timesTransposed(jacobian, someCovariance()), jacobian), 2e-3);
}

TEST(TrackModel, JacobianOfPropagationIsThatOfFiniteDifferences)
{
  for (const State& state : kStates) {
    for (const float dx : {1.F, -8.F, 20.F}) {
      expectJacobian(
          state, [&](Track& track) { ASSERT_TRUE(gpu::propagate(track, track.x + dx, gpu::vacuum<float>(toyParam()), true)); },
          [&](const State& varied) { return varied.at(state.x + dx, kToyField); });
    }
  }
}

bool turn(Track& track, float angle)
{
  return gpu::rotate(track, {std::cos(angle), std::sin(angle)}, gpu::vacuum<float>(toyParam()).bend, true);
}

TEST(TrackModel, RotationKeepsTheHelixAndItsJacobianIsThatOfFiniteDifferences)
{
  for (const State& state : kStates) {
    for (const float angle : {0.35F, -0.5F}) {
      const State turned = state.turned(angle);
      Track track = trackOf(state);
      ASSERT_TRUE(turn(track, angle));
      EXPECT_NEAR(track.x, turned.x, 1e-4);
      expectValues(track, turned.values, {1e-4, 0, 1e-6, 1e-6, 0});
      expectJacobian(
          state, [&](Track& varied) { turn(varied, angle); },
          [&](const State& varied) { return varied.turned(angle).at(turned.x, kToyField); });
    }
  }
}

TEST(TrackModel, UpdateIsTheKalmanFormula)
{
  const State state = kStates[1];
  const Matrix cov = someCovariance();
  const gpu::Point<float> point{-11.9F, -60.2F, 0.02F, 0.006F, 0.03F};
  const std::array residual{point.y - state.values[kY], point.z - state.values[kZ]};
  const double yy = cov[kY][kY] + point.yy, yz = cov[kY][kZ] + point.yz, zz = cov[kZ][kZ] + point.zz;
  // a^T (H C H^T + V)^-1 b, for the first two elements of both.
  const auto weighted = [&](const auto& a, const auto& b) {
    return (a[kY] * b[kY] * zz - (a[kY] * b[kZ] + a[kZ] * b[kY]) * yz + a[kZ] * b[kZ] * yy) / (yy * zz - yz * yz);
  };
  Values expected = state.values;
  for (int i = 0; i < kParameters; i++) {
    expected[i] += weighted(cov[i], residual);
  }

  Track track = trackOf(state, cov);
  const gpu::Residual<float> difference = gpu::residualOf(point, gpu::positionOf(track));
  EXPECT_NEAR(difference.chi2(), weighted(residual, residual), 1e-4);
  ASSERT_TRUE(gpu::update(track, difference, true));
  expectValues(track, expected, {1e-5, 1e-5, 1e-6, 1e-6, 1e-5});
  expectCovariance(track, matrixOf([&](int i, int j) { return cov[i][j] - weighted(cov[i], cov[j]); }), 1e-5);
}

TEST(TrackModel, AStepThatFailsOrIsNotActiveChangesNothing)
{
  const Track before = trackOf(kStates[2], someCovariance());
  Track track = before;
  EXPECT_FALSE(gpu::propagate(track, 400.F, gpu::vacuum<float>(toyParam()), true)) << "it turns back before that";
  EXPECT_FALSE(gpu::propagate(track, 81.F, gpu::vacuum<float>(toyParam()), false));
  EXPECT_FALSE(turn(track, -2));
  EXPECT_FALSE(gpu::update(track, gpu::residualOf<float>({std::nanf(""), 0, 1, 0, 1}, gpu::positionOf(track)), true));
  using Words = std::array<uint32_t, sizeof(Track) / sizeof(uint32_t)>;
  EXPECT_EQ(std::bit_cast<Words>(track), std::bit_cast<Words>(before));
}

constexpr double kMomentum = 0.5, kLength = 100;

gpu::GPUParam neonWithoutField()
{
  Detector detector = toyDetector();
  detector.density = Detector().density;
  detector.fieldShape = {};
  return toyParam(detector);
}

// What a kick adds to the covariance, from small turns of the momentum about two axes across it.
Matrix covarianceOfKick(const State& state, double angleVariance, double laterX)
{
  constexpr double kAngle = 1e-6;
  const auto [y, z, snp, tgl, qpt] = state.values;
  const Vector along = Vector{std::sqrt(1 - snp * snp), snp, tgl}.unit(), across = along.cross({0, 0, 1}).unit();
  Matrix root{};
  for (int column = 0; const Vector axis : {across, along.cross(across)}) {
    const Vector kicked = (along + axis * kAngle).unit();
    const State after{state.x, {y, z, kicked.y / kicked.perp(), kicked.z / kicked.perp(), qpt * along.perp() / kicked.perp()}};
    for (int i = 0; i < kParameters; i++) {
      root[i][column] = (after.at(laterX, 0).values[i] - state.at(laterX, 0).values[i]) / kAngle * std::sqrt(angleVariance);
    }
    column++;
  }
  return timesTransposed(root, root);
}

TEST(TrackModel, GasScattersLikeManySmallKicksWithAConstantOf12AndAHalfMeV)
{
  constexpr int kKicks = 200;
  gpu::GPUParam param = neonWithoutField();
  param.detector.gas.lossPerCm = 0;
  const double beta = kMomentum / std::hypot(kMomentum, gpu::kPionMass);
  for (const auto& [snp, tgl] : {std::pair{0., 0.01}, {0., 1.}, {0.5, 0.01}, {0.3, -0.5}, {-0.6, 1.5}}) {
    SCOPED_TRACE(testing::Message() << "snp " << snp << ", tgl " << tgl);
    const State start{60, {0, 0, snp, tgl, std::hypot(1, tgl) / kMomentum}};
    const double path = kLength * std::hypot(1, tgl) / std::sqrt(1 - snp * snp);
    const double angleVariance = std::pow(0.0125 / (beta * kMomentum), 2) * path / Detector().radiationLength;
    Matrix expected{};
    for (int kick = 0; kick < kKicks; kick++) {
      const Matrix added =
          covarianceOfKick(start.at(start.x + (kick + 0.5) / kKicks * kLength, 0), angleVariance / kKicks, start.x + kLength);
      expected = matrixOf([&](int i, int j) { return expected[i][j] + added[i][j]; });
    }
    expectCovariance(propagatedThroughGas(param, trackOf(start), kLength), expected, 0.02);
  }
}

TEST(TrackModel, GasTakesAFewKeVPerCmAndGivesThemBackOnTheWayBack)
{
  const gpu::GPUParam param = neonWithoutField();
  const Track track = propagatedThroughGas(param, trackOf({60, {0, 0, 0, 0, 1 / kMomentum}}), kLength);
  const double beta = kMomentum / std::hypot(kMomentum, gpu::kPionMass);
  EXPECT_NEAR((kMomentum - 1 / track.qpt) * beta / kLength, 1.7e-6, 0.4e-6) << "a minimum-ionising particle loses 1.7 MeV cm2/g in neon";
  EXPECT_NEAR(propagatedThroughGas(param, track, -kLength).qpt, 1 / kMomentum, 2e-5);
}

// Takes a step with the public class, which runs the kernels' one.
void stepAsTrackParCov(Track& track, const std::function<bool(TrackParCov&)>& step)
{
  TrackParCov general{track.x, 1, track.y, track.z, track.snp, track.tgl, track.qpt, std::to_array(track.cov.values)};
  ASSERT_TRUE(step(general));
  track = {general.x, general.y, general.z, general.snp, general.tgl, general.qpt, {}, 0, 0};
  std::ranges::copy(general.cov, track.cov.values);
}

TEST(GeneralTrack, TurnsAndFliesALongWayAsNumericalIntegrationSays)
{
  constexpr float kTurn = 0.2F;
  simulation::Chamber chamber(toyDetector());
  for (const float bz : {kToyField, -2.F, 0.F}) {
    chamber.bz = bz;
    for (const State& state : kStates) {
      for (const float x : {70.F, 200.F}) {
        SCOPED_TRACE(testing::Message() << "from " << state.x << " to " << x << " at " << bz << " kG");
        const auto exact = [&](const State& varied) { return integrated(varied.turned(kTurn), x, chamber, 0, 200); };
        const Matrix jacobian = jacobianOf(exact, state);
        Track track = trackOf(state, someCovariance());
        stepAsTrackParCov(track,
                          [&](TrackParCov& general) { return general.rotate(general.alpha + kTurn, bz) && general.propagateTo(x, bz); });
        expectValues(track, exact(state).values, {2e-3, 2e-3, 2e-5, 2e-5, 1e-4});
        expectCovariance(track, timesTransposed(timesTransposed(jacobian, someCovariance()), jacobian), 2e-3);
      }
    }
  }
}

TEST(GeneralTrack, ThinLayerIsAKickInAnyDirectionAcrossTheTrack)
{
  constexpr float kAngleVariance = 1e-2F;
  for (const State& state : kStates) {
    const Matrix before = someCovariance(), kick = covarianceOfKick(state, kAngleVariance, state.x);
    Track track = trackOf(state, before);
    stepAsTrackParCov(track, [](TrackParCov& general) { return general.correctForMaterial(kAngleVariance, 0); });
    expectCovariance(track, matrixOf([&](int i, int j) { return before[i][j] + kick[i][j]; }), 1e-4);
  }
}

// By the method of Gauss and Jordan, for a positive definite matrix.
Matrix inverseOf(Matrix matrix)
{
  for (int k = 0; k < kParameters; k++) {
    matrix = matrixOf([&](int i, int j) {
      const double column = i == k ? 1 : -matrix[i][k], row = j == k ? 1 : matrix[k][j];
      return (i != k && j != k ? matrix[i][j] : 0) + column * row / matrix[k][k];
    });
  }
  return matrix;
}

TEST(GeneralTrack, FilteredThroughPointsEqualsTheirLeastSquaresFit)
{
  constexpr double kError = 0.05, kFirstX = 105, kStep = 5, kLastX = 160;
  const State truth = kStates[1], last = truth.at(kLastX, kToyField);
  const auto fromLast = [&](double x) { return jacobianOf([&](const State& varied) { return varied.at(x, kToyField); }, last); };
  const auto transposed = [](const Matrix& matrix) { return matrixOf([&](int i, int j) { return matrix[j][i]; }); };

  // The normal equations for the parameters at the last point: the prior's weights, and then each point's.
  const Matrix back = transposed(fromLast(truth.x));
  Matrix weights = timesTransposed(timesTransposed(back, inverseOf(someCovariance())), back);
  Values pulled{}, expected = last.values;
  Track track = trackOf(truth, someCovariance());
  for (int point = 0; kFirstX + point * kStep <= kLastX; point++) {
    const double x = kFirstX + point * kStep, offY = kError * std::sin(5 * point + 1), offZ = kError * std::cos(3 * point);
    const Matrix h = fromLast(x);
    weights = matrixOf([&](int i, int j) { return weights[i][j] + (h[kY][i] * h[kY][j] + h[kZ][i] * h[kZ][j]) / (kError * kError); });
    for (int i = 0; i < kParameters; i++) {
      pulled[i] += (h[kY][i] * offY + h[kZ][i] * offZ) / (kError * kError);
    }
    const Values at = truth.at(x, kToyField).values;
    const TrackParCov::Measurement measured{static_cast<float>(at[kY] + offY), static_cast<float>(at[kZ] + offZ), kError * kError, 0,
                                            kError * kError};
    stepAsTrackParCov(
        track, [&](TrackParCov& general) { return general.propagateTo(static_cast<float>(x), kToyField) && general.update(measured); });
  }
  const Matrix cov = inverseOf(weights);
  Values tolerance{};
  for (int i = 0; i < kParameters; i++) {
    expected[i] += std::inner_product(pulled.begin(), pulled.end(), cov[i].begin(), 0.);
    tolerance[i] = 0.03 * std::sqrt(cov[i][i]);
  }
  expectValues(track, expected, tolerance);
  expectCovariance(track, cov, 0.01);
}

} // namespace
} // namespace gputpc::test

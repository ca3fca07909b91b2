// Any barrel TPC works from its description alone: arcs, whole rings, one side, thousands of rows, a field map.
#include <gtest/gtest.h>

#include <algorithm>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

// As native clusters, and as space points with and without their sector and row.
void expectTrackedInEveryForm(const SimulatedFrame& frame)
{
  std::vector<gputpc_space_point> points = spacePoints(frame);
  const Result numbered = reconstruct(frame, points);
  std::ranges::for_each(points, [](gputpc_space_point& point) { point.sector = point.row = -1; });
  const Quality native = expectFound(frame, reconstruct(frame));
  for (const Quality& asPoints : {expectFound(frame, numbered), expectFound(frame, reconstruct(frame, points))}) {
    for (int i = 0; i < kParameters; i++) {
      EXPECT_NEAR(native.pullWidth(i), 1, 0.35) << "parameter " << i;
      EXPECT_LT(asPoints.pullWidth(i), 1.35) << "parameter " << i << "; the errors assumed for points are generous";
    }
  }
}

TEST(Arcs, InSectorsOfAnyWidthAndAngle)
{
  for (const int sectorsPerSide : {3, 7, 24}) {
    SCOPED_TRACE(sectorsPerSide);
    Chamber chamber = Chamber::generic(sectorsPerSide, 66, RowShape::Arc);
    chamber.rotation = 0.2 * sectorsPerSide - 3;
    expectTrackedInEveryForm(simulate(triggered({.count = 120}, chamber)));
  }
}

// With pads so wide that native clusters can number them.
Chamber rings()
{
  Chamber chamber = Chamber::generic(1, 66, RowShape::Arc);
  for (Chamber::Row& row : chamber.rows) {
    row.pads = 1000;
    row.padWidth = 2 * simulation::kPi * row.x / row.pads;
  }
  return chamber;
}

TEST(Arcs, AsWholeRings) { expectTrackedInEveryForm(simulate(triggered({.count = 120}, rings()))); }

TEST(Arcs, AsWholeRingsHaveNoSeam)
{
  Recipe recipe = triggered({}, rings());
  recipe.given[0].particles.clear();
  for (int i = 0; i < 40; i++) {
    const int charge = i % 2 == 0 ? 1 : -1;
    const double pt = 0.4 * std::pow(1.15, i); // the stiffest run along the seam all the way
    recipe.given[0].particles.push_back(
        primary(pt, charge * std::asin(120 * kBending * recipe.chamber.bz / (2 * pt)), 0.04 * i - 0.78, charge));
  }
  const SimulatedFrame frame = simulate(recipe);
  const Quality quality = expectFound(frame, reconstruct(frame));
  EXPECT_GT(quality.coverage, 0.96);
  EXPECT_LT(quality.clones, 0.06);
}

TEST(OneSide, TakesAllClustersAlsoThoseThatSeemToLieBeyondTheElectrode)
{
  for (const auto& [sides, sign] : {std::pair{Sides::A, 1.}, {Sides::C, -1.}}) {
    SCOPED_TRACE(sign);
    Chamber chamber = Chamber::generic(8, 66);
    chamber.sides = sides;
    const Spray spray{.count = 120, .eta{-0.4, 0.4}, .vertex{0, 0, sign * 100}};
    expectTrackedInEveryForm(simulate(triggered(spray, chamber)));

    // Read as if their collision were at time 0, these points have the other side's z.
    const SimulatedFrame late = simulate(continuous({spray}, 400, chamber));
    std::vector<gputpc_space_point> points = spacePoints(late);
    std::ranges::for_each(points, [](gputpc_space_point& point) { point.sector = point.row = -1; });
    EXPECT_NEAR(expectFound(late, reconstruct(late, points, Settings().set("beamZ", sign * 100))).pullWidth(kTgl), 1, 0.35);
  }
}

TEST(ManyRows, TracksCrossAllOfTheMostThatAreAllowed)
{
  constexpr int kTracks = 8;
  constexpr float kError = 1.F / 64;
  SimulatedFrame frame;
  frame.detector = toyDetector(1, limits::kRows, 0.03F);
  frame.detector.rowShape = RowShape::Arc;
  frame.detector.radiationLength = 1e30F;
  std::ranges::for_each(frame.detector.rows, [](PadRow& row) { row.padWidth = 0.05F, row.pads = static_cast<int>(125.66 * row.x); });
  frame.calibration = toyCalibration();
  const auto qptOf = [](double tgl) { return 2 * tgl; };
  Random random(1, 0);
  for (int i = 0; i < kTracks; i++) {
    const double tgl = 0.25 * i - 0.875, curvature = -kBending * kToyField * qptOf(tgl);
    for (int row = 0; row < limits::kRows; row++) {
      const double radius = frame.detector.rows[row].x, halfTurn = std::asin(curvature * radius / 2);
      const double phi = 0.9 * i + halfTurn + kError * random.normal() / radius,
                   z = tgl * 2 * halfTurn / curvature + kError * random.normal();
      frame.points.push_back({static_cast<float>(radius * std::cos(phi)), static_cast<float>(radius * std::sin(phi)), static_cast<float>(z),
                              -1, -1, 0, kError, kError});
    }
  }
  const Result result = reconstruct(frame);
  ASSERT_EQ(result.tracks.size(), kTracks);
  for (const gputpc_track& track : result.tracks) {
    EXPECT_GT(track.nHits, 0.99 * limits::kRows);
    EXPECT_NEAR(track.qpt, qptOf(track.tgl), 4 * innerEnd(track).sigma(kQpt));
    EXPECT_NEAR(track.chi2 / static_cast<float>(track.ndf), 1, 0.1);
  }
}

struct Flight {
  std::vector<gputpc_space_point> points;
  double innerQpt = 0, outerQpt = 0;
};

// A particle of 1 GeV/c in pT from the centre through a TPC with arcs, by the Lorentz force in small steps.
Flight flightThrough(const Chamber& chamber, double phi, double tgl, int charge)
{
  constexpr double kStep = 0.02;
  const double chargeOverP = charge / std::hypot(1, tgl);
  simulation::Vector at{}, along = simulation::Vector{std::cos(phi), std::sin(phi), tgl}.unit();
  Flight flight;
  while (flight.points.size() < chamber.rows.size()) {
    const simulation::Vector next =
        (along + along.cross(chamber.fieldAt(at + along * (kStep / 2))) * (kBending * chargeOverP * kStep)).unit();
    at = at + (along + next) * (kStep / 2);
    along = next;
    if (at.perp() > chamber.rows[flight.points.size()].x) {
      (flight.points.empty() ? flight.innerQpt : flight.outerQpt) = chargeOverP / along.perp();
      flight.points.push_back({static_cast<float>(at.x), static_cast<float>(at.y), static_cast<float>(at.z), -1, -1, 0, 0.02F, 0.02F});
    }
  }
  return flight;
}

TEST(FieldMap, LeavesPtWithoutBiasAtBothEndsInTheFitAndInEachRefit)
{
  const Chamber chamber = Chamber::compact();
  SimulatedFrame frame;
  frame.detector = chamber.description();
  frame.detector.density = 0;
  frame.calibration.bz = static_cast<float>(chamber.bz);
  for (const auto& [phi, tgl, charge] : {std::tuple{0.2, 0.1, 1}, {2., 1., -1}, {4., -1., 1}}) {
    SCOPED_TRACE(tgl);
    const Flight flight = flightThrough(chamber, phi, tgl, charge);
    const Clusters clusters{.points = flight.points};
    Tracker tracker = trackerFor(frame);
    const Result fitted = process(tracker, clusters);
    ASSERT_EQ(fitted.tracks.size(), 1U);
    EXPECT_NEAR(fitted.tracks[0].qpt / flight.innerQpt, 1, 1e-3);
    EXPECT_NEAR(fitted.tracks[0].outerQpt / flight.outerQpt, 1, 1e-3);
    for (const bool general : {false, true}) {
      const double tolerance = general ? 3e-3 : 1e-3; // the general class keeps its tgl in any field
      EXPECT_NEAR(tracker.refit(clusters, fitted.view(), {general, false}).tracks[0].qpt / flight.innerQpt, 1, tolerance);
      EXPECT_NEAR(tracker.refit(clusters, fitted.view(), {general, true}).tracks[0].outerQpt / flight.outerQpt, 1, tolerance);
    }
    SimulatedFrame uniform = frame;
    uniform.detector.fieldMap = {};
    EXPECT_GT(std::abs(reconstruct(uniform, flight.points).tracks.at(0).qpt / flight.innerQpt - 1), 0.01);
  }
}

} // namespace
} // namespace gputpc::test

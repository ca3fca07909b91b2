// Simulated particles in each built-in detector, through the C API.
#include <gtest/gtest.h>

#include <algorithm>

#include "Standalone/Simulation/Cases.h"
#include "gputpc/gputpc.h"

namespace gputpc::simulation {
namespace {

class BuiltInDetector : public testing::TestWithParam<const char*> {
 protected:
  ~BuiltInDetector() override
  {
    api.destroy(tracker);
    api.release_detector(loaded);
  }

  // The host knows only the detector's name, the field and the points' positions.
  void reconstruct(const SimulatedFrame& frame)
  {
    std::vector<gputpc_space_point> points = spacePoints(frame);
    for (gputpc_space_point& point : points) {
      point.sector = point.row = -1;
    }
    const gputpc_clusters clusters{nullptr, 0, nullptr, 0, points.data(), points.size()};
    gputpc_options options = api.default_options();
    options.backend = "CPU";
    gputpc_calibration_v2 calibration = api.default_calibration_v2();
    calibration.base.bz = frame.calibration.bz;
    gputpc_detector_v2 detector{};
    ASSERT_TRUE(api.load_detector(GetParam(), &loaded, &detector) == GPUTPC_OK && api.create(&options, &tracker) == GPUTPC_OK &&
                api.configure_v2(tracker, &detector, &calibration) == GPUTPC_OK && api.process(tracker, &clusters, &found) == GPUTPC_OK)
        << api.last_error();
  }

  const gputpc_api& api = *gputpc_get_api(GPUTPC_API_VERSION);
  gputpc_loaded_detector* loaded = nullptr;
  gputpc_tracker* tracker = nullptr;
  gputpc_tracks found{};
};

TEST_P(BuiltInDetector, GivesEachParticleOneLongTrackWithItsMomentum)
{
  constexpr int kParticles = 40;
  Recipe recipe;
  recipe.chamber = Chamber::load(GetParam());
  recipe.processes.decays = false;
  const double pt = 6e-4 * std::abs(recipe.chamber.bz) * recipe.chamber.rows.back().x; // its circle has twice the detector's radius
  recipe.given.emplace_back();
  for (int i = 0; i < kParticles; i++) {
    recipe.given[0].particles.push_back(primary(pt, 2 * kPi * i / kParticles, 1.4 * (i + 0.5) / kParticles - 0.7, i % 2 == 0 ? 1 : -1));
  }
  const SimulatedFrame frame = simulate(recipe);
  ASSERT_EQ(frame.particles.size(), kParticles);
  ASSERT_NO_FATAL_FAILURE(reconstruct(frame));

  std::vector<int> tracksOf(kParticles);
  for (const gputpc_track& track : std::span(found.tracks, found.nTracks)) {
    if (track.nHits < recipe.chamber.rows.size() / 5) { // the points at a sector's edge lie off their track, and may form a stub
      continue;
    }
    const std::span hits(found.hits + track.firstHit, track.nHits);
    const int32_t particle = frame.labels[hits[hits.size() / 2]][0];
    ASSERT_GE(particle, 0);
    tracksOf[particle]++;
    const auto isOwn = [&](uint32_t hit) { return frame.labels[hit][0] == particle; };
    EXPECT_GT(std::ranges::count_if(hits, isOwn), 0.85 * std::ranges::count(frame.labels, Label{particle, -1})) << particle;
    const TrueParticle& truth = frame.particles[particle];
    EXPECT_NEAR(track.qpt, truth.charge / std::hypot(truth.px, truth.py), 5 * std::sqrt(track.cov[14])) << particle;
    EXPECT_LT(std::sqrt(track.cov[14]) * pt, 0.05) << particle;
  }
  EXPECT_EQ(tracksOf, std::vector(kParticles, 1));
  EXPECT_LE(found.nTracks, kParticles + 2);
}

INSTANTIATE_TEST_SUITE_P(All, BuiltInDetector, testing::Values("alice-run3", "sphenix", "ild", "cepc"));

} // namespace
} // namespace gputpc::simulation

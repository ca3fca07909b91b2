// In a uniform field, an event that is turned, mirrored or shifted in time gives the same tracks, turned, mirrored or shifted.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

using simulation::kPi;

constexpr int kSectors = 9;
constexpr double kRounding = 0.05; // in units of a parameter's error

SimulatedFrame seededFrame(uint64_t seed)
{
  const Spray offCentre{.count = 30, .pt{0.15, 3}, .vertex{0, 0, 12}, .seed = 10 * seed};
  const Spray loopers{.count = 3, .pt{0.08, 0.1}, .eta{0.15, 0.3}, .seed = 10 * seed};
  Recipe recipe = continuous({offCentre, loopers}, 50, Chamber::generic(kSectors, 88));
  recipe.seed = seed;
  SimulatedFrame frame = simulate(recipe);

  // Here a label is the cluster's own number, by which tracks are told apart wherever their clusters go.
  for (int index = 0; simulation::Label & label : frame.labels) {
    label = {index++, -1};
  }
  return frame;
}

std::map<std::vector<int>, gputpc_track> tracksByClusters(const SimulatedFrame& frame)
{
  const Result result = reconstruct(frame);
  std::map<std::vector<int>, gputpc_track> tracks;
  for (const gputpc_track& track : result.tracks) {
    std::vector<int> clusters;
    std::ranges::transform(result.hitsOf(track), std::back_inserter(clusters), [&](uint32_t hit) { return frame.labels[hit][0]; });
    tracks[clusters] = track;
  }
  return tracks;
}

// What a change of the frame does to its tracks.
struct Image {
  Values signs{1, 1, 1, 1, 1};
  double alphaSign = 1, turn = 0, delay = 0;
};

void expectImage(const End& before, const End& after, const Image& image, double shiftInZ)
{
  EXPECT_NEAR(std::remainder(after.alpha - image.alphaSign * before.alpha - image.turn, 2 * kPi), 0, 1e-5);
  EXPECT_NEAR(after.x, before.x, 1e-3);
  for (int i = 0; i < kParameters; i++) {
    EXPECT_NEAR(after.values[i], image.signs[i] * before.values[i], kRounding * before.sigma(i) + (i == kZ ? shiftInZ : 0)) << i;
    EXPECT_NEAR(after.sigma(i), before.sigma(i), kRounding * before.sigma(i)) << i;
  }
}

void expectSymmetry(const std::function<SimulatedFrame(SimulatedFrame)>& change, const Image& image)
{
  for (const uint64_t seed : {1, 2, 3}) {
    SCOPED_TRACE(seed);
    const SimulatedFrame frame = seededFrame(seed);
    const auto before = tracksByClusters(frame), after = tracksByClusters(change(frame));
    ASSERT_GE(before.size(), 30U);
    EXPECT_EQ(after.size(), before.size());
    for (const auto& [clusters, track] : before) {
      ASSERT_TRUE(after.contains(clusters)) << "the track of " << clusters.size() << " clusters with q/pT " << track.qpt;
      const gputpc_track& other = after.at(clusters);
      const double later = other.time0 - image.delay - track.time0;
      EXPECT_NEAR(later, 0, 2. / 64);
      expectImage(innerEnd(track), innerEnd(other), image, std::abs(later) * frame.calibration.driftPerBin);
      expectImage(outerEnd(track), outerEnd(other), image, std::abs(later) * frame.calibration.driftPerBin);
      EXPECT_NEAR(other.chi2, track.chi2, 0.01 * track.chi2);
      EXPECT_NEAR(other.dEdx, track.dEdx, 0.01 * track.dEdx);
      EXPECT_EQ(other.flags, track.flags);
    }
  }
}

// Moves each cluster to another sector, and counts the pads from the other end.
SimulatedFrame mirrored(const SimulatedFrame& frame, const std::function<int(int)>& sectorFor)
{
  return withEachCluster(frame, [&](PlacedCluster& at) {
    at.sector = sectorFor(at.sector);
    at.cluster.pad = (frame.detector.rows[at.row].pads - 1) * 64 - at.cluster.pad;
  });
}

SimulatedFrame delayed(SimulatedFrame frame, uint32_t ticks)
{
  frame.calibration.timeBins += ticks / 64;
  return withEachCluster(frame, [&](PlacedCluster& at) { at.cluster.timeAndFlags += ticks; });
}

TEST(Symmetry, TurningAnEventByOneSectorTurnsItsTracks)
{
  const auto toNextSector = [](PlacedCluster& at) { at.sector = at.sector / kSectors * kSectors + (at.sector + 1) % kSectors; };
  expectSymmetry([&](const SimulatedFrame& frame) { return withEachCluster(frame, toNextSector); }, {.turn = 2 * kPi / kSectors});
}

TEST(Symmetry, ReversingTheFieldReversesTheCharges)
{
  const auto reverse = [](SimulatedFrame frame) {
    frame.calibration.bz *= -1;
    return frame;
  };
  expectSymmetry(reverse, {.signs{1, 1, 1, 1, -1}});
}

TEST(Symmetry, MirroringAnEventInYMirrorsItsTracksAndCharges)
{
  const auto inY = [](int sector) { return sector / kSectors * kSectors + kSectors - 1 - sector % kSectors; };
  expectSymmetry([&](const SimulatedFrame& frame) { return mirrored(frame, inY); }, {.signs{-1, 1, -1, 1, -1}, .alphaSign = -1});
}

TEST(Symmetry, MirroringAnEventInZMirrorsItsTracks)
{
  const auto inZ = [](int sector) { return (sector + kSectors) % (2 * kSectors); };
  expectSymmetry([&](const SimulatedFrame& frame) { return mirrored(frame, inZ); }, {.signs{1, -1, 1, -1, 1}});
}

TEST(Symmetry, ShiftingAFrameInTimeShiftsTime0)
{
  expectSymmetry([](const SimulatedFrame& frame) { return delayed(frame, 79'013); }, {.delay = 79'013 / 64.});
}

TEST(Symmetry, AnOffsetInTheCalibrationUndoesSuchAShift)
{
  const auto offset = [](SimulatedFrame frame) {
    frame.calibration.timeOffset = 300;
    return delayed(frame, 300 * 64);
  };
  expectSymmetry(offset, {});
}

TEST(Symmetry, TheEndOfTheLongestFrameIsFittedAsWellAsItsStart)
{
  const uint32_t bins = limits::kTimeBins - seededFrame(1).calibration.timeBins;
  expectSymmetry([&](const SimulatedFrame& frame) { return delayed(frame, bins * 64); }, {.delay = static_cast<double>(bins)});
}

} // namespace
} // namespace gputpc::test

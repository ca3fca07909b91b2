// Any valid clusters come back from a compressed file, and damage costs only what it touches.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "gputpc/Error.h"
#include "test/tracking/Events.h"

namespace gputpc::test {
namespace {

using File = std::vector<std::byte>;
using Fields = std::array<uint32_t, 7>; // the row among all sectors first

std::vector<Fields> fieldsOf(const Clusters& clusters)
{
  std::vector<Fields> fields;
  for (uint32_t row = 0; row < clusters.nativeInRow.size(); row++) {
    for (const gputpc_cluster& c : clusters.native.subspan(fields.size(), clusters.nativeInRow[row])) {
      fields.push_back({row, c.timeAndFlags, c.pad, c.sigmaTime, c.sigmaPad, c.qMax, c.qTot});
    }
  }
  EXPECT_EQ(fields.size(), clusters.native.size());
  std::ranges::sort(fields);
  return fields;
}

Settings compressing(const char* name = "compress", double value = 1)
{
  Settings settings;
  settings.set("compress", 1), settings.set(name, value);
  return settings;
}

File compressed(const SimulatedFrame& frame, const Settings& settings = compressing())
{
  const Tracks tracks = trackerFor(frame, settings).process(frame.view());
  return {tracks.compressed.bytes.begin(), tracks.compressed.bytes.end()};
}

Restored restored(const File& file, size_t memoryLimit = 0)
{
  return Tracker({.backend = Backend::CPU, .threads = 2, .memoryLimit = memoryLimit}).decompress(file);
}

void expectComesBack(const SimulatedFrame& frame)
{
  const Restored back = restored(compressed(frame));
  EXPECT_THAT(back.damage, testing::IsEmpty());
  EXPECT_TRUE(fieldsOf(back.clusters) == fieldsOf(frame.view()));
}

const SimulatedFrame& withLoopers()
{
  static const SimulatedFrame frame = simulation::simulate(continuous({{.count = 120, .pt{0.07, 1}}, {.count = 40, .seed = 2}}));
  return frame;
}

std::vector<PlacedCluster> noiseIn(const SimulatedFrame& frame, size_t count)
{
  std::mt19937 random(1); // NOLINT(cert-*): a test repeats
  const auto below = [&](size_t end) { return static_cast<uint32_t>(random() % end); };
  std::vector<PlacedCluster> noise;
  while (noise.size() < count) {
    const uint32_t row = below(frame.detector.rows.size()), bits = below(UINT32_MAX);
    noise.push_back({static_cast<int>(below(3)),
                     static_cast<int>(row),
                     {below(size_t{64} * frame.calibration.timeBins) | below(256) << 24,
                      static_cast<uint16_t>(below(size_t{64} * frame.detector.rows[row].pads)), static_cast<uint8_t>(bits),
                      static_cast<uint8_t>(bits >> 8), static_cast<uint16_t>(bits >> 16), static_cast<uint16_t>(below(0x10000))}});
  }
  return noise;
}

TEST(Compression, TracksComeBackInAnyDetector)
{
  expectComesBack(withLoopers());
  expectComesBack(simulation::simulate(simulation::recipeOf("compact", {"dNdEta=20"})));
}

TEST(Compression, NoiseDuplicatesAndNothingComeBack)
{
  const SimulatedFrame& frame = withLoopers();
  expectComesBack(withClusters(frame, {}));
  expectComesBack(withClusters(frame, noiseIn(frame, 1)));
  expectComesBack(withClusters(frame, noiseIn(frame, 20000)));
  std::vector<PlacedCluster> twins = clustersOf(frame);
  for (size_t i = 0, count = twins.size(); i < count; i += 3) {
    twins.push_back(twins[i]);
    twins.back().cluster.qTot += i % 2;
  }
  twins.insert(twins.end(), 700, twins.front());
  expectComesBack(withClusters(frame, twins));
}

TEST(Compression, ReducedPrecisionRoundsChargesAndWidthsOnly)
{
  const auto rounded = [](uint32_t value, int bits, uint32_t most) {
    const uint32_t step = std::max(std::bit_floor(value) >> (bits - 1), 1U), nearest = (value + step / 2) / step * step;
    return nearest > most ? nearest - step : nearest;
  };
  const SimulatedFrame frame = withClusters(withLoopers(), noiseIn(withLoopers(), 5000));
  std::vector<Fields> expected = fieldsOf(frame.view());
  for (auto& [row, time, pad, sigmaTime, sigmaPad, qMax, qTot] : expected) {
    sigmaTime = rounded(sigmaTime, 3, 255), sigmaPad = rounded(sigmaPad, 3, 255);
    qMax = rounded(qMax, 4, 65535), qTot = rounded(qTot, 4, 65535);
  }
  std::ranges::sort(expected);
  EXPECT_TRUE(fieldsOf(restored(compressed(frame, compressing("reducedPrecision"))).clusters) == expected);
}

TEST(Compression, ClustersOnTracksTakeFewBitsAndTheFieldsAddUp)
{
  const SimulatedFrame& frame = withLoopers();
  const CompressedClusters file = trackerFor(frame, compressing()).process(frame.view()).compressed;
  const std::map<std::string, double>& bits = file.bitsOfFields;
  EXPECT_LT(bits.at("row") + bits.at("pad") + bits.at("time"), 17); // without tracks they take 28
  const double all = std::accumulate(bits.begin(), bits.end(), 0., [](double sum, const auto& field) { return sum + field.second; });
  constexpr double kMostFixedBytes = 25000; // the description and the model
  EXPECT_NEAR(static_cast<double>(file.bytes.size()) - all / 8 * frame.view().size(), kMostFixedBytes / 2, kMostFixedBytes / 2);
}

TEST(Compression, DropsOnlyTheClassesThatAreNamed)
{
  const SimulatedFrame& frame = withLoopers();
  const Result all = reconstruct(frame);
  const auto expectDrops = [&](const Settings& settings, const std::function<bool(const gputpc_track&)>& isDropped) {
    std::vector<bool> goes(frame.view().size());
    for (const bool ofDropped : {true, false}) {
      for (const gputpc_track& track : all.tracks) {
        for (const uint32_t hit : isDropped(track) == ofDropped ? all.hitsOf(track) : std::span<const uint32_t>()) {
          goes[hit] = ofDropped;
        }
      }
    }
    size_t index = 0;
    const SimulatedFrame kept = without(frame, [&](const PlacedCluster& /*cluster*/) -> bool { return goes[index++]; });
    const Restored back = restored(compressed(frame, settings));
    EXPECT_GT(back.dropped, 500);
    EXPECT_EQ(back.dropped, std::ranges::count(goes, true));
    EXPECT_TRUE(fieldsOf(back.clusters) == fieldsOf(kept.view()));
  };
  expectDrops(compressing("dropLoopers"), [](const gputpc_track& track) { return (track.flags & GPUTPC_TRACK_LOOPER) != 0; });
  expectDrops(compressing("dropBelowPt", 0.25), [](const gputpc_track& track) { return std::abs(track.qpt) > 4; });
}

TEST(Compression, SlicesAndLittleMemoryChangeNoByte)
{
  const SimulatedFrame& frame = withLoopers();
  const File file = compressed(frame);
  EXPECT_TRUE(compressed(frame, compressing("sliceBins", 300)) == file);
  Tracker tracker = trackerFor(frame, compressing());
  tracker.decompress(file);
  const size_t toRestore = tracker.statistics().peakDeviceBytes;
  EXPECT_TRUE(fieldsOf(restored(file, toRestore * 2 / 3).clusters) == fieldsOf(frame.view()));
  EXPECT_THAT([&] { restored(file, 1000); }, testing::ThrowsMessage<Error>(testing::HasSubstr("not enough memory")));
}

// Flipped, lost and added bytes, anywhere. What comes back is always right, and what does not is named.
TEST(Compression, DamageNeverGivesAWrongCluster)
{
  const File sound = compressed(withLoopers());
  const std::vector<Fields> all = fieldsOf(withLoopers().view());
  Tracker tracker({.backend = Backend::CPU, .threads = 2});
  size_t partlyRestored = 0;
  for (size_t trial = 0; trial < 30; trial++) {
    File file = sound;
    const auto place = file.begin() + static_cast<ptrdiff_t>(file.size() * trial / 30);
    if (trial % 3 == 0) {
      *place ^= std::byte{4};
    } else {
      trial % 3 == 1 ? file.erase(place, place + 9) : file.insert(place, 5, std::byte{1});
    }
    try {
      const Restored back = tracker.decompress(file);
      const std::vector<Fields> some = fieldsOf(back.clusters);
      EXPECT_TRUE(std::ranges::includes(all, some)) << trial;
      EXPECT_EQ(back.damage.empty(), some.size() == all.size()) << trial;
      EXPECT_LE(back.damage.size(), 2) << trial;
      partlyRestored += back.damage.empty() ? 0 : 1;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("head of the event")) << trial;
    }
  }
  EXPECT_GT(partlyRestored, 20);
}

TEST(Compression, SpacePointsAreRefused)
{
  const std::vector<gputpc_space_point> points{{100, 0, 10, -1, -1, 1, 0, 0}};
  EXPECT_THAT([&] { trackerFor(withLoopers(), compressing()).process({.points = points}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("space points")));
}

} // namespace
} // namespace gputpc::test

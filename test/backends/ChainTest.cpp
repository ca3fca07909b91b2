// The whole chain writes the same bytes on every back end, and the same as when hashes.txt was last renewed.
#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <sstream>

#include "test/backends/Backends.h"
#include "test/backends/FixedInputs.h"

namespace gputpc::gpu {
namespace {

std::string hashOf(std::span<const std::byte> bytes) { return fmt::format("{:016x}", XXH64(bytes.data(), bytes.size(), 0)); }

std::string describe(const std::string& name, const TrackingOutput& output)
{
  EXPECT_GT(output.tracks.size(), kParticlesInFixedInput * 3 / 4) << name;
  std::string line = fmt::format("{}: {} tracks {} {}, {} hits {}", name, output.tracks.size(), hashOf(std::as_bytes(output.tracks)),
                                 hashOf(std::as_bytes(output.extras)), output.hits.size(), hashOf(std::as_bytes(output.hits)));
  if (!output.beam.empty()) {
    line += fmt::format(", beam {}, {} vertices {}, residuals {}", hashOf(std::as_bytes(output.beam)), output.vertices.size(),
                        hashOf(std::as_bytes(output.vertices)), hashOf(std::as_bytes(output.residuals)));
  }
  return line + "\n";
}

struct Hashes {
  std::string stages, results; // a line for each
};

void addHashes(GPUReconstruction& rec, const FixedInput& input, Hashes& hashes)
{
  GPUChainTracking chain(rec, input.settings, 0);
  chain.configure(input.detector, input.calibration);
  chain.observeStages([&](const StageBuffer& buffer) {
    hashes.stages += fmt::format("{}, {}, {}: {}\n", input.name, buffer.stage, buffer.name, hashOf(buffer.bytes));
  });
  const std::string observed = describe(input.name, chain.process(input.view()));
  hashes.results += observed;

  // Unobserved, the work is recorded and then replayed.
  chain.observeStages({});
  EXPECT_EQ(describe(input.name, chain.process(input.view())), observed);
  TrackingOutput output = chain.process(input.view());
  EXPECT_EQ(describe(input.name, output), observed);

  for (const bool general : {false, true}) {
    output = chain.refit(input.view(), {.tracks = output.tracks, .hits = output.hits, .extras = output.extras},
                         {.trackParCov = general, .outward = general});
    hashes.results += describe(input.name + (general ? ", refit outward as TrackParCov" : ", refit"), output);
  }
}

void addHashesOfPhysics(GPUReconstruction& rec, FixedInput input, Hashes& hashes)
{
  input.settings.atBeam = input.settings.residuals = 1;
  input.detector.material = {{input.detector.rows.front().x / 2, 0.03F, 0.9F}};
  GPUChainTracking chain(rec, input.settings, 0);
  chain.configure(input.detector, input.calibration);
  const TrackingOutput output = chain.process(input.view());
  EXPECT_FALSE(output.vertices.empty()) << input.name;
  hashes.results += describe(input.name + ", at the beam", output);

  const gputpc_target inside{GPUTPC_TO_RADIUS, input.detector.rows.front().x / 4, {}, {}};
  const std::vector<gputpc_state> carried = chain.carry(Tracks{.tracks = output.tracks, .extras = output.extras}.states(), {&inside, 1});
  hashes.results += fmt::format("{}, carried: {}\n", input.name, hashOf(std::as_bytes(std::span(carried))));
}

Hashes hashesOn(const BackendOptions& options)
{
  GPUReconstruction rec(kernelTable(), options);
  Hashes hashes;
  for (const FixedInput& input : fixedInputs()) {
    addHashes(rec, input, hashes);
    addHashesOfPhysics(rec, input, hashes);
  }
  return hashes;
}

const Hashes& referenceHashes()
{
  const ScopedVariable best("GPUTPC_CPU_VARIANT", "");
  static const Hashes kReference = hashesOn({.type = BackendType::CPU, .threads = 2, .log = {}});
  return kReference;
}

using Chain = OnEveryBackend;
GPUTPC_ON_EVERY_BACKEND(Chain);

TEST_P(Chain, WritesTheSameBytesAsTheCPU)
{
  const Hashes hashes = hashesOn(options());
  ASSERT_NE(hashes.stages, "");
  EXPECT_EQ(hashes.results, referenceHashes().results);
  EXPECT_EQ(hashes.stages, referenceHashes().stages);
}

TEST_P(Chain, ReplaysItsLaunchesWithEachFramesCalibration)
{
  GPUReconstruction rec(kernelTable(), options()), otherRec(kernelTable(), options());
  FixedInput input = fixedInputs().front();
  GPUChainTracking chain(rec, input.settings, 0);
  std::string before;
  for (int32_t frame = 0; frame < 5; frame++) {
    input.calibration.driftPerBin *= 1.001F;
    chain.configure(input.detector, input.calibration);
    GPUChainTracking fresh(otherRec, input.settings, 0);
    fresh.configure(input.detector, input.calibration);
    const std::string found = describe(input.name, chain.process(input.view()));
    EXPECT_EQ(found, describe(input.name, fresh.process(input.view()))) << frame;
    EXPECT_NE(found, std::exchange(before, found));
  }
}

TEST_P(Chain, GivesEachEventOfABatchItsOwnBytes)
{
  GPUReconstruction rec(kernelTable(), options());
  const FixedInput input = fixedInputs().front();
  GPUChainTracking chain(rec, input.settings, 0);
  chain.configure(input.detector, input.calibration);
  const std::string alone = describe(input.name, chain.process(input.view()));
  const std::vector<TrackingOutput> together = chain.processBatch(std::vector(3, input.view()));
  ASSERT_EQ(together.size(), 3U);
  for (const TrackingOutput& output : together) {
    EXPECT_EQ(describe(input.name, output), alone);
    EXPECT_EQ(output.storage.hits, together[0].storage.hits);
  }
}

TEST(StoredHashes, AreThoseOfToday)
{
  if (std::getenv("GPUTPC_RENEW_HASHES") != nullptr) {
    std::ofstream(GPUTPC_STORED_HASHES) << referenceHashes().results;
  }
  std::ostringstream stored;
  stored << std::ifstream(GPUTPC_STORED_HASHES).rdbuf();
  EXPECT_EQ(referenceHashes().results, stored.str()) << "If the tracks were meant to change: cmake --build build --target renew_hashes";
}

} // namespace
} // namespace gputpc::gpu

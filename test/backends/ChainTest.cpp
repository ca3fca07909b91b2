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
  return fmt::format("{}: {} tracks {}, {} hits {}\n", name, output.tracks.size(), hashOf(std::as_bytes(output.tracks)), output.hits.size(),
                     hashOf(std::as_bytes(output.hits)));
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
    output = chain.refit(input.view(), output.tracks, output.hits, {.trackParCov = general, .outward = general});
    hashes.results += describe(input.name + (general ? ", refit outward as TrackParCov" : ", refit"), output);
  }
}

Hashes hashesOn(const BackendOptions& options)
{
  GPUReconstruction rec(kernelTable(), options);
  Hashes hashes;
  for (const FixedInput& input : fixedInputs()) {
    addHashes(rec, input, hashes);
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

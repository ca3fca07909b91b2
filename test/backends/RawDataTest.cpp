// The decoders, the cluster finder, the splines and the compression write the same bytes on every back end, for sound and for damaged
// pages.
#include <fmt/format.h>
#include <xxhash.h>

#include "Chain/GPUChainTracking.h"
#include "Standalone/Simulation/Cases.h"
#include "test/backends/Backends.h"

namespace gputpc::gpu {
namespace {

simulation::SimulatedFrame oneCrowdedSector()
{
  simulation::Recipe recipe;
  recipe.digits = true;
  recipe.given.resize(1);
  for (int i = 0; i < 60; i++) {
    recipe.given[0].particles.push_back(simulation::primary(i % 2 == 0 ? 2 + 0.1 * i : -3, 0.12 + 0.002 * i, 0.1 + 0.005 * (i * 7 % 60)));
  }
  simulation::SimulatedFrame frame = simulation::simulate(recipe);
  frame.detector.response.tail = 0.1F;
  Calibration& calibration = frame.calibration;
  for (size_t pad = 0; pad < size_t{36} * 152 * 138; pad++) {
    calibration.padGain.push_back(0.8F + 0.025F * static_cast<float>(pad % 17));
    calibration.padNoise.push_back(0.9F + 0.1F * static_cast<float>(pad % 3));
    calibration.deadPads.push_back(pad % 97 == 0 ? 1 : 0);
  }
  calibration.splines = {2, 3, {}};
  for (int knot = 0; knot < 36 * 152 * 2 * 3; knot++) {
    const auto across = static_cast<float>(knot / 3 % 2), depth = static_cast<float>(knot % 3 * (knot % 3)) / 4;
    calibration.splines.shifts.insert(calibration.splines.shifts.end(),
                                      {0.1F * depth, 0.05F * across, 0.02F, across, 0.1F, 0, 0.1F, depth, 0, 0.1F, 0, 0, 0, 0, 0.1F, 0});
  }
  return frame;
}

std::string describeRawRuns(const BackendOptions& options)
{
  static const simulation::SimulatedFrame frame = oneCrowdedSector();
  const std::span<const gputpc_digit> digits = frame.view().raw.value_or(RawData{}).digits;
  GPUReconstruction rec(kernelTable(), options);
  GPUChainTracking chain(rec, {}, 0);
  chain.configure(frame.detector, frame.calibration);
  const auto describe = [&](const RawData& raw) {
    const TrackingOutput output = chain.process(raw, {}, {.gapBytes = 4, .spareBytes = 0});
    EXPECT_GT(output.tracks.size(), 30);
    const auto hash = [](auto values) { return XXH64(values.data(), values.size_bytes(), 0); };
    std::string line = fmt::format("{} clusters {} {}, {} tracks {}", output.clusters.size(), hash(output.clusters),
                                   hash(output.clustersInRow), output.tracks.size(), hash(output.tracks));
    const CompressedEvent compressed = output.compressed.value_or(CompressedEvent{});
    const RestoredEvent restored = chain.decompress(compressed.model, compressed.blocks);
    EXPECT_EQ(restored.clusters.size(), output.clusters.size());
    line += fmt::format(", model {}, block {}, restored {}", hash(std::span(compressed.model)), hash(compressed.blocks.at(0).bytes),
                        hash(restored.clusters));
    for (const Omission& omission : output.omissions) {
      line += fmt::format(", {} {}", omission.name, omission.count);
    }
    return line + "\n";
  };
  std::string lines = describe({.digits = digits});
  for (const int version : {1, 3, 4}) {
    simulation::Pages pages = simulation::packPages(frame.detector, digits, frame.calibration.timeBins, version);
    EXPECT_TRUE(lines.starts_with(describe(pages.view()))) << version;
    for (size_t page = 0; page < 60; page += 3) {
      pages.bytes[page * GPUTPC_PAGE_BYTES + 60 + page * 37 % 500] ^= 0x55;
    }
    lines += describe(pages.view());
  }
  return lines;
}

using RawChain = OnEveryBackend;
GPUTPC_ON_EVERY_BACKEND(RawChain);

TEST_P(RawChain, WritesTheSameBytesAsTheCPU)
{
  const std::string lines = describeRawRuns(options());
  EXPECT_NE(lines.find("brokenPages"), std::string::npos);
  const ScopedVariable best("GPUTPC_CPU_VARIANT", "");
  EXPECT_EQ(lines, describeRawRuns({.type = BackendType::CPU, .threads = 2, .log = {}}));
}

} // namespace
} // namespace gputpc::gpu

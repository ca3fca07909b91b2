// The chain's memory: buffers that turn out too small, a limit that is too low, and new calibrations.
#include <gmock/gmock.h>

#include "Chain/GPUKernelTable.h"
#include "Interface/TrackerAccess.h"
#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

TEST(Buffers, EachOneTooSmallGivesTheSameBytes)
{
  const SimulatedFrame frame = simulate(triggered({.pt{0.08, 1}}));
  const Result roomy = reconstruct(frame);
  Tracker allAtOnce = trackerFor(frame);
  const std::vector<std::string> buffers = internal::TrackerAccess::growingBuffers(allAtOnce);
  ASSERT_FALSE(buffers.empty() || roomy.tracks.empty());
  for (const std::string& buffer : buffers) {
    for (const size_t elements : {size_t{1}, roomy.tracks.size() - 1, roomy.tracks.size(), roomy.hits.size() - 1}) {
      Tracker tracker = trackerFor(frame);
      internal::TrackerAccess::setCapacity(tracker, buffer, elements);
      EXPECT_TRUE(process(tracker, frame.view()) == roomy) << elements << ' ' << buffer;
    }
    internal::TrackerAccess::setCapacity(allAtOnce, buffer, 1);
  }
  EXPECT_TRUE(process(allAtOnce, frame.view()) == roomy);
}

TEST(Buffers, TooLittleMemoryIsAnErrorWithTheNeedAndSparesTheNextFrame)
{
  const SimulatedFrame small = simulate(triggered({.count = 5}));
  for (const Recipe& recipe : {triggered({.count = 300}), continuous({{.count = 300}})}) {
    const SimulatedFrame large = simulate(recipe);
    Tracker tracker = trackerFor(large, {}, 1'500'000);
    EXPECT_THAT([&] { tracker.process(large.view()); }, testing::ThrowsMessage<Error>(testing::ContainsRegex("[0-9]{7} bytes are needed")));
    tracker.setCalibration(small.calibration);
    EXPECT_TRUE(process(tracker, small.view()) == reconstruct(small));
  }
}

// The bytes that the memory error of `work` asks for, or 0 if it succeeds.
size_t bytesAskedFor(const std::function<void()>& work)
{
  try {
    work();
    return 0;
  } catch (const Error& error) {
    const std::string message = error.what();
    EXPECT_THAT(message, testing::ContainsRegex("^not enough memory: [a-z ]*[0-9]+ bytes"));
    return std::stoull(message.substr(message.find_first_of("0123456789")));
  }
}

TEST(MemoryError, NamesASizeThatSuffices)
{
  const Spray loopers{.count = 40, .pt{0.04, 0.06}, .eta{0.1, 0.2}, .vertex{120, 0, 0}, .mass = simulation::kElectron};
  const Chamber chamber = Chamber::generic(6, 66);
  const Recipe fullestAtItsEnd = continuous({{.count = 100}, {.count = 20}, {.count = 200}, {.count = 400}}, 900, chamber);
  for (const Recipe& recipe : {triggered({.count = 200}, chamber), triggered(loopers, chamber), fullestAtItsEnd}) {
    const SimulatedFrame frame = simulate(recipe);
    const Result expected = reconstruct(frame);
    for (const int sliceBins : {0, 500}) {
      const Settings settings = Settings().set("sliceBins", sliceBins);
      const size_t asked = bytesAskedFor([&] { trackerFor(frame, settings, 300'000).process(frame.view()); });
      ASSERT_GT(asked, 300'000U);
      Tracker tracker = trackerFor(frame, settings, asked);
      EXPECT_TRUE(process(tracker, frame.view()) == expected);
      EXPECT_LE(tracker.statistics().peakDeviceBytes, asked);
    }
  }
}

// With a correction that moves all clusters along z.
Calibration shiftedBy(float z, int knots, const SimulatedFrame& frame)
{
  Calibration calibration = frame.calibration;
  calibration.correction = {knots, knots, std::vector<float>(frame.clustersInRow.size() * knots * knots * 3)};
  for (size_t i = 2; i < calibration.correction.shifts.size(); i += 3) {
    calibration.correction.shifts[i] = z;
  }
  return calibration;
}

TEST(NewCalibration, ThatIsRefusedLeavesTheOldOneInForce)
{
  SimulatedFrame frame = simulate(triggered({.count = 20}, Chamber::generic(6, 66)));
  frame.calibration = shiftedBy(1, 2, frame);
  Tracker tracker = trackerFor(frame, {}, 2'000'000);
  const Result before = process(tracker, frame.view());
  ASSERT_GE(before.tracks.size(), 19U);

  Calibration tooLarge = shiftedBy(2, 16, frame), faulty = shiftedBy(std::nanf(""), 2, frame);
  tooLarge.bz = faulty.bz = 2;
  EXPECT_GT(bytesAskedFor([&] { tracker.setCalibration(tooLarge); }), 2'000'000U);
  EXPECT_TRUE(process(tracker, frame.view()) == before);
  EXPECT_THROW(tracker.setCalibration(faulty), Error);
  EXPECT_TRUE(process(tracker, frame.view()) == before);
}

TEST(NewCalibration, OfTheSameShapeKeepsTheFramesMemoryAndItsLearntSizes)
{
  SimulatedFrame frame = simulate(triggered({.count = 20}, Chamber::generic(6, 66)));
  gpu::GPUReconstruction rec(gpu::kernelTable(), {.type = gpu::BackendType::CPU, .threads = 1, .timeKernels = true, .log = {}});
  gpu::GPUChainTracking chain(rec, {}, 0);
  const auto runsOfFrame = [&] {
    rec.resetStatistics();
    const gpu::TrackingOutput output = chain.process({frame.clusters, frame.clustersInRow, {}});
    EXPECT_TRUE(Result({.tracks = output.tracks, .hits = output.hits, .extras = output.extras}, frame.clusters.size()) ==
                reconstruct(frame));
    const std::vector<gpu::KernelTime> times = rec.kernelTimes();
    const auto conversion = std::ranges::find(times, "convertClusters", &gpu::KernelTime::name);
    return conversion != times.end() ? conversion->launches : 0;
  };
  chain.configure(frame.detector, frame.calibration = shiftedBy(1, 2, frame));
  chain.setCapacity("tracks", 1);
  ASSERT_GT(runsOfFrame(), 1U);
  const size_t bytes = rec.arenaBytes();

  frame.calibration = shiftedBy(-1, 2, frame);
  frame.calibration.bz *= 1.01F;
  frame.calibration.driftPerBin *= 1.01F;
  chain.configure(frame.detector, frame.calibration);
  EXPECT_EQ(rec.arenaBytes(), bytes);
  EXPECT_EQ(runsOfFrame(), 1U);
  EXPECT_EQ(rec.arenaBytes(), bytes);

  chain.configure(frame.detector, frame.calibration = shiftedBy(1, 3, frame));
  EXPECT_LT(rec.arenaBytes(), bytes / 2) << "a larger map may need the frame's room";
  EXPECT_EQ(runsOfFrame(), 1U);
}

} // namespace
} // namespace gputpc::test

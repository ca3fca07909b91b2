// Memory, copies, scans, launches and graphs, on every back end.
#include <thread>

#include "Chain/GPUKernelIds.h"
#include "test/backends/Buffers.h"

namespace gputpc::gpu {
namespace {

using testing::ElementsAre;

using Dispatcher = OnEveryBackend;
GPUTPC_ON_EVERY_BACKEND(Dispatcher);

TEST_P(Dispatcher, ScansAnyLength)
{
  GPUReconstruction rec(kernelTable(), options());
  for (const uint32_t count : {0, 1, 2, 255, 2047, 2048, 2049, 70'001, 2'500'003}) {
    expectScanWorks(rec, count);
  }
}

TEST_P(Dispatcher, FillsAndCopiesPartsOfBuffers)
{
  GPUReconstruction rec(kernelTable(), options());
  const auto buffer = upload(rec, 2, {1, 2, 3, 4, 5});
  const auto pinned = rec.allocatePinned(sizeof(uint32_t));
  std::fill_n(pinned.get(), sizeof(uint32_t), std::byte{7});
  rec.copyToDevice(buffer.slice(4, 1), reinterpret_cast<const uint32_t*>(pinned.get()), 1);
  rec.fill(buffer.slice(1, 2), 0xab);
  rec.fill(Span<uint8_t>{reinterpret_cast<uint8_t*>(buffer.data) + 1, 2, buffer.arena}, 0xff);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0x00ffff01, 0xabababab, 0xabababab, 4, 0x07070707));

  const Values own = randomValues(5);
  rec.pin(own.data(), own.size() * sizeof(uint32_t));
  rec.copyToDevice(buffer, own.data(), own.size());
  EXPECT_EQ(download(rec, buffer), own);
  rec.unpin(own.data());
}

TEST_P(Dispatcher, OrdersACopyAsideBetweenEarlierWorkAndItsWait)
{
  GPUReconstruction rec(kernelTable(), options());
  const Values values{1, 2, 3};
  const auto buffer = allocate<uint32_t>(rec, 0, values.size());
  rec.fill(buffer, 0xff);
  rec.copyToDeviceAside(buffer, values.data(), values.size());
  rec.awaitAside();
  rec.exclusiveScan(buffer);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0, 1, 3));
}

TEST_P(Dispatcher, LaunchesKernelsOnSpansOfSeveralArenas)
{
  GPUReconstruction rec(kernelTable(), options());
  const GPUScanKernel::Args args{upload(rec, 1, {9, 1, 2, 3, 4, 5}).slice(1, 5), upload(rec, 3, {0, 0, 0})};
  const LaunchGrid grid{3, true};
  EXPECT_THAT([&] { rec.runKernel<GPUScanKernel>(grid, args); }, failsWith("before useParam"));
  rec.useParam(allocate<GPUParam>(rec, 0, 1));
  rec.runKernel<GPUScanKernel, GPUScanKernel::kSumStretches>(grid, args);
  EXPECT_THAT(download(rec, args.stretchSums), ElementsAre(1 + 2, 3 + 4, 5));
  rec.runKernel<GPUScanKernel, GPUScanKernel::kScanStretches>(grid, args);
  EXPECT_THAT(download(rec, args.values), ElementsAre(0, 1, 3, 6, 10));
  EXPECT_GE(rec.workers<GPUScanKernel>(grid), 3);
}

TEST_P(Dispatcher, ReplaysWorkOnNewData)
{
  GPUReconstruction rec(kernelTable(), options());
  auto buffer = upload(rec, 0, {1, 2, 3, 4});
  const auto work = [&] {
    rec.fill(buffer.slice(0, 1), 0);
    rec.exclusiveScan(buffer);
  };
  rec.runReplayable(1, work);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0, 0, 2, 5));
  rec.runReplayable(1, work);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0, 0, 0, 2));

  EXPECT_THAT([&] { rec.runReplayable(2, [&] { rec.synchronize(); }); }, failsWith("cannot be part of replayable work"));
  buffer = upload(rec, 0, {1, 1, 1, 1, 1});
  rec.runReplayable(1, work);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0, 0, 1, 2, 3));
}

TEST_P(Dispatcher, SurvivesAFailedAllocation)
{
  GPUReconstruction rec(kernelTable(), options());
  const auto kept = upload(rec, 0, {1, 2});
  EXPECT_THAT([&] { rec.resizeArena(1, 1'000'000'000'000'000); }, failsWith("1000000000000000 bytes (1000000000000008 in all)"));
  EXPECT_THAT([&] { rec.allocatePinned(1'000'000'000'000'000); }, failsWith("1000000000000000 bytes of host memory"));
  EXPECT_EQ(rec.arenaBytes(), 8);
  EXPECT_THAT(download(rec, kept), ElementsAre(1, 2));
  expectScanWorks(rec, 10'001);
}

TEST_P(Dispatcher, RunsInstancesSideBySide)
{
  std::vector<std::jthread> threads;
  for (const uint32_t count : {50'000, 60'001, 70'002}) {
    threads.emplace_back([count] {
      GPUReconstruction rec(kernelTable(), options());
      expectScanWorks(rec, count);
    });
  }
}

TEST(DispatcherChecks, RefusesBuffersOutsideTheirArena)
{
  GPUReconstruction rec(kernelTable(), {.type = BackendType::CPU, .log = {}});
  const auto buffer = upload(rec, 0, {1, 2, 3});
  EXPECT_THAT([&] { rec.fill(buffer.slice(1, 3), 0); }, failsWith("outside arena 0"));
  EXPECT_THAT([&] { rec.exclusiveScan({buffer.data, 3, 1}); }, failsWith("outside arena 1"));
}

TEST(DispatcherChecks, CountsMemoryAndLaunches)
{
  GPUReconstruction rec(kernelTable(), {.type = BackendType::CPU, .timeKernels = true, .log = {}});
  rec.resizeArena(1, 1000);
  rec.resizeArena(1, 0);
  const auto buffer = allocate<uint32_t>(rec, 0, 10);
  rec.fill(buffer, 0);
  rec.fill(buffer, 1);
  EXPECT_EQ(rec.peakArenaBytes(), 1000);
  ASSERT_EQ(rec.kernelTimes().size(), 1);
  EXPECT_EQ(rec.kernelTimes()[0].name, "fill");
  EXPECT_EQ(rec.kernelTimes()[0].launches, 2);
  rec.resetStatistics();
  EXPECT_EQ(rec.peakArenaBytes(), 40);
  EXPECT_TRUE(rec.kernelTimes().empty());
}

} // namespace
} // namespace gputpc::gpu

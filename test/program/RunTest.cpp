// The parts of `gputpc run` that a machine without GPUs cannot show from outside.
#include <gtest/gtest.h>

#include <latch>

#include "Standalone/Program/Console.h"
#include "Standalone/Program/run/Instances.h"
#include "Standalone/Program/run/Placement.h"

namespace gputpc::program {
namespace {

// Two cards, which OpenCL offers too, on its second platform.
Node nodeWithTwoGPUs()
{
  const auto gpu = [](Backend backend, int platform, int index) { return Device{backend, platform, index, "card", 0, true}; };
  return {.backends = {{Backend::CPU, {Device{}}, ""},
                       {Backend::CUDA, {gpu(Backend::CUDA, 0, 0), gpu(Backend::CUDA, 0, 1)}, ""},
                       {Backend::HIP, {}, "no driver"},
                       {Backend::OCL, {{Backend::OCL, 0, 0, "processor", 0, false}, gpu(Backend::OCL, 1, 0), gpu(Backend::OCL, 1, 1)}, ""}},
          .cores = 12,
          .coresOfRank = 12};
}

Placement placeOf(const Options& wanted, int rankOnNode, int ranksOnNode)
{
  return placeOnNode(wanted, {.rank = 7, .ranks = 16, .rankOnNode = rankOnNode, .ranksOnNode = ranksOnNode}, nodeWithTwoGPUs());
}

TEST(Placement, RanksTakeTheirNodesGPUsInTurn)
{
  for (int rank = 0; rank < 4; rank++) {
    EXPECT_EQ(placeOf({}, rank, 4).options.backend, Backend::CUDA);
    EXPECT_EQ(placeOf({}, rank, 4).options.device, rank % 2);
  }
  EXPECT_TRUE(placeOf({}, 0, 4).sharesDevice);
  EXPECT_FALSE(placeOf({}, 0, 2).sharesDevice);
  EXPECT_EQ(placeOf({.backend = Backend::OCL}, 0, 2).options.platform, 1);
}

TEST(Placement, TheUsersChoiceStands)
{
  EXPECT_EQ(placeOf({.device = 0}, 1, 2).options.device, 0);
  EXPECT_EQ(placeOf({.backend = Backend::HIP}, 1, 2).options.backend, Backend::HIP);
  EXPECT_EQ(placeOf({.backend = Backend::CPU, .threads = 5}, 1, 2).options.threads, 5);
}

TEST(Placement, RanksShareTheCores)
{
  unsetenv("OMP_NUM_THREADS");
  EXPECT_EQ(placeOf({.backend = Backend::CPU}, 1, 4).options.threads, 3);
  EXPECT_EQ(placeOf({.backend = Backend::CPU}, 1, 24).options.threads, 1);
}

TEST(Placement, RanksOnTheCPUShareTheJobsMemory)
{
  Node node = nodeWithTwoGPUs();
  node.memoryBytes = 8000;
  const RankPlace place{.rank = 0, .ranks = 4, .rankOnNode = 0, .ranksOnNode = 4};
  EXPECT_EQ(placeOnNode({.backend = Backend::CPU}, place, node).options.memoryLimit, 2000);
  EXPECT_EQ(placeOnNode({.backend = Backend::CPU, .memoryLimit = 5000}, place, node).options.memoryLimit, 5000);
  EXPECT_EQ(placeOnNode({}, place, node).options.memoryLimit, 0);
}

TEST(Instances, TwoWorkAtOnceAndOutliveAFailure)
{
  Instances instances({.backend = Backend::CPU}, {}, [](const Device&) { return InstancePlan{2}; });
  EXPECT_THROW(instances.run(0, [](Tracker&) { throw Error("a bad event"); }), Error);

  std::latch bothAreWorking(2);
  const auto meet = [&] {
    const Tracker* used = nullptr;
    instances.run(0, [&](Tracker& tracker) {
      used = &tracker;
      bothAreWorking.arrive_and_wait();
    });
    return used;
  };
  std::future<const Tracker*> other = std::async(std::launch::async, meet);
  const Tracker* own = meet();
  EXPECT_NE(own, other.get());
}

TEST(Instances, OnlyAGPUWithRoomGetsTwo)
{
  const auto planFor = [](size_t bytes, bool isGPU) { return automaticPlan({.name = "", .memoryBytes = bytes, .isGPU = isGPU}); };
  constexpr size_t kGB = 1'000'000'000, kTimeFrameClusters = 87'000'000;
  EXPECT_EQ(planFor(80 * kGB, false).count, 1);
  EXPECT_EQ(planFor(1 * kGB, true).count, 1);
  EXPECT_EQ(planFor(16 * kGB, true).count, 2);
  EXPECT_LT(planFor(16 * kGB, true).mostClusters, kTimeFrameClusters);
  EXPECT_GT(planFor(80 * kGB, true).mostClusters, kTimeFrameClusters);
}

TEST(Instances, AnEventThatFailsOnTheSecondIsRunAgainOnTheFirst)
{
  Instances instances({.backend = Backend::CPU}, {}, [](const Device&) { return InstancePlan{2, 100}; });
  std::latch firstIsBusy(1), secondHasFailed(1);
  const std::jthread occupier([&] {
    instances.run(1, [&](Tracker&) {
      firstIsBusy.count_down();
      secondHasFailed.wait();
    });
  });
  firstIsBusy.wait();
  std::vector<bool> ranOnFirst;
  instances.run(1, [&](Tracker& tracker) {
    ranOnFirst.push_back(&tracker == &instances.first());
    if (!ranOnFirst.back()) {
      secondHasFailed.count_down();
      throw Error("out of device memory");
    }
  });
  EXPECT_EQ(ranOnFirst, std::vector({false, true}));
}

TEST(Progress, ALogGetsPlainLinesEverMoreRarely)
{
  testing::internal::CaptureStderr(); // no terminal
  testing::internal::CaptureStdout();
  Console console;
  for (const double seconds : {0.5, 1., 1.5, 2., 3., 2000., 2030., 2060., 8000.}) {
    console.progress(seconds / 8000, seconds);
  }
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "0% done, 2:13:19 left\n0% done, 2:13:18 left\n25% done, 1:40:00 left\n25% done, 1:39:00 left\n");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

} // namespace
} // namespace gputpc::program

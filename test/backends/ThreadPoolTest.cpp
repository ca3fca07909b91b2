#include "Backends/CPU/ThreadPool.h"

#include <atomic>
#include <cfenv>
#include <thread>

#include "test/backends/Backends.h"

namespace gputpc::gpu {
namespace {

TEST(ThreadPool, RunsEachTaskOnceWhetherItsThreadsSpinOrSleep)
{
  for (const auto& [threads, policy] : {std::pair{1, ""}, {2, ""}, {2, "passive"}, {9, ""}}) {
    const ScopedVariable variable("OMP_WAIT_POLICY", policy);
    ThreadPool pool(threads);
    for (int32_t round = 0; round < 5000; round++) {
      std::vector<int32_t> calls(round % 41);
      pool.forEach(static_cast<int32_t>(calls.size()), [&](int32_t index) { calls.at(index)++; });
      ASSERT_THAT(calls, testing::Each(1)) << threads << " threads";
    }
  }
}

// No task ends before all have begun, so each has a thread to itself.
TEST(ThreadPool, WakesAllItsThreadsWhichRoundToNearest)
{
  constexpr int32_t kThreads = 5;
  const ScopedVariable policy("OMP_WAIT_POLICY", "passive");
  std::fesetround(FE_UPWARD);
  ThreadPool pool(kThreads);
  std::fesetround(FE_TONEAREST);
  for (int32_t round = 0; round < 20; round++) {
    std::atomic<int32_t> begun = 0;
    pool.forEach(kThreads, [&](int32_t /*index*/) {
      EXPECT_EQ(std::fegetround(), FE_TONEAREST);
      for (begun++; begun < kThreads;) {
        std::this_thread::yield();
      }
    });
  }
}

} // namespace
} // namespace gputpc::gpu

// A number for whose change threads can wait. They spin at first, because waking a thread takes longer than many a launch.
#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>

namespace gputpc::gpu {

// std::atomic's own wait cannot be told how long to spin, nor how many threads to wake.
class alignas(64) WatchedCounter {
 public:
  uint32_t value() const { return mValue; }

  // Adds one, and wakes at most that many of the threads that sleep.
  void advance(int32_t threads)
  {
    mValue++;
    if (mSleepers > 0) {
      syscall(SYS_futex, &mValue, FUTEX_WAKE_PRIVATE, threads);
    }
  }

  void awaitChange(uint32_t seen, std::chrono::microseconds spin)
  {
    const auto end = std::chrono::steady_clock::now() + spin;
    while (std::chrono::steady_clock::now() < end) {
      for (int32_t i = 0; i < kLooksPerYield; i++) {
        if (mValue != seen) {
          return;
        }
        relax();
      }
      sched_yield(); // on a crowded machine, the thread that is awaited may need this core
    }
    mSleepers++;
    while (mValue == seen) {
      syscall(SYS_futex, &mValue, FUTEX_WAIT_PRIVATE, seen, nullptr);
    }
    mSleepers--;
  }

 private:
  static constexpr int32_t kLooksPerYield = 256;

  static void relax()
  {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }

  std::atomic<uint32_t> mValue{0}, mSleepers{0};
};

} // namespace gputpc::gpu

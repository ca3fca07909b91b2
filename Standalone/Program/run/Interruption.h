// Ctrl-C, and the SIGTERM of a batch system, end the program at once: nothing waits for a kernel.
#pragma once

#include <functional>
#include <shared_mutex>
#include <thread>

namespace gputpc::program {

class Interruption {
 public:
  // Create it before any other thread. `lastWords` runs in a thread of its own, just before the signal takes its course.
  explicit Interruption(std::function<void()> lastWords);
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  // Holding this delays the end by a moment, so that a result that is being written leaves no temporary files.
  [[nodiscard]] std::shared_lock<std::shared_timed_mutex> delay() { return std::shared_lock(mWriting); }

 private:
  void watch(const std::stop_token& stop);

  std::function<void()> mLastWords;
  std::shared_timed_mutex mWriting;
  std::jthread mWatcher;
};

} // namespace gputpc::program

// Turns frames into the events that are asked for.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/run/Outcome.h"
#include "gputpc/Frame.h"

namespace gputpc::program {

// The indices of the events that -s and -n choose. Throws if there is none.
std::vector<size_t> chosenEvents(const Frame& frame, const Task& task);

struct Job {
  Outcome outcome;            // so far
  std::optional<Frame> frame; // none if it cannot be opened, and the outcome is final
  size_t eventIndex = 0;
  std::optional<size_t> smallSize{}; // a bound on its clusters, if it is small enough for a batch
};

// How small events are handed out.
struct BatchPlan {
  size_t largestEvent = 0, mostClusters = 0, mostEvents = 1;
};

// Several threads take jobs from it. One that finds no event waiting opens the next frame, while others may open theirs.
class EventQueue {
 public:
  using FrameSource = std::function<std::optional<size_t>()>;

  EventQueue(const RunRequest& request, FrameSource nextFrame, const BatchPlan& plan);

  // One job, or several small ones. None when all have been given out.
  // With `onlySmall` it neither takes a large one nor opens frames among large ones, which would cost memory.
  std::vector<Job> take(bool onlySmall);

 private:
  void openNext(std::unique_lock<std::mutex>& lock);
  std::vector<Job> open(size_t frameIndex) const;

  const RunRequest& mRequest;
  std::vector<std::string> mNames;
  FrameSource mNextFrame;
  BatchPlan mPlan;

  std::mutex mMutex;
  std::condition_variable mChanged;
  std::deque<Job> mWaiting;
  int mOpening = 0;
  bool mFramesLeft = true, mLastWasSmall = false;
};

} // namespace gputpc::program

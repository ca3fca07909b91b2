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
};

// Several threads take jobs from it. One that finds no event waiting opens the next frame, while others may open theirs.
class EventQueue {
 public:
  using FrameSource = std::function<std::optional<size_t>()>;

  EventQueue(const RunRequest& request, FrameSource nextFrame);

  // None when all have been given out.
  std::optional<Job> take();

 private:
  std::vector<Job> open(size_t frameIndex) const;

  const RunRequest& mRequest;
  std::vector<std::string> mNames;
  FrameSource mNextFrame;

  std::mutex mMutex;
  std::condition_variable mOpened;
  std::deque<Job> mWaiting;
  int mOpening = 0;
  bool mFramesLeft = true;
};

} // namespace gputpc::program

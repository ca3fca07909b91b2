#include "Standalone/Program/run/EventQueue.h"

#include <fmt/format.h>

#include "Standalone/Program/Console.h"
#include "Standalone/Program/run/EarlierResults.h"

namespace gputpc::program {

std::vector<size_t> chosenEvents(const Frame& frame, const Task& task)
{
  const int64_t first = task.firstEvent.value_or(std::numeric_limits<int64_t>::min());
  std::vector<size_t> chosen;
  for (size_t index = 0; index < frame.eventCount() && chosen.size() < task.mostEvents; index++) {
    if (frame.eventNumber(index).value_or(0) >= first) {
      chosen.push_back(index);
    }
  }
  if (chosen.empty()) {
    throw Error(fmt::format("{}: -s asks for event {}, but the last is {}", frame.folder().string(), first,
                            frame.eventNumber(frame.eventCount() - 1).value_or(0)));
  }
  task.collisions.checkFit(frame, chosen.size());
  return chosen;
}

EventQueue::EventQueue(const RunRequest& request, FrameSource nextFrame)
    : mRequest(request), mNames(internal::resultNames(request.task.frames)), mNextFrame(std::move(nextFrame))
{
}

std::optional<Job> EventQueue::take()
{
  std::unique_lock lock(mMutex);
  while (mWaiting.empty() && mFramesLeft) {
    mOpening++;
    lock.unlock();
    const std::optional<size_t> frame = mNextFrame();
    const std::vector<Job> jobs = frame ? open(*frame) : std::vector<Job>{};
    lock.lock();
    mOpening--;
    mFramesLeft = mFramesLeft && frame.has_value();
    mWaiting.insert(mWaiting.end(), jobs.begin(), jobs.end());
    mOpened.notify_all();
  }
  mOpened.wait(lock, [&] { return !mWaiting.empty() || mOpening == 0; });
  if (mWaiting.empty()) {
    return std::nullopt;
  }
  Job job = std::move(mWaiting.front());
  mWaiting.pop_front();
  return job;
}

std::vector<Job> EventQueue::open(size_t frameIndex) const
{
  Outcome outcome;
  outcome.frame = frameIndex;
  outcome.name = mNames[frameIndex];
  std::optional<Frame> frame;
  std::vector<Job> jobs;
  try {
    const std::vector<size_t> events =
        chosenEvents(frame.emplace(mRequest.task.frames[frameIndex], mRequest.task.calibration), mRequest.task);
    for (const size_t index : events) {
      jobs.push_back({outcome, frame, index});
      jobs.back().outcome.event = frame->eventNumber(index);
      jobs.back().outcome.shareOfFrame = 1 / static_cast<double>(events.size());
    }
  } catch (const std::exception& failure) {
    outcome.status = Outcome::Status::Failed;
    outcome.error = causeOf(failure);
    jobs = {{outcome, std::nullopt}};
  }
  retireResultsOfAbsentEvents(mRequest, frame, jobs.front().outcome);
  return jobs;
}

} // namespace gputpc::program

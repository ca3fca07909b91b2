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

EventQueue::EventQueue(const RunRequest& request, FrameSource nextFrame, const BatchPlan& plan)
    : mRequest(request), mNames(internal::resultNames(request.task.frames)), mNextFrame(std::move(nextFrame)), mPlan(plan)
{
}

std::vector<Job> EventQueue::take(bool onlySmall)
{
  std::vector<Job> jobs;
  std::unique_lock lock(mMutex);
  for (size_t clusters = 0; jobs.empty() || (jobs.back().smallSize && jobs.size() < mPlan.mostEvents && clusters < mPlan.mostClusters);) {
    const bool takesAny = !onlySmall && jobs.empty();
    if (!mWaiting.empty() && (takesAny || mWaiting.front().smallSize)) {
      clusters += jobs.emplace_back(std::move(mWaiting.front())).smallSize.value_or(0);
      mWaiting.pop_front();
      mChanged.notify_all();
    } else if (mWaiting.empty() && mFramesLeft && (takesAny || mLastWasSmall)) {
      openNext(lock);
    } else if (!jobs.empty() || (mWaiting.empty() && !mFramesLeft && mOpening == 0)) {
      break;
    } else {
      mChanged.wait(lock);
    }
  }
  return jobs;
}

void EventQueue::openNext(std::unique_lock<std::mutex>& lock)
{
  mOpening++;
  lock.unlock();
  const std::optional<size_t> frame = mNextFrame();
  const std::vector<Job> jobs = frame ? open(*frame) : std::vector<Job>{};
  lock.lock();
  mOpening--;
  mFramesLeft = mFramesLeft && frame.has_value();
  mLastWasSmall = !jobs.empty() && jobs.back().smallSize.has_value();
  mWaiting.insert(mWaiting.end(), jobs.begin(), jobs.end());
  mChanged.notify_all();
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
      // A lone event is better off with all threads and pinned memory.
      const bool isAlone = mNames.size() == 1 && events.size() == 1;
      if (const auto size = isAlone ? std::nullopt : internal::mostClustersIn(*frame, index); size && *size < mPlan.largestEvent) {
        jobs.back().smallSize = size;
      }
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

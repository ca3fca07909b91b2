#include "Standalone/Program/run/EventQueue.h"

#include <fmt/format.h>

#include "IO/Results.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/run/Resume.h"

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
  try {
    const Frame frame(mRequest.task.frames[frameIndex]);
    const std::vector<size_t> events = chosenEvents(frame, mRequest.task);
    std::vector<Job> jobs(events.size(), {outcome, frame});
    for (size_t i = 0; i < events.size(); i++) {
      jobs[i].eventIndex = events[i];
      jobs[i].outcome.event = frame.eventNumber(events[i]);
      jobs[i].outcome.shareOfFrame = 1 / static_cast<double>(events.size());
    }
    if (mRequest.resume) {
      skipFinished(frame, jobs);
    }
    return jobs;
  } catch (const std::exception& failure) {
    outcome.status = Outcome::Status::Failed;
    outcome.error = causeOf(failure);
    return {{outcome, std::nullopt}};
  }
}

void EventQueue::skipFinished(const Frame& frame, std::vector<Job>& jobs) const
{
  const FinishedResults finished(frame, mRequest);
  for (Job& job : jobs) {
    if (finished.contain(internal::resultFolder(mRequest.output, job.outcome.name, job.outcome.event))) {
      job.outcome.status = Outcome::Status::Skipped;
      job.frame.reset();
    }
  }
}

} // namespace gputpc::program

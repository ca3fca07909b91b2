// `gputpc run`.
#include <fmt/format.h>

#include <algorithm>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/Folders.h"
#include "Standalone/Program/run/Launcher.h"
#include "Standalone/Program/run/Placement.h"
#include "Standalone/Program/run/Ranks.h"
#include "Standalone/Program/run/Report.h"
#include "Standalone/Program/run/Worker.h"
#include "gputpc/internal.h"

namespace gputpc::program {

namespace {

// Prints the outcomes as they arrive from any thread, and keeps them for the report.
class Ledger {
 public:
  Ledger(const RunRequest& request, Console& console) : mRequest(request), mConsole(console) {}

  void start(size_t frames)
  {
    const std::scoped_lock lock(mMutex);
    mFrames = static_cast<double>(frames);
    mStopwatch.emplace();
  }

  void add(const Outcome& outcome)
  {
    const std::scoped_lock lock(mMutex);
    if (!mStopwatch) {
      return;
    }
    mSummary.add(outcome);
    if (!mRequest.report.empty()) {
      mOutcomes.push_back(outcome);
    }
    if (outcome.status == Outcome::Status::Failed) {
      mConsole.error(describe(outcome));
    } else {
      mConsole.print(describe(outcome));
    }
    for (const std::string& warning : describeWarnings(outcome)) {
      mConsole.error(warning);
    }
    // Skipped events took little time, so they tell nothing about the time left.
    mFramesSkipped += outcome.status == Outcome::Status::Skipped ? outcome.shareOfFrame : 0;
    const double toDo = mFrames - mFramesSkipped;
    mConsole.progress(toDo > 0 ? (mSummary.framesFinished - mFramesSkipped) / toDo : 1, mStopwatch->seconds());
  }

  // Does nothing unless it has been started.
  ExitCode close(bool interrupted)
  {
    const std::scoped_lock lock(mMutex);
    if (!mStopwatch) {
      return kSuccess;
    }
    mSummary.seconds = mStopwatch->seconds();
    mSummary.interrupted = interrupted;
    mStopwatch.reset();
    mConsole.progress(1, mSummary.seconds);
    if (interrupted) {
      const char* advice = mRequest.output.empty() ? "" : "; --resume goes on from there";
      mConsole.error(fmt::format("interrupted after {}{}", counted(mSummary.done, "event"), advice));
    } else if (mSummary.done + mSummary.skipped + mSummary.failed > 1 && !mRequest.isBenchmark()) {
      mConsole.print(describe(mSummary));
    }
    return saveReport() && mSummary.failed == 0 ? kSuccess : kFailure;
  }

 private:
  bool saveReport()
  {
    try {
      if (!mRequest.report.empty()) {
        writeReport(mRequest, mOutcomes, mSummary);
      }
      return true;
    } catch (const std::exception& failure) {
      mConsole.error(causeOf(failure));
      return false;
    }
  }

  const RunRequest& mRequest;
  Console& mConsole;
  std::mutex mMutex;
  std::optional<Stopwatch> mStopwatch;
  Summary mSummary;
  double mFrames = 0, mFramesSkipped = 0;
  std::vector<Outcome> mOutcomes;
};

void prepareFolders(const RunRequest& request)
{
  if (!request.output.empty()) {
    createWritableFolder(request.output);
  }
  if (!request.report.empty() && !internal::isStream(request.report)) {
    checkMayWriteReport(request.report);
    createWritableFolder(std::filesystem::absolute(request.report).parent_path());
  }
}

std::string describeChoice(const RunRequest& request, const RankPlace& place, const Device& device)
{
  const std::string who = place.ranks > 1 ? fmt::format("Rank {} of {} runs", place.rank, place.ranks) : "Running";
  return fmt::format("{} on {}{}{}", who, describe(device), request.task.options.backend == Backend::Auto ? ", chosen by AUTO" : "",
                     request.output.empty() ? "; without --output, no tracks are written" : "");
}

InstancePlan instancePlan(const RunRequest& request, const Placement& placement, const Device& device)
{
  if (request.isBenchmark()) {
    return {};
  }
  if (request.instances) {
    return {*request.instances};
  }
  return placement.sharesDevice || placement.options.memoryLimit > 0 ? InstancePlan{} : automaticPlan(device);
}

// One for each instance, and more to read and write meanwhile. A rank reads less far ahead, to leave frames to free ranks.
int workerCount(const RunRequest& request, const RankPlace& place, const Instances& instances)
{
  if (request.isBenchmark()) {
    return 1;
  }
  if (place.ranks > 1) {
    return instances.count() + 1;
  }
  return instances.count() + (instances.device().isGPU ? 4 : 2);
}

} // namespace

ExitCode run(RunRequest request)
{
  Console console;
  const RankPlace srunPlace = joinSrun(request, console);
  Ledger ledger(request, console);
  Interruption interruption([&] { ledger.close(true); });
  prepareFolders(request);
  Ranks ranks(request.task.frames, srunPlace);
  EventQueue queue(request, [&] { return ranks.nextFrame(); });

  Placement placement = placeHere(request.task.options, ranks.place());
  placement.options.log = [&](const std::string& message) {
    if (!message.starts_with(kWarningPrefix)) { // those come with their event's outcome
      console.print(message);
    }
  };
  Instances instances(placement.options, request.task.settings,
                      [&](const Device& device) { return instancePlan(request, placement, device); });
  console.print(describeChoice(request, ranks.place(), instances.device()));

  const auto work = [&] {
    Worker worker(request, instances, interruption);
    while (std::optional<Job> job = queue.take()) {
      ranks.deliver(worker.process(std::move(*job)));
    }
  };
  const auto workInThreads = [&] {
    std::vector<std::future<void>> workers(workerCount(request, ranks.place(), instances));
    std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
    std::ranges::for_each(workers, &std::future<void>::get);
  };
  if (ranks.collects()) {
    ledger.start((request.task.frames.size() + srunPlace.ranks - 1 - srunPlace.rank) / srunPlace.ranks);
  }
  ranks.share(workInThreads, [&](const Outcome& outcome) { ledger.add(outcome); });
  return ledger.close(false);
}

} // namespace gputpc::program

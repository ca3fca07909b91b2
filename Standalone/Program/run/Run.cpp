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

// A batch must fill a GPU. On a CPU it must fill the lanes of one core, and stay in its cache.
BatchPlan batchPlan(const RunRequest& request, const Device& device)
{
  if (request.isBenchmark()) {
    return {};
  }
  const auto mostEvents = static_cast<size_t>(request.task.refit ? 1 : request.batch);
  return device.isGPU ? BatchPlan{500'000, 1'500'000, mostEvents} : BatchPlan{100'000, 100'000, mostEvents};
}

// Threads gain little from sharing a small event, so each gets an instance of its own.
std::optional<Instances> instanceForEachThread(const RunRequest& request, Options options, const Instances& instances)
{
  const int threads = internal::hostThreads(options);
  if (instances.device().backend != Backend::CPU || threads == 1 || request.isBenchmark() || request.instances ||
      request.task.options.memoryLimit > 0) {
    return std::nullopt;
  }
  options.backend = Backend::CPU, options.threads = 1;
  return std::make_optional<Instances>(options, request.task.settings, [&](const Device&) { return InstancePlan{threads}; });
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

  Placement placement = placeHere(request.task.options, ranks.place());
  placement.options.log = [&](const std::string& message) {
    if (!message.starts_with(kWarningPrefix)) { // those come with their event's outcome
      console.print(message);
    }
  };
  Instances instances(placement.options, request.task.settings,
                      [&](const Device& device) { return instancePlan(request, placement, device); });
  console.print(describeChoice(request, ranks.place(), instances.device()));

  std::optional<Instances> singleThreaded = instanceForEachThread(request, placement.options, instances);
  EventQueue queue(
      request, [&] { return ranks.nextFrame(); }, batchPlan(request, instances.device()));

  const auto work = [&](bool onlySmall) {
    Worker worker(request, instances, singleThreaded ? *singleThreaded : instances, interruption);
    for (std::vector<Job> jobs; !(jobs = queue.take(onlySmall)).empty(); jobs.clear()) {
      worker.process(jobs);
      std::ranges::for_each(jobs, [&](const Job& job) { ranks.deliver(job.outcome); });
    }
  };
  // Small events take longer to read and write than to track, so for them there is a worker on each thread.
  const auto workInThreads = [&] {
    const int forAny = workerCount(request, ranks.place(), instances);
    std::vector<std::future<void>> workers(request.isBenchmark() ? 1 : std::max(forAny, internal::hostThreads(placement.options)));
    std::ranges::generate(workers, [&, index = 0]() mutable { return std::async(std::launch::async, work, index++ >= forAny); });
    std::ranges::for_each(workers, &std::future<void>::get);
  };
  if (ranks.collects()) {
    ledger.start((request.task.frames.size() + srunPlace.ranks - 1 - srunPlace.rank) / srunPlace.ranks);
  }
  ranks.share(workInThreads, [&](const Outcome& outcome) { ledger.add(outcome); });
  return ledger.close(false);
}

} // namespace gputpc::program

// `gputpc compare`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/compare/StageComparison.h"
#include "Standalone/Program/compare/TrackComparison.h"
#include "Standalone/Program/run/EventQueue.h"
#include "gputpc/internal.h"

namespace gputpc::program {

namespace {

namespace fs = std::filesystem;

class BackendComparer {
 public:
  BackendComparer(const CompareRequest& request, Console& console) : mTask(request.task), mConsole(console)
  {
    for (const Backend backend : request.backends) {
      Options options = mTask.options;
      options.backend = backend;
      options.device = backend == Backend::CPU ? -1 : options.device;
      options.log = [&console](const std::string& message) { console.print(message); };
      const Tracker& tracker = mTrackers.emplace_back(options, mTrackers.empty() ? mTask.settings : request.otherSettings);
      const bool isAlone = std::ranges::count(request.backends, backend) == 1;
      mNames.push_back(isAlone ? backendName(backend) : fmt::format("{} {}", backendName(backend), mTrackers.size()));
      console.print(fmt::format("{} runs on {}", mNames.back(), describe(tracker.device())));
    }
  }

  ExitCode compareFrame(const fs::path& folder, const std::string& name)
  {
    try {
      const Frame frame(folder, mTask.calibration);
      ExitCode code = kSuccess;
      for (const size_t index : chosenEvents(frame, mTask)) {
        Event event = frame.read(index);
        event.clusters.collisions = mTask.collisions.of(frame.eventNumber(index));
        code = std::max(code, compareEvent(frame, event, eventLabel(name, frame.eventNumber(index))));
      }
      return code;
    } catch (const std::exception& failure) {
      mConsole.error(fmt::format("{}: {}", name, causeOf(failure)));
      return kTrouble;
    }
  }

 private:
  ExitCode compareEvent(const Frame& frame, const Event& event, const std::string& label)
  {
    std::vector<Contender> contenders;
    for (Tracker& tracker : mTrackers) {
      tracker.configure(frame.detector(), frame.calibration());
      const auto run = [&](const StageObserver& observer) { runObserved(tracker, event.clusters, mTask.refit, observer); };
      contenders.push_back({mNames[contenders.size()], run});
    }
    const StageComparison comparison = compareStages(contenders);
    if (comparison.difference) {
      mConsole.print(fmt::format("{}: the first difference is in {}", label, *comparison.difference));
      return kFailure;
    }
    mConsole.print(fmt::format("{}: identical on {} in all {}", label, fmt::join(mNames, ", "), counted(comparison.buffers, "buffer")));
    return kSuccess;
  }

  const Task& mTask;
  Console& mConsole;
  std::vector<Tracker> mTrackers;
  std::vector<std::string> mNames;
};

ExitCode compareBackends(const CompareRequest& request, Console& console)
{
  if (request.backends.size() < 2) {
    throw Error("--gpuType needs two or more back ends, such as CPU,CUDA");
  }
  const std::vector<fs::path>& frames = request.task.frames;
  const std::vector<std::string> names = internal::resultNames(frames);
  BackendComparer comparer(request, console);
  const Stopwatch stopwatch;
  ExitCode code = kSuccess;
  for (size_t i = 0; i < frames.size(); i++) {
    code = std::max(code, comparer.compareFrame(frames[i], names[i]));
    console.progress(static_cast<double>(i + 1) / static_cast<double>(frames.size()), stopwatch.seconds());
  }
  return code;
}

// Relative to `output`, which may be a result itself. Hidden folders are those of unfinished writes.
void findResults(const fs::path& output, const fs::path& below, std::set<fs::path>& results)
{
  constexpr int kDeepest = 2; // the frame and the event
  if (fs::exists(output / below / "tracks.npy")) {
    results.insert(below);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(output / below)) {
    const fs::path name = entry.path().filename();
    if (entry.is_directory() && !name.string().starts_with('.') && std::distance(below.begin(), below.end()) < kDeepest) {
      findResults(output, below / name, results);
    }
  }
}

std::set<fs::path> resultsIn(const fs::path& output)
{
  std::set<fs::path> results;
  if (fs::is_directory(output)) {
    findResults(output, {}, results);
  }
  if (results.empty()) {
    throw Error(fmt::format("{}: this is no folder with a tracks.npy in or below it; to compare back ends on frames, give --gpuType A,B",
                            output.string()));
  }
  return results;
}

bool resultsDiffer(const fs::path& firstFolder, const fs::path& secondFolder, const std::string& label, TrackComparer& comparer,
                   Console& console)
{
  const StoredResult first = readResult(firstFolder), second = readResult(secondFolder);
  if (first.provenance && second.provenance && first.provenance->inputHash != second.provenance->inputHash) {
    console.print(fmt::format(
        "{}: the inputs differ, perhaps only in the calibration; the matching needs the same clusters in the same order", label));
  }
  const TrackComparison comparison = comparer.compare(first.view(), second.view());
  console.print(fmt::format("{}: {}", label, describe(comparison)));
  return comparison.differs();
}

ExitCode compareResults(const std::vector<fs::path>& outputs, Console& console)
{
  if (outputs.size() != 2) {
    throw Error("give two output folders, or frames and --gpuType A,B");
  }
  const std::set<fs::path> inFirst = resultsIn(outputs[0]), inSecond = resultsIn(outputs[1]);
  std::set<fs::path> all = inFirst;
  all.insert(inSecond.begin(), inSecond.end());
  TrackComparer comparer;
  bool tracksDiffer = false;
  for (const fs::path& result : all) {
    const std::string label = result.empty() ? "tracks" : result.string();
    if (inFirst.contains(result) && inSecond.contains(result)) {
      tracksDiffer |= resultsDiffer(outputs[0] / result, outputs[1] / result, label, comparer, console);
    } else {
      console.print(fmt::format("{}: only in {}", label, outputs[inFirst.contains(result) ? 0 : 1].string()));
    }
  }
  if (tracksDiffer) {
    console.print(comparer.describeShifts());
  }
  return tracksDiffer || inFirst != inSecond ? kFailure : kSuccess;
}

} // namespace

ExitCode compare(const CompareRequest& request)
{
  Console console;
  return request.backends.empty() ? compareResults(request.task.frames, console) : compareBackends(request, console);
}

} // namespace gputpc::program

#include "Standalone/Program/run/EarlierResults.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "Standalone/Program/Console.h"

namespace gputpc::program {

namespace {

namespace fs = std::filesystem;

void retire(const fs::path& result, const fs::path& frame, Outcome& outcome)
{
  try {
    if (internal::setResultAside(result, frame)) {
      outcome.warnings.push_back(
          fmt::format("an earlier result is not of the present input, and was moved to {}", (result / ".stale").string()));
    }
  } catch (const std::exception& failure) {
    outcome.warnings.push_back(fmt::format("a result is not of the present input, but could not be moved: {}", causeOf(failure)));
  }
}

bool isInputOf(const Provenance& made, const Frame& frame, size_t eventIndex)
{
  try {
    return made.inputHash == hashInput(frame.detector(), frame.calibration(), frame.read(eventIndex).clusters);
  } catch (const Error&) {
    return false;
  }
}

} // namespace

std::string describe(const std::optional<RefitOptions>& refit)
{
  if (!refit) {
    return "";
  }
  const char* direction = refit->outward ? "outward" : "inward";
  return fmt::format("{}, {}, covariance {}", refit->trackParCov ? "trackparcov" : "gpu", refit->bothEnds ? "both ends" : direction,
                     refit->resetCovariance ? "reset" : "kept");
}

bool isUpToDate(const internal::ResultRecord& earlier, const Provenance& now, bool needsRefitDebug)
{
  const Provenance& made = earlier.provenance;
  return made.inputHash == now.inputHash && made.collisionsHash == now.collisionsHash && made.version == now.version &&
         made.refit == now.refit && std::ranges::is_permutation(made.settings, now.settings) &&
         (!needsRefitDebug || std::ranges::count(earlier.moreArrays, kRefitDebugFile) > 0);
}

void retireResultOfFailure(const RunRequest& request, const Frame& frame, size_t eventIndex, Outcome& outcome)
{
  const fs::path result = internal::resultFolder(request.output, outcome.name, outcome.event);
  const auto earlier = request.output.empty() ? std::nullopt : internal::finishedResult(result);
  if (earlier && !isInputOf(earlier->provenance, frame, eventIndex)) {
    retire(result, frame.folder(), outcome);
  }
}

void retireResultsOfAbsentEvents(const RunRequest& request, const std::optional<Frame>& frame, Outcome& outcome)
{
  const fs::path &given = request.task.frames[outcome.frame], results = request.output / outcome.name;
  std::error_code absent;
  if (request.output.empty() || !fs::exists(given, absent) || !fs::is_directory(results, absent)) {
    return; // a mistyped or unmounted frame says nothing about its results
  }
  std::set<fs::path> folders{results};
  for (const fs::directory_entry& entry : fs::directory_iterator(results, absent)) {
    if (entry.path().filename().string().find_first_not_of("-0123456789") == std::string::npos) {
      folders.insert(entry.path());
    }
  }
  for (size_t index = 0; frame && index < frame->eventCount(); index++) {
    folders.erase(internal::resultFolder(request.output, outcome.name, frame->eventNumber(index)));
  }
  for (const fs::path& folder : folders) {
    retire(folder, given.filename() == "frame.json" ? fs::absolute(given).parent_path() : given, outcome);
  }
}

} // namespace gputpc::program

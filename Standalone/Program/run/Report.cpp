#include "Standalone/Program/run/Report.h"

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "gputpc/internal.h"

namespace gputpc {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelTime, name, step, launches, milliseconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Omission, name, meaning, count)
} // namespace gputpc

namespace gputpc::program {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, frame, name, shareOfFrame, rank, status, error, omissions, warnings, backend, device, clusters,
                                   tracks, hits, vertices, compressedBytes, sliceBins, batch, runsMs, peakDeviceBytes, kernels, refitMs,
                                   refitFailures)

namespace {

using Json = nlohmann::json;

constexpr int kReportFormat = 1;

Json measurementsOf(const Outcome& outcome)
{
  Json entry{{"backend", outcome.backend},
             {"device", outcome.device},
             {"clusters", outcome.clusters},
             {"tracks", outcome.tracks},
             {"hits", outcome.hits},
             {"vertices", outcome.vertices},
             {"sliceBins", outcome.sliceBins},
             {"medianMs", outcome.medianMs()},
             {"runsMs", outcome.runsMs},
             {"clustersPerSecond", outcome.clustersPerSecond()},
             {"peakDeviceBytes", outcome.peakDeviceBytes}};
  if (!outcome.kernels.empty()) {
    entry["kernels"] = outcome.kernels;
  }
  if (outcome.compressedBytes > 0) {
    entry["compressedBytes"] = outcome.compressedBytes;
  }
  if (outcome.batch > 1) {
    entry["batch"] = outcome.batch;
  }
  if (outcome.refitMs > 0) {
    entry["refitMs"] = outcome.refitMs;
    entry["refitFailures"] = outcome.refitFailures;
  }
  return entry;
}

Json entryOf(const Outcome& outcome, const std::filesystem::path& frame)
{
  constexpr std::array kStatusNames{"done", "skipped", "failed"};
  Json entry = outcome.status == Outcome::Status::Done ? measurementsOf(outcome) : Json::object();
  entry["name"] = outcome.name;
  entry["frame"] = frame.string();
  entry["rank"] = outcome.rank;
  entry["status"] = kStatusNames.at(static_cast<size_t>(outcome.status));
  entry["omissions"] = outcome.omissions;
  entry["warnings"] = outcome.warnings;
  if (outcome.event) {
    entry["event"] = *outcome.event;
  }
  if (outcome.status == Outcome::Status::Failed) {
    entry["error"] = outcome.error;
  }
  return entry;
}

Json totalsOf(const Summary& summary)
{
  return {{"done", summary.done},
          {"skipped", summary.skipped},
          {"failed", summary.failed},
          {"warned", summary.warned},
          {"interrupted", summary.interrupted},
          {"clusters", summary.clusters},
          {"tracks", summary.tracks},
          {"seconds", summary.seconds},
          {"eventsPerSecond", summary.eventsPerSecond()},
          {"clustersPerSecond", summary.clustersPerSecond()}};
}

} // namespace

void checkMayWriteReport(const std::filesystem::path& file)
{
  if (std::filesystem::is_directory(file)) {
    throw Error(file.string() + ": --report needs a file, not a folder");
  }
  if (std::filesystem::exists(file) && !internal::isStream(file) && !std::filesystem::is_empty(file)) {
    std::ifstream stream(file);
    const Json earlier = Json::parse(stream, nullptr, false);
    if (!earlier.contains("format") || !earlier.contains("frames") || !earlier.contains("summary")) {
      throw Error(file.string() + ": --report would replace this file, which is no earlier report; choose another name");
    }
  }
}

void writeReport(const RunRequest& request, const std::vector<Outcome>& outcomes, const Summary& summary)
{
  checkMayWriteReport(request.report);
  Json report{{"format", kReportFormat}, {"version", version()}, {"summary", totalsOf(summary)}, {"frames", Json::array()}};
  for (const SettingInfo& setting : Settings::list()) {
    const double value = request.task.settings.get(setting.name);
    const Json number = setting.isInteger ? Json(static_cast<int64_t>(value)) : Json(value);
    report["settings"][setting.name] = setting.isAuto(value) ? Json("auto") : number;
  }
  std::map<std::pair<size_t, int64_t>, const Outcome*> inOrder;
  for (const Outcome& outcome : outcomes) {
    inOrder[{outcome.frame, outcome.event.value_or(0)}] = &outcome;
  }
  for (const auto& [place, outcome] : inOrder) {
    report["frames"].push_back(entryOf(*outcome, request.task.frames.at(outcome->frame)));
  }
  internal::writeTextAtomically(request.report, report.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::string encode(const Outcome& outcome)
{
  Json fields = outcome;
  if (outcome.event) {
    fields["event"] = *outcome.event;
  }
  return fields.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Outcome decodeOutcome(const std::string& bytes)
{
  const Json fields = Json::parse(bytes);
  auto outcome = fields.get<Outcome>();
  if (fields.contains("event")) {
    outcome.event = fields["event"].get<int64_t>();
  }
  return outcome;
}

} // namespace gputpc::program

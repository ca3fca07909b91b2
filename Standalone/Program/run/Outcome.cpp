#include "Standalone/Program/run/Outcome.h"

#include <fmt/format.h>

#include <algorithm>

#include "Standalone/Program/Console.h"
#include "gputpc/internal.h"

namespace gputpc::program {

std::string describe(const std::vector<KernelTime>& kernels)
{
  if (kernels.empty()) {
    return {};
  }
  double total = 0;
  for (const KernelTime& kernel : kernels) {
    total += kernel.milliseconds;
  }
  std::string table = fmt::format("\n{:>12}{:>7}{:>10}  {:<17}{}", "ms", "%", "launches", "step", "kernel");
  for (const KernelTime& kernel : kernels) {
    table += fmt::format("\n{:12.3f}{:7.1f}{:10}  {:<17}{}", kernel.milliseconds, 100 * kernel.milliseconds / total, kernel.launches,
                         kernel.step, kernel.name);
  }
  return table + fmt::format("\n{:12.3f}{:7.1f}{:29}{}", total, 100., "", "all");
}

void Outcome::note(const std::vector<Omission>& itsOmissions, const std::vector<std::string>& moreWarnings)
{
  omissions = itsOmissions;
  warnings.insert(warnings.end(), moreWarnings.begin(), moreWarnings.end());
}

double Outcome::medianMs() const
{
  std::vector<double> sorted = runsMs;
  std::ranges::sort(sorted);
  return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

void Summary::add(const Outcome& outcome)
{
  framesFinished += outcome.shareOfFrame;
  warned += describeWarnings(outcome).empty() ? 0 : 1;
  if (outcome.status == Outcome::Status::Done) {
    done++;
    clusters += outcome.clusters;
    tracks += outcome.tracks;
  } else {
    (outcome.status == Outcome::Status::Skipped ? skipped : failed)++;
  }
}

std::string eventLabel(const std::string& name, std::optional<int64_t> event) { return event ? fmt::format("{}/{}", name, *event) : name; }

std::string describe(const Outcome& outcome)
{
  const std::string label = eventLabel(outcome.name, outcome.event);
  if (outcome.status == Outcome::Status::Skipped) {
    return fmt::format("{}: finished earlier", label);
  }
  if (outcome.status == Outcome::Status::Failed) {
    return fmt::format("{}: {}", label, outcome.error);
  }
  const std::string median = outcome.runsMs.size() > 1 ? fmt::format(" (median of {})", outcome.runsMs.size()) : "";
  std::string text = fmt::format("{}: {} from {} in {:.2f} ms{}, {:.2f} M clusters/s, {}", label, counted(outcome.tracks, "track"),
                                 counted(outcome.clusters, "cluster"), outcome.medianMs(), median, outcome.clustersPerSecond() / 1e6,
                                 describeBytes(outcome.peakDeviceBytes));
  if (outcome.vertices > 0) {
    text += fmt::format(", {}", counted(outcome.vertices, "collision"));
  }
  if (outcome.compressedBytes > 0) {
    text += fmt::format(", compressed to {}", describeBytes(outcome.compressedBytes));
  }
  if (outcome.sliceBins > 0) {
    text += fmt::format(", in slices of {} time bins", outcome.sliceBins);
  }
  if (outcome.batch > 1) {
    text += fmt::format(", in a batch of {}", outcome.batch);
  }
  if (outcome.refitMs > 0) {
    text += fmt::format("; refit in {:.2f} ms, {} failed", outcome.refitMs, outcome.refitFailures);
  }
  return text + describe(outcome.kernels);
}

std::vector<std::string> describeWarnings(const Outcome& outcome)
{
  const std::string start = fmt::format("{}: {}", eventLabel(outcome.name, outcome.event), kWarningPrefix);
  std::vector<std::string> lines;
  lines.reserve(outcome.warnings.size() + outcome.omissions.size());
  for (const std::string& warning : outcome.warnings) {
    lines.push_back(start + warning);
  }
  for (const Omission& omission : outcome.omissions) {
    if (internal::isNotableOmission(omission.name, omission.count, outcome.clusters)) {
      lines.push_back(fmt::format("{}tracks may be lost: {} = {} ({})", start, omission.name, omission.count, omission.meaning));
    }
  }
  return lines;
}

std::string describe(const Summary& summary)
{
  const std::string warned = summary.warned > 0 ? fmt::format(", {} with warnings", summary.warned) : "";
  return fmt::format("{} done, {} skipped, {} failed{}: {} in {:.2f} s; sustained {:.1f} events/s, {:.2f} M clusters/s",
                     counted(summary.done, "event"), summary.skipped, summary.failed, warned, counted(summary.tracks, "track"),
                     summary.seconds, summary.eventsPerSecond(), summary.clustersPerSecond() / 1e6);
}

} // namespace gputpc::program

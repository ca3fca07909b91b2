// `gputpc compress` and `gputpc decompress`.
#include <fmt/format.h>

#include <algorithm>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/Folders.h"
#include "Standalone/Program/run/EventQueue.h"
#include "gputpc/internal.h"

namespace gputpc::program {
namespace {

namespace fs = std::filesystem;

// Called before the work, so that none is lost to it.
void checkMayWriteArchive(const CompressRequest& request)
{
  const fs::path& file = request.output;
  std::error_code absent;
  if (fs::is_directory(file) || !file.has_filename()) {
    throw Error(file.string() + ": --output needs a file, not a folder");
  }
  if (fs::exists(file) && !fs::is_regular_file(file)) {
    throw Error(file.string() + ": it is not a plain file");
  }
  if (fs::equivalent(file, request.task.frames.front(), absent)) {
    throw Error(file.string() + ": it is the input; choose another name");
  }
  if (fs::exists(file) && !request.force) {
    throw Error(file.string() + ": it exists; choose another name, or replace it with --force");
  }
  createWritableFolder(fs::absolute(file).parent_path());
}

void printWarnings(Console& console, const std::string& label, const std::vector<std::string>& warnings)
{
  for (const std::string& warning : warnings) {
    console.error(fmt::format("{}: {}{}", label, kWarningPrefix, warning));
  }
}

std::string describeFields(const std::map<std::string, double>& bits, double clusters, double ofFile)
{
  std::string text;
  double rest = ofFile;
  for (const char* field : {"row", "pad", "time", "flags", "qTot", "qMax", "sigmaPad", "sigmaTime"}) {
    text += fmt::format("{}{} {:.2f}", text.empty() ? "" : ", ", field, bits.at(field) / clusters);
    rest -= bits.at(field) / clusters;
  }
  return rest < 1 ? text : fmt::format("{}; description, maps and model {:.2f}", text, rest);
}

std::string timeDecompression(Tracker& tracker, std::span<const std::byte> bytes, int runs)
{
  Outcome outcome;
  tracker.decompress(bytes); // which gets the memory
  for (int run = 0; run < runs; run++) {
    const Stopwatch stopwatch;
    outcome.clusters = tracker.decompress(bytes).clusters.size();
    outcome.runsMs.push_back(stopwatch.milliseconds());
  }
  const Statistics statistics = tracker.statistics();
  return fmt::format("{} in {:.2f} ms (median of {}) on {}, {}{}", counted(outcome.clusters, "cluster"), outcome.medianMs(), runs,
                     describe(tracker.device()), describeBytes(statistics.peakDeviceBytes), describe(statistics.kernels));
}

} // namespace

ExitCode compress(const CompressRequest& request)
{
  const Task& task = request.task;
  if (task.frames.size() > 1) {
    throw Error("a compressed file holds one frame, but several are named; `gputpc run --compress` gives each its own");
  }
  checkMayWriteArchive(request);
  const Frame frame(task.frames.front(), task.calibration);
  const std::vector<size_t> events = chosenEvents(frame, task);
  std::vector<int64_t> numbers;
  for (const size_t index : events) {
    if (const std::optional<int64_t> number = frame.eventNumber(index)) {
      numbers.push_back(*number);
    }
  }
  Console console;
  printWarnings(console, frame.folder(), frame.warnings());
  Tracker tracker(task.options, task.settings);
  tracker.configure(frame.detector(), frame.calibration());
  internal::ArchiveWriter writer(request.output, frame, task.settings, numbers);
  size_t clusters = 0, dropped = 0;
  std::map<std::string, double> bits; // summed over the clusters
  const Stopwatch stopwatch;
  for (size_t done = 0; done < events.size(); done++) {
    const Event event = frame.read(events[done]);
    const Tracks tracks = tracker.process(event.clusters);
    writer.add(tracks.compressed.bytes);
    const size_t kept = event.clusters.size() + tracks.found.size() - tracks.compressed.dropped;
    clusters += kept, dropped += tracks.compressed.dropped;
    for (const auto& [field, ofField] : tracks.compressed.bitsOfFields) {
      bits[field] += ofField * static_cast<double>(kept);
    }
    Outcome outcome;
    outcome.name = frame.folder().filename(), outcome.event = frame.eventNumber(events[done]);
    std::ranges::copy_if(tracks.omissions, std::back_inserter(outcome.omissions),
                         [](const Omission& one) { return internal::isFaultOfInput(one.name); });
    std::ranges::for_each(describeWarnings(outcome), [&](const std::string& line) { console.error(line); });
    console.progress(static_cast<double>(done + 1) / static_cast<double>(events.size()), stopwatch.seconds());
  }
  writer.commit();

  const size_t bytes = fs::file_size(request.output);
  console.print(fmt::format("{}: {} of {} in {}{}", request.output.string(), counted(clusters, "cluster"), counted(events.size(), "event"),
                            describeBytes(bytes), dropped > 0 ? fmt::format("; {} more were dropped", dropped) : ""));
  if (clusters > 0) {
    const double ofFile = 8. * static_cast<double>(bytes) / static_cast<double>(clusters);
    console.print(
        fmt::format("{:.2f} bits per cluster, of which about: {}", ofFile, describeFields(bits, static_cast<double>(clusters), ofFile)));
  }
  return kSuccess;
}

ExitCode decompress(const DecompressRequest& request)
{
  const Frame frame(request.file);
  if (!frame.isCompressed()) {
    throw Error(request.file.string() + ": it is a frame's folder, not a compressed file");
  }
  std::optional<internal::RestoredFrameWriter> writer;
  if (!request.output.empty()) {
    writer.emplace(request.output, "gputpc decompress", frame);
  }
  Console console;
  printWarnings(console, request.file, frame.warnings());
  Tracker tracker(request.options);
  size_t clusters = 0, events = 0;
  bool isDamaged = internal::hasLostMaps(frame);
  for (size_t index = 0; index < frame.eventCount(); index++) {
    const std::string label = eventLabel(request.file, frame.eventCount() > 1 ? frame.eventNumber(index) : std::nullopt);
    std::optional<Restored> restored;
    try {
      const CompressedClusters event = frame.readCompressed(index, [&](size_t bytes) { return tracker.allocatePinned(bytes); });
      restored = tracker.decompress(event.bytes);
      if (request.runs > 1) {
        console.print(fmt::format("{}: {}", label, timeDecompression(tracker, event.bytes, request.runs)));
      }
    } catch (const DeviceLost&) {
      throw;
    } catch (const Error& failure) {
      console.error(fmt::format("{}: {}", label, failure.what()));
    }
    isDamaged = isDamaged || !restored || !restored->damage.empty();
    if (restored) {
      std::ranges::for_each(restored->damage, [&](const std::string& line) { console.error(fmt::format("{}: {}", label, line)); });
      clusters += restored->clusters.size(), events++;
      if (writer) {
        writer->add(index, restored->clusters);
      }
    }
  }
  if (writer && events > 0) {
    writer->commit();
  }
  console.print(fmt::format("{}: {} of {}{}{}", (writer ? request.output : request.file).string(), counted(clusters, "cluster"),
                            counted(events, "event"), isDamaged ? "; the rest is lost" : "",
                            writer ? "" : "; without --output, nothing is written"));
  return isDamaged ? kFailure : kSuccess;
}

} // namespace gputpc::program

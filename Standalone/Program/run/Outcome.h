// What became of each event of a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gputpc/Tracker.h"

namespace gputpc::program {

struct Outcome {
  enum class Status { Done, Skipped, Failed };

  size_t frame = 0;             // its place on the command line
  std::string name;             // of the frame's results
  std::optional<int64_t> event; // its number, if it has one
  double shareOfFrame = 1;
  int rank = 0;
  Status status = Status::Done;
  std::string error;
  std::vector<Omission> omissions;
  std::vector<std::string> warnings;

  std::string backend, device;
  size_t clusters = 0, tracks = 0, hits = 0, vertices = 0, compressedBytes = 0;
  uint32_t sliceBins = 0;
  size_t batch = 1;           // the events that were tracked together. They share the time by their clusters
  std::vector<double> runsMs; // from clusters in pinned memory to tracks in host memory
  size_t peakDeviceBytes = 0;
  std::vector<KernelTime> kernels; // of the median run, and of the refit
  double refitMs = 0;
  size_t refitFailures = 0;

  void note(const std::vector<Omission>& itsOmissions, const std::vector<std::string>& moreWarnings);
  double medianMs() const;
  double clustersPerSecond() const { return 1e3 * static_cast<double>(clusters) / medianMs(); }
};

struct Summary {
  size_t done = 0, skipped = 0, failed = 0; // events; a frame that cannot be opened counts as one
  size_t warned = 0;                        // events with a warning or a notable omission
  size_t clusters = 0, tracks = 0;
  double framesFinished = 0;
  double seconds = 0; // from the first read to the last write
  bool interrupted = false;

  void add(const Outcome& outcome);
  double eventsPerSecond() const { return static_cast<double>(done) / seconds; }
  double clustersPerSecond() const { return static_cast<double>(clusters) / seconds; }
};

// "name", or "name/7" for a numbered event.
std::string eventLabel(const std::string& name, std::optional<int64_t> event);

std::string describe(const Outcome& outcome);
// A table that begins with a new line, or nothing.
std::string describe(const std::vector<KernelTime>& kernels);
// One line for each warning and notable omission.
std::vector<std::string> describeWarnings(const Outcome& outcome);
std::string describe(const Summary& summary);

} // namespace gputpc::program

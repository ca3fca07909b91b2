// The program's commands and what each is told. They return the exit code, and throw where they cannot start.
#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "Standalone/Program/GivenCollisions.h"
#include "gputpc/Tracker.h"

namespace gputpc::program {

enum ExitCode {
  kSuccess = 0,
  kFailure = 1, // a frame failed, a file was damaged, or a comparison found a difference
  kTrouble = 2  // the command could not do its work
};

// Which events to reconstruct, and how.
struct Task {
  std::vector<std::filesystem::path> frames;
  std::filesystem::path calibration;                      // its folder; empty for none
  std::optional<int64_t> firstEvent;                      // its number, in each frame
  size_t mostEvents = std::numeric_limits<size_t>::max(); // of each frame
  Options options;
  Settings settings;
  std::optional<RefitOptions> refit;
  GivenCollisions collisions;
};

struct RunRequest {
  Task task;
  std::filesystem::path output, report; // empty for none
  bool resume = false;
  bool refitDebug = false;
  int runs = 1;
  std::optional<int> warmUps;
  std::optional<int> instances;
  int batch = 64;                  // the most small events that are tracked together
  std::optional<bool> shareFrames; // among the tasks of a plain srun

  // Then nothing else may run beside the event that is timed.
  bool isBenchmark() const { return runs > 1 || warmUps.value_or(0) > 0 || task.options.timeKernels; }
};

struct CompareRequest {
  Task task;
  std::vector<Backend> backends; // none: the task's two paths are output folders
  Settings otherSettings;        // for all back ends but the first
};

struct CompressRequest {
  Task task;
  std::filesystem::path output;
  bool force = false;
};

struct DecompressRequest {
  std::filesystem::path file, output; // the second is empty to check the file only
  Options options;
  int runs = 1;
};

struct SimulateRequest {
  std::string caseName;
  std::filesystem::path folder;
  std::vector<std::string> arguments;
};

ExitCode run(RunRequest request);
ExitCode compare(const CompareRequest& request);
ExitCode compress(const CompressRequest& request);
ExitCode decompress(const DecompressRequest& request);
ExitCode simulate(const SimulateRequest& request);
ExitCode printDevices();
ExitCode printSettings();

// Replaces this process with the Python package's command line.
[[noreturn]] void handOverToPython(const std::vector<std::string>& arguments);

// Parses the arguments and calls one of the above.
ExitCode runCommandLine(int argc, char** argv);

} // namespace gputpc::program

// The commands and their own flags. CLI11 is slow to compile, so only this file sees it.
#include "Standalone/Program/SharedFlags.h"
#include "Standalone/Simulation/Cases.h"

namespace gputpc::program {

namespace {

constexpr const char* kExamples = R"(Examples:
  gputpc simulate tiny frames/tiny
  gputpc run frames/tiny --output tracks
  gputpc qa frames/tiny tracks/tiny
  gputpc run --help)";

constexpr const char* kRunExamples = R"(Every cut and switch is a flag too, such as --dEdx 0 or --mass 0.938; `gputpc settings` lists them.

Examples:
  gputpc run frames/tiny --output tracks                           # tracks/tiny/tracks.npy and hits.npy
  gputpc run frames/tiny --output tracks --atBeam --residuals      # also beam.npy, vertices.npy and residuals.npy
  gputpc run frames/real --output tracks --calibration cal         # with what `gputpc calibrate` found
  gputpc run frames/pbpb --gpuType CUDA --runs 10 --report t.json  # the median time of ten runs
  gputpc run frames/pbpb -g --debug 1                              # the time of each kernel
  gputpc run -e events -s 100 -n 20 -c --omp 4                     # twenty events on four CPU threads
  gputpc run frames/tiny --output tracks --refit gpu --refitDebug  # tracks before and after a refit
  mpirun -n 8 gputpc run frames/* --output tracks --resume         # many GPUs; skips what is finished)";

constexpr const char* kCompareExamples = R"(Every setting is a flag here too; `gputpc settings` lists them.
The exit code is 0 for no difference, 1 for a difference and 2 for trouble.

Examples:
  gputpc compare frames/pbpb --gpuType CPU,CUDA,OCL                      # back ends, after every stage
  gputpc compare frames/tiny --gpuType CPU,CPU --otherSettings new.json  # the first stage that a setting changes
  gputpc compare tracks-old tracks-new                                   # lost, gained and changed tracks)";

constexpr const char* kCompressExamples = R"(Examples:
  gputpc compress frames/pbpb --output pbpb.gtpc                      # every bit comes back
  gputpc compress frames/pbpb --output pbpb.gtpc --precision reduced  # as ALICE stores its clusters
  gputpc run pbpb.gtpc --output tracks                                # a compressed file serves as a frame
  gputpc decompress pbpb.gtpc --output frames/restored)";

constexpr const char* kSimulateExamples = R"(
Examples:
  gputpc simulate tiny frames/tiny
  gputpc simulate pbpb frames/reversed seed=5 field=-1
  gputpc simulate tiny frames/mine detector=my-tpc.json bz=14 driftPerBin=0.4)";

class RunFlags {
 public:
  explicit RunFlags(CLI::App& command) : mTask(command, true), mBackend(command)
  {
    CLI::Option* output = command.add_option("-o,--output", mOutput, "Write each frame's tracks to DIR/<its name>")->type_name("DIR");
    command.add_flag("--resume", mRequest.resume, "Skip the events that have a result of the same input and settings")->needs(output);
    command.add_flag("--refitDebug", mRequest.refitDebug, "Write refit.npy too: each track before and after")->needs("--refit", output);
    command.add_option("--report", mReport, "Write counts, times and memory as JSON")->type_name("FILE");
    command.add_option("--runs", mRequest.runs, "Time each event so often, and give the median")->check(between(1, 1'000'000));
    command.add_option("--runsInit", mRequest.warmUps, "Untimed runs before those; default: 1 in a benchmark")->check(between(0, 1000));
    command.add_option("--debug", mDebug, "1: print the time of each kernel")->check(between(0, 1));
    command.add_option("--instances", mRequest.instances, "Events on the device at once; default: 2 on a GPU with room, else 1")
        ->check(between(1, 16));
    command.add_option("--batch", mRequest.batch, "The most small events that are tracked in one launch; default: 64")
        ->check(between(1, 256));
    command.add_option("--shareFrames", mRequest.shareFrames, "Under plain srun, 1: all tasks got these frames; 0: each got its own")
        ->type_name("0|1");
    command.footer(kRunExamples);
  }

  RunRequest request() const
  {
    RunRequest request = mRequest;
    request.task = mTask.task();
    request.task.options.backend = mBackend.backend();
    for (const char* name : {"reducedPrecision", "dropLoopers", "dropBelowPt"}) {
      if (request.task.settings.get(name) != 0 && request.task.settings.get("compress") == 0) {
        throw Error("--precision, --dropLoopers and --dropBelowPt need --compress");
      }
    }
    request.task.options.timeKernels = mDebug > 0;
    request.output = mOutput;
    request.report = mReport;
    return request;
  }

 private:
  TaskFlags mTask;
  BackendFlags mBackend;
  RunRequest mRequest;
  std::string mOutput, mReport;
  int mDebug = 0;
};

class CompareFlags {
 public:
  explicit CompareFlags(CLI::App& command) : mTask(command, true)
  {
    command.add_option("--gpuType", mBackends, "Two or more back ends; without it, FRAME is two output folders")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    command.add_option("--otherSettings", mOtherSettings, "A JSON file of settings for all back ends but the first")->type_name("FILE");
    command.callback([this, &command] {
      for (const CLI::Option* given : command.parse_order()) {
        if (mBackends.empty() && given->nonpositional()) {
          throw CLI::RequiresError(given->get_name(), "--gpuType");
        }
      }
    });
    command.footer(kCompareExamples);
  }

  CompareRequest request() const
  {
    CompareRequest request{mTask.task(), {}, {}};
    std::ranges::transform(mBackends, std::back_inserter(request.backends), backendFromName);
    request.otherSettings = request.task.settings;
    if (!mOtherSettings.empty()) {
      request.otherSettings.load(mOtherSettings);
    }
    return request;
  }

 private:
  TaskFlags mTask;
  std::vector<std::string> mBackends;
  std::string mOtherSettings;
};

class CompressFlags {
 public:
  explicit CompressFlags(CLI::App& command) : mTask(command, false), mBackend(command)
  {
    command.add_option("-o,--output", mOutput, "The new file")->required()->type_name("FILE");
    command.add_flag("--force", mForce, "Replace a file of that name");
    command.footer(kCompressExamples);
  }

  CompressRequest request() const
  {
    CompressRequest request{mTask.task(), mOutput, mForce};
    request.task.options.backend = mBackend.backend();
    request.task.settings.set("compress", 1);
    return request;
  }

 private:
  TaskFlags mTask;
  BackendFlags mBackend;
  std::string mOutput;
  bool mForce = false;
};

class DecompressFlags {
 public:
  explicit DecompressFlags(CLI::App& command) : mDevice(command), mBackend(command)
  {
    command.add_option("FILE", mFile, "From `gputpc compress`, or a result's clusters.gtpc")->required()->type_name("");
    command.add_option("-o,--output", mOutput, "The new frame's folder; without it, the file is only checked")->type_name("DIR");
    command.add_option("--runs", mRuns, "Time each event so often, and give the median")->check(between(1, 1'000'000));
    command.add_option("--debug", mDebug, "1: print the time of each kernel too")->check(between(0, 1))->needs("--runs");
    command.footer("Damaged blocks are named and left out, and the exit code is then 1.");
  }

  DecompressRequest request() const
  {
    DecompressRequest request{mFile, mOutput, mDevice.options(), mRuns};
    request.options.backend = mBackend.backend();
    request.options.timeKernels = mDebug > 0;
    return request;
  }

 private:
  DeviceFlags mDevice;
  BackendFlags mBackend;
  std::string mFile, mOutput;
  int mRuns = 1, mDebug = 0;
};

class SimulateFlags {
 public:
  explicit SimulateFlags(CLI::App& command)
  {
    command.add_option("CASE", mCase, "One of the cases below")->required()->type_name("");
    command.add_option("DIR", mFolder, "The new frame's folder")->required()->type_name("");
    command.add_option("CHANGE", mArguments, "Changes to the case, each as name=value")->type_name("");
    command.footer(simulation::describeCases() + kSimulateExamples);
  }

  SimulateRequest request() const { return {mCase, mFolder, mArguments}; }

 private:
  std::string mCase, mFolder;
  std::vector<std::string> mArguments;
};

} // namespace

ExitCode runCommandLine(int argc, char** argv)
{
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  const std::string command = arguments.empty() ? "" : arguments.front();
  if (command == "calibrate" || command == "qa" || command == "display") {
    handOverToPython(arguments);
  }

  CLI::App app("Reconstructs tracks from the clusters of a time projection chamber.", "gputpc");
  app.set_version_flag("--version", fmt::format("gputpc {}", version()));
  app.require_subcommand(0, 1);
  RunFlags runFlags(*app.add_subcommand("run", "Reconstruct frames"));
  SimulateFlags simulateFlags(*app.add_subcommand("simulate", "Make a frame with its truth"));
  CompressFlags compressFlags(*app.add_subcommand("compress", "Write a frame's clusters into one small file"));
  DecompressFlags decompressFlags(*app.add_subcommand("decompress", "Restore the frame from such a file"));
  CompareFlags compareFlags(*app.add_subcommand("compare", "Compare back ends stage by stage, or two results track by track"));
  app.add_subcommand("calibrate", "Fit a calibration to frames, for run --calibration (needs the Python package)");
  app.add_subcommand("qa", "Write a report on the tracks' quality (needs the Python package)");
  app.add_subcommand("display", "Write an event display for the browser (needs the Python package)");
  app.add_subcommand("devices", "List the back ends and their devices");
  app.add_subcommand("settings", "List the settings");
  app.footer(kExamples);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& helpOrVersion) {
    app.exit(helpOrVersion);
    return kSuccess;
  } catch (const CLI::ParseError& mistake) {
    throw Error(fmt::format("{} (see --help)", mistake.what()));
  }

  if (command == "run") {
    return run(runFlags.request());
  }
  if (command == "simulate") {
    return simulate(simulateFlags.request());
  }
  if (command == "compress") {
    return compress(compressFlags.request());
  }
  if (command == "decompress") {
    return decompress(decompressFlags.request());
  }
  if (command == "compare") {
    return compare(compareFlags.request());
  }
  if (command == "devices") {
    return printDevices();
  }
  if (command == "settings") {
    return printSettings();
  }
  std::cerr << app.help();
  return kTrouble;
}

} // namespace gputpc::program

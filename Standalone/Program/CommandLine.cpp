// The flags of all commands. Only this file sees CLI11, and it learns the settings at run time.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "Standalone/Program/Commands.h"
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

constexpr const char* kSimulateExamples = R"(
Examples:
  gputpc simulate tiny frames/tiny
  gputpc simulate pbpb frames/reversed seed=5 field=-1
  gputpc simulate tiny frames/mine detector=my-tpc.json bz=14 driftPerBin=0.4)";

CLI::Validator between(int least, int most) { return CLI::Range(least, most).description(""); }

constexpr const char* kSettingsGroup = "Settings";

// These settings ask for more results. They are flags without a value, and --help shows them.
bool isRequest(std::string_view setting) { return setting == "atBeam" || setting == "residuals"; }

// CLI11's own way to hide a flag would also drop its name from error messages.
class HelpWithoutSettings final : public CLI::Formatter {
 public:
  std::string make_group(std::string group, bool positional, std::vector<const CLI::Option*> options) const override
  {
    return group == kSettingsGroup ? "" : Formatter::make_group(std::move(group), positional, std::move(options));
  }
};

// The flags that `run` and `compare` share.
class TaskFlags {
 public:
  explicit TaskFlags(CLI::App& command)
  {
    addInput(command);
    addDevice(command);
    addRefit(command);
    addSettings(command);
  }

  Task task() const
  {
    Task task = mTask;
    task.frames.assign(mFrames.begin(), mFrames.end());
    task.frames.insert(task.frames.end(), mFlaggedFrames.begin(), mFlaggedFrames.end());
    if (task.frames.empty()) {
      throw Error("no frame is given; name a folder with a frame.json, or make one with `gputpc simulate tiny DIR`");
    }
    task.options.memoryLimit = static_cast<size_t>(std::ceil(mMemoryBytes));
    if (!mCalibration.empty()) {
      task.calibration = mCalibration;
      task.settings.load(internal::calibrationFile(mCalibration));
    }
    if (!mSettingsFile.empty()) {
      task.settings.load(mSettingsFile);
    }
    for (const auto& [name, value] : mSettings) {
      task.settings.set(name, value);
    }
    if (!mCollisionsFile.empty()) {
      addCollisions(task);
    }
    if (!mRefitMode.empty()) {
      task.refit = RefitOptions{mRefitMode == "trackparcov", mRefitOutward, mRefitResetsCovariance, mRefitBothEnds};
    }
    return task;
  }

 private:
  void addCollisions(Task& task) const
  {
    if (task.frames.size() > 1) {
      throw Error("--collisions gives the collisions of one frame, but several are named; run each with its own file");
    }
    if (mSettings.contains("atBeam") && mSettings.at("atBeam") == 0) {
      throw Error("--collisions contradicts --atBeam=0");
    }
    task.settings.set("atBeam", 1);
    task.collisions = GivenCollisions(mCollisionsFile);
  }

  void addInput(CLI::App& command)
  {
    command.add_option("FRAME", mFrames, "Folders with a frame.json, or O2's dump folders")->type_name("");
    command.add_option("-e,--events", mFlaggedFrames, "A frame's folder, like FRAME")->allow_extra_args(false)->type_name("DIR");
    command.add_option("-s,--firstEvent", mTask.firstEvent, "Start each frame at the event of this number");
    command.add_option("-n,--nEvents", mTask.mostEvents, "Take at most so many events of each frame")->check(between(1, 1'000'000'000));
    command.add_option("--calibration", mCalibration, "A folder from `gputpc calibrate`, whose values replace the frames'")
        ->check([](const std::string& folder) { return folder.empty() ? "the folder's name is empty" : ""; })
        ->type_name("DIR");
    command.add_option("--collisions", mCollisionsFile, "A CSV of the frame's collision times from another detector; implies --atBeam")
        ->type_name("FILE");
  }

  void addDevice(CLI::App& command)
  {
    const std::map<std::string, double> units{{"b", 1},   {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},    {"m", 1e6},
                                              {"g", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
    const CLI::Validator isSize(
        [](const std::string& text) { return std::stod(text) >= 0 && std::stod(text) < 1e18 ? "" : "it is no size"; }, "");
    Options& options = mTask.options;
    command.add_option("--gpuDevice", options.device, "The device, as `gputpc devices` counts; default: the best, or one per rank")
        ->check(between(-1, 1023));
    command.add_option("--gpuPlatform", options.platform, "The OpenCL platform; default: any")->check(between(-1, 1023));
    command.add_option("--omp", options.threads, "CPU threads; default: all cores")->check(between(0, 4096));
    command.add_option("--memSize", mMemoryBytes, "Use at most this much device memory, such as 2GB or 512MiB")
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->check(isSize)
        ->type_name("BYTES");
  }

  void addRefit(CLI::App& command)
  {
    CLI::Option* refit = command.add_option("--refit", mRefitMode, "Fit the tracks again, with the fit's own model or with TrackParCov")
                             ->transform(CLI::IsMember({"gpu", "trackparcov"}, CLI::ignore_case).description(""))
                             ->type_name("gpu|trackparcov");
    command.add_flag("--refitOutward", mRefitOutward, "Renew the outer parameters in place of the inner ones")->needs(refit);
    command.add_flag("--refitBothEnds", mRefitBothEnds, "Renew the inner and the outer parameters")->needs(refit);
    command.add_option("--refitResetCov", mRefitResetsCovariance, "Reset the covariance before the refit; default: 1")
        ->needs(refit)
        ->type_name("0|1");
  }

  void addSettings(CLI::App& command)
  {
    command.formatter(std::make_shared<HelpWithoutSettings>());
    command.add_option("--settings", mSettingsFile, "A JSON file of settings, or an earlier result; flags win over it")->type_name("FILE");
    for (const SettingInfo& setting : Settings::list()) {
      const std::string name = setting.name;
      if (isRequest(name)) {
        command.add_flag_function(
            "--" + name, [this, name](int64_t count) { mSettings[name] = count > 0 ? 1 : 0; }, setting.help);
        continue;
      }
      CLI::Option* flag = command.add_option_function<double>("--" + name, [this, name](double value) { mSettings[name] = value; });
      flag->group(kSettingsGroup);
      if (setting.canBeAuto()) {
        flag->transform([](const std::string& text) { return text == "auto" ? std::to_string(Settings::kAuto) : text; });
      }
    }
  }

  Task mTask;
  std::vector<std::string> mFrames, mFlaggedFrames;
  double mMemoryBytes = 0;
  std::string mCalibration, mSettingsFile, mCollisionsFile, mRefitMode;
  std::map<std::string, double> mSettings;
  bool mRefitOutward = false, mRefitBothEnds = false, mRefitResetsCovariance = true;
};

class RunFlags {
 public:
  explicit RunFlags(CLI::App& command) : mTask(command)
  {
    command.add_option("--gpuType", mBackend, "The back end; default: AUTO, a GPU if there is one")->type_name("CPU|CUDA|HIP|OCL|AUTO");
    command.add_flag("-c,--cpu", mOnCPU, "Run on the CPU")->excludes(command.add_flag("-g,--gpu", mOnGPU, "Run on any GPU, or fail"));
    CLI::Option* output = command.add_option("-o,--output", mOutput, "Write each frame's tracks to DIR/<its name>")->type_name("DIR");
    command.add_flag("--resume", mRequest.resume, "Skip the events that have a result of the same input and settings")->needs(output);
    command.add_flag("--refitDebug", mRequest.refitDebug, "Write refit.npy too: each track before and after")->needs("--refit", output);
    command.add_option("--report", mReport, "Write counts, times and memory as JSON")->type_name("FILE");
    command.add_option("--runs", mRequest.runs, "Time each event so often, and give the median")->check(between(1, 1'000'000));
    command.add_option("--runsInit", mRequest.warmUps, "Untimed runs before those; default: 1 in a benchmark")->check(between(0, 1000));
    command.add_option("--debug", mDebug, "1: print the time of each kernel")->check(between(0, 1));
    command.add_option("--instances", mRequest.instances, "Events on the device at once; default: 2 on a GPU with room, else 1")
        ->check(between(1, 16));
    command.add_option("--shareFrames", mRequest.shareFrames, "Under plain srun, 1: all tasks got these frames; 0: each got its own")
        ->type_name("0|1");
    command.footer(kRunExamples);
  }

  RunRequest request() const
  {
    RunRequest request = mRequest;
    request.task = mTask.task();
    request.task.options.backend = backend();
    request.task.options.timeKernels = mDebug > 0;
    request.output = mOutput;
    request.report = mReport;
    return request;
  }

 private:
  Backend backend() const
  {
    const Backend named = backendFromName(mBackend);
    if (named == Backend::Auto && (mOnCPU || mOnGPU)) {
      return mOnCPU ? Backend::CPU : Backend::AnyGPU;
    }
    if (named == Backend::CPU ? mOnGPU : mOnCPU) {
      throw Error(fmt::format("{} contradicts --gpuType {}", mOnCPU ? "-c" : "-g", mBackend));
    }
    return named;
  }

  TaskFlags mTask;
  RunRequest mRequest;
  std::string mBackend = "AUTO", mOutput, mReport;
  bool mOnCPU = false, mOnGPU = false;
  int mDebug = 0;
};

class CompareFlags {
 public:
  explicit CompareFlags(CLI::App& command) : mTask(command)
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

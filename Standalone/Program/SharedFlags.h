// The flags that several commands share. The settings among them are learnt at run time.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "Standalone/Program/Commands.h"

namespace gputpc::program {

inline CLI::Validator between(int least, int most) { return CLI::Range(least, most).description(""); }

inline constexpr const char* kSettingsGroup = "Settings";

// These settings ask for more results. They are flags without a value, and --help shows them.
inline bool isRequest(std::string_view setting) { return setting == "atBeam" || setting == "residuals" || setting == "compress"; }

// CLI11's own way to hide a flag would also drop its name from error messages.
class HelpWithoutSettings final : public CLI::Formatter {
 public:
  std::string make_group(std::string group, bool positional, std::vector<const CLI::Option*> options) const override
  {
    return group == kSettingsGroup ? "" : Formatter::make_group(std::move(group), positional, std::move(options));
  }
};

class DeviceFlags {
 public:
  explicit DeviceFlags(CLI::App& command)
  {
    const std::map<std::string, double> units{{"b", 1},   {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},    {"m", 1e6},
                                              {"g", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
    const CLI::Validator isSize(
        [](const std::string& text) { return std::stod(text) >= 0 && std::stod(text) < 1e18 ? "" : "it is no size"; }, "");
    command.add_option("--gpuDevice", mOptions.device, "The device, as `gputpc devices` counts; default: the best, or one per rank")
        ->check(between(-1, 1023));
    command.add_option("--gpuPlatform", mOptions.platform, "The OpenCL platform; default: any")->check(between(-1, 1023));
    command.add_option("--omp", mOptions.threads, "CPU threads; default: all cores")->check(between(0, 4096));
    command.add_option("--memSize", mMemoryBytes, "Use at most this much device memory, such as 2GB or 512MiB")
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->check(isSize)
        ->type_name("BYTES");
  }

  Options options() const
  {
    Options options = mOptions;
    options.memoryLimit = static_cast<size_t>(std::ceil(mMemoryBytes));
    return options;
  }

 private:
  Options mOptions;
  double mMemoryBytes = 0;
};

// For a command that runs on one back end.
class BackendFlags {
 public:
  explicit BackendFlags(CLI::App& command)
  {
    command.add_option("--gpuType", mBackend, "The back end; default: AUTO, a GPU if there is one")->type_name("CPU|CUDA|HIP|OCL|AUTO");
    command.add_flag("-c,--cpu", mOnCPU, "Run on the CPU")->excludes(command.add_flag("-g,--gpu", mOnGPU, "Run on any GPU, or fail"));
  }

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

 private:
  std::string mBackend = "AUTO";
  bool mOnCPU = false, mOnGPU = false;
};

// The flags that `run`, `compress` and `compare` share.
class TaskFlags {
 public:
  // Where `givesTracks`, there are flags for what is done with them.
  TaskFlags(CLI::App& command, bool givesTracks) : mDevice(command)
  {
    addInput(command, givesTracks);
    if (givesTracks) {
      addRefit(command);
    }
    addCompression(command);
    addSettings(command, givesTracks);
  }

  Task task() const
  {
    Task task = mTask;
    task.frames.assign(mFrames.begin(), mFrames.end());
    task.frames.insert(task.frames.end(), mFlaggedFrames.begin(), mFlaggedFrames.end());
    if (task.frames.empty()) {
      throw Error("no frame is given; name a folder with a frame.json, or make one with `gputpc simulate tiny DIR`");
    }
    task.options = mDevice.options();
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

  void addInput(CLI::App& command, bool givesTracks)
  {
    command.add_option("FRAME", mFrames, "Folders with a frame.json, O2's dump folders, or compressed files")->type_name("");
    command.add_option("-e,--events", mFlaggedFrames, "A frame's folder, like FRAME")->allow_extra_args(false)->type_name("DIR");
    command.add_option("-s,--firstEvent", mTask.firstEvent, "Start each frame at the event of this number");
    command.add_option("-n,--nEvents", mTask.mostEvents, "Take at most so many events of each frame")->check(between(1, 1'000'000'000));
    command.add_option("--calibration", mCalibration, "A folder from `gputpc calibrate`, whose values replace the frames'")
        ->check([](const std::string& folder) { return folder.empty() ? "the folder's name is empty" : ""; })
        ->type_name("DIR");
    if (givesTracks) {
      command.add_option("--collisions", mCollisionsFile, "A CSV of the frame's collision times from another detector; implies --atBeam")
          ->type_name("FILE");
    }
  }

  void addCompression(CLI::App& command)
  {
    command
        .add_option_function<std::string>(
            "--precision", [this](const std::string& name) { mSettings["reducedPrecision"] = name == "reduced" ? 1 : 0; },
            "Of compressed charges and widths; reduced keeps 4 and 3 leading bits; default: exact")
        ->transform(CLI::IsMember({"exact", "reduced"}, CLI::ignore_case).description(""))
        ->type_name("exact|reduced");
    command.add_flag_function(
        "--dropLoopers", [this](int64_t count) { mSettings["dropLoopers"] = count > 0 ? 1 : 0; },
        "Leave the clusters of loopers out of the compressed file");
    command
        .add_option_function<double>(
            "--dropBelowPt", [this](double pt) { mSettings["dropBelowPt"] = pt; }, "The same for tracks below this pT, in GeV/c")
        ->type_name("PT");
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

  void addSettings(CLI::App& command, bool givesTracks)
  {
    command.formatter(std::make_shared<HelpWithoutSettings>());
    command.add_option("--settings", mSettingsFile, "A JSON file of settings, or an earlier result; flags win over it")->type_name("FILE");
    for (const SettingInfo& setting : Settings::list()) {
      const std::string name = setting.name;
      if (command.get_option_no_throw("--" + name) != nullptr || (isRequest(name) && !givesTracks)) {
        continue;
      }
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

  DeviceFlags mDevice;
  Task mTask;
  std::vector<std::string> mFrames, mFlaggedFrames;
  std::string mCalibration, mSettingsFile, mCollisionsFile, mRefitMode;
  std::map<std::string, double> mSettings;
  bool mRefitOutward = false, mRefitBothEnds = false, mRefitResetsCovariance = true;
};

} // namespace gputpc::program

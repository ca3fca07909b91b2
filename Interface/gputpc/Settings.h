// The cuts and switches of the reconstruction. They go by name, so that a release can add one and keep its ABI.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "gputpc/export.h"

namespace gputpc {

struct SettingInfo {
  const char* name;
  bool isInteger;
  double byDefault, least, most;
  const char* unit;
  const char* help;

  // Such a setting takes Settings::kAuto besides the values of its range, and has it by default.
  bool canBeAuto() const;
  bool isAuto(double value) const { return canBeAuto() && value == byDefault; }
};

// An unknown name, or a value outside the setting's range, throws Error and changes nothing.
class GPUTPC_API Settings {
 public:
  // The tracker derives the value from the detector. Flags and JSON files spell it `auto`.
  static constexpr double kAuto = -1;

  Settings(); // the defaults

  static std::span<const SettingInfo> list();

  Settings& set(std::string_view name, double value);
  double get(std::string_view name) const;

  // Sets what a JSON file names: {"dEdx": 0, "mass": 0.938}. A result, or its result.json, gives those that made it.
  // A calibration folder, or its calibration.json, gives those that belong to it.
  Settings& load(const std::filesystem::path& fileOrFolder);

  bool operator==(const Settings&) const = default;

 private:
  std::vector<double> mValues; // in the order of list()
};

inline bool SettingInfo::canBeAuto() const { return byDefault == Settings::kAuto && least >= 0; }

} // namespace gputpc

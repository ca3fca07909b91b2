#include "gputpc/Settings.h"

#include <array>
#include <charconv>
#include <cmath>
#include <forward_list>
#include <type_traits>

#include "Chain/GPUSettings.h"
#include "IO/CalibrationFolder.h"
#include "IO/Json.h"
#include "IO/ResultRecord.h"
#include "IO/checks/Errors.h"

namespace gputpc {
using namespace internal;
namespace {

// The shortest decimal that stands for this float: 0.1 for 0.1F, where a plain conversion gives 0.10000000149.
double shortestDecimal(float value)
{
  const std::string text = fmt::format("{}", value);
  double decimal = 0;
  std::from_chars(text.data(), text.data() + text.size(), decimal);
  return decimal;
}

double asDeclared(bool isInteger, double value) { return isInteger ? value : shortestDecimal(static_cast<float>(value)); }

SettingInfo withShortestDecimals(SettingInfo info)
{
  for (double* value : {&info.byDefault, &info.least, &info.most}) {
    *value = asDeclared(info.isInteger, *value);
  }
  return info;
}

// The text lives as long as the list.
const char* withAutoValue(const char* help, float multiple, const char* scale)
{
  static std::forward_list<std::string> texts;
  return texts.emplace_front(fmt::format("{}; auto: {}{}", help, multiple == 1 ? "" : fmt::format("{} times ", multiple), scale)).c_str();
}

size_t indexOf(std::string_view name)
{
  std::vector<std::string_view> names;
  for (const SettingInfo& info : Settings::list()) {
    if (name == info.name) {
      return names.size();
    }
    names.emplace_back(info.name);
  }
  fail("there is no setting {}{}", inQuotes(name), suggestion(name, names));
}

double valueFromJson(const SettingInfo& info, const Json& value)
{
  if (info.canBeAuto() && value.isText()) {
    if (value.text() != "auto") {
      fail("{} is {}, but must be a number or \"auto\"", info.name, inQuotes(value.text()));
    }
    return Settings::kAuto;
  }
  return info.isInteger && value.isBoolean() ? static_cast<double>(value.boolean()) : value.number();
}

void setFromJson(Settings& settings, const Json& values)
{
  for (const std::string& name : values.keys()) {
    if (name != "user") {
      settings.set(name, valueFromJson(Settings::list()[indexOf(name)], values[name]));
    }
  }
}

std::filesystem::path fileWithSettings(const std::filesystem::path& fileOrFolder)
{
  std::error_code unreadable;
  if (!std::filesystem::is_directory(fileOrFolder, unreadable)) {
    return fileOrFolder;
  }
  const auto holds = [&](const char* file) { return std::filesystem::exists(fileOrFolder / file, unreadable); };
  return fileOrFolder / (holds(kCalibrationFile) && !holds(kRecordFile) ? kCalibrationFile : kRecordFile);
}

} // namespace

std::span<const SettingInfo> Settings::list()
{
#define GPUTPC_PLAIN_INFO(type, name, byDefault, least, most, unit, help) \
  withShortestDecimals({#name, std::is_integral_v<type>, byDefault, least, most, unit, help}),
#define GPUTPC_SCALED_INFO(name, multiple, scale, least, most, unit, help) \
  withShortestDecimals({#name, false, kAuto, least, most, unit, withAutoValue(help, multiple, scale)}),
  static const std::array kList{GPUTPC_ALL_SETTINGS(GPUTPC_PLAIN_INFO, GPUTPC_SCALED_INFO)};
#undef GPUTPC_PLAIN_INFO
#undef GPUTPC_SCALED_INFO
  return kList;
}

Settings::Settings()
{
  for (const SettingInfo& info : list()) {
    mValues.push_back(info.byDefault);
  }
}

Settings& Settings::set(std::string_view name, double value)
{
  const size_t index = indexOf(name);
  const SettingInfo& info = list()[index];
  value = asDeclared(info.isInteger, value);
  if (!info.isAuto(value)) {
    const std::string unit = info.unit;
    checkRange(name, value, info.least, info.most, !info.canBeAuto() ? unit : unit + (unit.empty() ? "or auto" : ", or auto"));
  }
  if (info.isInteger && value != std::trunc(value)) {
    fail("{} is {}, but must be a whole number", name, value);
  }
  mValues.at(index) = value;
  return *this;
}

double Settings::get(std::string_view name) const { return mValues.at(indexOf(name)); }

Settings& Settings::load(const std::filesystem::path& fileOrFolder)
{
  const std::filesystem::path file = fileWithSettings(fileOrFolder);
  Settings loaded = *this;
  within(file, [&] {
    const Json root = Json::load(file);
    if (file.filename() == kCalibrationFile && root.find("format")) {
      checkCalibrationKeys(root);
      setFromJson(loaded, root.find("settings").value_or(Json::parse("{}")));
      return;
    }
    const std::optional<Json> ofResult = root.find("settings");
    setFromJson(loaded, ofResult.value_or(root));
    if (ofResult && root.find("sliceBins")) {
      loaded.set("sliceBins", root["sliceBins"].number()); // the length that was used, also where memory chose it
    }
  });
  return *this = std::move(loaded);
}

} // namespace gputpc

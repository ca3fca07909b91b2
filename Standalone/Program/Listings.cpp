// `gputpc devices` and `gputpc settings`.
#include <fmt/format.h>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"

namespace gputpc::program {

namespace {

constexpr const char* kSettingsIntroduction = R"(# Settings

Every setting is a flag of `gputpc run` and `gputpc compare`, a key of a settings file, and a name in the C, C++ and
Python APIs. Flags win over the file. A value outside its range, or an unknown name, is an error.
The flags `--atBeam`, `--residuals` and `--compress` take no value.

    gputpc run FRAME --dEdx 0
    echo '{"dEdx": 0, "mass": 0.938}' > protons.json
    gputpc run FRAME --settings protons.json
    gputpc run FRAME --settings tracks/tiny/result.json    # the settings that made an earlier result

A setting whose default is `auto` is derived from the detector, and a number overrides that. To ask for it, write `auto`
after the flag, `"auto"` in a file or in Python, `Settings::kAuto` in C++, or -1 in C.

`gputpc settings > docs/settings.md` writes this page.

| name | default | range | unit | meaning |
|---|---|---|---|---|)";

std::string tableCell(std::string_view text)
{
  std::string cell;
  for (const char letter : text) {
    cell += letter == '|' ? "\\|" : std::string(1, letter);
  }
  return cell;
}

} // namespace

ExitCode printDevices()
{
  Console console;
  for (const BackendStatus& status : listBackends()) {
    for (const Device& device : status.devices) {
      console.print(fmt::format("{}, {}", describe(device), describeBytes(device.memoryBytes)));
    }
    if (status.devices.empty()) {
      console.print(fmt::format("{} is unavailable: {}", backendName(status.backend), status.whyUnavailable));
      continue;
    }
    for (const UnusableDevice& unusable : status.unusable) {
      console.print(fmt::format("{} cannot be used: {}", describe(unusable.device), unusable.reason));
    }
  }
  return kSuccess;
}

ExitCode printSettings()
{
  Console console;
  console.print(kSettingsIntroduction);
  for (const SettingInfo& setting : Settings::list()) {
    const std::string byDefault = setting.canBeAuto() ? "auto" : fmt::format("{:.7g}", setting.byDefault);
    console.print(fmt::format("| `{}` | {} | {:.7g} to {:.7g}{} | {} | {} |", setting.name, byDefault, setting.least, setting.most,
                              setting.isInteger ? ", whole" : "", tableCell(setting.unit), tableCell(setting.help)));
  }
  return kSuccess;
}

} // namespace gputpc::program

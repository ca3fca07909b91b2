#include "Standalone/Program/run/Resume.h"

#include <fmt/format.h>

#include <algorithm>

#include "IO/Results.h"

namespace gputpc::program {

namespace {

namespace fs = std::filesystem;

bool madeWith(const internal::Provenance& made, const Settings& settings)
{
  return std::ranges::all_of(Settings::list(), [&](const SettingInfo& setting) {
    const auto recorded = std::ranges::find_if(made.settings, [&](const auto& entry) { return entry.first == setting.name; });
    return recorded != made.settings.end() && static_cast<float>(recorded->second) == static_cast<float>(settings.get(setting.name));
  });
}

} // namespace

std::string describe(const std::optional<RefitOptions>& refit)
{
  if (!refit) {
    return "";
  }
  return fmt::format("{}, {}, covariance {}", refit->trackParCov ? "trackparcov" : "gpu", refit->outward ? "outward" : "inward",
                     refit->resetCovariance ? "reset" : "kept");
}

FinishedResults::FinishedResults(const Frame& frame, const RunRequest& request) : mFrame(frame), mRequest(request)
{
  for (const fs::directory_entry& entry : fs::directory_iterator(frame.folder())) {
    if (entry.is_regular_file()) {
      mLastChange = std::max(mLastChange, entry.last_write_time());
    }
  }
}

bool FinishedResults::contain(const fs::path& resultFolder) const
{
  const std::optional<internal::Provenance> made = internal::finishedResult(resultFolder);
  return made && made->frame == mFrame.folder().string() && fs::last_write_time(resultFolder / "result.json") >= mLastChange &&
         made->version == version() && madeWith(*made, mRequest.task.settings) && made->refit == describe(mRequest.task.refit) &&
         (!mRequest.refitDebug || fs::exists(resultFolder / kRefitDebugFile));
}

} // namespace gputpc::program

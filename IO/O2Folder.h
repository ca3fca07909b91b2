// One of ALICE O2's dump folders as a frame: its settings.dump and its calibration take the place of a frame.json.
#pragma once

#include "IO/FrameDescription.h"

namespace gputpc::internal {

inline constexpr const char* kO2SettingsFile = "settings.dump";

FrameDescription readO2Folder(const std::filesystem::path& folder);

} // namespace gputpc::internal

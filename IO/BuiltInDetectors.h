// The detectors that are known by name.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gputpc/Detector.h"

namespace gputpc::internal {

inline constexpr std::string_view kAliceRun3 = "alice-run3";
Detector aliceRun3();

// A file of that name in `folder` is taken before any built-in detector but ALICE's, so a new one hides nobody's file.
std::optional<Detector> builtInDetector(const std::filesystem::path& name, const std::filesystem::path& folder);
// "alice-run3, sphenix, ..."
std::string builtInDetectorNames();

} // namespace gputpc::internal

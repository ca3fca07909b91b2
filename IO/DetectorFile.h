// A detector's description in JSON.
#pragma once

#include <filesystem>
#include <string>

#include "IO/Json.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {

inline constexpr const char* kFieldMapFile = "field.npy";

// `source` is the name of a built-in detector, or of a file as seen from `folder`.
Detector findDetector(const std::filesystem::path& source, const std::filesystem::path& folder);
// Replaces the values that are stated.
Response responseFromJson(const Json& json, Response response);
// Checks it too. The name of a field map's file is as seen from `folder`.
Detector detectorFromJson(const Json& json, const std::filesystem::path& folder);
// It names kFieldMapFile for a field map, which the caller writes beside the text.
std::string detectorToJson(const Detector& detector);

} // namespace gputpc::internal

// A detector's description in JSON.
#pragma once

#include <string>

#include "IO/Json.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {

inline constexpr std::string_view kAliceRun3 = "alice-run3";
Detector aliceRun3();

// Checks it too.
Detector detectorFromJson(const Json& json);
std::string detectorToJson(const Detector& detector);

} // namespace gputpc::internal

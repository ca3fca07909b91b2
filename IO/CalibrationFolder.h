// A calibration folder: calibration.json, with the maps that it names.
#pragma once

#include "IO/Json.h"
#include "gputpc/internal.h"

namespace gputpc::internal {

// Checks the format too.
void checkCalibrationKeys(const Json& json);

} // namespace gputpc::internal

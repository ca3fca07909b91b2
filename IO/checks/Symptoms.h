// Where the fitted tracks show that the calibration or the description is wrong.
#pragma once

#include <string>
#include <vector>

#include "gputpc/Tracker.h"

namespace gputpc::internal {

// One line for each. It looks at a bounded sample of the tracks, which must have their extras.
std::vector<std::string> findSymptoms(const Tracks& tracks, const Detector& detector, const Calibration& calibration,
                                      const Settings& settings);

} // namespace gputpc::internal

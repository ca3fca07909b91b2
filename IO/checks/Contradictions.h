// Where clusters show that their description is wrong. Each value alone is valid, so these are warnings and not errors.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {

// Looks at 1,000 evenly spaced clusters at most, which have passed checkClusters. Returns the warnings, and logs them if there is a log.
std::vector<std::string> warnOfContradictions(const Clusters& clusters, const Detector& detector, const Calibration& calibration,
                                              const std::function<void(const std::string&)>& log);

} // namespace gputpc::internal

// Where clusters show that their description is wrong. Each value alone is valid, so these are warnings and not errors.
#pragma once

#include <string>
#include <vector>

#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {

// Looks at 1,000 evenly spaced clusters at most, which have passed checkClusters. Returns one line for each.
std::vector<std::string> findContradictions(const Clusters& clusters, const Detector& detector, const Calibration& calibration);

} // namespace gputpc::internal

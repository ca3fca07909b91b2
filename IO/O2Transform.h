// Turns the transform in one of ALICE O2's dump folders into a drift velocity, a time offset and a correction.
#pragma once

#include "IO/FrameDescription.h"

namespace gputpc::internal {

// `frame` has its detector, which is ALICE's.
void readO2Transform(const std::filesystem::path& folder, FrameDescription& frame);

} // namespace gputpc::internal

// Native clusters in the layout of ALICE O2's event dumps.
#pragma once

#include <filesystem>

#include "gputpc/Frame.h"

namespace gputpc::internal {

GPUTPC_API Event readDump(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
                          const Frame::Allocator& allocate);
GPUTPC_API void writeDump(const std::filesystem::path& file, const Clusters& clusters);

} // namespace gputpc::internal

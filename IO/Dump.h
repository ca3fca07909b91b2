// Native clusters in the layout of ALICE O2's event dumps.
#pragma once

#include <filesystem>

#include "IO/Files.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {

GPUTPC_API Event readDump(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
                          const Frame::Allocator& allocate);
GPUTPC_API void writeDump(const std::filesystem::path& file, const Clusters& clusters);

// For the dump of a result, whose record has the number of clusters, and which is read without a detector.
size_t rowsOfOwnDump(const InputFile& file, uint64_t clusters);
void readOwnDump(const std::filesystem::path& file, uint64_t count, std::vector<gputpc_cluster>& clusters, std::vector<uint32_t>& inRow);

} // namespace gputpc::internal

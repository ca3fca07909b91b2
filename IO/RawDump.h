// Digits and raw pages in the layout of ALICE O2's event dumps, and the cabling that lies beside them.
#pragma once

#include <filesystem>
#include <vector>

#include "gputpc/Frame.h"

namespace gputpc::internal {

inline constexpr const char* kCablingFile = "tpczslinkmapping.dump";

// It takes the pages of a dump that has both.
GPUTPC_API Event readRawDump(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
                             const Frame::Allocator& allocate);
// Writes the cabling too, if there is one.
void writePagesDump(const std::filesystem::path& file, const RawData& raw);

// The content of a file that is an image of one of O2's structs. Another size means another version of O2.
std::vector<uint8_t> readPlainDump(const std::filesystem::path& file, uint64_t leastBytes, uint64_t mostBytes);

} // namespace gputpc::internal

// The .npy files of a frame's calibration. The detector has passed its check.
#pragma once

#include <filesystem>

#include "gputpc/Detector.h"

namespace gputpc::internal {

CorrectionMap readCorrection(const std::filesystem::path& file, const Detector& detector);
void writeCorrection(const std::filesystem::path& file, const CorrectionMap& correction, const Detector& detector);

std::vector<uint8_t> readDeadPads(const std::filesystem::path& file, const Detector& detector);
void writeDeadPads(const std::filesystem::path& file, const std::vector<uint8_t>& deadPads, const Detector& detector);

} // namespace gputpc::internal

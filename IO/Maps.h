// The .npy files of a detector and of a frame's calibration. A detector that is given has passed its check.
#pragma once

#include <filesystem>

#include "gputpc/Detector.h"

namespace gputpc::internal {

// The detector's check judges the corners and the values.
FieldMap readFieldMap(const std::filesystem::path& file, const std::array<float, 3>& min, const std::array<float, 3>& max);
void writeFieldMap(const std::filesystem::path& file, const FieldMap& map);

CorrectionMap readCorrection(const std::filesystem::path& file, const Detector& detector);
void writeCorrection(const std::filesystem::path& file, const CorrectionMap& correction, const Detector& detector);

std::vector<uint8_t> readDeadPads(const std::filesystem::path& file, const Detector& detector);
void writeDeadPads(const std::filesystem::path& file, const std::vector<uint8_t>& deadPads, const Detector& detector);

} // namespace gputpc::internal

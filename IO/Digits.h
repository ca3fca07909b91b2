// Digits in a .npy or a CSV file.
#pragma once

#include <filesystem>
#include <map>

#include "gputpc/Frame.h"

namespace gputpc::internal {

// Records with the fields time, sector, row, pad and adc, of any plain numbers.
Event readDigitArray(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
                     const Frame::Allocator& allocate);
void writeDigitArray(const std::filesystem::path& file, std::span<const gputpc_digit> digits);

struct DigitTable {
  std::map<std::optional<int64_t>, std::vector<gputpc_digit>> events; // at least one, by their numbers
  std::vector<std::string> warnings;
};
DigitTable readDigitTable(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration);

} // namespace gputpc::internal

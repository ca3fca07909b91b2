// Space points in a CSV file.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gputpc/Detector.h"
#include "gputpc/records.h"

namespace gputpc::internal {

struct PointEvent {
  std::optional<int64_t> number;
  std::vector<gputpc_space_point> points; // in the order of the file
  std::vector<uint32_t> placesInFile;     // only for a numbered event
};

struct PointFile {
  std::vector<PointEvent> events; // at least one, in the order of their numbers
  std::vector<std::string> warnings;
};

PointFile readSpacePoints(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration);
void writeSpacePoints(const std::filesystem::path& file, std::span<const gputpc_space_point> points);

} // namespace gputpc::internal

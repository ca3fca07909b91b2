// A frame's frame.json, with the detector and the maps that it names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gputpc/Detector.h"

namespace gputpc::internal {

inline constexpr const char* kFrameFile = "frame.json";
inline constexpr int kFrameFormat = 1;

enum class Content { PointTable, ClusterDumps, RawDumps, DigitArrays, DigitTable, Archive };

struct FrameDescription {
  std::filesystem::path events; // but for a table, the name may hold {}
  Content content = Content::PointTable;
  Detector detector;
  Calibration calibration;
  bool scalesCorrection = false;
  std::vector<std::string> warnings;

  bool countsTimeBins() const { return content != Content::PointTable; }
};

// Whether it has a frame.json, or is one of O2's dump folders.
bool isFrameFolder(const std::filesystem::path& folder);
// The folder itself, or that of a frame.json.
std::filesystem::path frameFolder(const std::filesystem::path& frame);

void applyCalibrationFolder(const std::filesystem::path& folder, FrameDescription& frame);

// All in it has passed its checks. `calibrationFolder` may be empty.
FrameDescription readFrameDescription(const std::filesystem::path& folder, const std::filesystem::path& calibrationFolder);

} // namespace gputpc::internal

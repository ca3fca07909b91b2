// The .npy files of a detector and of a frame's calibration. A detector that is given has passed its check.
#pragma once

#include <filesystem>
#include <optional>

#include "IO/Json.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {

// The detector's check judges the corners and the values.
FieldMap readFieldMap(const std::filesystem::path& file, const std::array<float, 3>& min, const std::array<float, 3>& max);
void writeFieldMap(const std::filesystem::path& file, const FieldMap& map);

CorrectionMap readCorrection(const std::filesystem::path& file, const Detector& detector);
void writeCorrection(const std::filesystem::path& file, const CorrectionMap& correction, const Detector& detector);

std::vector<uint8_t> readDeadPads(const std::filesystem::path& file, const Detector& detector);
void writeDeadPads(const std::filesystem::path& file, const std::vector<uint8_t>& deadPads, const Detector& detector);

std::vector<float> readRowGain(const std::filesystem::path& file, const Detector& detector);
void writeRowGain(const std::filesystem::path& file, const std::vector<float>& rowGain, const Detector& detector);

void writeSplines(const std::filesystem::path& file, const CorrectionMap& splines, const Detector& detector);
void writePadMap(const std::filesystem::path& file, const std::vector<float>& values, const Detector& detector);

// The maps that a frame.json or a calibration.json names. They are read apart from it, so that their errors name only them.
struct MapFiles {
  std::optional<std::filesystem::path> correction, deadPads, rowGain, splines;
  std::vector<std::optional<std::filesystem::path>> padMaps; // as kPadMaps

  MapFiles(const Json& json, const std::filesystem::path& folder);
  // Maps that are not named stay.
  void readInto(Calibration& calibration, const Detector& detector) const;
};

// The file that a key names, if it is there.
std::optional<std::filesystem::path> namedFile(const Json& json, const char* key, const std::filesystem::path& folder);

} // namespace gputpc::internal

#pragma once

#include <filesystem>

#include "gputpc/Frame.h"

namespace gputpc::internal {

// What a frame.json says of the files of its events.
struct EventFiles {
  const char *key, *name;
  bool countTimeBins;
  std::string remark; // for its reader; may be empty
};

// A file for each map, and last frame.json.
void writeFrameDescription(const std::filesystem::path& folder, const Detector& detector, const Calibration& calibration,
                           const EventFiles& events);

// Exported for the tests; FrameWriter is the public way, which protects what the folder holds.
// Writes a frame of one event into a folder, which it creates: event.0.dump, digits.npy or clusters.csv,
// a file for each map, and last frame.json.
GPUTPC_API void writeFrame(const std::filesystem::path& folder, const Detector& detector, const Calibration& calibration,
                           const Clusters& clusters);

} // namespace gputpc::internal

// A result: a folder with tracks.npy, hits.npy and result.json. Internal, like all headers in this folder.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gputpc/Frame.h"
#include "gputpc/Tracker.h"

namespace gputpc::internal {

// What result.json says about the making of the tracks.
struct Provenance {
  std::string version; // of gputpc
  std::string backend, device;
  std::vector<std::pair<std::string, double>> settings;
  std::string frame;     // the input's folder; empty for clusters from memory
  std::string inputHash; // of detector, calibration and clusters, however their files spell them
  uint64_t clusters = 0;
  std::string refit; // such as "gpu outward"; empty for none
};

struct StoredResult {
  std::vector<gputpc_track> tracks;
  std::vector<uint32_t> hits;
  uint32_t sliceBins = 0;
  std::optional<Provenance> provenance; // absent where another program wrote only the two arrays

  Tracks view() const { return {tracks, hits, sliceBins}; }
};

// Hashes at some GB/s. These may run in another thread while the tracker works.
GPUTPC_API std::string hashInput(const Detector& detector, const Calibration& calibration, const Clusters& clusters);
GPUTPC_API Provenance describeRun(const Tracker& tracker, const Frame& frame, const Clusters& clusters);
GPUTPC_API Provenance describeRun(const Tracker& tracker, const Detector& detector, const Calibration& calibration,
                                  const Clusters& clusters);

// One name for each frame's results: its folder's, with parent folders in front ("a/run1" -> "a-run1") where two are alike.
// Reads no file. Throws if a frame is named twice.
GPUTPC_API std::vector<std::string> resultNames(std::span<const std::filesystem::path> frames);
// output/name, or output/name/<number> for a numbered event.
GPUTPC_API std::filesystem::path resultFolder(const std::filesystem::path& output, const std::string& name,
                                              std::optional<int64_t> eventNumber);

// The folder appears, or replaces an earlier result, whole or not at all. Other files in it are kept.
// Refuses to replace a frame, or the result of another frame that still exists.
GPUTPC_API void writeResult(const std::filesystem::path& folder, const Tracks& tracks, const Provenance& provenance);
// Checks that all values are finite, and that every track's hits lie in hits.npy.
GPUTPC_API StoredResult readResult(const std::filesystem::path& folder);
// What made a finished result, from result.json and the arrays' sizes alone. None if the folder holds no finished result.
GPUTPC_API std::optional<Provenance> finishedResult(const std::filesystem::path& folder);

} // namespace gputpc::internal

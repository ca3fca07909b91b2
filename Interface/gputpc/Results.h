// Reads and writes a result: a folder with tracks.npy, hits.npy, result.json and a file for each other array of Tracks.
// Failures throw Error.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gputpc/Frame.h"
#include "gputpc/NamedArray.h"
#include "gputpc/Tracker.h"

namespace gputpc {

// What result.json says about the making of the tracks.
struct Provenance {
  std::string version; // of gputpc
  std::string backend, device;
  std::vector<std::pair<std::string, double>> settings;
  std::string frame;            // the input's folder; empty for clusters from memory
  std::string inputHash;        // from hashInput()
  uint64_t clusters = 0;        // for raw data, writeResult() takes the number of those that were found
  std::string refit;            // its mode and options, in words; empty for none
  std::string calibration{};    // the calibration folder; empty for none
  std::string collisionsHash{}; // of Clusters::collisions; empty for none
};

struct StoredResult {
  std::vector<gputpc_track> tracks;
  std::vector<uint32_t> hits;
  uint32_t sliceBins = 0;
  std::vector<Omission> omissions;
  std::vector<std::string> warnings;
  std::optional<Provenance> provenance; // absent where another program wrote only the two arrays
  // Each is empty where the result lacks its file.
  std::vector<gputpc_track_extras> extras{};
  std::vector<gputpc_beam_track> beam{};
  std::vector<gputpc_vertex> vertices{};
  std::vector<gputpc_residual> residuals{};
  std::vector<gputpc_cluster> found{}; // in raw data
  std::vector<uint32_t> foundInRow{};
  std::vector<std::byte> compressed{}; // for writing: readResult() leaves clusters.gtpc to Frame

  Tracks view() const
  {
    return {tracks, hits, sliceBins, {}, omissions, warnings, extras, beam, vertices, residuals, {found, foundInRow}, {compressed}};
  }
};

// These three read all clusters, at some GB/s. They may run in another thread while the tracker works.
// The hash is of the values, so it does not depend on how or where their files are saved. It leaves out the given collisions.
GPUTPC_API std::string hashInput(const Detector& detector, const Calibration& calibration, const Clusters& clusters);
GPUTPC_API Provenance describeRun(const Tracker& tracker, const Frame& frame, const Clusters& clusters);
GPUTPC_API Provenance describeRun(const Tracker& tracker, const Detector& detector, const Calibration& calibration,
                                  const Clusters& clusters);

// Creates the folder, or replaces the earlier result in it. Other files in it stay, and so do all permissions.
// Refuses a frame's folder, a file in the way that is not a result's, and the result of another frame that still exists.
// One of `moreArrays` that is named like the file of another array of Tracks, such as vertices.npy, takes its place.
GPUTPC_API void writeResult(const std::filesystem::path& folder, const Tracks& tracks, const Provenance& provenance,
                            std::span<const NamedArray> moreArrays = {});

// Checks that all values are finite, that every track's hits lie in hits.npy, and that the other arrays match these two.
GPUTPC_API StoredResult readResult(const std::filesystem::path& folder);

} // namespace gputpc

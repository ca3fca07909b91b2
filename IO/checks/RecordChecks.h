// What clusters and tracks must satisfy, from whichever file or API they come. Detector and calibration have passed their checks.
#pragma once

#include "gputpc/Tracker.h"

namespace gputpc::internal {

// Reads only the counts, so it costs nothing for each cluster.
void checkRowCounts(std::span<const uint32_t> clustersInRow, size_t clusters, const Detector& detector);

void checkPoint(const gputpc_space_point& point, const Detector& detector, const Calibration& calibration);
// Refuses points of which many lie far from their stated sector or row, or outside the detector. Each has passed checkPoint.
void checkPointsFitDetector(std::span<const gputpc_space_point> points, const Detector& detector, const Calibration& calibration);

// Native clusters by their counts, and space points one by one.
void checkClusters(const Clusters& clusters, const Detector& detector, const Calibration& calibration);

// All values are finite, each track's slice lies in the hits, and each hit is below `clusters`.
void checkTracks(const Tracks& tracks, size_t clusters);

} // namespace gputpc::internal

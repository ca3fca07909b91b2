// What clusters and tracks must satisfy, from whichever file or API they come. Detector and calibration have passed their checks.
#pragma once

#include "gputpc/Tracker.h"

namespace gputpc::internal {

inline constexpr size_t kMostCollisions = 1'000'000;

// Reads only the counts, so it costs nothing for each cluster.
void checkRowCounts(std::span<const uint32_t> clustersInRow, size_t clusters, const Detector& detector);

void checkPoint(const gputpc_space_point& point, const Detector& detector, const Calibration& calibration);
// Refuses points of which many lie far from their stated sector or row, or outside the detector. Each has passed checkPoint.
void checkPointsFitDetector(std::span<const gputpc_space_point> points, const Detector& detector, const Calibration& calibration);

void checkCollision(const gputpc_collision& collision);

// Native clusters by their counts, and space points and collisions one by one.
void checkClusters(const Clusters& clusters, const Detector& detector, const Calibration& calibration);
void checkAllButPoints(const Clusters& clusters, const Detector& detector, const Calibration& calibration);
// The same, but of the space points it reads only those that `hits` names.
void checkUsedClusters(const Clusters& clusters, std::span<const uint32_t> hits, const Detector& detector, const Calibration& calibration);

// What a refit reads. All values are finite, each track's slice lies in the hits, each hit is below `clusters`, and the extras
// are absent or one per track.
void checkTracks(const Tracks& tracks, size_t clusters);
// Beam tracks and residuals are absent or one per track and hit, and the vertices that they name exist.
void checkArraysMatch(const Tracks& tracks);
// Both of these, and the values of all other arrays are finite too.
void checkResult(const Tracks& tracks, size_t clusters);

// None, or one per track.
void checkHypotheses(std::span<const gputpc_hypothesis> hypotheses, size_t tracks);
// States that are not ok may hold anything.
void checkCarry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets);

} // namespace gputpc::internal

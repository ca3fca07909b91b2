// The stage from clusters to segments:  convert -> [ neighbours -> seeds -> follow ] for each round -> claim hits -> select.
#pragma once

#include "Base/GPUSchedule.h"
#include "Detector/GPUGrid.h"
#include "SectorTracker/GPUSectorTrackerSettings.h"
#include "TrackModel/GPUFollowSettings.h"

namespace gputpc::gpu {

struct SectorTrackerOutput {
  SortedHits hits;
  Segments segments;
};

// The name of the one omission of this stage that is the same for any grid.
inline constexpr const char* kNarrowedWindows = "narrowedWindows";

// How far along the drift a hit may look for its neighbours, in cm.
float seedingReach(const DetectorParam& detector, const SectorTrackerSettings& settings);

// It can work on side A while the clusters of side C are still on their way. The result is the same.
struct SideAfterSide {
  uint32_t mostInSide = 0;                 // clusters; 0 takes both sides together
  Span<const gputpc_cluster> secondSide{}; // empty if they follow the others in the input

  // These sectors of side A are converted while its others are on their way, which takes about as long.
  static int32_t earlySectors(const DetectorParam& detector) { return (4 * detector.sectorsPerSide) / 5; }
};

SectorTrackerOutput queueSectorTracker(Schedule& schedule, const DetectorParam& detector, const SectorTrackerSettings& settings,
                                       const FollowSettings& followSettings, const ClusterInput& input, const SideAfterSide& sides);

} // namespace gputpc::gpu

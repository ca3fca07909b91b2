// The stage from clusters to segments:  convert -> [ neighbours -> seeds -> follow -> claim hits ] for each round -> select.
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

// With `sideAfterSide` it works on side A while the clusters of side C are still on their way. The result is the same.
SectorTrackerOutput queueSectorTracker(Schedule& schedule, const DetectorParam& detector, const SectorTrackerSettings& settings,
                                       const FollowSettings& followSettings, const ClusterInput& input, bool sideAfterSide);

} // namespace gputpc::gpu

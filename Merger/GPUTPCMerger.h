// The stage from segments to merged tracks:  fit the ends -> match -> extrapolate -> collect -> remove clones.
#pragma once

#include "Base/GPUSchedule.h"
#include "Detector/GPUGrid.h"
#include "Merger/GPUMergerSettings.h"
#include "TrackModel/GPUFollowSettings.h"

namespace gputpc::gpu {

MergedTracks queueMerger(Schedule& schedule, const DetectorParam& detector, const MergerSettings& settings,
                         const FollowSettings& followSettings, const SortedHits& hits, const Segments& segments);

} // namespace gputpc::gpu

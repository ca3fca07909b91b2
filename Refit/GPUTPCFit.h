// The stage from merged tracks to the output:  fit -> cut at kinks -> join legs -> write -> fit slow tracks with their mass.
#pragma once

#include "Base/GPUSchedule.h"
#include "Detector/GPUGrid.h"
#include "Refit/GPUFitSettings.h"

namespace gputpc::gpu {

FittedTracks queueFit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const SortedHits& hits,
                      const MergedTracks& tracks, bool choosesMass);

} // namespace gputpc::gpu

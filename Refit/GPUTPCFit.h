// The stage from merged tracks to the output:  fit -> cut at kinks -> join legs -> write. And the refit of finished tracks.
#pragma once

#include "Base/GPUSchedule.h"
#include "Detector/GPUGrid.h"
#include "Refit/GPUFitSettings.h"

namespace gputpc::gpu {

FittedTracks queueFit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const SortedHits& hits,
                      const MergedTracks& tracks);

struct RefitOptions {
  bool trackParCov = false; // the general track class, in place of the fit's own model
  bool outward = false;     // renews the outer parameters in place of the inner ones
  bool resetCovariance = true;
};

Span<const gputpc_track> queueRefit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings,
                                    const RefitOptions& options, const SortedHits& hits, Span<const gputpc_track> tracks,
                                    Span<const uint32_t> clusters);

} // namespace gputpc::gpu

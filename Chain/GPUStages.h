// The order of the stages:  clusters -> hits -> segments -> merged tracks -> fitted tracks.
#pragma once

#include "Chain/GPUSettings.h"
#include "Refit/GPUTPCFit.h"

namespace gputpc::gpu {

// All that decides the work on a frame, beside the settings, the detector and the sizes of the maps.
struct FrameShape {
  Capacities capacities;
  bool nativeClusters = true;
  bool sideAfterSide = false;

  bool operator==(const FrameShape&) const = default;
};

struct Stages {
  const GPUReconstruction& rec;
  const GPUSettings& settings;
  const DetectorParam& detector;
  Maps maps;

  struct Tracking {
    Schedule schedule;
    ClusterInput input;
    FittedTracks output;
  };
  Tracking scheduleTracking(const FrameShape& shape) const;

  struct Refit {
    Schedule schedule;
    ClusterInput input;
    Span<const gputpc_track> tracks;
    Span<const uint32_t> clustersOfTracks;
    Span<const gputpc_track> output;
  };
  Refit scheduleRefit(const FrameShape& shape, size_t nTracks, size_t nHits, const RefitOptions& options) const;

 private:
  ClusterInput declareInput(Schedule& schedule, bool nativeClusters) const;
};

} // namespace gputpc::gpu

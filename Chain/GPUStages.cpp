#include "Chain/GPUStages.h"

#include "Chain/GPUKernelTable.h"
#include "Merger/GPUTPCMerger.h"
#include "SectorTracker/GPUTPCConversion.h"
#include "SectorTracker/GPUTPCSectorTracker.h"

namespace gputpc::gpu {

ClusterInput Stages::declareInput(Schedule& schedule, bool nativeClusters) const
{
  const uint32_t count = schedule.capacities().clusters;
  if (nativeClusters) {
    return {schedule.input<gputpc_cluster>("clusters", count), schedule.input<uint32_t>("row starts", detector.sectorRows() + 1), {}, maps};
  }
  return {{}, {}, schedule.input<gputpc_space_point>("space points", count), maps};
}

Stages::Tracking Stages::scheduleTracking(const FrameShape& shape) const
{
  Schedule schedule(rec, kernelTable(), shape.capacities);
  const ClusterInput input = declareInput(schedule, shape.nativeClusters);
  const auto [hits, segments] = queueSectorTracker(schedule, detector, settings, settings, input, shape.sideAfterSide);
  const MergedTracks merged = queueMerger(schedule, detector, settings, settings, hits, segments);
  const FittedTracks fitted = queueFit(schedule, detector, settings, hits, merged);
  return {std::move(schedule), input, fitted};
}

Stages::Refit Stages::scheduleRefit(const FrameShape& shape, size_t nTracks, size_t nHits, const RefitOptions& options) const
{
  Schedule schedule(rec, kernelTable(), shape.capacities);
  const ClusterInput input = declareInput(schedule, shape.nativeClusters);
  const auto tracks = schedule.input<gputpc_track>("given tracks", nTracks);
  const auto clusters = schedule.input<uint32_t>("clusters of given tracks", nHits);
  const SortedHits hits = queueConversion(schedule, detector, input);
  const Span<const gputpc_track> refitted = queueRefit(schedule, detector, settings, options, hits, tracks, clusters);
  return {std::move(schedule), input, tracks, clusters, refitted};
}

} // namespace gputpc::gpu

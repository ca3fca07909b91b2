#include "Chain/GPUStages.h"

#include "Chain/GPUKernelTable.h"
#include "Merger/GPUTPCMerger.h"
#include "Refit/GPUTPCFit.h"
#include "SectorTracker/GPUTPCConversion.h"
#include "SectorTracker/GPUTPCSectorTracker.h"

namespace gputpc::gpu {

ClusterInput Stages::declareInput(Schedule& schedule, bool nativeClusters, size_t count) const
{
  if (nativeClusters) {
    return {schedule.input<gputpc_cluster>("clusters", count), schedule.input<uint32_t>("row starts", detector.sectorRows() + 1), {}, maps};
  }
  return {{}, {}, schedule.input<gputpc_space_point>("space points", count), maps};
}

Stages::Tracking Stages::scheduleTracking(const FrameShape& shape) const
{
  Schedule schedule(rec, kernelTable(), shape.capacities);
  const ClusterInput input = declareInput(schedule, shape.nativeClusters, shape.capacities.clusters);
  const auto [hits, segments] = queueSectorTracker(schedule, detector, settings, settings, input, shape.sideAfterSide);
  const MergedTracks merged = queueMerger(schedule, detector, settings, settings, hits, segments);
  const FittedTracks fitted = queueFit(schedule, detector, settings, hits, merged, settings.mass.isAuto());
  return {std::move(schedule), input, fitted};
}

Stages::Refit Stages::scheduleRefit(const Capacities& capacities, const RefitShape& shape, const RefitMode& mode) const
{
  Schedule schedule(rec, kernelTable(), capacities);
  const ClusterInput input = declareInput(schedule, shape.nativeClusters, shape.picksClusters ? shape.nHits : shape.nClusters);
  const auto all = schedule.input<uint32_t>("clusters of given tracks", shape.nHitsOfAll);
  const auto own = all.slice(static_cast<uint32_t>(shape.firstHit), static_cast<uint32_t>(shape.nHits));
  const GivenTracks given{schedule.input<gputpc_track>("given tracks", shape.nTracks),
                          schedule.input<gputpc_track_extras>("given extras", shape.hasExtras ? shape.nTracks : 0),
                          schedule.input<gputpc_hypothesis>("hypotheses", shape.hasHypotheses ? shape.nTracks : 0)};
  const Chamber chamber = queueListConversion(schedule, input, own, shape.picksClusters);
  const RefitOutput output = queueRefit(schedule, detector, settings, mode, {chamber, own, all, shape.nClusters, given});
  return {std::move(schedule), input, all, given, output};
}

Stages::Vertexing Stages::scheduleVertexing(const Capacities& capacities, const VertexSearch& search) const
{
  Schedule schedule(rec, kernelTable(), capacities);
  const VertexerInput input{schedule.input<gputpc_track>("given tracks", capacities.clusters),
                            schedule.input<gputpc_track_extras>("given extras", capacities.clusters),
                            schedule.input<ListedCollision>("listed collisions", search.listed.size())};
  const VertexedTracks output = queueVertexer(schedule, settings, search, maps, input);
  return {std::move(schedule), input, output};
}

Stages::Carrying Stages::scheduleCarrying(const Capacities& capacities, size_t nTargets) const
{
  Schedule schedule(rec, kernelTable(), capacities);
  const auto states = schedule.input<gputpc_state>("given tracks", capacities.clusters);
  const auto targets = schedule.input<gputpc_target>("targets", nTargets);
  const Span<const gputpc_state> output = queueCarrier(schedule, maps, states, targets);
  return {std::move(schedule), states, targets, output};
}

} // namespace gputpc::gpu

#include "Chain/GPUStages.h"

#include "Chain/GPUKernelTable.h"
#include "Merger/GPUTPCMerger.h"
#include "Refit/GPUTPCFit.h"
#include "SectorTracker/GPUTPCConversion.h"
#include "SectorTracker/GPUTPCSectorTracker.h"

namespace gputpc::gpu {

ClusterInput Stages::declareInput(Schedule& schedule, bool nativeClusters, size_t count) const
{
  const size_t nEvents = schedule.capacities().events;
  const auto declare = [&]<class T>(Span<const T>& span, const char* name) {
    span = nEvents > 1 ? schedule.inputInParts<T>(name, count) : schedule.input<T>(name, count);
  };
  ClusterInput input{{}, {}, {}, maps, {}};
  if (nativeClusters) {
    declare(input.clusters, "clusters");
    input.rowStarts = schedule.input<uint32_t>("row starts", nEvents * detector.sectorRows() + 1);
  } else {
    declare(input.points, "space points");
  }
  if (nEvents > 1) {
    input.eventStarts = schedule.input<uint32_t>("event starts", nEvents + 1);
  }
  return input;
}

FittedTracks Stages::queueTracking(Schedule& schedule, const ClusterInput& input, const SideAfterSide& sides) const
{
  const auto [hits, segments] = queueSectorTracker(schedule, detector, settings, settings, input, sides);
  const MergedTracks merged = queueMerger(schedule, detector, settings, settings, hits, segments);
  return queueFit(schedule, detector, settings, hits, merged, settings.mass.isAuto());
}

Stages::Tracking Stages::scheduleTracking(const FrameShape& shape) const
{
  Schedule schedule(rec, kernelTable(), shape.capacities);
  // In a buffer of their own, the first side's clusters make room once they are converted. The compression needs all later.
  const bool inTwoBuffers = shape.isSideAfterSide() && settings.compress == 0;
  const ClusterInput input = declareInput(schedule, shape.nativeClusters, inTwoBuffers ? shape.sides[0] : shape.capacities.clusters);
  const auto secondSide = schedule.input<gputpc_cluster>("clusters of the second side", inTwoBuffers ? shape.sides[1] : 0);
  if (settings.compress != 0) {
    schedule.keep(input.clusters);
  }
  const FittedTracks fitted = queueTracking(schedule, input, {std::max(shape.sides[0], shape.sides[1]), secondSide});
  return {std::move(schedule), input, secondSide, fitted};
}

Stages::FromRawData Stages::scheduleFromRawData(const Capacities& capacities, const ClusterTask& task, bool tracks) const
{
  Schedule schedule(rec, kernelTable(), capacities);
  const FoundClusters found = queueClusterizer(schedule, settings, maps, task);
  const FittedTracks fitted = tracks ? queueTracking(schedule, {found.clusters, found.rowStarts, {}, maps, {}}, {}) : FittedTracks{};
  return {std::move(schedule), found, fitted};
}

Stages::Decoding Stages::scheduleDecoding(const Capacities& capacities, const SortedRawData& raw, Piece piece) const
{
  Schedule schedule(rec, kernelTable(), capacities);
  const Span<const uint32_t> image = queueDecoding(schedule, raw, piece);
  return {std::move(schedule), image};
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

Stages::Compression Stages::scheduleCompression(const Capacities& capacities, archive::EventToCompress& event, SectorRange blocks,
                                                const std::function<archive::CompressionInput(Schedule&, SectorRange)>& inputOf) const
{
  Schedule schedule(rec, kernelTable(), capacities);
  const archive::PackedBlocks output = archive::queueCompression(schedule, settings, event, blocks, inputOf(schedule, blocks));
  return {std::move(schedule), output};
}

Stages::Decompression Stages::scheduleDecompression(const archive::ArchiveModel& model, std::span<const uint16_t> tables,
                                                    const archive::BlocksToRestore& blocks) const
{
  Schedule schedule(rec, kernelTable(), {});
  const archive::RestoredClusters output = archive::queueDecompression(schedule, model, tables, blocks);
  return {std::move(schedule), output};
}

} // namespace gputpc::gpu

#include "Chain/GPUBuffers.h"

#include "Chain/GPUKernelIds.h"
#include "Chain/GPUParamBuilder.h"

namespace gputpc::gpu {
namespace {

void layOutSegments(FrameBuffers& buffers, ArenaCursor& cursor, const GPUParam& param, const Capacities& capacities)
{
  const size_t segments = capacities.of[kSegments];
  cursor.rewind(kSegmentArena);
  cursor.place(buffers.segments.records, kSegmentArena, segments);
  cursor.place(buffers.segments.slots, kSegmentArena, segments * param.nRows);
  cursor.place(buffers.binPlaces, kSegmentArena, 2 * segments);
  cursor.place(buffers.binItems, kSegmentArena, 2 * segments);
  cursor.place(buffers.endBinStarts, kSegmentArena, mostEndBins(param, capacities.clusters) + 1);
  cursor.place(buffers.lengthBinStarts, kSegmentArena, (segments / kTracksSortedTogether + 1) * kLengthClasses + 1);
}

void layOutSeeding(FrameBuffers& buffers, ArenaCursor& cursor, const GPUReconstruction& rec, const GPUParam& param,
                   const Capacities& capacities)
{
  auto& seeding = buffers.seeding;
  const uint32_t seeds = capacities.of[kSeeds], words = capacities.clusters / 32 + 1;
  cursor.rewind(kStageArena);
  cursor.place(seeding.neighbours.up, kStageArena, capacities.clusters);
  cursor.place(seeding.neighbours.down, kStageArena, capacities.clusters);
  cursor.place(seeding.starts.marks, kStageArena, words);
  cursor.place(seeding.starts.before, kStageArena, words + 1);
  cursor.place(seeding.seeds, kStageArena, seeds);
  cursor.place(seeding.tracklets.records, kStageArena, seeds);
  cursor.place(seeding.tracklets.firstSlot, kStageArena, seeds);
  cursor.place(seeding.tracklets.pool, kStageArena, capacities.of[kTrackletSlots]);
  cursor.place(seeding.firstSegment, kStageArena, seeds + 1);
  cursor.place(seeding.scratch, kStageArena, size_t{rec.workers<GPUTPCTrackletConstructor>({seeds})} * param.nRows);
}

void layOutMerging(FrameBuffers& buffers, ArenaCursor& cursor, size_t segments)
{
  cursor.rewind(kStageArena);
  cursor.place(buffers.merging.ends, kStageArena, segments);
  cursor.place(buffers.merging.sketches, kStageArena, segments);
  cursor.place(buffers.merging.links, kStageArena, segments);
  cursor.place(buffers.merging.extended, kStageArena, segments);
  cursor.place(buffers.merging.nShared, kStageArena, segments);
}

void layOutFit(FrameBuffers& buffers, ArenaCursor& cursor, const GPUReconstruction& rec, const GPUParam& param, uint32_t segments)
{
  auto& fit = buffers.fit;
  const size_t legs = 2 * size_t{segments};
  cursor.place(fit.legs, kStageArena, legs);
  cursor.place(fit.ends, kStageArena, legs);
  cursor.place(fit.kinkLegs, kStageArena, legs);
  cursor.place(fit.scratch, kStageArena, size_t{rec.workers<GPUTPCFinalFit>({segments})} * param.nRows * kNotesPerRow);
  cursor.place(fit.apexes, kStageArena, legs);
  cursor.place(fit.links, kStageArena, legs);
  cursor.place(fit.places, kStageArena, legs);
  cursor.place(fit.tracksBefore, kStageArena, legs + 1);
  cursor.place(fit.hitsBefore, kStageArena, legs + 1);
}

} // namespace

FrameBuffers layOutFrame(ArenaCursor& cursor, const GPUReconstruction& rec, const GPUParam& param, const Capacities& capacities)
{
  FrameBuffers buffers{};
  const uint32_t clusters = capacities.clusters, copied = rec.sharesHostMemory() ? 0 : clusters;
  cursor.place(buffers.grid.hits, kHitArena, clusters + kLanePadding);
  cursor.place(buffers.grid.clusterOfHit, kHitArena, clusters);
  cursor.place(buffers.grid.cells, kHitArena, mostCells(param, clusters) + 1);
  cursor.place(buffers.owners, kHitArena, clusters + kLanePadding);
  cursor.place(buffers.segments.counts, kHitArena, kCounts);
  cursor.place(buffers.input.clusters, kSegmentArena, capacities.nativeClusters ? copied : 0);
  cursor.place(buffers.input.points, kSegmentArena, capacities.nativeClusters ? 0 : copied);
  if (!capacities.refitOnly) {
    layOutSegments(buffers, cursor, param, capacities);
    layOutSeeding(buffers, cursor, rec, param, capacities);
    layOutMerging(buffers, cursor, capacities.of[kSegments]);
  }
  cursor.rewind(kStageArena);
  cursor.place(buffers.fit.tracks, kStageArena, capacities.of[kTracks]);
  cursor.place(buffers.fit.clusters, kStageArena, capacities.of[kTrackHits]);
  if (!capacities.refitOnly) {
    layOutFit(buffers, cursor, rec, param, capacities.of[kSegments]);
  }
  return buffers;
}

} // namespace gputpc::gpu

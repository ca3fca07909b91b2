#include "Chain/GPUStages.h"

#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {
namespace {

class ProfilerRange {
 public:
  ProfilerRange(GPUReconstruction& rec, const char* name) : mRec(rec) { mRec.pushRange(name); }
  ~ProfilerRange() { mRec.popRange(); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;

 private:
  GPUReconstruction& mRec;
};

LaunchGrid blockForEach(LaunchGrid grid) { return {.items = grid.items, .blockPerItem = true}; }

} // namespace

Stages::Stages(GPUReconstruction& rec, const GPUParam& param, const ConstantBuffers& constants, const FrameBuffers& buffers,
               const StageObserver& observer)
    : mRec(rec),
      mParam(param),
      mConstants(constants),
      mBuffers(buffers),
      mObserver(observer),
      mChamber{buffers.grid.hits, buffers.grid.cells, constants.correction, constants.deadPads},
      mHits{buffers.grid.hits.size},
      mSeeds{buffers.seeding.seeds.size},
      mSegments{buffers.segments.records.size},
      mLegs{buffers.fit.legs.size}
{
}

void Stages::convert(int32_t part)
{
  const ProfilerRange range(mRec, "conversion");
  const GridBuffers& grid = mBuffers.grid;
  const bool isLast = part == mParam.nParts - 1;
  // A part's scan starts with the end of the part before it. The last runs on to the buffer's end, which suits any frame.
  const uint32_t firstCell = firstCellOf(mParam, mParam.parts[part].firstSector);
  const uint32_t endCell = isLast ? grid.cells.size : firstCellOf(mParam, mParam.parts[part].endSector) + 1;
  const Span<uint32_t> cells = grid.cells.slice(firstCell, endCell - firstCell);
  if (part == 0) {
    mRec.fill(grid.cells, 0);
  }
  if (mParam.nativeClusters != 0) {
    const LaunchGrid rows = blockForEach({mConstants.rowStarts.size - 1});
    const GPUTPCConvertKernel::Args args{mBuffers.input.clusters, mConstants.rowStarts, mConstants.deadPads, grid, part};
    mRec.runKernel<GPUTPCConvertKernel, kCountHits>(rows, args);
    mRec.exclusiveScan(cells);
    mRec.runKernel<GPUTPCConvertKernel, kPlaceHits>(rows, args);
  } else {
    mRec.runKernel<GPUTPCConvertPointsKernel, kCountHits>(mHits, {mBuffers.input.points, grid});
    mRec.exclusiveScan(cells);
    mRec.runKernel<GPUTPCConvertPointsKernel, kPlaceHits>(mHits, {mBuffers.input.points, grid});
  }
  mRec.runKernel<GPUTPCGridSorter>({cells.size}, {grid, part});
  show("conversion", "hits", grid.hits, hitsUpTo(part));
  show("conversion", "clusterOfHit", grid.clusterOfHit, hitsUpTo(part));
}

void Stages::findTracks()
{
  mRec.fill(mBuffers.segments.counts, 0);
  mRec.fill(mBuffers.owners, 0);
  for (int32_t part = 0; part < mParam.nParts; part++) {
    if (part > 0) {
      mRec.awaitAside();
    }
    convert(part);
    for (int32_t round = 0; round < mParam.roundsPerPart; round++) {
      seedAndFollow(part * mParam.roundsPerPart + round);
    }
  }
  selectSegments();
  mergeSegments();
  fitTracks(removeClones());
  joinLegs();
  writeTracks();
}

void Stages::seedAndFollow(int32_t round)
{
  const ProfilerRange range(mRec, "seeding and following");
  const auto& seeding = mBuffers.seeding;
  const Span<uint32_t> owners = mBuffers.owners, counts = mBuffers.segments.counts;
  const LaunchGrid stretches = blockForEach({stretchesOf(mParam, round, mHits.items).count()});
  if (roundAt(mParam, round).followedChain == 0) {
    clearForObserver(seeding.neighbours.up);
    mRec.runKernel<GPUTPCNeighboursFinder>(stretches, {mChamber, owners, seeding.neighbours, round});
    mRec.runKernel<GPUTPCNeighboursCleaner>(stretches, {mChamber.cells, seeding.neighbours, round});
    show("neighbours", "up", seeding.neighbours.up, mParam.nHits);
  }

  mRec.fill(seeding.starts.marks, 0);
  mRec.fill(seeding.starts.before, 0);
  mRec.runKernel<GPUTPCStartHitsFinder>(stretches, {seeding.neighbours, mChamber.cells, owners, seeding.starts, round});
  mRec.exclusiveScan(seeding.starts.before);
  mRec.runKernel<GPUTPCStartHitsSorter>({seeding.starts.marks.size}, {seeding.neighbours, seeding.starts, seeding.seeds, counts, round});
  show("start hits", "seeds", seeding.seeds, kSeeds);

  const Span<uint32_t> taken = owners.slice(0, round % mParam.roundsPerPart > 0 ? owners.size : 0);
  mRec.runKernel<GPUTPCTrackletConstructor>(mSeeds, {mChamber, taken, seeding.seeds, seeding.tracklets, seeding.scratch, counts, round});
  mRec.runKernel<GPUTPCHitClaimer, GPUTPCHitClaimer::kClaim>(blockForEach(mSeeds), {seeding.tracklets, owners, counts, round, round + 1});
  show("following", "tracklets", seeding.tracklets.records, kSeeds);
  show("following", "owners", owners, mParam.nHits);
}

void Stages::selectSegments()
{
  const ProfilerRange range(mRec, "selection");
  const Segments& segments = mBuffers.segments;
  const GPUTPCTrackletSelector::Args args{mBuffers.seeding.tracklets, mBuffers.seeding.firstSegment, segments};
  mRec.runKernel<GPUTPCHitClaimer, GPUTPCHitClaimer::kMarkLost>(blockForEach(mSeeds),
                                                                {args.tracklets, mBuffers.owners, segments.counts, 0, mParam.nRounds});
  clearForObserver(segments.slots);
  mRec.runKernel<GPUTPCTrackletSelector, GPUTPCTrackletSelector::kCount>(mSeeds, args);
  mRec.exclusiveScan(args.firstSegment);
  mRec.runKernel<GPUTPCTrackletSelector, GPUTPCTrackletSelector::kWrite>(mSeeds, args);
  show("selection", "segments", segments.records, kSegments);
  show("selection", "slots", segments.slots, kSegments, mParam.nRows);
}

void Stages::mergeSegments()
{
  const ProfilerRange range(mRec, "merging");
  const Segments& segments = mBuffers.segments;
  const auto& merging = mBuffers.merging;
  const Bins innerEnds{mBuffers.endBinStarts, mBuffers.binPlaces.slice(0, mSegments.items), mBuffers.binItems};
  sortIntoBins(innerEnds, [&] {
    mRec.runKernel<GPUTPCSegmentFit>(mSegments, {mChamber, segments, merging.ends, merging.sketches, innerEnds});
  });
  show("segment fit", "ends", merging.ends, kSegments);

  mRec.fill(merging.links, 0);
  mRec.runKernel<GPUTPCSegmentMatcher>(mSegments, {mChamber, segments, merging.ends, merging.sketches, innerEnds, merging.links});
  show("matching", "links", merging.links, kSegments);

  mRec.runKernel<GPUTPCExtrapolationTracking>(mSegments, {mChamber, segments, merging.ends, merging.links, merging.extended});
  show("extrapolation", "extents", merging.extended, kSegments);

  mRec.runKernel<GPUTPCTrackCollector>(mSegments, {segments, merging.ends, merging.links, merging.extended});
  show("collection", "tracks", segments.records, kSegments);
  show("collection", "slots", segments.slots, kSegments, mParam.nRows);
}

Bins Stages::removeClones()
{
  const ProfilerRange range(mRec, "clone removal");
  const Bins byLength{mBuffers.lengthBinStarts, mBuffers.binPlaces.slice(0, mSegments.items), mBuffers.binItems};
  const GPUTPCCloneRemover::Args args{mBuffers.segments, mBuffers.owners, mBuffers.grid.hits, mBuffers.merging.nShared, byLength};
  mRec.fill(args.owners, 0);
  mRec.fill(args.nShared, 0);
  mRec.runKernel<GPUTPCCloneRemover, GPUTPCCloneRemover::kClaim>(blockForEach(mSegments), args);
  mRec.runKernel<GPUTPCCloneRemover, GPUTPCCloneRemover::kCountShared>(blockForEach(mSegments), args);
  sortIntoBins(byLength, [&] { mRec.runKernel<GPUTPCCloneRemover, GPUTPCCloneRemover::kKeep>(blockForEach(mSegments), args); });
  show("clone removal", "sharedHits", args.nShared, kSegments);
  return byLength;
}

void Stages::fitTracks(const Bins& byLength)
{
  const ProfilerRange range(mRec, "fit");
  const auto& fit = mBuffers.fit;
  mRec.fill(fit.legs, 0);
  clearForObserver(fit.ends);
  for (const int32_t part : {GPUTPCFinalFit::kWholeTracks, GPUTPCFinalFit::kKinkParts}) {
    mRec.runKernel<GPUTPCFinalFit>(mSegments, {mChamber, mBuffers.segments, byLength, fit.kinkLegs, fit.legs, fit.ends, fit.scratch, part});
  }
  show("fit", "legs", fit.legs, kSegments, 2);
  show("fit", "ends", fit.ends, kSegments, 2);
}

void Stages::joinLegs()
{
  const ProfilerRange range(mRec, "loopers");
  const auto& fit = mBuffers.fit;
  const Bins apexes{mBuffers.endBinStarts, mBuffers.binPlaces, mBuffers.binItems};
  const GPUTPCLooperMerger::Args args{mBuffers.segments, fit.legs, fit.ends, fit.apexes, apexes, fit.links, mBuffers.owners};
  sortIntoBins(apexes, [&] { mRec.runKernel<GPUTPCLooperMerger, GPUTPCLooperMerger::kEnlist>(mLegs, args); });
  mRec.fill(fit.links, 0);
  mRec.runKernel<GPUTPCLooperMerger, GPUTPCLooperMerger::kMatch>(mLegs, args);
  mRec.runKernel<GPUTPCLooperMerger, GPUTPCLooperMerger::kPrune>(mLegs, args);
  show("loopers", "links", fit.links, kSegments, 2);
}

void Stages::writeTracks()
{
  const ProfilerRange range(mRec, "output");
  const auto& fit = mBuffers.fit;
  const GPUTPCTrackWriter::Args args{mBuffers.segments, fit.legs,       fit.ends,   fit.links,   fit.places,
                                     fit.tracksBefore,  fit.hitsBefore, fit.tracks, fit.clusters};
  mRec.runKernel<GPUTPCTrackWriter, GPUTPCTrackWriter::kCount>(mLegs, args);
  mRec.exclusiveScan(fit.tracksBefore);
  mRec.exclusiveScan(fit.hitsBefore);
  mRec.runKernel<GPUTPCTrackWriter, GPUTPCTrackWriter::kWrite>(mLegs, args);
  mRec.runKernel<GPUTPCClusterIndexer>({fit.clusters.size}, {mBuffers.grid.clusterOfHit, mBuffers.segments.counts, fit.clusters});
  show("output", "tracks", fit.tracks, kTracks);
  show("output", "hits", fit.clusters, kTrackHits);
}

void Stages::refit(uint32_t nTracks, const RefitOptions& options)
{
  const ProfilerRange range(mRec, "refit");
  const Span<uint32_t> hitOfCluster = mBuffers.owners;
  const GPUTrackingRefitKernel::Args args{mChamber,
                                          hitOfCluster,
                                          mBuffers.fit.clusters,
                                          mBuffers.fit.tracks.slice(0, nTracks),
                                          options.outward ? 1 : 0,
                                          options.resetCovariance ? 1 : 0};
  mRec.runKernel<GPUHitOfClusterKernel>(mHits, {mBuffers.grid.clusterOfHit, hitOfCluster});
  if (options.trackParCov) {
    mRec.runKernel<GPUTrackingRefitKernel, GPUTrackingRefitKernel::kTrackParCov>({nTracks}, args);
  } else {
    mRec.runKernel<GPUTrackingRefitKernel, GPUTrackingRefitKernel::kOwnModel>({nTracks}, args);
  }
  show("refit", "tracks", args.tracks, nTracks);
}

void Stages::sortIntoBins(const Bins& bins, const std::function<void()>& enlist)
{
  mRec.fill(bins.starts, 0);
  mRec.fill(bins.places, 0xFF);
  enlist();
  mRec.exclusiveScan(bins.starts);
  mRec.runKernel<GPUBinsKernel>({bins.places.size}, bins);
}

template <class T>
void Stages::show(std::string_view stage, std::string_view name, Span<T> buffer, uint32_t count)
{
  if (mObserver) {
    std::vector<T> copy(std::min(count, buffer.size));
    mRec.copyToHost(copy.data(), buffer, copy.size());
    mRec.synchronize();
    mObserver({stage, name, sizeof(T), std::as_bytes(std::span(copy))});
  }
}

template <class T>
void Stages::show(std::string_view stage, std::string_view name, Span<T> buffer, Count count, uint32_t each)
{
  if (mObserver) {
    uint32_t counted = 0;
    mRec.copyToHost(&counted, mBuffers.segments.counts.slice(count, 1), 1);
    mRec.synchronize();
    show(stage, name, buffer, counted * each);
  }
}

template <class T>
void Stages::clearForObserver(Span<T> buffer)
{
  if (mObserver) {
    mRec.fill(buffer, 0);
  }
}

} // namespace gputpc::gpu

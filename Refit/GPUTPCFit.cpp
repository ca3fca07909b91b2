#include "Refit/GPUTPCFit.h"

#include <algorithm>

#include "Refit/GPUTPCFinalFit.h"
#include "Refit/GPUTPCLooperMerger.h"
#include "Refit/GPUTPCTrackWriter.h"
#include "Refit/GPUTrackingRefitKernel.h"

namespace gputpc::gpu {
namespace {

Span<float> notesFor(Schedule& schedule, const DetectorParam& detector, size_t workers)
{
  return schedule.scratch<float>("row notes", workers * mostStepsOfFit(detector.nRows) * RowNotes<float>::kPerRow);
}

GPUTPCFinalFit::Args queueLegs(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const Chamber& chamber,
                               const MergedTracks& tracks)
{
  const LaunchGrid grid = threadPerItem(tracks.records.size);
  const size_t nLegs = size_t{LegIndex::kPerTrack} * grid.items;
  const Bins byLength = schedule.bins("tracks by length", GPUTPCLengthSorter::binsFor(grid.items), grid.items);
  schedule.launch<GPUTPCLengthSorter>(grid, {tracks, byLength});
  schedule.listBins(byLength);

  const auto bitPerEntry = [&](const char* name) {
    return Bitmap{schedule.fill(schedule.scratch<uint32_t>(name, Bitmap::wordsFor(tracks.pool.size)), 0)};
  };
  GPUTPCFinalFit::Args args{
      .chamber = chamber,
      .tracks = tracks,
      .byLength = byLength,
      .kinkParts = schedule.scratch<int32_t>("kink parts", nLegs),
      .kinkCounter = schedule.counter(),
      .notes = notesFor(schedule, detector, schedule.workersOfForm<GPUTPCFinalFit>(detector.kind(), grid)),
      .legs = {schedule.fill(schedule.scratch<Leg>("legs", nLegs), 0), schedule.scratch<TrackEnds>("leg ends", nLegs), tracks.counter},
      .rejected = {bitPerEntry("rejected hits"), bitPerEntry("rejected hits of kink parts")},
      .fitsKinkParts = 0,
      .settings = settings};
  for (const int32_t parts : {0, 1}) {
    args.fitsKinkParts = parts;
    schedule.launchForm<GPUTPCFinalFit>(detector.kind(), grid, args);
  }
  schedule.show(args.legs.records, tracks.counter, LegIndex::kPerTrack);
  schedule.show(args.legs.ends, tracks.counter, LegIndex::kPerTrack);
  return args;
}

LinkedLegs queueLooperMerger(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const Maps& maps,
                             const Legs& legs)
{
  const uint32_t nLegs = legs.records.size;
  const Links links{schedule.fill(schedule.scratch<Link>("leg links", nLegs), 0)};
  const auto time0 = schedule.fill(schedule.scratch<int32_t>("time0 of leg link", nLegs), 0);
  for (int32_t atOuterEnds = 1; atOuterEnds >= 0 && settings.legMaxDistance.at(1) > 0; atOuterEnds--) {
    const uint32_t nBins = EndBins::binsFor(detector.wedgesPerSide, nLegs / LegIndex::kPerTrack);
    const GPUTPCLooperMerger::Args args{
        .maps = maps,
        .legs = legs,
        .points = schedule.scratch<TurningPoint>("turning points", nLegs),
        .bins = {schedule.bins("turning point bins", nBins, nLegs), schedule.scratch<EndBins::Key>("turning point keys", nLegs)},
        .seekers = schedule.scratch<int32_t>("lower legs", nLegs),
        .seekerCounter = schedule.counter(),
        .pairs = schedule.scratch<LegPair>("leg pairs", nLegs),
        .pairCounter = schedule.counter(),
        .links = links,
        .linkTime0 = time0,
        .atOuterEnds = atOuterEnds,
        .settings = settings};
    schedule.launch<GPUTPCLooperMerger, GPUTPCLooperMerger::kLocate>(threadPerItem(nLegs), args);
    schedule.listBins(args.bins.bins);
    schedule.launch<GPUTPCLooperMerger, GPUTPCLooperMerger::kPair>(threadPerItem(nLegs / LegIndex::kPerTrack), args);
    schedule.launch<GPUTPCLooperMerger, GPUTPCLooperMerger::kTest>(threadPerItem(nLegs / LegIndex::kPerTrack), args);
    schedule.launch<GPULinksKernel>(threadPerItem(nLegs), links);
  }
  schedule.show(links.byItem, legs.trackCounter, LegIndex::kPerTrack);
  return {legs, links, time0};
}

FittedTracks queueWriter(Schedule& schedule, const DetectorParam& detector, const SortedHits& hits, const GPUTPCFinalFit::Args& fit,
                         const LinkedLegs& linked)
{
  const uint32_t nLegs = linked.legs.records.size;
  const Growing trackCount = schedule.growing("tracks", std::clamp(2.4 / detector.nRows, 1. / 64, 1. / 8)),
                hitCount = schedule.growing("track hits", 1);
  const GPUTPCTrackWriter::Args args{.linked = linked,
                                     .pool = fit.tracks.pool,
                                     .rejected = fit.rejected,
                                     .places = schedule.scratch<LegPlace>("leg places", nLegs),
                                     .keys = schedule.scratch<TrackKey>("track keys", nLegs),
                                     .byTime = schedule.bins("tracks by time", nLegs, nLegs),
                                     .positions = schedule.scratch<uint32_t>("track positions", nLegs),
                                     .hitsBefore = schedule.scratch<uint32_t>("hits before output track", nLegs + 1),
                                     .tracks = schedule.result<gputpc_track>("tracks", trackCount.capacity),
                                     .hits = schedule.result<uint32_t>("track hits", hitCount.capacity),
                                     .trackCounter = trackCount.counter,
                                     .hitCounter = hitCount.counter};
  schedule.launch<GPUTPCTrackWriter, GPUTPCTrackWriter::kEnlist>(threadPerItem(nLegs), args);
  schedule.listBins(args.byTime);
  schedule.launch<GPUTPCTrackWriter, GPUTPCTrackWriter::kRank>(threadPerItem(nLegs), args);
  schedule.exclusiveScan(args.hitsBefore);
  schedule.launch<GPUTPCTrackWriter, GPUTPCTrackWriter::kWrite>(threadPerItem(nLegs), args);
  schedule.launch<GPUTPCClusterIndexer>(threadPerItem(args.hits.size), {hits.clusterOfHit, hitCount.counter, args.hits});
  schedule.show(args.tracks, trackCount.counter);
  schedule.show(args.hits, hitCount.counter);
  return {args.tracks, args.hits, trackCount.counter, hitCount.counter};
}

} // namespace

FittedTracks queueFit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const SortedHits& hits,
                      const MergedTracks& tracks)
{
  schedule.beginStage("fit");
  const GPUTPCFinalFit::Args fit = queueLegs(schedule, detector, settings, hits.chamber, tracks);
  return queueWriter(schedule, detector, hits, fit, queueLooperMerger(schedule, detector, settings, hits.chamber.maps, fit.legs));
}

Span<const gputpc_track> queueRefit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings,
                                    const RefitOptions& options, const SortedHits& hits, Span<const gputpc_track> tracks,
                                    Span<const uint32_t> clusters)
{
  using Kernel = GPUTrackingRefitKernel;
  schedule.beginStage("refit");
  const GPUTPCHitIndexer::Args indices{hits.chamber.hits,
                                       hits.clusterOfHit,
                                       hits.counter(),
                                       clusters,
                                       schedule.scratch<int32_t>("hit of cluster", hits.clusterOfHit.size),
                                       schedule.scratch<int32_t>("hits of tracks", clusters.size)};
  schedule.launch<GPUTPCHitIndexer, GPUTPCHitIndexer::kInvert>(threadPerItem(hits.clusterOfHit.size), indices);
  schedule.launch<GPUTPCHitIndexer, GPUTPCHitIndexer::kList>(threadPerItem(clusters.size), indices);

  const LaunchGrid grid = threadPerItem(tracks.size);
  Kernel::Args args{hits.chamber,
                    indices.pool,
                    tracks,
                    schedule.result<gputpc_track>("refitted tracks", tracks.size),
                    {},
                    options.outward ? 1 : 0,
                    options.resetCovariance ? 1 : 0,
                    settings};
  if (options.trackParCov) {
    schedule.launch<Kernel, Kernel::kTrackParCov>(grid, args);
  } else if (options.resetCovariance) {
    args.notes = notesFor(schedule, detector, schedule.workers<Kernel, Kernel::kFitter>(grid));
    schedule.launch<Kernel, Kernel::kFitter>(grid, args);
  } else {
    schedule.launch<Kernel, Kernel::kOwnFilter>(grid, args);
  }
  return args.tracks;
}

} // namespace gputpc::gpu

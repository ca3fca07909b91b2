#include "Refit/GPUTPCFit.h"

#include <algorithm>

#include "Refit/GPUTPCFinalFit.h"
#include "Refit/GPUTPCLooperMerger.h"
#include "Refit/GPUTPCRefit.h"
#include "Refit/GPUTPCTrackWriter.h"

namespace gputpc::gpu {
namespace {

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
      .queueCounter{},
      .notes = rowNotesFor(schedule, detector, schedule.workersOfForm<GPUTPCFinalFit>(kindOf(detector, chamber.maps), grid)),
      .legs = {schedule.fill(schedule.scratch<Leg>("legs", nLegs), 0), schedule.scratch<TrackEnds>("leg ends", nLegs), tracks.counter},
      .rejected = {bitPerEntry("rejected hits"), bitPerEntry("rejected hits of kink parts")},
      .fitsKinkParts = 0,
      .settings = settings};
  for (const int32_t parts : {0, 1}) {
    args.fitsKinkParts = parts, args.queueCounter = schedule.counter();
    schedule.launchForm<GPUTPCFinalFit>(kindOf(detector, chamber.maps), grid, args);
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
        .bins = {schedule.binsWithoutItems("turning point bins", nBins, nLegs), schedule.scratch<EndBins::Key>("turning point keys", nLegs),
                 schedule.scratch<EndBins::Key>("listed keys", nLegs), schedule.scratch<uint32_t>("turning point tags", nLegs)},
        .seekers = schedule.scratch<int32_t>("lower legs", nLegs),
        .seekerCounter = schedule.counter(),
        .pairs = schedule.scratch<LegPair>("leg pairs", nLegs),
        .pairCounter = schedule.counter(),
        .links = links,
        .linkTime0 = time0,
        .atOuterEnds = atOuterEnds,
        .settings = settings};
    schedule.launch<GPUTPCLooperMerger, GPUTPCLooperMerger::kLocate>(threadPerItem(nLegs), args);
    schedule.exclusiveScan(args.bins.bins.starts);
    schedule.launch<GPUEndLister>(threadPerItem(nLegs), args.bins);
    schedule.launch<GPUTPCLooperMerger, GPUTPCLooperMerger::kPair>(threadPerItem(nLegs / LegIndex::kPerTrack), args);
    schedule.launch<GPUTPCLooperMerger, GPUTPCLooperMerger::kTest>(threadPerItem(nLegs / LegIndex::kPerTrack), args);
    schedule.launch<GPULinksKernel>(threadPerItem(nLegs), links);
  }
  schedule.show(links.byItem, legs.trackCounter, LegIndex::kPerTrack);
  return {legs, links, time0};
}

FittedTracks queueWriter(Schedule& schedule, const DetectorParam& detector, const SortedHits& hits, const GPUTPCFinalFit::Args& fit,
                         bool choosesMass, const LinkedLegs& linked)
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
                                     .table = {schedule.result<gputpc_track>("tracks", trackCount.capacity),
                                               schedule.result<gputpc_track_extras>("extras", trackCount.capacity), trackCount.counter},
                                     .requests = schedule.scratch<FitRequest>("requests", trackCount.capacity),
                                     .hits = schedule.scratch<int32_t>("hits of tracks", hitCount.capacity),
                                     .hitCounter = hitCount.counter};
  schedule.launch<GPUTPCTrackWriter, GPUTPCTrackWriter::kEnlist>(threadPerItem(nLegs), args);
  schedule.listBins(args.byTime);
  schedule.launch<GPUTPCTrackWriter, GPUTPCTrackWriter::kRank>(threadPerItem(nLegs), args);
  schedule.exclusiveScan(args.hitsBefore);
  schedule.launch<GPUTPCTrackWriter, GPUTPCTrackWriter::kWrite>(threadPerItem(nLegs), args);
  const auto histogram = queueIdentity(schedule, detector, fit.settings, choosesMass, {hits.chamber, args.hits, args.table, args.requests});
  const auto clusters = schedule.result<uint32_t>("track hits", hitCount.capacity);
  schedule.launch<GPUTPCClusterIndexer>(threadPerItem(clusters.size), {hits.clusterOfHit, hitCount.counter, args.hits, clusters});
  schedule.show(args.table.tracks, trackCount.counter);
  schedule.show(args.table.extras, trackCount.counter);
  schedule.show(clusters, hitCount.counter);
  return {args.table.tracks, args.table.extras, clusters, trackCount.counter, hitCount.counter, histogram};
}

} // namespace

FittedTracks queueFit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const SortedHits& hits,
                      const MergedTracks& tracks, bool choosesMass)
{
  schedule.beginStage("fit");
  const GPUTPCFinalFit::Args fit = queueLegs(schedule, detector, settings, hits.chamber, tracks);
  return queueWriter(schedule, detector, hits, fit, choosesMass,
                     queueLooperMerger(schedule, detector, settings, hits.chamber.maps, fit.legs));
}

} // namespace gputpc::gpu

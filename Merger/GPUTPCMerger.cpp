#include "Merger/GPUTPCMerger.h"

#include "Merger/GPUTPCSegmentMatcher.h"
#include "Merger/GPUTPCTrackCollector.h"

namespace gputpc::gpu {
namespace {

struct LinkedSegments {
  Span<const TrackEnds> ends;
  Links links;
  Span<const int32_t> time0;
};

LinkedSegments queueMatching(Schedule& schedule, const DetectorParam& detector, const MergerSettings& settings, const Chamber& chamber,
                             const Segments& segments)
{
  const uint32_t count = segments.records.size;
  const auto ends = schedule.scratch<TrackEnds>("segment ends", count);
  const auto endHits = schedule.scratch<EndHits>("hits at segment ends", count);
  const auto innerEnds = schedule.scratch<LabEnd>("inner ends", count);
  const EndBins bins{schedule.binsWithoutItems("inner end bins", EndBins::binsFor(detector.wedgesPerSide, count), count),
                     schedule.scratch<EndBins::Key>("inner end keys", count), schedule.scratch<EndBins::Key>("listed keys", count),
                     schedule.scratch<uint32_t>("inner end tags", count)};
  schedule.launchForm<GPUTPCSegmentFit>(kindOf(detector, chamber.maps), threadPerItem(count),
                                        {chamber, segments, ends, endHits, innerEnds, bins, settings.mergeFitRows});
  schedule.exclusiveScan(bins.bins.starts);
  schedule.launch<GPUEndLister>(threadPerItem(count), bins);
  schedule.show(ends, segments.counter);

  const Links links{schedule.fill(schedule.scratch<Link>("segment links", count), 0)};
  const auto time0 = schedule.scratch<int32_t>("time0 of link", count);
  schedule.launchForm<GPUTPCSegmentMatcher>(kindOf(detector, chamber.maps), threadPerItem(count),
                                            {chamber, segments, ends, endHits, innerEnds, bins, links, time0, settings});
  schedule.launch<GPULinksKernel>(threadPerItem(count), links);
  schedule.show(links.byItem, segments.counter);
  return {ends, links, time0};
}

void queueCloneRemoval(Schedule& schedule, const MergerSettings& settings, const GPUTPCTrackCollector::Args& collected)
{
  const uint32_t count = collected.tracks.size;
  const GPUTPCCloneRemover::Args args{
      .claims = collected.claims,
      .trackCounter = collected.segments.counter,
      .poolCounter = collected.poolCounter,
      .tracks = collected.tracks,
      .pool = collected.pool,
      .nBorrowed = schedule.fill(schedule.scratch<uint32_t>("borrowed hits", count), 0),
      .shared = {schedule.fill(schedule.scratch<uint32_t>("shared hits", Bitmap::wordsFor(collected.claims.size)), 0)},
      .settings = settings};
  schedule.launch<GPUTPCCloneRemover, GPUTPCCloneRemover::kCountBorrowed>(teamPerItem(count), args);
  schedule.launch<GPUTPCCloneRemover, GPUTPCCloneRemover::kJudge>(teamPerItem(count), args);
  schedule.launch<GPUTPCCloneRemover, GPUTPCCloneRemover::kMarkShared>(threadPerItem(args.pool.size), args);
}

} // namespace

MergedTracks queueMerger(Schedule& schedule, const DetectorParam& detector, const MergerSettings& settings,
                         const FollowSettings& followSettings, const SortedHits& hits, const Segments& segments)
{
  schedule.beginStage("merger");
  const uint32_t count = segments.records.size;
  const LinkedSegments linked = queueMatching(schedule, detector, settings, hits.chamber, segments);

  const Growing extensionHits = schedule.growing("extension hits", 0.125);
  const auto extensions = schedule.scratch<Extension>("extensions", count);
  const auto extensionPool = schedule.scratch<int32_t>("extension hits", extensionHits.capacity);
  const auto trails = schedule.scratch<int32_t>(
      "trails", schedule.workersOfForm<GPUTPCExtrapolationTracking>(kindOf(detector, hits.chamber.maps), threadPerItem(count)) *
                    detector.mostHitsOfLeg());
  schedule.launchForm<GPUTPCExtrapolationTracking>(
      kindOf(detector, hits.chamber.maps), threadPerItem(count),
      {hits.chamber, hits.grid, segments, linked.ends, linked.links, trails, extensions, extensionPool, extensionHits.counter,
       schedule.counter(), settings.extrapolationMaxRowGap, followSettings});

  const Growing mergedHits = schedule.growing("merged hits", 1.1);
  const GPUTPCTrackCollector::Args args{.hits = hits.chamber.hits,
                                        .segments = segments,
                                        .ends = linked.ends,
                                        .links = linked.links,
                                        .linkTime0 = linked.time0,
                                        .extensions = extensions,
                                        .extensionPool = extensionPool,
                                        .places = schedule.scratch<SegmentPlace>("segment places", count),
                                        .hitsBefore = schedule.scratch<uint32_t>("hits before track", count + 1),
                                        .tracks = schedule.output<MergedTrack>("merged tracks", count),
                                        .pool = schedule.output<int32_t>("merged hits", mergedHits.capacity),
                                        .poolCounter = mergedHits.counter,
                                        .claims = schedule.fill(schedule.scratch<uint32_t>("claims", schedule.capacities().clusters), 0)};
  schedule.launch<GPUTPCTrackCollector, GPUTPCTrackCollector::kPlace>(threadPerItem(count), args);
  schedule.exclusiveScan(args.hitsBefore);
  schedule.launch<GPUTPCTrackCollector, GPUTPCTrackCollector::kCopy>(teamPerItem(count), args);

  queueCloneRemoval(schedule, settings, args);
  schedule.show(args.tracks, segments.counter);
  schedule.show(args.pool, mergedHits.counter);
  return {args.tracks, args.pool, segments.counter};
}

} // namespace gputpc::gpu

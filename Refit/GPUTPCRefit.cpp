#include "Refit/GPUTPCRefit.h"

#include "Refit/GPUTPCIdentity.h"
#include "Refit/GPUTPCLegFilter.h"

namespace gputpc::gpu {
namespace {

FitSettings withoutDEdx(FitSettings settings)
{
  settings.dEdx = 0;
  return settings;
}

TrackLegs queueLegSplitter(Schedule& schedule, const TracksToFit& tracks, const std::string& name)
{
  constexpr double kLegsPerTrack = 2.5;
  const uint32_t nTracks = tracks.table.tracks.size;
  const Growing count = schedule.growing(name, kLegsPerTrack * nTracks / std::max(schedule.capacities().clusters, 1U));
  const TrackLegs legs{schedule.scratch<TrackLeg>(name, count.capacity), schedule.scratch<HitRange>(name + " by track", nTracks),
                       count.counter, schedule.bins(name + " by length", GPUTPCLengthSorter::binsFor(nTracks), count.capacity)};
  schedule.launch<GPUTPCLegSplitter>(threadPerItem(nTracks), {tracks.chamber, tracks.table, tracks.requests, tracks.pool, legs});
  schedule.listBins(legs.byLength);
  return legs;
}

Span<LegFit> queueLegRefit(Schedule& schedule, const DetectorParam& detector, FitSettings settings, const TracksToFit& tracks,
                           const TrackLegs& legs, Span<gputpc_residual> residuals = {})
{
  settings.sharedOutlierChi2 = settings.outlierChi2; // the first fit has decided whose they are
  const LaunchGrid grid = threadPerItem(legs.records.size);
  const DetectorKind kind = kindOf(detector, tracks.chamber.maps);
  const GPUTPCLegRefit::Args args{tracks.chamber,
                                  tracks.pool,
                                  tracks.requests,
                                  legs,
                                  schedule.counter(),
                                  rowNotesFor(schedule, detector, schedule.workersOfForm<GPUTPCLegRefit>(kind, grid)),
                                  schedule.scratch<LegFit>("leg fits", legs.records.size),
                                  residuals,
                                  settings};
  schedule.launchForm<GPUTPCLegRefit>(kind, grid, args);
  return args.fits;
}

void queueRenewal(Schedule& schedule, const TracksToFit& tracks, const TrackLegs& legs, Span<const LegFit> fits,
                  GPUTPCTrackRenewer::Round round)
{
  schedule.launch<GPUTPCTrackRenewer>(threadPerItem(tracks.table.tracks.size), {tracks.requests, legs, fits, tracks.table, round});
}

Span<int32_t> queueSharingFinder(Schedule& schedule, const RefitInput& input)
{
  const auto bitPerCluster = [&](const char* name) {
    return Bitmap{schedule.fill(schedule.scratch<uint32_t>(name, Bitmap::wordsFor(input.nClustersInFrame)), 0)};
  };
  GPUTPCSharingFinder::Args args{input.clustersOfAll, bitPerCluster("clusters on a track"), bitPerCluster("clusters on several tracks"),
                                 schedule.scratch<int32_t>("hits of tracks", input.clusters.size)};
  schedule.launch<GPUTPCSharingFinder, GPUTPCSharingFinder::kCount>(threadPerItem(args.clusters.size), args);
  args.clusters = input.clusters;
  schedule.launch<GPUTPCSharingFinder, GPUTPCSharingFinder::kMark>(threadPerItem(args.clusters.size), args);
  return args.pool;
}

void queueLegFilter(Schedule& schedule, const RefitMode& mode, const TracksToFit& tracks, Span<const gputpc_track> given,
                    const TrackLegs& legs)
{
  const GPUTPCLegFilter::Args args{tracks.chamber,
                                   tracks.pool,
                                   given,
                                   tracks.table.extras,
                                   tracks.requests,
                                   legs,
                                   schedule.scratch<LegFit>("filtered legs", legs.records.size),
                                   mode.outward ? 1 : 0,
                                   mode.resetCovariance ? 1 : 0};
  schedule.launchForm<GPUTPCLegFilter>(mode.trackParCov ? GPUTPCLegFilter::kTrackParCov : GPUTPCLegFilter::kOwnModel,
                                       threadPerItem(legs.records.size), args);
  queueRenewal(schedule, tracks, legs, args.fits, GPUTPCTrackRenewer::kFiltered);
}

} // namespace

Span<float> rowNotesFor(Schedule& schedule, const DetectorParam& detector, size_t workers)
{
  return schedule.scratch<float>("row notes", workers * mostStepsOfFit(detector.nRows) * RowNotes<float>::kPerRow);
}

Span<const uint32_t> queueIdentity(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, bool choosesMass,
                                   const TracksToFit& tracks)
{
  if (settings.dEdx == 0) {
    return {};
  }
  const LaunchGrid grid = threadPerItem(tracks.table.tracks.size);
  const size_t nBins = size_t{schedule.capacities().events} * ScaleHistogram::kBins;
  const GPUTPCIdentity::Args args{tracks.table, schedule.fill(schedule.result<uint32_t>("dE/dx histogram", nBins + 1), 0), tracks.requests,
                                  schedule.scratch<FitRequest>("requests for a mass", grid.items), settings};
  schedule.launch<GPUTPCIdentity, GPUTPCIdentity::kSample>(grid, args);
  schedule.exclusiveScan(args.histogram);
  if (choosesMass) {
    schedule.launch<GPUTPCIdentity, GPUTPCIdentity::kChooseMass>(grid, args);
    const TracksToFit slow{tracks.chamber, tracks.pool, tracks.table, args.changes};
    const TrackLegs legs = queueLegSplitter(schedule, slow, "legs of slow tracks");
    queueRenewal(schedule, slow, legs, queueLegRefit(schedule, detector, withoutDEdx(settings), slow, legs),
                 GPUTPCTrackRenewer::kOtherMass);
  }
  schedule.launch<GPUTPCIdentity, GPUTPCIdentity::kJudge>(grid, args);
  return args.histogram;
}

RefitOutput queueRefit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const RefitMode& mode,
                       const RefitInput& input)
{
  schedule.beginStage("refit");
  const LaunchGrid grid = threadPerItem(input.given.tracks.size);
  const TracksToFit tracks{input.chamber,
                           queueSharingFinder(schedule, input),
                           {schedule.result<gputpc_track>("refitted tracks", grid.items),
                            schedule.result<gputpc_track_extras>("refitted extras", grid.items), schedule.counter()},
                           schedule.scratch<FitRequest>("requests", grid.items)};
  const GPUTPCRefitPlanner::Args planner{input.chamber,   tracks.pool,          input.given,           tracks.table,
                                         tracks.requests, mode.outward ? 1 : 0, mode.bothEnds ? 1 : 0, mode.keepsFailed ? 1 : 0};
  schedule.launch<GPUTPCRefitPlanner, GPUTPCRefitPlanner::kPlan>(grid, planner);
  const TrackLegs legs = queueLegSplitter(schedule, tracks, "legs");
  if (mode.onlyResiduals) {
    const auto residuals = schedule.result<gputpc_residual>("residuals", input.clusters.size);
    schedule.launch<GPUTPCHitPlacer>(blockPerItem(grid.items), {input.chamber, tracks.pool, tracks.table, tracks.requests, residuals});
    queueLegRefit(schedule, detector, withoutDEdx(settings), tracks, legs, residuals);
    return {{}, residuals, {}};
  }
  queueRenewal(schedule, tracks, legs, queueLegRefit(schedule, detector, settings, tracks, legs), GPUTPCTrackRenewer::kFirstFit);
  const Span<const uint32_t> histogram = queueIdentity(schedule, detector, settings, mode.choosesMass, tracks);
  if (mode.trackParCov || !mode.resetCovariance) {
    queueLegFilter(schedule, mode, tracks, input.given.tracks, legs);
  }
  schedule.launch<GPUTPCRefitPlanner, GPUTPCRefitPlanner::kDeliver>(grid, planner);
  schedule.show(tracks.table.tracks, tracks.table.counter);
  schedule.show(tracks.table.extras, tracks.table.counter);
  return {tracks.table, {}, histogram};
}

} // namespace gputpc::gpu

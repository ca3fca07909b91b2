#include "Chain/GPUTrackPasses.h"

#include <numeric>

#include "Chain/GPUDEdxScale.h"
#include "Chain/GPUPackedTracks.h"

namespace gputpc::gpu {
namespace {

// Each track keeps its time, mass and charge.
std::vector<gputpc_hypothesis> asTheyAre(const TrackingOutput& tracks)
{
  std::vector<gputpc_hypothesis> hypotheses;
  hypotheses.reserve(tracks.tracks.size());
  for (const gputpc_track_extras& extras : tracks.extras) {
    hypotheses.push_back({tracks.tracks[hypotheses.size()].time0, extras.time0Error, extras.mass, extras.charge});
  }
  return hypotheses;
}

template <class T>
std::span<const T> partOf(std::span<const T> allOrNone, size_t first, size_t end)
{
  return allOrNone.empty() ? allOrNone : allOrNone.subspan(first, end - first);
}

template <class Cluster>
std::vector<Cluster> picked(std::span<const Cluster> allOrNone, std::span<const uint32_t> indices)
{
  std::vector<Cluster> clusters(allOrNone.empty() ? 0 : indices.size());
  for (size_t i = 0; i < clusters.size(); i++) {
    clusters[i] = allOrNone[indices[i]];
  }
  return clusters;
}

Capacities roomFor(size_t items) { return {.clusters = static_cast<uint32_t>(std::min<size_t>(items, UINT32_MAX)), .known{}}; }

} // namespace

// One refit, in as many runs of tracks as the memory demands.
class TrackPasses::Refitting {
 public:
  Refitting(PassRunner& passes, const TrackingInput& input, const RefitMode& mode, std::span<const gputpc_hypothesis> hypotheses,
            const TrackingOutput& given)
      : mPasses(passes), mInput(input), mMode(mode), mHypotheses(hypotheses), mGiven(given), mPacked(given.tracks, given.hits)
  {
    mRowStarts.resize(input.clustersInRow.empty() ? 0 : input.clustersInRow.size() + 1);
    if (!mRowStarts.empty()) {
      std::partial_sum(input.clustersInRow.begin(), input.clustersInRow.end(), mRowStarts.begin() + 1);
    }
    while (mRuns < given.tracks.size() && mRuns < kMostRuns && !fitsWithRoomToSpare()) {
      mRuns *= 2;
    }
  }

  void renew(std::span<gputpc_track> tracks, std::span<gputpc_track_extras> extras)
  {
    const auto inRuns = [&](DEdxScale& scale) {
      forEachRun([&](size_t first, size_t end, const Stages::Refit& work, ScheduleRunner& runner) {
        runner.fetch<gputpc_track>(tracks.subspan(first, end - first), work.output.table.tracks);
        runner.fetch<gputpc_track_extras>(extras.subspan(first, end - first), work.output.table.extras);
        scale.add(mPasses.rec, runner, work.output.dEdxHistogram);
      });
    };
    DEdxScale::runWithOneScale(mPasses.param.frame, mRuns > 1, inRuns);
    for (size_t i = 0; i < tracks.size(); i++) {
      tracks[i].firstHit = mGiven.tracks[i].firstHit;
    }
  }

  // Entries that belong to no track get zeros.
  void findResiduals(std::span<gputpc_residual> residuals)
  {
    std::vector<gputpc_residual> spare(mPacked.wasPacked() ? 0 : mPacked.hits().size());
    const std::span<gputpc_residual> packed = mPacked.wasPacked() ? residuals : std::span(spare);
    forEachRun([&](size_t first, size_t /*end*/, const Stages::Refit& work, ScheduleRunner& runner) {
      runner.fetch(packed.subspan(mPacked.startOf(first), work.output.residuals.size), work.output.residuals);
    });
    if (!mPacked.wasPacked()) {
      std::ranges::fill(residuals, gputpc_residual{});
      for (size_t i = 0; i < mGiven.tracks.size(); i++) {
        std::ranges::copy(packed.subspan(mPacked.startOf(i), mGiven.tracks[i].nHits), residuals.subspan(mGiven.tracks[i].firstHit).begin());
      }
    }
  }

 private:
  static constexpr size_t kMostRuns = 1024;

  size_t firstOf(size_t run) const { return mGiven.tracks.size() * run / mRuns; }

  // To upload the whole frame is faster than to pick most of its clusters on the host.
  RefitShape shapeOf(size_t first, size_t end) const
  {
    constexpr size_t kFewOfFrame = 4;
    const size_t nHits = mPacked.startOf(end) - mPacked.startOf(first);
    return {.nTracks = end - first,
            .firstHit = mPacked.startOf(first),
            .nHits = nHits,
            .nHitsOfAll = mPacked.hits().size(),
            .nClusters = mInput.size(),
            .nativeClusters = mInput.points.empty(),
            .picksClusters = mRuns > 1 || kFewOfFrame * nHits < mInput.size(),
            .hasExtras = !mGiven.extras.empty(),
            .hasHypotheses = !mHypotheses.empty()};
  }

  bool fitsWithRoomToSpare() const
  {
    for (size_t run = 0; run < mRuns; run++) {
      const RefitShape shape = shapeOf(firstOf(run), firstOf(run + 1));
      const Capacities capacities{.clusters = static_cast<uint32_t>(std::min<size_t>(shape.nHits, UINT32_MAX)), .headroom = 2, .known{}};
      if (!mPasses.workspace.fits(mPasses.stages().scheduleRefit(capacities, shape, mMode).schedule)) {
        return false;
      }
    }
    return true;
  }

  template <class Fetch>
  void forEachRun(const Fetch& fetch)
  {
    std::vector<gputpc_track> spare;
    for (size_t run = 0; run < mRuns; run++) {
      const size_t first = firstOf(run), end = firstOf(run + 1);
      if (first == end) {
        continue;
      }
      const RefitShape shape = shapeOf(first, end);
      const auto indices = mPacked.hits().subspan(shape.firstHit, shape.picksClusters ? shape.nHits : 0);
      const std::vector<gputpc_cluster> clusters = picked(mInput.clusters, indices);
      const std::vector<gputpc_space_point> points = picked(mInput.points, indices);
      const auto upload = [&](const Stages::Refit& work, ScheduleRunner& runner) {
        runner.upload<gputpc_cluster>(work.input.clusters, shape.picksClusters ? clusters : mInput.clusters);
        runner.upload<gputpc_space_point>(work.input.points, shape.picksClusters ? points : mInput.points);
        runner.upload<uint32_t>(work.input.rowStarts, mRowStarts);
        runner.upload(work.clustersOfAll, mPacked.hits());
        runner.upload(work.given.tracks, mPacked.run(first, end, spare));
        runner.upload(work.given.extras, partOf(mGiven.extras, first, end));
        runner.upload(work.given.hypotheses, partOf(mHypotheses, first, end));
      };
      Capacities room = roomFor(shape.nHits);
      mPasses.run(
          room, [&](const Capacities& capacities) { return mPasses.stages().scheduleRefit(capacities, shape, mMode); }, upload,
          [&](const Stages::Refit& work, ScheduleRunner& runner) { fetch(first, end, work, runner); });
    }
  }

  PassRunner& mPasses;
  const TrackingInput& mInput;
  RefitMode mMode;
  std::span<const gputpc_hypothesis> mHypotheses;
  const TrackingOutput& mGiven;
  PackedTracks mPacked;
  std::vector<uint32_t> mRowStarts;
  size_t mRuns = 1;
};

void TrackPasses::refit(const TrackingInput& input, const RefitMode& mode, std::span<const gputpc_hypothesis> hypotheses,
                        TrackingOutput& tracks)
{
  // A few chosen tracks would not tell the scale, so they bring their frame's along.
  if (mPasses.param.frame.dEdxOfMip == FrameParam::kUnknownScale && !tracks.extras.empty() && tracks.extras.front().dEdxOfMip > 0) {
    mPasses.param.frame.dEdxOfMip = tracks.extras.front().dEdxOfMip;
  }
  const size_t count = tracks.tracks.size();
  ResultBlock block = mTrackBlocks.take(mPasses.rec, count * (sizeof(gputpc_track) + sizeof(gputpc_track_extras)));
  const auto refitted = block.next<gputpc_track>(count);
  const auto extras = block.next<gputpc_track_extras>(count);
  Refitting(mPasses, input, mode, hypotheses, tracks).renew(refitted, extras);
  tracks.tracks = refitted, tracks.extras = extras, tracks.beam = {}, tracks.vertices = {};
  tracks.storage.tracks = block.storage;
}

void TrackPasses::findVertices(const TrackingInput& input, TrackingOutput& tracks)
{
  const VertexSearch search(mPasses.param, mPasses.settings, tracks.tracks, input.collisions);
  const size_t count = tracks.tracks.size();
  const auto upload = [&](const Stages::Vertexing& work, ScheduleRunner& runner) {
    runner.upload(work.input.tracks, tracks.tracks);
    runner.upload(work.input.extras, tracks.extras);
    runner.upload<ListedCollision>(work.input.listed, search.listed);
  };
  const auto fetch = [&](const Stages::Vertexing& work, ScheduleRunner& runner) {
    const size_t nVertices = mPasses.counted(work.output.vertexCounter);
    constexpr size_t kPerTrack = sizeof(gputpc_track) + sizeof(gputpc_track_extras) + sizeof(gputpc_beam_track);
    ResultBlock block = mTrackBlocks.take(mPasses.rec, count * kPerTrack + nVertices * sizeof(gputpc_vertex));
    tracks.tracks = block.fetch<gputpc_track>(runner, work.output.tracks, count);
    tracks.extras = block.fetch<gputpc_track_extras>(runner, work.output.extras, count);
    tracks.beam = block.fetch<gputpc_beam_track>(runner, work.output.beam, count);
    tracks.vertices = block.fetch<gputpc_vertex>(runner, work.output.vertices, nVertices);
    tracks.storage.tracks = block.storage;
  };
  Capacities room = roomFor(count);
  mPasses.run(
      room, [&](const Capacities& capacities) { return mPasses.stages().scheduleVertexing(capacities, search); }, upload, fetch);
}

void TrackPasses::addPhysics(const TrackingInput& input, TrackingOutput& tracks, bool trackParCov)
{
  if (tracks.tracks.empty()) {
    return;
  }
  if (findsVertices(mPasses.settings)) {
    findVertices(input, tracks);
    // A track's time moves it through the correction and the field map.
    if (mPasses.param.calibration.continuous != 0 &&
        (mPasses.param.calibration.isCorrected != 0 || mPasses.param.detector.hasFieldMap != 0)) {
      refit(input, {.trackParCov = trackParCov, .bothEnds = true, .keepsFailed = true}, asTheyAre(tracks), tracks);
      findVertices(input, tracks);
    }
  }
  if (mPasses.settings.atBeam == 0) {
    tracks.beam = {}, tracks.vertices = {};
  }
  if (mPasses.settings.residuals != 0) {
    ResultBlock block = mResidualBlocks.take(mPasses.rec, tracks.hits.size() * sizeof(gputpc_residual));
    const auto residuals = block.next<gputpc_residual>(tracks.hits.size());
    const std::vector<gputpc_hypothesis> hypotheses = asTheyAre(tracks);
    Refitting(mPasses, input, {.onlyResiduals = true}, hypotheses, tracks).findResiduals(residuals);
    tracks.residuals = residuals;
    tracks.storage.residuals = block.storage;
  }
}

std::vector<gputpc_state> TrackPasses::carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets)
{
  std::vector<gputpc_state> carried(states.size());
  Capacities room = roomFor(states.size());
  mPasses.run(
      room, [&](const Capacities& capacities) { return mPasses.stages().scheduleCarrying(capacities, targets.size()); },
      [&](const Stages::Carrying& work, ScheduleRunner& runner) {
        runner.upload(work.states, states), runner.upload(work.targets, targets);
      },
      [&](const Stages::Carrying& work, ScheduleRunner& runner) { runner.fetch(std::span(carried), work.output); });
  return carried;
}

} // namespace gputpc::gpu

#include "Standalone/Program/run/Worker.h"

#include <algorithm>
#include <cstring>

#include "Standalone/Program/Console.h"
#include "Standalone/Program/run/EarlierResults.h"

namespace gputpc::program {
namespace {

size_t likelyClusters(const Clusters& clusters)
{
  constexpr size_t kDigitsPerCluster = 10, kPageBytesPerCluster = 24;
  return clusters.raw ? clusters.raw->digits.size() / kDigitsPerCluster + clusters.raw->pages.size() / kPageBytesPerCluster
                      : clusters.size();
}

} // namespace

Worker::Worker(const RunRequest& request, Instances& instances, Interruption& interruption)
    : mRequest(request), mInstances(instances), mInterruption(interruption)
{
}

Outcome Worker::process(Job job)
{
  try {
    if (job.frame) {
      reconstruct(*job.frame, job.eventIndex, job.outcome);
    }
  } catch (const std::exception& failure) {
    job.outcome.status = Outcome::Status::Failed;
    job.outcome.error = causeOf(failure);
    retireResultOfFailure(mRequest, *job.frame, job.eventIndex, job.outcome);
  }
  return job.outcome;
}

void Worker::reconstruct(const Frame& frame, size_t eventIndex, Outcome& outcome)
{
  Event event = frame.isCompressed() ? restore(frame, eventIndex, outcome) : readPinned(frame, eventIndex);
  event.clusters.collisions = mRequest.task.collisions.of(frame.eventNumber(eventIndex));
  const bool writes = !mRequest.output.empty();
  const std::filesystem::path folder = internal::resultFolder(mRequest.output, outcome.name, outcome.event);
  Provenance provenance = writes ? describeRun(mInstances.first(), frame, event.clusters) : Provenance{};
  provenance.refit = describe(mRequest.task.refit);
  const auto earlier = mRequest.resume ? internal::finishedResult(folder) : std::nullopt;
  if (earlier && isUpToDate(*earlier, provenance, mRequest.refitDebug)) {
    outcome.status = Outcome::Status::Skipped;
    outcome.clusters = earlier->provenance.clusters;
    outcome.note(earlier->omissions, earlier->warnings);
    return;
  }
  mInstances.run(likelyClusters(event.clusters), [&](Tracker& tracker) {
    tracker.configure(frame.detector(), frame.calibration());
    Tracks tracks = timedRuns(tracker, event.clusters, outcome);
    if (mRequest.task.refit) {
      tracks = refit(tracker, event.clusters, tracks, *mRequest.task.refit, outcome);
    }
    tracks.warnings.insert(tracks.warnings.end(), frame.warnings().begin(), frame.warnings().end());
    outcome.note(tracks.omissions, tracks.warnings);
    if (writes) {
      keep(tracks);
    }
  });
  outcome.backend = backendName(mInstances.device().backend);
  outcome.device = describe(mInstances.device());
  if (writes) {
    write(folder, provenance);
  }
}

Event Worker::readPinned(const Frame& frame, size_t eventIndex)
{
  Event event = frame.read(eventIndex, [this](size_t bytes) { return pinned(bytes); });
  const std::span<const gputpc_space_point> points = event.clusters.points;
  if (!points.empty()) {
    const std::shared_ptr<std::byte[]> copy = pinned(points.size_bytes());
    std::memcpy(copy.get(), points.data(), points.size_bytes());
    event = {{.points = {reinterpret_cast<const gputpc_space_point*>(copy.get()), points.size()}}, copy};
  }
  return event;
}

Event Worker::restore(const Frame& frame, size_t eventIndex, Outcome& outcome)
{
  constexpr size_t kBytesPerCluster = 3;
  const CompressedClusters compressed = frame.readCompressed(eventIndex, [this](size_t bytes) { return pinned(bytes); });
  Restored restored;
  mInstances.run(compressed.bytes.size() / kBytesPerCluster, [&](Tracker& tracker) { restored = tracker.decompress(compressed.bytes); });
  internal::checkRestored(frame, restored.clusters);
  outcome.note({}, restored.damage);
  return {restored.clusters, restored.storage};
}

// Pinning is slow and stalls a GPU, so there is room for the next event to be somewhat larger.
std::shared_ptr<std::byte[]> Worker::pinned(size_t bytes)
{
  constexpr size_t kSpareBytes = 4'000'000;
  if (!mPinned || bytes > mPinnedBytes) {
    mPinned.reset();
    mPinnedBytes = bytes + bytes / 8 + kSpareBytes;
    mPinned = mInstances.allocatePinned(mPinnedBytes);
  }
  return mPinned;
}

// A report on one event alone is taken for a benchmark too.
int Worker::warmUps(const Outcome& outcome) const
{
  const bool onlyEvent = mRequest.task.frames.size() == 1 && outcome.shareOfFrame == 1;
  return mRequest.warmUps.value_or(mRequest.isBenchmark() || (onlyEvent && !mRequest.report.empty()) ? 1 : 0);
}

Tracks Worker::timedRuns(Tracker& tracker, const Clusters& clusters, Outcome& outcome) const
{
  for (int left = warmUps(outcome); left > 0; left--) {
    tracker.process(clusters);
  }
  Tracks tracks;
  std::vector<std::pair<double, Statistics>> runs;
  for (int left = mRequest.runs; left > 0; left--) {
    tracks = {}; // or the tracker needs a second block for its result
    const Stopwatch stopwatch;
    tracks = tracker.process(clusters);
    const double milliseconds = stopwatch.milliseconds();
    runs.emplace_back(milliseconds, tracker.statistics());
  }
  outcome.runsMs.clear();
  for (const auto& [milliseconds, statistics] : runs) {
    outcome.runsMs.push_back(milliseconds);
    outcome.peakDeviceBytes = std::max(outcome.peakDeviceBytes, statistics.peakDeviceBytes);
  }
  std::ranges::sort(runs, {}, [](const auto& timed) { return timed.first; });
  outcome.kernels = runs[(runs.size() - 1) / 2].second.kernels;
  outcome.clusters = clusters.size() + tracks.found.size();
  outcome.tracks = tracks.tracks.size();
  outcome.hits = tracks.hits.size();
  outcome.sliceBins = tracks.sliceBins;
  outcome.vertices = tracks.vertices.size();
  outcome.compressedBytes = tracks.compressed.bytes.size();
  return tracks;
}

Tracks Worker::refit(Tracker& tracker, const Clusters& clusters, const Tracks& tracks, const RefitOptions& options, Outcome& outcome)
{
  mBeforeAndAfter.resize(mRequest.refitDebug ? tracks.tracks.size() : 0);
  const auto record = [&](const Tracks& from, size_t column) {
    for (size_t i = 0; i < mBeforeAndAfter.size(); i++) {
      mBeforeAndAfter[i][column] = from.tracks[i];
    }
  };
  record(tracks, 0);
  const Stopwatch stopwatch;
  Tracks refitted = tracker.refit(clusters, tracks, options);
  outcome.refitMs = stopwatch.milliseconds();
  record(refitted, 1);
  outcome.vertices = refitted.vertices.size();

  const Statistics statistics = tracker.statistics();
  outcome.kernels.insert(outcome.kernels.end(), statistics.kernels.begin(), statistics.kernels.end());
  outcome.peakDeviceBytes = std::max(outcome.peakDeviceBytes, statistics.peakDeviceBytes);
  outcome.refitFailures =
      std::ranges::count_if(refitted.tracks, [](const gputpc_track& track) { return (track.flags & GPUTPC_TRACK_OK) == 0; });
  return refitted;
}

// A copy frees the instance for the next event while this one is written.
void Worker::keep(const Tracks& tracks)
{
  mResult.tracks.assign(tracks.tracks.begin(), tracks.tracks.end());
  mResult.hits.assign(tracks.hits.begin(), tracks.hits.end());
  mResult.extras.assign(tracks.extras.begin(), tracks.extras.end());
  mResult.beam.assign(tracks.beam.begin(), tracks.beam.end());
  mResult.vertices.assign(tracks.vertices.begin(), tracks.vertices.end());
  mResult.residuals.assign(tracks.residuals.begin(), tracks.residuals.end());
  mResult.found.assign(tracks.found.native.begin(), tracks.found.native.end());
  mResult.foundInRow.assign(tracks.found.nativeInRow.begin(), tracks.found.nativeInRow.end());
  mResult.compressed.assign(tracks.compressed.bytes.begin(), tracks.compressed.bytes.end());
  mResult.sliceBins = tracks.sliceBins;
  mResult.omissions = tracks.omissions;
  mResult.warnings = tracks.warnings;
}

void Worker::write(const std::filesystem::path& folder, const Provenance& provenance)
{
  const NamedArray debug{kRefitDebugFile, trackType(), {mBeforeAndAfter.size(), 2}, std::as_bytes(std::span(mBeforeAndAfter))};
  const auto delay = mInterruption.delay();
  writeResult(folder, mResult.view(), provenance, {&debug, mRequest.refitDebug ? 1U : 0U});
}

} // namespace gputpc::program

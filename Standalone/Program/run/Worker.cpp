#include "Standalone/Program/run/Worker.h"

#include <algorithm>
#include <cstring>
#include <utility>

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

void noteSizes(Outcome& outcome, const Clusters& clusters, const Tracks& tracks)
{
  outcome.clusters = clusters.size() + tracks.found.size();
  outcome.tracks = tracks.tracks.size();
  outcome.hits = tracks.hits.size();
  outcome.sliceBins = tracks.sliceBins;
  outcome.vertices = tracks.vertices.size();
  outcome.compressedBytes = tracks.compressed.bytes.size();
}

bool areAlike(const Frame& a, const Frame& b)
{
  return &a.detector() == &b.detector() || (a.calibration() == b.calibration() && a.detector() == b.detector());
}

} // namespace

Worker::Worker(const RunRequest& request, Instances& instances, Instances& forSmall, Interruption& interruption)
    : mRequest(request), mInstances(instances), mForSmall(forSmall), mInterruption(interruption)
{
}

template <class Step>
void Worker::unlessItEnded(Loaded& loaded, const Step& step)
{
  Job& job = loaded.job;
  try {
    if (job.outcome.status == Outcome::Status::Done) {
      step();
    }
  } catch (const std::exception& failure) {
    job.outcome.status = Outcome::Status::Failed;
    job.outcome.error = causeOf(failure);
    retireResultOfFailure(mRequest, *job.frame, job.eventIndex, job.outcome);
  }
}

void Worker::process(std::span<Job> jobs)
{
  mResults.resize(std::max(mResults.size(), jobs.size()));
  std::vector<Loaded> events;
  for (Job& job : jobs) {
    Loaded& loaded = events.emplace_back(Loaded{job, mResults[events.size()]});
    unlessItEnded(loaded, [&] { load(loaded); });
  }
  std::vector<Loaded*> left;
  for (Loaded& loaded : events) {
    unlessItEnded(loaded, [&] { left.push_back(&loaded); });
  }
  for (auto first = left.begin(); first != left.end();) {
    const Frame& frame = *(*first)->job.frame;
    const auto end = std::stable_partition(first + 1, left.end(), [&](const Loaded* other) { return areAlike(frame, *other->job.frame); });
    trackTogether({std::exchange(first, end), end});
  }
  for (Loaded& loaded : events) {
    unlessItEnded(loaded, [&] {
      if (!loaded.isTracked) {
        trackAlone(loaded);
      }
      write(loaded);
    });
  }
}

void Worker::load(Loaded& loaded)
{
  auto& [outcome, frame, index, smallSize] = loaded.job;
  loaded.event = frame->isCompressed() ? restore(*frame, index, outcome) : smallSize ? frame->read(index) : readPinned(*frame, index);
  loaded.event.clusters.collisions = mRequest.task.collisions.of(frame->eventNumber(index));
  if (!mRequest.output.empty()) {
    loaded.provenance = describeRun(mInstances.first(), *frame, loaded.event.clusters);
  }
  loaded.provenance.refit = describe(mRequest.task.refit);
  const auto earlier = mRequest.resume ? internal::finishedResult(folderOf(outcome)) : std::nullopt;
  if (earlier && isUpToDate(*earlier, loaded.provenance, mRequest.refitDebug)) {
    outcome.status = Outcome::Status::Skipped;
    outcome.clusters = earlier->provenance.clusters;
    outcome.note(earlier->omissions, earlier->warnings);
  }
}

void Worker::trackTogether(std::span<Loaded* const> batch)
try {
  if (batch.size() < 2) {
    return;
  }
  std::vector<Clusters> events;
  size_t nClusters = 0;
  for (const Loaded* loaded : batch) {
    nClusters += events.emplace_back(loaded->event.clusters).size();
  }
  mForSmall.run(nClusters, [&](Tracker& tracker) {
    const Frame& frame = *batch.front()->job.frame;
    tracker.configure(frame.detector(), frame.calibration());
    const Stopwatch stopwatch;
    const std::vector<Tracks> found = tracker.processBatch(events);
    const double msPerCluster = stopwatch.milliseconds() / static_cast<double>(nClusters + batch.size());
    for (size_t i = 0; i < batch.size(); i++) {
      Outcome& outcome = batch[i]->job.outcome;
      outcome.batch = batch.size();
      outcome.runsMs = {msPerCluster * static_cast<double>(events[i].size() + 1)};
      outcome.peakDeviceBytes = tracker.statistics().peakDeviceBytes;
      noteSizes(outcome, events[i], found[i]);
      keep(*batch[i], found[i]);
    }
  });
} catch (const std::exception&) { // alone, only the event that is at fault fails
}

void Worker::trackAlone(Loaded& loaded)
{
  const Frame& frame = *loaded.job.frame;
  const Clusters& clusters = loaded.event.clusters;
  (loaded.job.smallSize ? mForSmall : mInstances).run(likelyClusters(clusters), [&](Tracker& tracker) {
    tracker.configure(frame.detector(), frame.calibration());
    const Tracks tracks = timedRuns(tracker, clusters, loaded.job.outcome);
    keep(loaded, mRequest.task.refit ? refit(tracker, clusters, tracks, *mRequest.task.refit, loaded.job.outcome) : tracks);
  });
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
  noteSizes(outcome, clusters, tracks);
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
void Worker::keep(Loaded& loaded, Tracks tracks) const
{
  const std::vector<std::string>& ofFrame = loaded.job.frame->warnings();
  tracks.warnings.insert(tracks.warnings.end(), ofFrame.begin(), ofFrame.end());
  Outcome& outcome = loaded.job.outcome;
  outcome.note(tracks.omissions, tracks.warnings);
  outcome.backend = backendName(mInstances.device().backend);
  outcome.device = describe(mInstances.device());
  loaded.isTracked = true;
  if (mRequest.output.empty()) {
    return;
  }
  StoredResult& result = loaded.result;
  result.tracks.assign(tracks.tracks.begin(), tracks.tracks.end());
  result.hits.assign(tracks.hits.begin(), tracks.hits.end());
  result.extras.assign(tracks.extras.begin(), tracks.extras.end());
  result.beam.assign(tracks.beam.begin(), tracks.beam.end());
  result.vertices.assign(tracks.vertices.begin(), tracks.vertices.end());
  result.residuals.assign(tracks.residuals.begin(), tracks.residuals.end());
  result.found.assign(tracks.found.native.begin(), tracks.found.native.end());
  result.foundInRow.assign(tracks.found.nativeInRow.begin(), tracks.found.nativeInRow.end());
  result.compressed.assign(tracks.compressed.bytes.begin(), tracks.compressed.bytes.end());
  result.sliceBins = tracks.sliceBins;
  result.omissions = tracks.omissions;
  result.warnings = tracks.warnings;
}

std::filesystem::path Worker::folderOf(const Outcome& outcome) const
{
  return internal::resultFolder(mRequest.output, outcome.name, outcome.event);
}

void Worker::write(const Loaded& loaded)
{
  if (mRequest.output.empty()) {
    return;
  }
  const NamedArray debug{kRefitDebugFile, trackType(), {mBeforeAndAfter.size(), 2}, std::as_bytes(std::span(mBeforeAndAfter))};
  const auto delay = mInterruption.delay();
  writeResult(folderOf(loaded.job.outcome), loaded.result.view(), loaded.provenance, {&debug, mRequest.refitDebug ? 1U : 0U});
}

} // namespace gputpc::program

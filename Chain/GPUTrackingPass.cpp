#include "Chain/GPUTrackingPass.h"

#include <bit>
#include <numeric>

namespace gputpc::gpu {
namespace {

constexpr uint32_t kFewestClusters = 1 << 16, kManyClusters = 1 << 21;

} // namespace

bool TrackingPass::fits(const FrameShape& shape) const { return mPasses.workspace.fits(mPasses.stages().scheduleTracking(shape).schedule); }

FrameShape TrackingPass::exactShape(std::array<uint32_t, 2> sides, size_t nEvents) const
{
  const uint32_t nClusters = sides[0] + sides[1];
  const bool native = mPasses.param.frame.nativeClusters != 0;
  return {{.clusters = nClusters, .known{}, .events = std::bit_ceil(static_cast<uint32_t>(nEvents))},
          native,
          native && nEvents == 1 && std::cmp_greater(nClusters, mPasses.settings.overlapCopyClusters) ? sides : decltype(sides){}};
}

// Room to spare lets the next frames replay the same launches. Far too much would make them slow.
FrameShape TrackingPass::shapeFor(const FrameShape& exact, size_t nEvents) const
{
  const uint32_t nClusters = exact.capacities.clusters, room = mLearnt.capacities.clusters;
  const bool sameKind = mLearnt.nativeClusters == exact.nativeClusters && mLearnt.isSideAfterSide() == exact.isSideAfterSide() &&
                        mLearnt.isBatch() == exact.isBatch();
  const bool sidesFit = exact.sides[0] <= mLearnt.sides[0] && exact.sides[1] <= mLearnt.sides[1];
  if (sameKind && sidesFit && nEvents <= mLearnt.capacities.events && nClusters <= room &&
      room / 4 <= std::max(nClusters, kFewestClusters)) {
    return mLearnt;
  }
  FrameShape roomy = exact;
  roomy.capacities.clusters = nClusters < kManyClusters ? std::bit_ceil(std::max(nClusters, kFewestClusters)) : nClusters + nClusters / 64;
  roomy.sides = {exact.sides[0] + exact.sides[0] / 32, exact.sides[1] + exact.sides[1] / 32};
  return roomy;
}

// The size that it names has room to spare, as the counts of a frame show only once it runs.
void TrackingPass::refuse(FrameShape shape) const
{
  constexpr double kHeadroom = 3;
  const Workspace& workspace = mPasses.workspace;
  const uint32_t nClusters = shape.capacities.clusters;
  shape.capacities.headroom = kHeadroom;
  shape.sides[1] = shape.isSideAfterSide() ? nClusters : 0;
  for (auto& [name, capacity] : shape.capacities.known) {
    capacity = static_cast<uint32_t>(std::min<double>(kHeadroom * capacity, INT32_MAX));
  }
  if (const size_t bytes = workspace.bytesFor(mPasses.stages().scheduleTracking(shape).schedule); bytes > workspace.limit()) {
    throw NotEnoughMemory(fmt::format("not enough memory: up to {} bytes are needed for {} clusters, but the limit is {}", bytes, nClusters,
                                      workspace.limit()));
  }
  throw NotEnoughMemory(
      fmt::format("{} clusters are too many for one piece: only tracking in a continuous frame can be cut, with sliceBins", nClusters));
}

// Where memory is short, `shape` gives up its room to spare.
TrackingPass::Ready& TrackingPass::prepare(FrameShape& shape, const FrameShape& exact)
{
  const uint32_t nClusters = exact.capacities.clusters;
  if (mReady && mReady->layout == mPasses.workspace.layout() && shape == mLearnt) {
    return *mReady;
  }
  if (!fits(shape)) {
    shape.capacities.clusters = nClusters, shape.sides = exact.sides;
    if (shape.capacities.known == mLearnt.capacities.known && nClusters != mLearnt.capacities.clusters) {
      shape.capacities.known.clear(); // they were those of a larger frame
    }
    if (!fits(shape)) {
      refuse(shape);
    }
  }
  mReady.emplace(mPasses.stages().scheduleTracking(shape), mPasses.workspace);
  mLearnt = shape;
  return *mReady;
}

void TrackingPass::upload(Ready& ready, std::span<const TrackingInput> events, bool sideAfterSide)
{
  const ClusterInput& to = ready.work.input;
  const std::span<uint32_t> eventStarts = mMessage.next<uint32_t>(to.eventStarts.size);
  const std::span<uint32_t> rowStarts = mMessage.next<uint32_t>(to.rowStarts.size);
  uint32_t nClusters = 0;
  auto nextRow = rowStarts.begin();
  std::ranges::fill(eventStarts, mPasses.param.frame.nClusters);
  for (size_t i = 0; i < events.size(); i++) {
    const TrackingInput& event = events[i];
    nextRow = std::exclusive_scan(event.clustersInRow.begin(), event.clustersInRow.end(), nextRow, nClusters);
    if (events.size() > 1) {
      eventStarts[i] = nClusters;
      ready.runner.uploadPart(to.clusters, nClusters, event.clusters);
      ready.runner.uploadPart(to.points, nClusters, event.points);
    }
    nClusters += event.size();
  }
  std::fill(nextRow, rowStarts.end(), nClusters);
  ready.runner.upload<uint32_t>(to.eventStarts, eventStarts);
  ready.runner.upload<uint32_t>(to.rowStarts, rowStarts);
  if (events.size() > 1) {
    return;
  }
  const std::span<const gputpc_cluster> clusters = events[0].clusters;
  if (!sideAfterSide) {
    ready.runner.upload(to.points, events[0].points);
    ready.runner.upload(to.clusters, clusters);
    return;
  }
  const DetectorParam& detector = mPasses.param.detector;
  const size_t nEarly = rowStarts[SideAfterSide::earlySectors(detector) * detector.nRows], inFirstSide = rowStarts[rowStarts.size() / 2];
  if (ready.work.secondSide.size == 0) {
    ready.runner.upload(to.clusters, clusters, {nEarly, inFirstSide});
  } else {
    ready.runner.upload(to.clusters, clusters.first(inFirstSide), {nEarly});
    ready.runner.upload(ready.work.secondSide, clusters.subspan(inFirstSide), {0});
  }
}

// Runs the stages once. The counters then tell whether all found room.
TrackingPass::Found TrackingPass::attempt(std::span<const TrackingInput> events, FrameShape& shape, const FrameShape& exact,
                                          const StageObserver& observer)
{
  Ready& ready = prepare(shape, exact);
  const Span<const uint32_t> onDevice = ready.work.schedule.allCounters();
  const ClusterInput& input = ready.work.input;
  mMessage = {};
  mMessage = mMessages.take(mPasses.rec, (size_t{onDevice.size} + input.eventStarts.size + input.rowStarts.size) * sizeof(uint32_t));
  mPasses.workspace.sendFrameParam(mPasses.param);
  upload(ready, events, shape.isSideAfterSide());
  ready.runner.run(observer);
  const std::span<const uint32_t> counters = mMessage.fetch(ready.runner, onDevice, onDevice.size);
  mPasses.rec.synchronize();
  return {ready.work, ready.runner, counters};
}

TrackingPass::Found TrackingPass::run(std::span<const TrackingInput> events)
{
  const uint32_t nClusters = std::transform_reduce(events.begin(), events.end(), 0U, std::plus(), std::mem_fn(&TrackingInput::size));
  mPasses.param.frame.nClusters = nClusters;
  const std::span<const uint32_t> inRow = events.front().clustersInRow;
  const uint32_t inFirstSide = std::reduce(inRow.begin(), inRow.begin() + std::ssize(inRow) / 2);
  const FrameShape exact = exactShape({inFirstSide, nClusters - inFirstSide}, events.size());
  FrameShape shape = shapeFor(exact, events.size());
  for (const auto& [name, elements] : std::exchange(mForcedCapacities, {})) {
    shape.capacities.known[name] = elements;
  }
  while (true) {
    if (const Found found = attempt(events, shape, exact, {}); !found.work.schedule.grow(shape.capacities, found.counters)) {
      // What a run without enough room leaves behind is not the same everywhere, so an observer gets a run of its own.
      return mPasses.observer ? attempt(events, shape, exact, mPasses.observer) : found;
    }
  }
}

} // namespace gputpc::gpu

#include "Chain/GPUEventBatch.h"

#include <bit>

#include "Base/HostThreads.h"
#include "Chain/GPUTimeSlices.h"
#include "SectorTracker/GPUTPCSectorTracker.h"

namespace gputpc::gpu {
namespace {

constexpr int32_t kTickBits = 29;                // sums of two ticks and a distance stay in range
constexpr size_t kLargestEvent = 1 << 20;        // clusters; a larger one fills a GPU alone
constexpr size_t kMostClusters = 1 << 22;        // a larger batch would gain little
constexpr size_t kMostRowsOfAllEvents = 1 << 22; // native clusters come with a count for each

// The chain owns the memory of its results until it hands them out.
template <class T>
std::span<T> writable(std::span<const T> results)
{
  return {const_cast<T*>(results.data()), results.size()}; // NOLINT(*-const-cast)
}

} // namespace

EventBatch::EventBatch(const GPUParam& param, const GPUSettings& settings, uint32_t timeBins)
{
  // An eighth of a window holds an event's clusters, and is as long as any search of the seeding.
  const float longest = std::max(param.detector.halfLength + std::abs(param.frame.driftOffset), seedingReach(param.detector, settings));
  const int32_t eighth = std::max(ticksIn(param, longest), param.frame.nativeClusters != 0 ? ticksOfNative(param, timeBins).end : 0);
  mWindowBits = static_cast<int32_t>(std::bit_width(static_cast<uint32_t>(eighth))) + 3;
  mMostEvents = std::min({size_t{1} << std::max(kTickBits - mWindowBits, 0), kMostRowsOfAllEvents / param.detector.sectorRows(),
                          size_t{Capacities::kMostEvents}});
  mLargestEvent = std::min<size_t>(kLargestEvent, settings.overlapCopyClusters);
}

bool EventBatch::add(const TrackingInput& event)
{
  if (mEvents.size() == mMostEvents || event.size() > mLargestEvent || mStarts.back() + event.size() > kMostClusters) {
    return false;
  }
  mEvents.push_back(event);
  mStarts.push_back(mStarts.back() + event.size());
  return true;
}

void EventBatch::describe(FrameParam& frame) const
{
  const int32_t length = 1 << mWindowBits;
  frame.windows = {.bits = mWindowBits, .mask = -length, .trigger = length / 8 * 3};
  frame.filled = {0, static_cast<int32_t>(mEvents.size()) * length};
}

// Tracks come in the order of time, and so event after event.
std::vector<std::optional<TrackingOutput>> EventBatch::shareOut(const TrackingPass::Found& found, const TrackingOutput& all,
                                                                int32_t threads) const
{
  std::vector<size_t> tracksBefore;
  for (const uint32_t start : mStarts) {
    const auto isEarlier = [&](const gputpc_track& track) { return all.hits[track.firstHit] < start; };
    tracksBefore.push_back(std::ranges::partition_point(all.tracks, isEarlier) - all.tracks.begin());
  }
  std::vector<std::optional<TrackingOutput>> outputs(mEvents.size());
  forEachOnHost(mEvents.size(), threadsFor(all.hits.size() / 4, threads), [&](size_t event) {
    std::vector<Omission> omissions = omissionsOf(found.work.schedule, found.counters, event);
    // What a search leaves out in a hot spot depends on the grid's cells, which are those of the whole batch.
    if (std::ranges::any_of(omissions, [](const Omission& omission) { return omission.name != kNarrowedWindows; })) {
      return;
    }
    const size_t first = tracksBefore[event], count = tracksBefore[event + 1] - first;
    const std::span<gputpc_track> tracks = writable(all.tracks.subspan(first, count));
    const uint32_t firstHit = count > 0 ? tracks.front().firstHit : 0,
                   endHit = count > 0 ? tracks.back().firstHit + tracks.back().nHits : 0;
    const std::span<uint32_t> hits = writable(all.hits.subspan(firstHit, endHit - firstHit));
    std::ranges::for_each(tracks, [&](gputpc_track& track) { track.firstHit -= firstHit; });
    std::ranges::for_each(hits, [start = mStarts[event]](uint32_t& hit) { hit -= start; });
    outputs[event] = {tracks, all.extras.subspan(first, count), hits, 0, all.storage, std::move(omissions)};
  });
  return outputs;
}

} // namespace gputpc::gpu

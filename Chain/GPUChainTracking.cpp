#include "Chain/GPUChainTracking.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "Chain/GPUParamBuilder.h"
#include "Chain/GPUStages.h"
#include "Chain/GPUTimeSlices.h"
#include "Chain/GPUWorkspace.h"

namespace gputpc::gpu {
namespace {

uint32_t sizeOf(const TrackingInput& input) { return static_cast<uint32_t>(input.clusters.size() + input.points.size()); }

// Pinned memory is slow to get, so results take turns in two blocks: the caller may still hold the last one.
class ResultBlocks {
 public:
  std::shared_ptr<std::byte[]> take(GPUReconstruction& rec, size_t bytes)
  {
    const auto unused = std::ranges::find_if(mBlocks, [](const Block& block) { return block.memory.use_count() <= 1; });
    Block& block = unused != mBlocks.end() ? *unused : mBlocks.back();
    if (block.memory.use_count() != 1 || block.bytes < bytes) {
      block = {};
      block = {rec.allocatePinned(bytes + bytes / 8), bytes + bytes / 8};
    }
    return block.memory;
  }

 private:
  struct Block {
    std::shared_ptr<std::byte[]> memory;
    size_t bytes = 0;
  };
  std::array<Block, 2> mBlocks;
};

} // namespace

struct GPUChainTracking::State {
  // What travels with each frame, in pinned memory.
  struct Message {
    GPUParam param;
    std::array<uint32_t, (1 << (kSectorBits + kRowBits)) + 1> rowStarts;
    std::array<uint32_t, kCounts> counts;
  };

  GPUReconstruction& rec;
  GPUSettings settings;
  Workspace workspace;
  GPUReconstruction::PinnedMemory messageMemory = rec.allocatePinned(sizeof(Message));
  Message& message = *new (messageMemory.get()) Message();
  GPUParam& param = message.param;
  Calibration calibration;
  ResultBlocks results;
  StageObserver observer;
  std::map<Count, uint32_t> forcedCapacities;

  State(GPUReconstruction& dispatcher, const GPUSettings& chosen, size_t memoryLimit)
      : rec(dispatcher), settings(chosen), workspace(rec, memoryLimit)
  {
  }

  float lengthOf(const TrackingInput& input) const
  {
    return input.points.empty() ? static_cast<float>(calibration.timeBins) * calibration.driftPerBin
                                : std::max(input.largestAbsZ, param.halfLength);
  }

  // A back end that shares the host's memory reads the input where it is.
  template <class T>
  void send(Span<T>& to, std::span<const T> from)
  {
    if (rec.sharesHostMemory()) {
      to = {const_cast<T*>(from.data()), static_cast<uint32_t>(from.size()), GPUReconstruction::kArenas}; // NOLINT(*-const-cast): only read
    } else {
      const uint32_t first = param.parts[0].nHits, rest = param.nHits - first;
      rec.copyToDevice(to, from.data(), first);
      rec.copyToDeviceAside(to.slice(first, rest), from.data() + first, rest);
    }
  }

  FrameBuffers load(const TrackingInput& input, const Capacities& capacities)
  {
    FrameBuffers buffers = workspace.reserve(param, capacities);
    const ConstantBuffers& constants = workspace.constants();
    rec.copyToDevice(constants.param, &param, 1);
    if (capacities.nativeClusters) {
      std::partial_sum(input.clustersInRow.begin(), input.clustersInRow.end(), message.rowStarts.begin() + 1);
      rec.copyToDevice(constants.rowStarts, message.rowStarts.data(), constants.rowStarts.size);
      send(buffers.input.clusters, input.clusters);
    } else {
      send(buffers.input.points, input.points);
    }
    return buffers;
  }

  TrackingOutput fetch(const FrameBuffers& buffers, uint32_t nTracks, uint32_t nHits)
  {
    const auto block = results.take(rec, nTracks * sizeof(gputpc_track) + nHits * sizeof(uint32_t));
    const std::span tracks(reinterpret_cast<gputpc_track*>(block.get()), nTracks);
    const std::span hits(reinterpret_cast<uint32_t*>(tracks.data() + nTracks), nHits);
    rec.copyToHost(tracks.data(), buffers.fit.tracks, nTracks);
    rec.copyToHost(hits.data(), buffers.fit.clusters, nHits);
    rec.synchronize();
    return {tracks, hits, 0, block};
  }

  // Runs the stages once. The counts then tell whether all found room.
  FrameBuffers attempt(const TrackingInput& input, const Capacities& capacities, const StageObserver& watcher)
  {
    const FrameBuffers buffers = load(input, capacities);
    const auto run = [&] { Stages(rec, param, workspace.constants(), buffers, watcher).findTracks(); };
    if (watcher || param.nParts > 1) {
      run();
    } else {
      rec.runReplayable(workspace.layoutKey(), run);
    }
    rec.copyToHost(message.counts.data(), buffers.segments.counts, kCounts);
    rec.synchronize();
    return buffers;
  }

  TrackingOutput processWhole(const TrackingInput& input, float length)
  {
    describeFrame(param, calibration, input.points.empty(), sizeOf(input), length);
    if (std::cmp_greater(input.clusters.size(), settings.overlapCopyClusters)) {
      const auto sideA = input.clustersInRow.first(input.clustersInRow.size() / 2);
      splitIntoSides(param, std::reduce(sideA.begin(), sideA.end()));
    }
    Capacities capacities = workspace.capacitiesFor(param, sizeOf(input), input.points.empty());
    for (const auto& [count, elements] : std::exchange(forcedCapacities, {})) {
      capacities.of[count] = elements;
    }
    FrameBuffers buffers = attempt(input, capacities, {});
    while (growTo(capacities, message.counts)) {
      buffers = attempt(input, capacities, {});
    }
    // What a run without enough room leaves behind is not the same everywhere, so an observer gets a run of its own.
    if (observer) {
      attempt(input, capacities, observer);
    }
    return fetch(buffers, message.counts[kTracks], message.counts[kTrackHits]);
  }

  TrackingOutput processInSlices(const TimeSlices& slices, uint32_t sliceBins)
  {
    return slices.process(sliceBins, [&](const TrackingInput& slice, uint32_t bins) {
      return processWhole(slice, static_cast<float>(bins) * calibration.driftPerBin);
    });
  }

  // In as few slices as the memory allows.
  TrackingOutput processInFittingSlices(const TrackingInput& input)
  {
    const TimeSlices slices(input, param, calibration);
    for (uint32_t count = 2;; count += count / 8 + 1) {
      const uint32_t sliceBins = slices.frameBins() / count + 1;
      const bool isLastResort = sliceBins <= slices.shortestUsefulBins();
      if (isLastResort ||
          workspace.fits(param, workspace.capacitiesFor(param, slices.mostClustersInSlice(sliceBins), input.points.empty()))) {
        try {
          return processInSlices(slices, sliceBins);
        } catch (const NotEnoughMemory&) {
          if (isLastResort) {
            throw;
          }
        }
      }
    }
  }
};

GPUChainTracking::GPUChainTracking(GPUReconstruction& rec, const GPUSettings& settings, size_t memoryLimit)
    : mState(std::make_unique<State>(rec, settings, memoryLimit))
{
}

GPUChainTracking::~GPUChainTracking() = default;

void GPUChainTracking::configure(const Detector& detector, const Calibration& calibration)
{
  mState->param = makeParam(mState->settings, detector, calibration);
  mState->workspace.loadCalibration(mState->param, calibration);
  mState->calibration = calibration;
}

TrackingOutput GPUChainTracking::process(const TrackingInput& input)
{
  State& state = *mState;
  if (sizeOf(input) == 0) {
    return {};
  }
  if (state.calibration.continuous && state.settings.sliceBins > 0) {
    return state.processInSlices(TimeSlices(input, state.param, state.calibration), state.settings.sliceBins);
  }
  try {
    return state.processWhole(input, state.lengthOf(input));
  } catch (const NotEnoughMemory&) {
    if (!state.calibration.continuous) {
      throw;
    }
  }
  return state.processInFittingSlices(input);
}

TrackingOutput GPUChainTracking::refit(const TrackingInput& input, std::span<const gputpc_track> tracks, std::span<const uint32_t> hits,
                                       const RefitOptions& options)
{
  State& state = *mState;
  if (tracks.empty()) {
    return {};
  }
  Capacities capacities{.clusters = sizeOf(input), .nativeClusters = !input.clusters.empty(), .refitOnly = true};
  capacities.of[kTracks] = static_cast<uint32_t>(tracks.size());
  capacities.of[kTrackHits] = static_cast<uint32_t>(hits.size());
  describeFrame(state.param, state.calibration, capacities.nativeClusters, sizeOf(input), state.lengthOf(input));
  const FrameBuffers buffers = state.load(input, capacities);
  Stages stages(state.rec, state.param, state.workspace.constants(), buffers, state.observer);
  stages.convert(0);
  state.rec.copyToDevice(buffers.fit.tracks, tracks.data(), tracks.size());
  state.rec.copyToDevice(buffers.fit.clusters, hits.data(), hits.size());
  stages.refit(capacities.of[kTracks], options);
  state.rec.synchronize(); // the tracks may lie in the block that the result is about to take
  return state.fetch(buffers, capacities.of[kTracks], capacities.of[kTrackHits]);
}

void GPUChainTracking::observeStages(std::function<void(const StageBuffer&)> observer) { mState->observer = std::move(observer); }

std::vector<std::string> GPUChainTracking::growingBuffers()
{
  std::vector<std::string> names;
  std::ranges::transform(kGrowingBuffers, std::back_inserter(names), [](const GrowingBuffer& buffer) { return std::string(buffer.name); });
  return names;
}

void GPUChainTracking::setCapacity(std::string_view buffer, uint32_t elements)
{
  const auto* const found = std::ranges::find(kGrowingBuffers, buffer, &GrowingBuffer::name);
  if (found == kGrowingBuffers.end()) {
    throw Error(fmt::format("there is no growing buffer named {}", buffer));
  }
  mState->forcedCapacities[found->count] = std::max(elements, 1U);
}

} // namespace gputpc::gpu

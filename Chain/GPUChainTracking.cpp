#include "Chain/GPUChainTracking.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "Chain/GPUArchivePasses.h"
#include "Chain/GPUConditions.h"
#include "Chain/GPUDEdxScale.h"
#include "Chain/GPUEventBatch.h"
#include "Chain/GPURawFrame.h"
#include "Chain/GPURawPasses.h"
#include "Chain/GPUTimeSlices.h"
#include "Chain/GPUTrackPasses.h"
#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {

struct GPUChainTracking::State {
  GPUReconstruction& rec;
  GPUSettings settings;
  Workspace workspace;
  GPUReconstruction::PinnedMemory paramMemory = rec.allocatePinned(sizeof(GPUParam));
  GPUParam& param = *new (paramMemory.get()) GPUParam();
  Conditions conditions{workspace, param};
  ResultBlocks results, clustersFromDevice;
  TimeSlices::Memory sliceMemory;
  StageObserver observer;
  PassRunner passRunner{rec, workspace, settings, param, observer};
  TrackingPass tracking{passRunner};
  TrackPasses passes{passRunner};
  RawPasses rawPasses{passRunner};
  ArchivePasses archivePasses{passRunner};

  State(GPUReconstruction& dispatcher, const GPUSettings& chosen, size_t memoryLimit)
      : rec(dispatcher), settings(chosen), workspace(rec, memoryLimit)
  {
    param.settings = settings;
  }

  void startFrame(bool nativeClusters)
  {
    conditions.restore();
    const Calibration& calibration = conditions.calibration();
    describeFrame(param, {calibration.driftPerBin, calibration.timeOffset}, nativeClusters);
    param.frame.dEdxOfMip = conditions.detector().value().response.dEdxOfMip.value_or(FrameParam::kUnknownScale);
  }

  Resident fetch(const TrackingPass::Found& found, TrackingOutput& output, const Buffers& into)
  {
    const FittedTracks& fitted = found.work.output;
    return fetchTracks(rec, found.runner, fitted, found.counted(fitted.trackCounter), found.counted(fitted.clusterCounter), results, output,
                       into);
  }

  TrackingOutput processWhole(const TrackingInput& input, TickRange filled, TickRange wanted, const Buffers& into,
                              DEdxScale* scale = nullptr)
  {
    param.frame.filled = filled;
    param.frame.wanted = wanted;
    const TrackingPass::Found found = tracking.run({&input, 1});
    TrackingOutput output{.omissions = omissionsOf(found.work.schedule, found.counters)};
    Resident resident = fetch(found, output, into);
    if (input.framing.gapBytes > 0) {
      resident.clusters = found.runner.resident(found.work.input.clusters, input.size());
      archivePasses.compressResident(input, conditions.calibration(), resident, output);
    }
    rec.synchronize();
    if (scale != nullptr) {
      scale->add(rec, found.runner, found.work.output.dEdxHistogram);
    }
    return output;
  }

  // None for an event that is left to be tracked alone.
  std::vector<std::optional<TrackingOutput>> processTogether(const EventBatch& batch)
  {
    batch.describe(param.frame);
    const TrackingPass::Found found = tracking.run(batch.events());
    TrackingOutput all;
    fetch(found, all, {});
    rec.synchronize();
    return batch.shareOut(found, all, rec.hostThreads());
  }

  // Takes as many of the first events as go into one batch, and at least one.
  std::vector<std::optional<TrackingOutput>> processFirstOf(std::span<const TrackingInput> events)
  {
    const bool native = events.front().points.empty();
    const auto isAlike = [&](const TrackingInput& event) { return event.size() > 0 && event.points.empty() == native; };
    while (!conditions.calibration().continuous) {
      startFrame(native);
      EventBatch batch(param, settings, conditions.calibration().timeBins);
      for (size_t i = 0; i < events.size() && isAlike(events[i]) && batch.add(events[i]); i++) {
      }
      if (batch.events().size() < 2) {
        break;
      }
      try {
        return processTogether(batch);
      } catch (const NotEnoughMemory&) {
        events = events.first(batch.events().size() / 2);
      }
    }
    return {std::nullopt};
  }

  // For the work that reads clusters on the host. `block` holds the copy.
  TrackingInput bringToHost(TrackingInput input, ResultBlock& block)
  {
    const auto bring = [&]<class T>(std::span<const T>& clusters) {
      const std::span<T> copy = block.next<T>(clusters.size());
      rec.copyForCaller(copy.data(), clusters.data(), clusters.size_bytes());
      clusters = copy;
    };
    if (std::exchange(input.isOnDevice, false)) {
      block = clustersFromDevice.take(rec, input.clusters.size_bytes() + input.points.size_bytes());
      bring(input.clusters), bring(input.points);
      rec.synchronize();
    }
    return input;
  }

  TrackingOutput processInSlices(const TimeSlices& slices, uint32_t sliceBins)
  {
    TrackingOutput output;
    DEdxScale::runWithOneScale(param.frame, sliceBins < slices.frameBins(), [&](DEdxScale& scale) {
      output = {};
      output = slices.process(sliceBins, [&](const TrackingInput& slice, TickRange filled, TickRange wanted) {
        try {
          return processWhole(slice, filled, wanted, {}, &scale);
        } catch (const NotEnoughMemory&) {
          if (const uint32_t fullest = slices.mostClustersInSlice(sliceBins); !tracking.mayFit(fullest)) {
            tracking.refuse(fullest); // a size that suits only this slice would fail at a later one
          }
          throw;
        }
      });
    });
    return output;
  }

  // In as few slices as the memory allows.
  TrackingOutput processInFittingSlices(const TimeSlices& slices)
  {
    for (uint32_t count = 2;; count += count / 8 + 1) {
      const uint32_t sliceBins = slices.frameBins() / count + 1;
      const bool isLastResort = sliceBins <= slices.shortestUsefulBins();
      if (isLastResort || tracking.mayFit(slices.mostClustersInSlice(sliceBins))) {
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

  TrackingOutput findTracks(const TrackingInput& input, const Buffers& into = {})
  {
    const Calibration& calibration = conditions.calibration();
    const TickRange ticks = ticksOf(input, param, calibration.timeBins);
    if (!calibration.continuous || settings.sliceBins == 0) {
      try {
        return processWhole(input, ticks, {INT32_MIN, INT32_MAX}, into);
      } catch (const NotEnoughMemory&) {
        if (!calibration.continuous) {
          throw;
        }
      }
    }
    ResultBlock copy;
    const TimeSlices slices(rec, sliceMemory, bringToHost(input, copy), param, ticks);
    return settings.sliceBins > 0 ? processInSlices(slices, settings.sliceBins) : processInFittingSlices(slices);
  }

  // Slices are cut on the host, so for them the clusters take the way there and back.
  TrackingOutput findTracks(const SortedRawData& raw, Framing framing)
  {
    const Calibration& calibration = conditions.calibration();
    if (!calibration.continuous || settings.sliceBins == 0) {
      try {
        param.frame.filled = ticksOfNative(param, calibration.timeBins);
        return rawPasses.findTracks(raw, [&](const Resident& resident, TrackingOutput& output) {
          if (framing.gapBytes > 0) {
            archivePasses.compressResident({output.clusters, output.clustersInRow, {}, {}, framing}, calibration, resident, output);
          }
        });
      } catch (const NotEnoughMemory&) { // the two steps need less one after the other
      }
    }
    const TrackingOutput found = rawPasses.findClusters(raw);
    TrackingOutput output = found.clusters.empty() ? TrackingOutput{} : findTracks({found.clusters, found.clustersInRow, {}, {}, framing});
    output.clusters = found.clusters, output.clustersInRow = found.clustersInRow, output.storage.clusters = found.storage.clusters;
    output.omissions.insert(output.omissions.begin(), found.omissions.begin(), found.omissions.end());
    return output;
  }

  void finish(const TrackingInput& input, TrackingOutput& output)
  {
    if (input.framing.gapBytes > 0 && !output.compressed) {
      archivePasses.compress(input, conditions.calibration(), output);
    }
    passes.addPhysics(input, output);
  }
};

GPUChainTracking::GPUChainTracking(GPUReconstruction& rec, const GPUSettings& settings, size_t memoryLimit)
    : mState(std::make_unique<State>(rec, settings, memoryLimit))
{
}

GPUChainTracking::~GPUChainTracking() = default;

void GPUChainTracking::configure(const Detector& detector, const Calibration& calibration, bool keepsMaps)
{
  mState->conditions.change(detector, calibration, keepsMaps);
}

const Detector* GPUChainTracking::detector() const
{
  const std::optional<Detector>& detector = mState->conditions.detector();
  return detector ? &*detector : nullptr;
}

const Calibration& GPUChainTracking::calibration() const { return mState->conditions.calibration(); }

bool GPUChainTracking::hasMapsOf(const Calibration& calibration) const { return mState->conditions.hasMapsOf(calibration); }

TrackingOutput GPUChainTracking::process(const TrackingInput& given, const Buffers& into)
{
  State& state = *mState;
  if (given.size() == 0 && given.framing.gapBytes == 0) {
    return {};
  }
  // The later passes start from the host's memory. So does the search for the times of a continuous frame's points.
  const bool hasLaterPasses = given.framing.gapBytes > 0 || findsVertices(state.settings) || state.settings.residuals != 0;
  ResultBlock copy;
  const TrackingInput input =
      hasLaterPasses || (calibration().continuous && !given.points.empty()) ? state.bringToHost(given, copy) : given;
  state.startFrame(input.points.empty());
  TrackingOutput output = input.size() > 0 ? state.findTracks(input, hasLaterPasses ? Buffers{} : into) : TrackingOutput{};
  state.finish(input, output);
  return output;
}

std::vector<TrackingOutput> GPUChainTracking::processBatch(std::span<const TrackingInput> events)
{
  State& state = *mState;
  std::vector<TrackingOutput> outputs;
  while (outputs.size() < events.size()) {
    for (std::optional<TrackingOutput>& found : state.processFirstOf(events.subspan(outputs.size()))) {
      const TrackingInput& event = events[outputs.size()];
      if (found) {
        state.startFrame(event.points.empty());
        state.finish(event, outputs.emplace_back(*std::move(found)));
      } else {
        outputs.push_back(process(event));
      }
    }
  }
  return outputs;
}

TrackingOutput GPUChainTracking::process(const RawData& raw, std::span<const gputpc_collision> collisions, Framing framing)
{
  State& state = *mState;
  const RawFrame frame(raw, *detector(), calibration());
  state.startFrame(true);
  TrackingOutput output = state.settings.clustersOnly != 0 ? state.rawPasses.findClusters(frame) : state.findTracks(frame, framing);
  state.finish({output.clusters, output.clustersInRow, {}, collisions, framing}, output);
  return output;
}

RestoredEvent GPUChainTracking::decompress(std::span<const uint8_t> model, std::vector<archive::StoredBlock> blocks)
{
  mState->workspace.provideParam();
  return mState->archivePasses.decompress(model, std::move(blocks));
}

std::vector<gputpc_digit> GPUChainTracking::decode(const RawData& raw, int32_t sector)
{
  const RawFrame frame(raw, *detector(), calibration());
  mState->startFrame(true);
  return mState->rawPasses.decode(frame, sector);
}

TrackingOutput GPUChainTracking::refit(const TrackingInput& input, const Tracks& given, const RefitOptions& options)
{
  State& state = *mState;
  if (given.tracks.empty()) {
    return {};
  }
  state.startFrame(input.points.empty());
  const auto hits = std::make_shared<std::vector<uint32_t>>(given.hits.begin(), given.hits.end());
  TrackingOutput output{.tracks = given.tracks, .extras = given.extras, .hits = *hits, .storage{hits, {}, {}}};
  const RefitMode mode{options.trackParCov, options.outward, options.resetCovariance, options.bothEnds || findsVertices(state.settings),
                       state.settings.mass.isAuto()};
  state.passes.refit(input, mode, options.hypotheses, output);
  state.passes.addPhysics(input, output, options.trackParCov);
  return output;
}

std::vector<gputpc_state> GPUChainTracking::carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets)
{
  if (states.empty()) {
    return {};
  }
  mState->startFrame(true);
  return mState->passes.carry(states, targets);
}

void GPUChainTracking::observeStages(StageObserver observer) { mState->observer = std::move(observer); }

std::vector<std::string> GPUChainTracking::growingBuffers() const
{
  const Stages::Tracking work = mState->passRunner.stages().scheduleTracking({{.clusters = 1, .known{}}});
  std::vector<std::string> names;
  std::ranges::transform(work.schedule.growingCounters(), std::back_inserter(names), &Schedule::Counter::name);
  return names;
}

void GPUChainTracking::setCapacity(std::string_view buffer, uint32_t elements)
{
  if (std::ranges::count(growingBuffers(), buffer) == 0) {
    throw Error(fmt::format("there is no growing buffer named {}", buffer));
  }
  mState->tracking.forceCapacity(std::string(buffer), std::max(elements, 1U));
}

} // namespace gputpc::gpu

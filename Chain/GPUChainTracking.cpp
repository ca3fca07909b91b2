#include "Chain/GPUChainTracking.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "Chain/GPUArchivePasses.h"
#include "Chain/GPUConditions.h"
#include "Chain/GPUDEdxScale.h"
#include "Chain/GPUOmissions.h"
#include "Chain/GPURawFrame.h"
#include "Chain/GPURawPasses.h"
#include "Chain/GPUTimeSlices.h"
#include "Chain/GPUTrackPasses.h"
#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {
namespace {

constexpr uint32_t kFewestClusters = 1 << 16, kManyClusters = 1 << 21;

} // namespace

struct GPUChainTracking::State {
  // What travels with each frame, in pinned memory.
  struct Message {
    GPUParam param;
    std::array<uint32_t, (1 << (kSectorBits + kRowBits)) + 1> rowStarts;
    std::array<uint32_t, Schedule::kMostCounters> counters;
  };
  // A schedule in its memory. It is kept from frame to frame, so that the device replays its graph.
  struct Ready {
    Stages::Tracking work;
    ScheduleRunner runner;
    uint64_t layout;

    Ready(Stages::Tracking tracking, Workspace& workspace)
        : work(std::move(tracking)), runner(workspace.place(work.schedule)), layout(workspace.layout())
    {
    }
  };

  GPUReconstruction& rec;
  GPUSettings settings;
  Workspace workspace;
  GPUReconstruction::PinnedMemory messageMemory = rec.allocatePinned(sizeof(Message));
  Message& message = *new (messageMemory.get()) Message();
  GPUParam& param = message.param;
  Conditions conditions{workspace, param};
  FrameShape learnt; // of the last frame
  std::optional<Ready> ready;
  ResultBlocks results;
  StageObserver observer;
  PassRunner passRunner{rec, workspace, settings, param, observer};
  TrackPasses passes{passRunner};
  RawPasses rawPasses{passRunner};
  ArchivePasses archivePasses{passRunner};
  std::map<std::string, uint32_t> forcedCapacities;

  State(GPUReconstruction& dispatcher, const GPUSettings& chosen, size_t memoryLimit)
      : rec(dispatcher), settings(chosen), workspace(rec, memoryLimit)
  {
    param.settings = settings;
  }

  Stages stages() const { return passRunner.stages(); }
  bool fits(const FrameShape& shape) const { return workspace.fits(stages().scheduleTracking(shape).schedule); }

  void startFrame(bool nativeClusters)
  {
    conditions.restore();
    const Calibration& calibration = conditions.calibration();
    describeFrame(param, {calibration.driftPerBin, calibration.timeOffset}, nativeClusters);
    param.frame.dEdxOfMip = conditions.detector().value().response.dEdxOfMip.value_or(FrameParam::kUnknownScale);
  }

  FrameShape exactShape(uint32_t nClusters) const
  {
    const bool native = param.frame.nativeClusters != 0;
    return {{.clusters = nClusters, .known{}}, native, native && std::cmp_greater(nClusters, settings.overlapCopyClusters)};
  }

  // Room to spare lets the next frames replay the same launches. Far too much would make them slow.
  FrameShape shapeFor(uint32_t nClusters) const
  {
    const FrameShape exact = exactShape(nClusters);
    const uint32_t room = learnt.capacities.clusters;
    const bool sameKind = learnt.nativeClusters == exact.nativeClusters && learnt.sideAfterSide == exact.sideAfterSide;
    if (sameKind && nClusters <= room && room / 4 <= std::max(nClusters, kFewestClusters)) {
      return learnt;
    }
    FrameShape roomy = exact;
    roomy.capacities.clusters =
        nClusters < kManyClusters ? std::bit_ceil(std::max(nClusters, kFewestClusters)) : nClusters + nClusters / 64;
    return roomy;
  }

  // The size that it names has room to spare, as the counts of a frame show only once it runs.
  [[noreturn]] void refuse(FrameShape shape) const
  {
    constexpr double kHeadroom = 3;
    const uint32_t nClusters = shape.capacities.clusters;
    shape.capacities.headroom = kHeadroom;
    for (auto& [name, capacity] : shape.capacities.known) {
      capacity = static_cast<uint32_t>(std::min<double>(kHeadroom * capacity, INT32_MAX));
    }
    if (const size_t bytes = workspace.bytesFor(stages().scheduleTracking(shape).schedule); bytes > workspace.limit()) {
      throw NotEnoughMemory(fmt::format("not enough memory: up to {} bytes are needed for {} clusters, but the limit is {}", bytes,
                                        nClusters, workspace.limit()));
    }
    throw NotEnoughMemory(
        fmt::format("{} clusters are too many for one piece: only tracking in a continuous frame can be cut, with sliceBins", nClusters));
  }

  // Where memory is short, `shape` gives up its room to spare.
  Ready& prepare(FrameShape& shape, uint32_t nClusters)
  {
    if (ready && ready->layout == workspace.layout() && shape == learnt) {
      return *ready;
    }
    if (!fits(shape)) {
      shape.capacities.clusters = nClusters;
      if (shape.capacities.known == learnt.capacities.known && nClusters != learnt.capacities.clusters) {
        shape.capacities.known.clear(); // they were those of a larger frame
      }
      if (!fits(shape)) {
        refuse(shape);
      }
    }
    ready.emplace(stages().scheduleTracking(shape), workspace);
    learnt = shape;
    return *ready;
  }

  void upload(ScheduleRunner& runner, const ClusterInput& to, const TrackingInput& input, bool sideAfterSide)
  {
    param.frame.nClusters = input.size();
    workspace.sendFrameParam(param);
    if (input.points.empty()) {
      std::partial_sum(input.clustersInRow.begin(), input.clustersInRow.end(), message.rowStarts.begin() + 1);
      runner.upload(to.rowStarts, {message.rowStarts.data(), to.rowStarts.size});
      runner.upload(to.clusters, input.clusters, sideAfterSide ? message.rowStarts[input.clustersInRow.size() / 2] : SIZE_MAX);
    } else {
      runner.upload(to.points, input.points);
    }
  }

  // Runs the stages once. The counters then tell whether all found room.
  const Schedule& attempt(const TrackingInput& input, FrameShape& shape, const StageObserver& watcher)
  {
    auto& [work, runner, layout] = prepare(shape, input.size());
    upload(runner, work.input, input, shape.sideAfterSide);
    runner.run(watcher);
    runner.fetch(std::span<uint32_t>(message.counters), work.schedule.allCounters());
    rec.synchronize();
    return work.schedule;
  }

  TrackingOutput processWhole(const TrackingInput& input, TickRange filled, TickRange wanted, DEdxScale* scale = nullptr)
  {
    param.frame.filled = filled;
    param.frame.wanted = wanted;
    FrameShape shape = shapeFor(input.size());
    for (const auto& [name, elements] : std::exchange(forcedCapacities, {})) {
      shape.capacities.known[name] = elements;
    }
    while (attempt(input, shape, {}).grow(shape.capacities, message.counters)) {
    }
    // What a run without enough room leaves behind is not the same everywhere, so an observer gets a run of its own.
    if (observer) {
      attempt(input, shape, observer);
    }
    auto& [work, runner, layout] = prepare(shape, input.size());
    const uint32_t nTracks = message.counters[Schedule::indexOf(work.output.trackCounter)];
    const uint32_t nHits = message.counters[Schedule::indexOf(work.output.clusterCounter)];
    TrackingOutput output{.omissions = omissionsOf(work.schedule, message.counters)};
    Resident resident = fetchTracks(rec, runner, work.output, nTracks, nHits, results, output);
    if (input.framing.gapBytes > 0) {
      resident.clusters = runner.resident(work.input.clusters, input.size());
      archivePasses.compressResident(input, conditions.calibration(), resident, output);
    }
    rec.synchronize();
    if (scale != nullptr) {
      scale->add(rec, runner, work.output.dEdxHistogram);
    }
    return output;
  }

  TrackingOutput processInSlices(const TimeSlices& slices, uint32_t sliceBins)
  {
    TrackingOutput output;
    DEdxScale::runWithOneScale(param.frame, sliceBins < slices.frameBins(), [&](DEdxScale& scale) {
      output = {};
      output = slices.process(sliceBins, [&](const TrackingInput& slice, TickRange filled, TickRange wanted) {
        try {
          return processWhole(slice, filled, wanted, &scale);
        } catch (const NotEnoughMemory&) {
          if (const FrameShape fullest = exactShape(slices.mostClustersInSlice(sliceBins)); !fits(fullest)) {
            refuse(fullest); // a size that suits only this slice would fail at a later one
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
      if (isLastResort || fits(exactShape(slices.mostClustersInSlice(sliceBins)))) {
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

  TrackingOutput findTracks(const TrackingInput& input)
  {
    const Calibration& calibration = conditions.calibration();
    const TickRange ticks = ticksOf(input, param, calibration.timeBins);
    if (calibration.continuous && settings.sliceBins > 0) {
      return processInSlices(TimeSlices(input, param, ticks), settings.sliceBins);
    }
    try {
      return processWhole(input, ticks, {INT32_MIN, INT32_MAX});
    } catch (const NotEnoughMemory&) {
      if (!calibration.continuous) {
        throw;
      }
    }
    return processInFittingSlices(TimeSlices(input, param, ticks));
  }

  // Slices are cut on the host, so for them the clusters take the way there and back.
  TrackingOutput findTracks(const SortedRawData& raw, Framing framing)
  {
    const Calibration& calibration = conditions.calibration();
    if (!calibration.continuous || settings.sliceBins == 0) {
      try {
        param.frame.filled = ticksOf({}, param, calibration.timeBins);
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

TrackingOutput GPUChainTracking::process(const TrackingInput& input)
{
  State& state = *mState;
  if (input.size() == 0 && input.framing.gapBytes == 0) {
    return {};
  }
  state.startFrame(input.points.empty());
  TrackingOutput output = input.size() > 0 ? state.findTracks(input) : TrackingOutput{};
  state.finish(input, output);
  return output;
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
  const Stages::Tracking work = mState->stages().scheduleTracking({{.clusters = 1, .known{}}});
  std::vector<std::string> names;
  std::ranges::transform(work.schedule.growingCounters(), std::back_inserter(names), &Schedule::Counter::name);
  return names;
}

void GPUChainTracking::setCapacity(std::string_view buffer, uint32_t elements)
{
  if (std::ranges::count(growingBuffers(), buffer) == 0) {
    throw Error(fmt::format("there is no growing buffer named {}", buffer));
  }
  mState->forcedCapacities[std::string(buffer)] = std::max(elements, 1U);
}

} // namespace gputpc::gpu

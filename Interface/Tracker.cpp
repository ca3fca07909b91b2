#include "gputpc/Tracker.h"

#include <numeric>

#include "Base/HostThreads.h"
#include "Base/JobResources.h"
#include "Chain/GPUCallersBuffers.h"
#include "Chain/GPUKernelTable.h"
#include "IO/checks/Contradictions.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"
#include "IO/checks/Symptoms.h"
#include "Interface/Archives.h"
#include "Interface/Backends.h"
#include "Interface/Pipeline.h"
#include "Interface/TrackerAccess.h"
#include "gputpc/internal.h"

namespace gputpc {
using namespace internal;
namespace {

constexpr int32_t kMostThreads = 1024;

gpu::BackendOptions backendOptions(const Options& options, int32_t blockSize)
{
  checkRange("device", options.device, -1, 1023);
  checkRange("platform", options.platform, -1, 1023);
  checkRange("threads", options.threads, 0, kMostThreads);
  gpu::BackendOptions result;
  result.type = typeOf(options.backend);
  result.device = options.device;
  result.platform = options.platform;
  result.threads = options.threads;
  result.blockSize = blockSize;
  result.timeKernels = options.timeKernels;
  result.log = options.log;
  return result;
}

void takeScaled(gpu::Scaled& setting, double value)
{
  if (value != Settings::kAuto) {
    setting = {static_cast<float>(value), 0};
  }
}

gpu::GPUSettings kernelSettings(const Settings& settings)
{
  gpu::GPUSettings result;
#define GPUTPC_TAKE_PLAIN(type, name, ...) result.name = static_cast<type>(settings.get(#name));
#define GPUTPC_TAKE_SCALED(name, ...) takeScaled(result.name, settings.get(#name));
  GPUTPC_ALL_SETTINGS(GPUTPC_TAKE_PLAIN, GPUTPC_TAKE_SCALED)
#undef GPUTPC_TAKE_PLAIN
#undef GPUTPC_TAKE_SCALED
  return result;
}

const char* stepName(gpu::RecoStep step)
{
  switch (step) {
    case gpu::RecoStep::Decoding:
      return "decoding";
    case gpu::RecoStep::Clustering:
      return "clustering";
    case gpu::RecoStep::Conversion:
      return "conversion";
    case gpu::RecoStep::SectorTracking:
      return "sector tracking";
    case gpu::RecoStep::Merging:
      return "merging";
    case gpu::RecoStep::Fit:
      return "fit";
    case gpu::RecoStep::Refit:
      return "refit";
    case gpu::RecoStep::Vertexing:
      return "vertexing";
    case gpu::RecoStep::Compression:
      return "compression";
    case gpu::RecoStep::Utility:
      break;
  }
  return "utility";
}

Tracks publicTracks(const gpu::TrackingOutput& output)
{
  return {output.tracks,
          output.hits,
          output.sliceBins,
          std::make_shared<gpu::TrackingOutput::Storage>(output.storage),
          output.omissions,
          {},
          output.extras,
          output.beam,
          output.vertices,
          output.residuals,
          {output.clusters, output.clustersInRow}};
}

} // namespace

const char* version() { return GPUTPC_VERSION; }

int32_t internal::hostThreads(const Options& options) { return options.threads > 0 ? options.threads : gpu::defaultThreads(); }

struct Tracker::State {
  std::shared_ptr<gpu::GPUReconstruction> rec; // shared with the handles of pinned memory
  gpu::GPUChainTracking chain;
  Device device;
  Settings settings;
  Options options;
  Concurrency concurrency;
  std::optional<Pipeline> pipeline;
  std::shared_ptr<const Pipeline::Setup> setup; // a copy of the present one, once a frame is submitted with it
  uint64_t submitted = 0;
  std::optional<Statistics> ofLastWait;

  State(const Options& given, const Settings& chosen, int32_t blockSize)
      : rec(std::make_shared<gpu::GPUReconstruction>(gpu::kernelTable(), backendOptions(given, blockSize))),
        chain(*rec, kernelSettings(chosen), given.memoryLimit),
        device(publicDevice(rec->device())),
        settings(chosen),
        options(given)
  {
  }

  void resetStatistics() { rec->resetStatistics(), ofLastWait.reset(); }

  void logWarnings(const std::vector<std::string>& warnings) const
  {
    for (size_t i = 0; options.log && i < warnings.size(); i++) {
      options.log(std::string(kWarningPrefix) + warnings[i]);
    }
  }

  Pipeline& pipelineOf(Ticket ticket)
  {
    if (!pipeline) {
      refuseTicket(ticket);
    }
    return *pipeline;
  }

  const Detector& presentDetector() const
  {
    if (chain.detector() == nullptr) {
      fail("the tracker has no detector yet; call configure first");
    }
    return *chain.detector();
  }

  gpu::TrackingInput inputOf(const Clusters& clusters) const
  {
    if (!clusters.collisions.empty() && settings.get("atBeam") == 0) {
      fail("collisions are given, but only the setting atBeam uses them");
    }
    return {clusters.native, clusters.nativeInRow, clusters.points, clusters.collisions};
  }

  gpu::TrackingInput checkedInputOf(const Clusters& clusters, bool isOnDevice = false) const
  {
    if (clusters.raw && isOnDevice) {
      fail("raw data must lie in the host's memory");
    }
    (isOnDevice ? checkAllButPoints : checkClusters)(clusters, presentDetector(), chain.calibration());
    if (!clusters.raw && settings.get("clustersOnly") != 0) {
      fail("the setting clustersOnly needs digits or raw pages, but these are clusters already");
    }
    gpu::TrackingInput input = inputOf(clusters);
    input.isOnDevice = isOnDevice;
    return input;
  }

  DescriptionSections describeArchive(const Clusters& clusters) const
  {
    if (!clusters.raw && clusters.nativeInRow.empty()) {
      fail("only native clusters can be compressed, but these are space points");
    }
    return describeForArchive(presentDetector(), chain.calibration(), ArchiveLosses::of(settings));
  }

  // Where even the clusters contradict their description, the tracks' symptoms would only repeat that. Device memory is not looked at.
  std::vector<std::string> warningsAbout(const Clusters& clusters, const Tracks& tracks, const Buffers& buffers = {}) const
  {
    std::vector<std::string> warnings;
    if (!buffers.clustersOnDevice) {
      warnings = findContradictions(clusters.raw ? tracks.found : clusters, presentDetector(), chain.calibration());
    }
    if (warnings.empty() && !(buffers.onDevice && buffers.tracks.size() + buffers.extras.size() > 0)) {
      warnings = findSymptoms(tracks, presentDetector(), chain.calibration(), settings);
    }
    return warnings;
  }

  Tracks process(const Clusters& clusters, gpu::TrackingInput input, const Buffers& buffers)
  {
    const auto description = settings.get("compress") != 0 ? std::optional(describeArchive(clusters)) : std::nullopt;
    input.framing = description ? framingFor(*description) : gpu::Framing{};
    gpu::TrackingOutput output =
        clusters.raw ? chain.process(*clusters.raw, clusters.collisions, input.framing) : chain.process(input, buffers);
    gpu::moveInto(buffers, *rec, output);
    Tracks tracks = publicTracks(output);
    if (description && output.compressed) {
      tracks.compressed = fileOf(*output.compressed, *description);
    }
    tracks.warnings = warningsAbout(clusters, tracks, buffers);
    return tracks;
  }
};

Tracker::Tracker(const Options& options, const Settings& settings) : Tracker(std::make_unique<State>(options, settings, 0)) {}
Tracker::Tracker(std::unique_ptr<State> state) : mState(std::move(state)) {}
Tracker::~Tracker() = default;
Tracker::Tracker(Tracker&& other) noexcept = default;
Tracker& Tracker::operator=(Tracker&& other) noexcept = default;

Tracker::State& Tracker::state() const
{
  if (!mState) {
    fail("this tracker has been moved from");
  }
  return *mState;
}

const Device& Tracker::device() const { return state().device; }
const Settings& Tracker::settings() const { return state().settings; }

void Tracker::configure(const Detector& detector, const Calibration& calibration)
{
  gpu::GPUChainTracking& chain = state().chain;
  const bool sameDetector = chain.detector() != nullptr && (chain.detector() == &detector || *chain.detector() == detector);
  if (!sameDetector) {
    within("detector", [&] { checkDetector(detector); });
  }
  const bool sameMaps = sameDetector && chain.hasMapsOf(calibration);
  within("calibration", [&] { sameMaps ? checkCalibrationNumbers(calibration) : checkCalibration(calibration, detector); });
  chain.configure(sameDetector ? *chain.detector() : detector, calibration, sameMaps);
  state().setup.reset();
}

void Tracker::setCalibration(const Calibration& calibration) { configure(state().presentDetector(), calibration); }

Tracks Tracker::process(const Clusters& clusters) { return processInto(clusters, {}); }

Tracks Tracker::processInto(const Clusters& clusters, const Buffers& buffers)
{
  State& own = state();
  const gpu::TrackingInput input = own.checkedInputOf(clusters, buffers.clustersOnDevice);
  own.resetStatistics();
  if (buffers.onDevice || buffers.clustersOnDevice) {
    own.rec->awaitCallersStream(buffers.stream);
  }
  Tracks tracks = own.process(clusters, input, buffers);
  own.logWarnings(tracks.warnings);
  return tracks;
}

std::vector<Tracks> Tracker::processBatch(std::span<const Clusters> events)
{
  State& own = state();
  const size_t nClusters = std::transform_reduce(events.begin(), events.end(), size_t{0}, std::plus(), std::mem_fn(&Clusters::size));
  const auto forEachEvent = [&](size_t threads, const auto& work) {
    gpu::forEachOnHost(events.size(), threads, [&](size_t i) { within(fmt::format("event {}", i), [&] { work(i); }); });
  };
  const size_t threads = gpu::threadsFor(nClusters, own.rec->hostThreads());
  std::vector<gpu::TrackingInput> inputs(events.size());
  forEachEvent(threads, [&](size_t i) { inputs[i] = own.checkedInputOf(events[i]); });
  own.resetStatistics();
  std::vector<Tracks> all(events.size());
  if (settings().get("compress") != 0 || std::ranges::any_of(events, [](const Clusters& event) { return event.raw.has_value(); })) {
    forEachEvent(1, [&](size_t i) { all[i] = own.process(events[i], inputs[i], {}); });
  } else {
    std::ranges::transform(own.chain.processBatch(inputs), all.begin(), publicTracks);
    forEachEvent(threads, [&](size_t i) { all[i].warnings = own.warningsAbout(events[i], all[i]); });
  }
  for (const Tracks& tracks : all) {
    own.logWarnings(tracks.warnings);
  }
  return all;
}

Ticket Tracker::submit(const Clusters& clusters, const Buffers& buffers)
{
  constexpr uintptr_t kStreamOfThread = 2; // cudaStreamPerThread, hipStreamPerThread
  State& own = state();
  if ((buffers.onDevice || buffers.clustersOnDevice) && own.concurrency.allDevices) {
    fail("device memory belongs to one GPU, but the frames are shared among all");
  }
  if (reinterpret_cast<uintptr_t>(buffers.stream) == kStreamOfThread) {
    fail("a frame in flight runs in another thread, and cannot wait for this thread's default stream");
  }
  if (!own.setup) {
    own.setup = std::make_shared<Pipeline::Setup>(Pipeline::Setup{own.presentDetector(), own.chain.calibration()});
  }
  Pipeline& pipeline =
      own.pipeline ? *own.pipeline : own.pipeline.emplace(lanesFor(own.options, own.device, own.concurrency), own.settings);
  const Ticket ticket{++own.submitted};
  pipeline.submit(ticket, own.setup, clusters, buffers);
  return ticket;
}

Tracks Tracker::wait(Ticket ticket)
{
  Pipeline::Finished finished = state().pipelineOf(ticket).wait(ticket);
  state().ofLastWait = std::move(finished.statistics);
  state().logWarnings(finished.tracks.warnings);
  return std::move(finished.tracks);
}

bool Tracker::isFinished(Ticket ticket) const { return state().pipelineOf(ticket).isFinished(ticket); }

void Tracker::setConcurrency(const Concurrency& concurrency)
{
  State& own = state();
  checkRange("framesPerDevice", concurrency.framesPerDevice, 0, kMostThreads);
  if (own.pipeline && !own.pipeline->isEmpty()) {
    fail("frames are in flight; wait for them first");
  }
  own.pipeline.reset();
  own.concurrency = concurrency;
}

Restored Tracker::decompress(std::span<const std::byte> bytes)
{
  state().resetStatistics();
  return restore(state().chain, bytes);
}

std::vector<gputpc_digit> Tracker::decode(const RawData& raw, int32_t sector)
{
  const Detector& detector = state().presentDetector();
  checkClusters({.raw = raw}, detector, state().chain.calibration());
  checkRange("sector", sector, 0, static_cast<double>(sectorCount(detector) - 1));
  state().resetStatistics();
  return state().chain.decode(raw, sector);
}

Tracks Tracker::refit(const Clusters& input, const Tracks& given, const RefitOptions& options)
{
  if (input.raw && given.found.nativeInRow.empty()) {
    fail("a refit needs clusters, and these tracks do not have those that were found in the raw data");
  }
  const Clusters clusters = input.raw ? Clusters{given.found.native, given.found.nativeInRow, {}, input.collisions} : input;
  // A program that knows no extras may have changed a copy's tracks alone.
  const Tracks tracks{.tracks = given.tracks,
                      .hits = given.hits,
                      .extras = given.extras.first(given.extras.size() == given.tracks.size() ? given.extras.size() : 0)};
  checkTracks(tracks, clusters.size());
  checkHypotheses(options.hypotheses, tracks.tracks.size());
  checkUsedClusters(clusters, tracks.hits, state().presentDetector(), state().chain.calibration());
  state().resetStatistics();
  Tracks refitted = publicTracks(state().chain.refit(state().inputOf(clusters), tracks, options));
  refitted.sliceBins = given.sliceBins; // the slices in which they were found
  refitted.omissions = given.omissions;
  refitted.warnings = given.warnings;
  refitted.compressed = given.compressed;
  if (input.raw) {
    // A copy, or a chain of refits would keep all its earlier results alive.
    const auto kept = std::make_shared<std::tuple<std::vector<gputpc_cluster>, std::vector<uint32_t>, std::shared_ptr<const void>>>(
        std::vector(clusters.native.begin(), clusters.native.end()), std::vector(clusters.nativeInRow.begin(), clusters.nativeInRow.end()),
        refitted.storage);
    refitted.found = {std::get<0>(*kept), std::get<1>(*kept)};
    refitted.storage = kept;
  }
  return refitted;
}

std::vector<gputpc_state> Tracker::carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets)
{
  state().presentDetector();
  checkCarry(states, targets);
  state().resetStatistics();
  return state().chain.carry(states, targets);
}

std::shared_ptr<std::byte[]> Tracker::allocatePinned(size_t bytes) { return state().rec->allocatePinned(bytes); }

std::shared_ptr<const void> Tracker::pin(const void* memory, size_t bytes)
{
  if (bytes == 0) {
    return nullptr;
  }
  if (memory == nullptr) {
    fail("the memory to pin is null");
  }
  state().rec->pin(memory, bytes);
  return {memory, [rec = state().rec](const void* pinned) {
            try {
              rec->unpin(pinned);
            } catch (const Error&) { // a device that is gone has no pins left, and a deleter must not throw
            }
          }};
}

Statistics Tracker::statistics() const
{
  if (const std::optional<Statistics>& ofLastWait = state().ofLastWait) {
    return *ofLastWait;
  }
  Statistics statistics{state().rec->peakArenaBytes(), {}};
  for (const gpu::KernelTime& time : state().rec->kernelTimes()) {
    statistics.kernels.push_back({time.name, stepName(time.step), time.launches, time.milliseconds});
  }
  return statistics;
}

Tracker TrackerAccess::create(const Options& options, const Settings& settings, int32_t blockSize)
{
  return Tracker(std::make_unique<Tracker::State>(options, settings, blockSize));
}

void TrackerAccess::observeStages(Tracker& tracker, std::function<void(const gpu::StageBuffer&)> observer)
{
  tracker.state().chain.observeStages(std::move(observer));
}

std::vector<std::string> TrackerAccess::growingBuffers(const Tracker& tracker) { return tracker.state().chain.growingBuffers(); }

void TrackerAccess::setCapacity(Tracker& tracker, std::string_view buffer, uint32_t elements)
{
  tracker.state().chain.setCapacity(buffer, elements);
}

} // namespace gputpc

#include "Base/GPUReconstruction.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#include <fmt/format.h>

#include "Base/GPUDeviceChoice.h"
#include "Base/JobResources.h"
#include "gputpc/Error.h"

namespace gputpc::gpu {

static_assert(GPUReconstruction::kArenas == kPluginArenas && sizeof(Span<float>) == sizeof(PluginSpan));

struct GPUReconstruction::State {
  static constexpr size_t kMostGraphs = 16;
  struct Graph {
    uint64_t key;
    void* handle;
  };

  KernelTable table;
  BackendOptions options;
  OpenDevice device;
  int32_t hostThreads = options.threads > 0 ? options.threads : defaultThreads();
  std::array<std::span<std::byte>, kArenas> arenas{};
  size_t peakArenaBytes = 0;
  const GPUParam* param = nullptr;
  std::vector<Graph> graphs; // oldest first
  bool recordsGraphs = !options.timeKernels;
  bool inReplayable = false;
  std::vector<KernelTime> times;

  State(const KernelTable& kernels, BackendOptions chosen) : table(kernels), options(std::move(chosen)), device(openDevice(table, options))
  {
  }

  const KernelDescription& kernel(uint32_t id) const
  {
    if (id >= table.kernels.size()) {
      throw Error(fmt::format("there is no kernel {}", id));
    }
    return table.kernels[id];
  }

  template <auto function, class... Args>
  PluginError attempt(Args... args) const
  {
    return (device.table->*function)(device.instance.get(), args...);
  }
  template <auto function, class... Args>
  void call(std::string_view what, Args... args) const
  {
    if (const PluginError error = attempt<function>(args...)) {
      if (const PluginError lost = device.table->whyLost()) {
        throw DeviceLost(fmt::format("{}: {}", backendLabel(device.description.type), lost));
      }
      throw Error(fmt::format("{}: {} failed: {}", backendLabel(device.description.type), what, error));
    }
  }
  template <auto function, class... Args>
  void timedCall(std::string_view name, RecoStep step, Args... args)
  {
    const auto start = std::chrono::steady_clock::now();
    call<function>(name, args...);
    if (options.timeKernels) {
      call<&PluginTable::synchronize>(name);
      addTime(name, step, std::chrono::steady_clock::now() - start);
    }
  }

  void addTime(std::string_view name, RecoStep step, std::chrono::duration<double, std::milli> time)
  {
    auto line = std::find_if(times.begin(), times.end(), [name](const KernelTime& known) { return known.name == name; });
    if (line == times.end()) {
      line = times.insert(line, {std::string(name), step, 0, 0});
    }
    line->launches++;
    line->milliseconds += time.count();
  }

  void checkInside(std::string_view user, uint32_t arena, const void* memory, size_t bytes) const
  {
    if (bytes == 0 || (arena == kArenas && device.sharesHostMemory)) {
      return;
    }
    if (arena < kArenas) {
      const uintptr_t offset = reinterpret_cast<uintptr_t>(memory) - reinterpret_cast<uintptr_t>(arenas[arena].data());
      if (offset <= arenas[arena].size() && bytes <= arenas[arena].size() - offset) {
        return;
      }
    }
    throw Error(fmt::format("{} was given a buffer outside arena {}", user, arena));
  }

  void checkNotReplayable(std::string_view what) const
  {
    if (inReplayable) {
      throw Error(fmt::format("{} cannot be part of replayable work", what));
    }
  }

  void keepNewestGraphs(size_t count)
  {
    while (graphs.size() > count) {
      attempt<&PluginTable::releaseGraph>(graphs.front().handle);
      graphs.erase(graphs.begin());
    }
  }

  void runAsReplayable(const std::function<void()>& work)
  {
    inReplayable = true;
    try {
      work();
    } catch (...) {
      inReplayable = false;
      throw;
    }
    inReplayable = false;
  }

  // Returns null where the back end has no graphs.
  void* record(const std::function<void()>& work)
  {
    bool recording = false;
    call<&PluginTable::beginRecording>("recording a graph", &recording);
    void* graph = nullptr;
    if (recording) {
      try {
        runAsReplayable(work);
      } catch (...) {
        if (attempt<&PluginTable::endRecording>(&graph) == nullptr) {
          attempt<&PluginTable::releaseGraph>(graph);
        }
        throw;
      }
      call<&PluginTable::endRecording>("recording a graph", &graph);
    }
    return graph;
  }

  // Returns null where the work was run, and not recorded.
  void* recordOrRun(const std::function<void()>& work)
  {
    std::string whySpoilt;
    try {
      if (void* graph = recordsGraphs ? record(work) : nullptr) {
        return graph;
      }
    } catch (const Error& error) {
      whySpoilt = error.what();
    }
    runAsReplayable(work); // throws again if the fault was the work's or the device's
    if (!whySpoilt.empty()) {
      // Another thread's wait for the whole device spoils a recording, and fails itself. So we do not try again.
      recordsGraphs = false;
      if (options.log) {
        options.log(fmt::format("kernels are launched one by one from now on, as their graph could not be recorded ({})", whySpoilt));
      }
    }
    return nullptr;
  }

  void releaseArena(uint32_t arena)
  {
    attempt<&PluginTable::synchronize>();
    keepNewestGraphs(0);
    if (!arenas.at(arena).empty()) {
      attempt<&PluginTable::release>(arenas[arena].data(), arenas[arena].size());
      arenas[arena] = {};
    }
  }
};

GPUReconstruction::GPUReconstruction(const KernelTable& kernels, const BackendOptions& options)
    : mState(std::make_unique<State>(kernels, options))
{
}

GPUReconstruction::~GPUReconstruction()
{
  for (uint32_t arena = 0; arena < kArenas; arena++) {
    mState->releaseArena(arena);
  }
}

std::vector<BackendDescription> GPUReconstruction::listBackends(const KernelTable& kernels)
{
  return {describeBackend(kernels, BackendType::CPU), describeBackend(kernels, BackendType::CUDA),
          describeBackend(kernels, BackendType::HIP), describeBackend(kernels, BackendType::OCL)};
}

const DeviceDescription& GPUReconstruction::device() const { return mState->device.description; }
bool GPUReconstruction::sharesHostMemory() const { return mState->device.sharesHostMemory; }

std::byte* GPUReconstruction::resizeArena(uint32_t arena, size_t bytes)
{
  mState->checkNotReplayable("resizing an arena");
  mState->releaseArena(arena);
  if (bytes > 0) {
    void* memory = nullptr;
    mState->call<&PluginTable::allocate>(fmt::format("allocating {} bytes ({} in all)", bytes, arenaBytes() + bytes), &memory, arena,
                                         bytes);
    mState->arenas[arena] = {static_cast<std::byte*>(memory), bytes};
    mState->peakArenaBytes = std::max(mState->peakArenaBytes, arenaBytes());
  }
  return mState->arenas[arena].data();
}

size_t GPUReconstruction::arenaBytes() const
{
  size_t bytes = 0;
  for (const auto& arena : mState->arenas) {
    bytes += arena.size();
  }
  return bytes;
}

size_t GPUReconstruction::peakArenaBytes() const { return mState->peakArenaBytes; }

GPUReconstruction::PinnedMemory GPUReconstruction::allocatePinned(size_t bytes)
{
  bytes = std::max<size_t>(bytes, 1);
  void* memory = nullptr;
  mState->call<&PluginTable::allocatePinned>(fmt::format("allocating {} bytes of host memory", bytes), &memory, bytes);
  // The deleter shares the instance, so that the memory may outlive this object.
  return {static_cast<std::byte*>(memory), [table = mState->device.table, instance = mState->device.instance, bytes](std::byte* pinned) {
            table->releasePinned(instance.get(), pinned, bytes);
          }};
}

void GPUReconstruction::pin(const void* memory, size_t bytes)
{
  if (bytes > 0) {
    mState->call<&PluginTable::pin>("pinning memory", memory, bytes);
  }
}

void GPUReconstruction::unpin(const void* memory) { mState->call<&PluginTable::unpin>("unpinning memory", memory); }

int32_t GPUReconstruction::hostThreads() const { return mState->hostThreads; }

void GPUReconstruction::awaitCallersStream(void* stream)
{
  mState->call<&PluginTable::awaitCallersStream>("waiting for the caller's stream", stream);
}

void GPUReconstruction::copyForCaller(void* to, const void* from, size_t bytes)
{
  if (bytes > 0) {
    mState->timedCall<&PluginTable::copyToHost>("copyForCaller", RecoStep::Utility, to, from, bytes);
  }
}

void GPUReconstruction::copyBytesToDevice(uint32_t arena, void* to, const void* from, size_t bytes, bool aside)
{
  mState->checkNotReplayable("a copy");
  mState->checkInside("a copy", arena, to, bytes);
  if (bytes > 0 && aside) {
    mState->timedCall<&PluginTable::copyToDeviceAside>("copyToDevice", RecoStep::Utility, to, from, bytes);
  } else if (bytes > 0) {
    mState->timedCall<&PluginTable::copyToDevice>("copyToDevice", RecoStep::Utility, to, from, bytes);
  }
}

void GPUReconstruction::awaitAside()
{
  mState->checkNotReplayable("waiting");
  mState->call<&PluginTable::awaitAside>("waiting for a copy");
}

void GPUReconstruction::copyBytesToHost(void* to, uint32_t arena, const void* from, size_t bytes, bool aside)
{
  mState->checkNotReplayable("a copy");
  mState->checkInside("a copy", arena, from, bytes);
  if (bytes > 0 && aside) {
    mState->timedCall<&PluginTable::copyToHostAside>("copyToHost", RecoStep::Utility, to, from, bytes);
  } else if (bytes > 0) {
    mState->timedCall<&PluginTable::copyToHost>("copyToHost", RecoStep::Utility, to, from, bytes);
  }
}

void GPUReconstruction::fillBytes(uint32_t arena, void* buffer, uint8_t byte, size_t bytes)
{
  mState->checkInside("a fill", arena, buffer, bytes);
  if (bytes > 0) {
    mState->timedCall<&PluginTable::fill>("fill", RecoStep::Utility, buffer, byte, bytes);
  }
}

void GPUReconstruction::exclusiveScan(Span<uint32_t> values)
{
  mState->checkInside("a scan", values.arena, values.data, values.size * sizeof(uint32_t));
  if (values.size > 0) {
    mState->timedCall<&PluginTable::exclusiveScan>("exclusiveScan", RecoStep::Utility, values.data, values.size);
  }
}

void GPUReconstruction::useParam(Span<const GPUParam> param)
{
  mState->checkInside("useParam", param.arena, param.data, 1); // its size is unknown here
  if (param.data != mState->param) {
    mState->keepNewestGraphs(0);
    mState->param = param.data;
  }
}

void GPUReconstruction::noteParamNumbers(std::span<const std::byte> numbers)
{
  mState->call<&PluginTable::noteParamNumbers>("noting the parameters", numbers.data(), numbers.size());
}

void GPUReconstruction::launch(uint32_t kernel, LaunchGrid grid, const void* args, size_t argsBytes)
{
  const KernelDescription& description = mState->kernel(kernel);
  if (mState->param == nullptr) {
    throw Error(fmt::format("{} was launched before useParam", description.name));
  }
  if (argsBytes != description.argsBytes) {
    throw Error(fmt::format("{} takes {} bytes of arguments, not {}", description.name, description.argsBytes, argsBytes));
  }
  for (uint32_t i = 0; i < description.nSpans; i++) {
    Span<std::byte> span{}; // the size of its elements is unknown here, so they count as one byte each
    std::memcpy(&span, static_cast<const PluginSpan*>(args) + i, sizeof(span));
    mState->checkInside(description.name, span.arena, span.data, span.size);
  }
  const PluginLaunch launch{kernel, {grid.items, grid.blockPerItem}, mState->param, args, argsBytes};
  mState->timedCall<&PluginTable::launch>(description.name, description.step, &launch);
}

uint32_t GPUReconstruction::workersOf(uint32_t kernel, LaunchGrid grid) const
{
  uint32_t workers = 0;
  mState->call<&PluginTable::workers>(mState->kernel(kernel).name, &workers, kernel, PluginGrid{grid.items, grid.blockPerItem});
  return workers;
}

void GPUReconstruction::runReplayable(uint64_t key, const std::function<void()>& work)
{
  mState->checkNotReplayable("other replayable work");
  auto& graphs = mState->graphs;
  const auto known = std::find_if(graphs.begin(), graphs.end(), [key](const State::Graph& graph) { return graph.key == key; });
  void* graph = known != graphs.end() ? known->handle : nullptr;
  if (graph == nullptr) {
    graph = mState->recordOrRun(work);
    if (graph == nullptr) {
      return;
    }
    graphs.push_back({key, graph});
    mState->keepNewestGraphs(State::kMostGraphs);
  }
  mState->call<&PluginTable::replay>("replaying a graph", graph);
}

void GPUReconstruction::synchronize()
{
  mState->checkNotReplayable("waiting");
  mState->call<&PluginTable::synchronize>("the queued work");
}

void GPUReconstruction::pushRange(const char* name) { mState->attempt<&PluginTable::pushRange>(name); }
void GPUReconstruction::popRange() { mState->attempt<&PluginTable::popRange>(); }

std::vector<KernelTime> GPUReconstruction::kernelTimes() const { return mState->times; }

void GPUReconstruction::resetStatistics()
{
  mState->times.clear();
  mState->peakArenaBytes = arenaBytes();
}

} // namespace gputpc::gpu

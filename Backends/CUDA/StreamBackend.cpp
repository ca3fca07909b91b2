// The back end of CUDA and of HIP: a stream, and one for each direction of copies aside. They wait for no others, so that instances overlap
// their work.
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <mutex>
#include <set>
#include <stdexcept>
#include <type_traits>

#include "Backends/Backend.h"
#include "Backends/CUDA/DeviceKernel.h"
#include "Backends/CUDA/RecordedGraph.h"
#include "Backends/KernelGroups.h"
#include "Backends/LaunchShape.h"

namespace gputpc::gpu {
namespace {

constexpr int32_t kLongestScan = std::numeric_limits<int32_t>::max();

bool isMapped(void* memory, size_t bytes)
{
  const size_t inPage = reinterpret_cast<uintptr_t>(memory) % sysconf(_SC_PAGESIZE);
  return msync(static_cast<char*>(memory) - inPage, bytes + inPage, MS_ASYNC) == 0;
}

runtime::DeviceProperties propertiesOf(int32_t device)
{
  runtime::DeviceProperties properties{};
  check(GPU_API(GetDeviceProperties)(&properties, device));
  return properties;
}

class StreamBackend final : public Backend {
 public:
  explicit StreamBackend(const PluginOptions& options) : mOptions(options)
  {
    const Entered entered(*this);
    prepareKernels(options.blockSize);
    for (Stream* stream : {&mStream, &mAside, &mOutward}) {
      GPU_API(Stream_t) created = nullptr;
      check(GPU_API(StreamCreateWithFlags)(&created, GPU_API(StreamNonBlocking)));
      stream->reset(created);
    }
    // This first call sizes the scratch memory for any scan, so that none allocates or waits.
    scan(nullptr, kLongestScan);
    mScanScratch.reset(allocate(0, mScanBytes));
  }
  ~StreamBackend() override
  {
    const uintptr_t before = runtime::currentContext();
    static_cast<void>(GPU_API(SetDevice)(mOptions.device));
    mScanScratch.reset();
    mStream.reset();
    mAside.reset();
    mOutward.reset();
    runtime::restoreContext(before);
  }

  uintptr_t enter() override
  {
    const uintptr_t before = runtime::currentContext();
    check(GPU_API(SetDevice)(mOptions.device));
    return before;
  }
  void leave(uintptr_t entered) override { runtime::restoreContext(entered); }

  void* allocate(uint32_t /*arena*/, size_t bytes) override
  {
    void* memory = nullptr;
    check(GPU_API(Malloc)(&memory, bytes));
    return memory;
  }
  void release(void* memory, size_t /*bytes*/) override { check(GPU_API(Free)(memory)); }
  void* allocatePinned(size_t bytes) override
  {
    void* memory = nullptr;
    check(runtime::allocatePinned(&memory, bytes));
    return memory;
  }
  void releasePinned(void* memory, size_t /*bytes*/) override { check(runtime::releasePinned(memory)); }
  void pin(const void* memory, size_t bytes) override
  {
    void* address = const_cast<void*>(memory);
    const Status status = GPU_API(HostRegister)(address, bytes, GPU_API(HostRegisterPortable));
    if (status == GPU_API(ErrorHostMemoryAlreadyRegistered) || (status != GPU_API(Success) && !isMapped(address, bytes))) {
      check(status);
    }
    if (succeeded(status) || succeeded(GPU_API(HostRegister)(address, bytes, GPU_API(HostRegisterPortable) | runtime::kPinReadOnly))) {
      return;
    }
    // Not every driver can pin read-only memory or a mapped file. Copies from it are right all the same.
    mOptions.log(mOptions.logContext, "the driver cannot pin this memory, so copies from it are slower");
    const std::lock_guard lock(mNotPinnedMutex);
    mNotPinned.insert(memory);
  }
  void unpin(const void* memory) override
  {
    const std::lock_guard lock(mNotPinnedMutex);
    if (mNotPinned.extract(memory).empty()) {
      check(GPU_API(HostUnregister)(const_cast<void*>(memory)));
    }
  }

  void copyToDevice(void* to, const void* from, size_t bytes) override
  {
    check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyDefault), mStream.get()));
  }
  void copyToHost(void* to, const void* from, size_t bytes) override
  {
    check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyDefault), mStream.get()));
  }
  void fill(void* buffer, uint8_t byte, size_t bytes) override { check(GPU_API(MemsetAsync)(buffer, byte, bytes, mStream.get())); }
  void exclusiveScan(uint32_t* values, uint32_t count) override
  {
    if (count > kLongestScan) {
      throw std::length_error("a scan takes at most " + std::to_string(kLongestScan) + " values");
    }
    scan(values, static_cast<int32_t>(count));
  }

  uint32_t workers(uint32_t kernel, PluginGrid grid) override { return mKernels[kernel].shape.threads(grid); }
  void noteParamNumbers(const void* numbers, size_t bytes) override
  {
    mNumbers.assign(static_cast<const std::byte*>(numbers), static_cast<const std::byte*>(numbers) + bytes);
  }
  void launch(const PluginLaunch& launch) override
  {
    const auto& [function, shape, takesNumbers] = mKernels[launch.kernel];
    if (takesNumbers && mNumbers.empty()) {
      throw std::logic_error("the parameters' numbers were not noted");
    }
    std::array<void*, 3> arguments{const_cast<const void**>(&launch.param), const_cast<void*>(launch.args), mNumbers.data()};
    check(GPU_API(LaunchKernel)(function, dim3(shape.blocks(launch.grid)), dim3(shape.blockSize), arguments.data(), 0, mStream.get()));
  }
  void synchronize() override
  {
    check(GPU_API(StreamSynchronize)(mAside.get()));
    check(GPU_API(StreamSynchronize)(mOutward.get()));
    check(GPU_API(StreamSynchronize)(mStream.get()));
  }
  void copyToDeviceAside(void* to, const void* from, size_t bytes) override
  {
    makeWait(mAside.get(), mStream.get());
    check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyDefault), mAside.get()));
  }
  void awaitAside() override { makeWait(mStream.get(), mAside.get()); }
  void copyToHostAside(void* to, const void* from, size_t bytes) override
  {
    makeWait(mOutward.get(), mStream.get());
    check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyDefault), mOutward.get()));
  }
  void awaitCallersStream(void* stream) override { makeWait(mStream.get(), static_cast<GPU_API(Stream_t)>(stream)); }

  bool beginRecording() override
  {
    if (runtime::kHasGraphs) {
      check(GPU_API(StreamBeginCapture)(mStream.get(), GPU_API(StreamCaptureModeRelaxed)));
    }
    return runtime::kHasGraphs;
  }
  void* endRecording() override
  {
    GPU_API(Graph_t) recorded = nullptr;
    check(GPU_API(StreamEndCapture)(mStream.get(), &recorded));
    return new RecordedGraph(recorded, mNumbers, [&](const void* function) {
      return std::ranges::any_of(mKernels, [&](const Kernel& kernel) { return kernel.function == function && kernel.takesNumbers; });
    });
  }
  void replay(void* graph) override { static_cast<RecordedGraph*>(graph)->launch(mStream.get(), mNumbers); }
  void releaseGraph(void* graph) override { delete static_cast<RecordedGraph*>(graph); }

  void pushRange(const char* name) override { runtime::pushRange(name); }
  void popRange() override { runtime::popRange(); }

 private:
  struct Kernel {
    const void* function;
    LaunchShape shape;
    bool takesNumbers;
  };
  struct DestroyStream {
    void operator()(GPU_API(Stream_t) stream) const { static_cast<void>(GPU_API(StreamDestroy)(stream)); }
  };
  struct FreeMemory {
    void operator()(void* memory) const { static_cast<void>(GPU_API(Free)(memory)); }
  };

  using Stream = std::unique_ptr<std::remove_pointer_t<GPU_API(Stream_t)>, DestroyStream>;

  static void makeWait(GPU_API(Stream_t) waiting, GPU_API(Stream_t) awaited)
  {
    GPU_API(Event_t) event = nullptr;
    check(GPU_API(EventCreateWithFlags)(&event, GPU_API(EventDisableTiming)));
    check(GPU_API(EventRecord)(event, awaited));
    check(GPU_API(StreamWaitEvent)(waiting, event, 0));
    check(GPU_API(EventDestroy)(event));
  }

  void scan(uint32_t* values, int32_t count)
  {
    const auto [code, text] = queueScan(mScanScratch.get(), mScanBytes, values, count, mStream.get());
    if (code != 0) {
      forgetUnlessSticky(code, text);
      throw std::runtime_error(text);
    }
  }

  // This loads every kernel, so a GPU that the build has no code for is refused here.
  void prepareKernels(int32_t blockSize)
  {
    const int multiprocessors = propertiesOf(mOptions.device).multiProcessorCount;
    for (const auto& [name, tuning] : tunedKernels(blockSize)) {
      const void* function = entryOf<DeviceKernel>(mKernels.size()).function;
      int resident = 0;
      check(GPU_API(OccupancyMaxActiveBlocksPerMultiprocessor)(&resident, function, static_cast<int>(tuning.blockSize), 0));
      mKernels.push_back({function, {tuning.blockSize, multiprocessors * std::max(resident, 1) * tuning.waves}, tuning.takesNumbers});
    }
  }

  PluginOptions mOptions;
  std::vector<Kernel> mKernels;
  RecordedGraph::Numbers mNumbers;
  Stream mStream, mAside, mOutward;
  std::unique_ptr<void, FreeMemory> mScanScratch;
  size_t mScanBytes = 0;
  std::mutex mNotPinnedMutex; // a pin is released by whichever thread held it last
  std::multiset<const void*> mNotPinned;
};

} // namespace

std::vector<PluginDevice> listDevices()
{
  int count = 0;
  const Status status = GPU_API(GetDeviceCount)(&count);
  if (status == GPU_API(ErrorInsufficientDriver)) {
    throw std::runtime_error("the GPU driver is missing, or older than the toolkit that built this plugin");
  }
  if (status == GPU_API(ErrorNoDevice)) {
    throw std::runtime_error("the driver finds no GPU");
  }
  if (status == GPU_API(ErrorInitializationError)) {
    throw std::runtime_error("the GPU's runtime cannot start, as happens in a process that was forked after its parent had used it");
  }
  check(status);
  std::vector<PluginDevice> devices(count);
  for (int32_t i = 0; i < count; i++) {
    const runtime::DeviceProperties properties = propertiesOf(i);
    devices[i].device = i;
    devices[i].memoryBytes = properties.totalGlobalMem;
    devices[i].isGPU = true;
    setText(devices[i].name, properties.name);
    setText(devices[i].whyUnusable, runtime::whyNoCodeFor(properties));
  }
  return devices;
}

std::unique_ptr<Backend> createBackend(const PluginOptions& options) { return std::make_unique<StreamBackend>(options); }

bool survivesFork() { return false; }

} // namespace gputpc::gpu

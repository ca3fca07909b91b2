// The dispatcher: loads one back end's plugin, and gives it memory requests, copies and launches by id and bytes.
// All work is queued in order on one stream. Failures throw gputpc::Error, or its kind DeviceLost if no later call can succeed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "Base/GPUKernelTable.h"

namespace gputpc::gpu {

struct GPUParam;

enum class BackendType { Auto, AnyGPU, CPU, CUDA, HIP, OCL };

struct BackendOptions {
  BackendType type = BackendType::Auto;
  int32_t device = -1;      // -1: the best one
  int32_t platform = -1;    // OpenCL only; -1: any
  int32_t threads = 0;      // CPU only; 0: OMP_NUM_THREADS, or else the cores that the job may use
  int32_t blockSize = 0;    // the most GPU threads per block; 0: each kernel's tuned size
  bool timeKernels = false; // waits after each launch
  std::function<void(const std::string&)> log;
};

struct DeviceDescription {
  BackendType type = BackendType::CPU;
  int32_t platform = 0, device = 0;
  std::string name;
  size_t memoryBytes = 0;
  bool isGPU = false;
  std::string whyUnusable; // empty if this build can run on it
};

// A back end's usable devices or, if it has none, the reason.
struct BackendDescription {
  BackendType type = BackendType::CPU;
  std::vector<DeviceDescription> devices;
  std::string whyUnavailable;
  std::vector<DeviceDescription> unusableDevices;
};

struct KernelTime {
  std::string name;
  RecoStep step;
  uint32_t launches;
  double milliseconds;
};

// Kernels loop over their items, so a launch names only a bound on them; the back end chooses the blocks.
struct LaunchGrid {
  uint32_t items;
  bool blockPerItem = false; // else a thread, or a lane, for each
};

class GPUReconstruction {
 public:
  static constexpr uint32_t kArenas = 4;

  // What `kernels` views must outlive this object.
  GPUReconstruction(const KernelTable& kernels, const BackendOptions& options);
  ~GPUReconstruction();
  GPUReconstruction(const GPUReconstruction&) = delete;
  GPUReconstruction& operator=(const GPUReconstruction&) = delete;

  static std::vector<BackendDescription> listBackends(const KernelTable& kernels);
  const DeviceDescription& device() const;

  // Replaces an arena with one of `bytes`, aligned to 256, and returns its base. Its content is lost. 0 frees it.
  std::byte* resizeArena(uint32_t arena, size_t bytes);
  size_t arenaBytes() const;     // all arenas together, now
  size_t peakArenaBytes() const; // the most since resetStatistics()

  // Host memory that copies at full speed.
  using PinnedMemory = std::unique_ptr<std::byte[], std::function<void(std::byte*)>>;
  PinnedMemory allocatePinned(size_t bytes);
  void pin(const void* memory, size_t bytes);
  void unpin(const void* memory);
  // True where kernels can read host memory as it is, through a span whose arena is kArenas.
  bool sharesHostMemory() const;

  // For the host's own passes over a frame.
  int32_t hostThreads() const;

  // Later work waits for what the caller has queued on this CUDA or HIP stream. It throws where the back end cannot use the caller's
  // device memory. Elsewhere, such memory may be the host's side of any copy, or either side of copyForCaller().
  void awaitCallersStream(void* stream);
  void copyForCaller(void* to, const void* from, size_t bytes);

  // The host's side of a copy must stay alive until synchronize().
  template <class T>
  void copyToDevice(Span<T> to, const T* from, size_t count)
  {
    copyBytesToDevice(to.arena, to.data, from, count * sizeof(T));
  }
  // This copy runs beside the work that is queued after it, where the back end can do that, until awaitAside().
  template <class T>
  void copyToDeviceAside(Span<T> to, const T* from, size_t count)
  {
    copyBytesToDevice(to.arena, to.data, from, count * sizeof(T), true);
  }
  void awaitAside();
  template <class T>
  void copyToHost(T* to, Span<T> from, size_t count)
  {
    copyBytesToHost(to, from.arena, from.data, count * sizeof(T));
  }
  template <class T>
  void fill(Span<T> buffer, uint8_t byte)
  {
    fillBytes(buffer.arena, buffer.data, byte, size_t{buffer.size} * sizeof(T));
  }
  // In place, over the whole span.
  void exclusiveScan(Span<uint32_t> values);

  // Where the kernels of later launches find their GPUParam.
  void useParam(Span<const GPUParam> param);
  // The ParamNumbers that it will hold when they run.
  void noteParamNumbers(std::span<const std::byte> numbers);
  template <class Kernel, int iKernel = 0>
  void runKernel(LaunchGrid grid, const typename Kernel::Args& args)
  {
    launch(KernelId<Kernel, iKernel>::value, grid, &args, sizeof(args));
  }
  // A bound on get_global_size(0) x lanes in a launch of this kernel, to size scratch memory for each worker.
  template <class Kernel, int iKernel = 0>
  uint32_t workers(LaunchGrid grid) const
  {
    return workersOf(KernelId<Kernel, iKernel>::value, grid);
  }

  // The same by id and bytes. `buffer` and `from` are addresses in `arena`, and `args` is the kernel's Args.
  void launch(uint32_t kernel, LaunchGrid grid, const void* args, size_t argsBytes);
  uint32_t workersOf(uint32_t kernel, LaunchGrid grid) const;
  void fillBytes(uint32_t arena, void* buffer, uint8_t byte, size_t bytes);
  void copyBytesToDevice(uint32_t arena, void* to, const void* from, size_t bytes, bool aside = false);
  void copyBytesToHost(void* to, uint32_t arena, const void* from, size_t bytes, bool aside = false);

  // Runs `work`, which may only launch, fill and scan. Where the back end has graphs, it records the work the first
  // time, and replays that for as long as `key` stays the same and no arena is resized.
  // If the recording fails, nothing of it has run, and `work` is called a second time to launch directly.
  void runReplayable(uint64_t key, const std::function<void()>& work);
  void synchronize();

  // Named ranges for a profiler (NVTX).
  void pushRange(const char* name);
  void popRange();
  // Copies, fills and scans have lines too. Empty without BackendOptions::timeKernels.
  std::vector<KernelTime> kernelTimes() const;
  void resetStatistics();

 private:
  struct State;
  std::unique_ptr<State> mState;
};

} // namespace gputpc::gpu

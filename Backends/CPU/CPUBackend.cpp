// The CPU back end: OpenMP threads take blocks of one thread each, and every call has finished when it returns.
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <cstring>
#include <numeric>
#include <system_error>

#include "Backends/Backend.h"
#include "Backends/CPU/CPUKernel.h"
#include "Backends/KernelGroups.h"

namespace gputpc::gpu {
namespace {

constexpr uint32_t kBlocksPerThread = 16;
constexpr size_t kLeastBytesPerThread = size_t{256} << 10; // below this, waking a thread costs more than it saves

// The host may flush denormals or trap on NaN. Kernels run without either, and leave its choice as it was.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment()
  {
    std::fegetenv(&mHosts);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&mHosts); }

 private:
  std::fenv_t mHosts{};
};

class CPUBackend final : public Backend {
 public:
  explicit CPUBackend(int32_t threads) : mThreads(threads > 0 ? threads : omp_get_max_threads()) {}

  void* allocate(uint32_t /*arena*/, size_t bytes) override { return allocatePinned(bytes); }
  void release(void* memory, size_t bytes) override { releasePinned(memory, bytes); }
  void* allocatePinned(size_t bytes) override
  {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category());
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }
  void releasePinned(void* memory, size_t bytes) override { munmap(memory, bytes); }

  void copyToDevice(void* to, const void* from, size_t bytes) override { copyToHost(to, from, bytes); }
  void copyToHost(void* to, const void* from, size_t bytes) override
  {
    forEachPart(bytes, partsFor(bytes), [&](size_t /*part*/, size_t first, size_t last) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, last - first);
    });
  }
  void fill(void* buffer, uint8_t byte, size_t bytes) override
  {
    forEachPart(bytes, partsFor(bytes),
                [&](size_t /*part*/, size_t first, size_t last) { std::memset(static_cast<char*>(buffer) + first, byte, last - first); });
  }
  void exclusiveScan(uint32_t* values, uint32_t count) override
  {
    const size_t parts = partsFor(count * sizeof(uint32_t));
    std::vector<uint32_t> starts(parts);
    if (parts > 1) {
      forEachPart(count, parts, [&](size_t part, size_t first, size_t last) { starts[part] = std::reduce(values + first, values + last); });
      std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    }
    forEachPart(count, parts, [&](size_t part, size_t first, size_t last) {
      std::exclusive_scan(values + first, values + last, values + first, starts[part]);
    });
  }

  uint32_t workers(uint32_t kernel, PluginGrid grid) override { return blocksFor(grid) * entryOf<CPUKernel>(kernel).lanes; }
  void launch(const PluginLaunch& launch) override
  {
    const auto runBlock = entryOf<CPUKernel>(launch.kernel).runBlock;
    const auto nBlocks = static_cast<int32_t>(blocksFor(launch.grid));
#pragma omp parallel num_threads(mThreads) if (nBlocks > 1)
    {
      const DefaultFloatEnvironment environment;
#pragma omp for schedule(dynamic) nowait
      for (int32_t iBlock = 0; iBlock < nBlocks; iBlock++) {
        runBlock(nBlocks, iBlock, launch.param, launch.args);
      }
    }
  }
  void synchronize() override {}

 private:
  uint32_t blocksFor(PluginGrid grid) const { return std::clamp(grid.items, 1U, kBlocksPerThread * mThreads); }
  size_t partsFor(size_t bytes) const { return std::clamp<size_t>(bytes / kLeastBytesPerThread, 1, mThreads); }

  // The team always has the same size, since OpenMP ends and restarts threads when that changes.
  template <class Work>
  void forEachPart(size_t count, size_t parts, const Work& work) const
  {
#pragma omp parallel for num_threads(mThreads) if (parts > 1)
    for (size_t part = 0; part < parts; part++) {
      work(part, count * part / parts, count * (part + 1) / parts);
    }
  }

  int32_t mThreads;
};

} // namespace

std::vector<PluginDevice> listDevices()
{
  const uint32_t lanes = entryOf<CPUKernel>(0).lanes;
  PluginDevice device{};
  setName(device, lanes == 1 ? "host processor, scalar" : "host processor, " + std::to_string(lanes) + " SIMD lanes");
  device.memoryBytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  device.sharesHostMemory = true;
  return {device};
}

std::unique_ptr<Backend> createBackend(const PluginOptions& options) { return std::make_unique<CPUBackend>(options.threads); }

} // namespace gputpc::gpu

// The CPU back end: threads take blocks of one thread each, and every call has finished when it returns.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cfenv>
#include <cstring>
#include <numeric>
#include <span>
#include <system_error>

#include "Backends/Backend.h"
#include "Backends/CPU/CPUKernel.h"
#include "Backends/CPU/ThreadPool.h"
#include "Backends/KernelGroups.h"
#include "Base/JobResources.h"

namespace gputpc::gpu {
namespace {

constexpr uint32_t kBlocksPerThread = 16;
constexpr size_t kLeastBytesPerThread = size_t{256} << 10; // below this, waking a thread costs more than it saves
constexpr size_t kShareKeptFree = 8;                       // one part in so many of the job's free memory, for the tracks and the host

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

// What is mapped, but not yet counted against the job.
size_t untouchedBytes(std::span<std::byte> memory)
{
  const size_t pageBytes = sysconf(_SC_PAGESIZE);
  std::vector<unsigned char> isResident((memory.size() + pageBytes - 1) / pageBytes);
  mincore(memory.data(), memory.size(), isResident.data());
  return std::count(isResident.begin(), isResident.end(), 0) * pageBytes;
}

class CPUBackend final : public Backend {
 public:
  explicit CPUBackend(int32_t threads) : mPool(threads > 0 ? threads : defaultThreads()) {}

  void* allocate(uint32_t arena, size_t bytes) override
  {
    checkRoomInJob(bytes);
    mArenas.at(arena) = {static_cast<std::byte*>(allocatePinned(bytes)), bytes};
    return mArenas[arena].data();
  }
  void release(void* memory, size_t bytes) override
  {
    std::replace_if(
        mArenas.begin(), mArenas.end(), [memory](auto arena) { return arena.data() == memory; }, std::span<std::byte>());
    releasePinned(memory, bytes);
  }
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
    // Neighbouring items often change the same cache lines, so the blocks that run at one time are taken far apart.
    const int32_t regions = nBlocks % mPool.threads() == 0 ? mPool.threads() : 1;
    const DefaultFloatEnvironment environment;
    mPool.forEach(nBlocks, [&](int32_t turn) {
      runBlock(nBlocks, turn % regions * (nBlocks / regions) + turn / regions, launch.param, launch.args);
    });
  }
  void synchronize() override {}
  void awaitCallersStream(void* /*stream*/) override {}

 private:
  uint32_t blocksFor(PluginGrid grid) const { return std::clamp(grid.items, 1U, kBlocksPerThread * mPool.threads()); }
  size_t partsFor(size_t bytes) const { return std::clamp<size_t>(bytes / kLeastBytesPerThread, 1, mPool.threads()); }

  template <class Work>
  void forEachPart(size_t count, size_t parts, const Work& work)
  {
    mPool.forEach(static_cast<int32_t>(parts), [&](size_t part) { work(part, count * part / parts, count * (part + 1) / parts); });
  }

  // Beyond a cgroup's limit mmap still succeeds, and the kernel kills the process once the pages are used.
  void checkRoomInJob(size_t bytes) const
  {
    const std::optional<uint64_t> left = memoryLeftToJob();
    if (!left) {
      return;
    }
    size_t promised = *left / kShareKeptFree;
    for (const std::span<std::byte> arena : mArenas) {
      promised += untouchedBytes(arena);
    }
    if (const size_t room = *left - std::min<size_t>(*left, promised); bytes > room) {
      throw std::runtime_error("the job's limit on memory leaves room for " + std::to_string(room) + " bytes");
    }
  }

  ThreadPool mPool;
  std::array<std::span<std::byte>, kPluginArenas> mArenas{};
};

} // namespace

std::vector<PluginDevice> listDevices()
{
  const uint32_t lanes = entryOf<CPUKernel>(0).lanes;
  PluginDevice device{};
  setText(device.name, lanes == 1 ? "host processor, scalar" : "host processor, " + std::to_string(lanes) + " SIMD lanes");
  device.memoryBytes = jobResources().memoryBytes;
  device.sharesHostMemory = true;
  return {device};
}

std::unique_ptr<Backend> createBackend(const PluginOptions& options) { return std::make_unique<CPUBackend>(options.threads); }

bool survivesFork() { return true; }

} // namespace gputpc::gpu

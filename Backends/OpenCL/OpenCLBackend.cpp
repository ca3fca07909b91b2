// The OpenCL back end: one context and one in-order queue. KernelArguments.h explains its addresses.
#include <array>
#include <map>
#include <mutex>

#include "Backends/Backend.h"
#include "Backends/LaunchShape.h"
#include "Backends/OpenCL/KernelArguments.h"
#include "Backends/OpenCL/OpenCLProgram.h"
#include "Backends/OpenCL/Rounding.h"

namespace gputpc::gpu {
namespace {

constexpr uint32_t kScanBuffer = kPluginArenas;
static_assert(kScanBuffer + 1 == kOpenCLBuffers);
constexpr uint32_t kMostScanBlocks = 1024;
constexpr uint32_t kLeastScanValuesPerBlock = 2048;
constexpr uint32_t kResidentThreadsOfGPUUnit = 2048;

std::vector<cl::Platform> allPlatforms()
{
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  return platforms;
}

std::vector<cl::Device> devicesOf(const cl::Platform& platform)
{
  std::vector<cl::Device> devices;
  platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

bool isGPU(const cl::Device& device) { return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0; }

// OpenCL does not tell how many blocks fit one unit of a GPU. A kernel with a register budget is taken to use it up.
uint32_t residentBlocks(const LaunchTuning& tuning)
{
  return tuning.leastBlocksPerSM > 1 ? tuning.leastBlocksPerSM : kResidentThreadsOfGPUUnit / std::max(tuning.blockSize, 64U);
}

class OpenCLBackend final : public Backend {
 public:
  OpenCLBackend(const cl::Device& device, int32_t blockSize)
      : mContext(make<cl::Context>(device, nullptr, nullptr, nullptr)),
        mQueue(make<cl::CommandQueue>(mContext, device, cl::QueueProperties::None))
  {
    const cl::Program program = buildProgram(mContext, device);
    for (const auto& [name, tuning] : tunedKernels(blockSize)) {
      const auto kernel = make<cl::Kernel>(program, ("gputpc_" + std::string(name)).c_str());
      const uint32_t threads = std::min<size_t>(tuning.blockSize, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
      const uint32_t resident = isGPU(device) ? residentBlocks(tuning) : 1;
      mKernels.push_back({name, kernel, {threads, device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>() * resident * tuning.waves}});
    }
    mScanKernels = {idOf("scanSumStretches"), idOf("scanStretches")};
    allocate(kScanBuffer, kMostScanBlocks * sizeof(uint32_t));
  }

  void* allocate(uint32_t arena, size_t bytes) override
  {
    const auto buffer = make<cl::Buffer>(mContext, CL_MEM_READ_WRITE, bytes, nullptr);
    // Drivers allocate at first use. A failure must show here, where the caller can recover from it.
    check(mQueue.enqueueFillBuffer(buffer, uint8_t{0}, 0, 1));
    synchronize();
    mBuffers.at(arena) = buffer;
    return reinterpret_cast<void*>(addressOfBuffer(arena)); // NOLINT(performance-no-int-to-ptr)
  }
  void release(void* memory, size_t /*bytes*/) override { bufferAt(memory) = cl::Buffer(); }
  void* allocatePinned(size_t bytes) override
  {
    const auto buffer = make<cl::Buffer>(mContext, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    cl_int status = CL_SUCCESS;
    void* memory = mQueue.enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, nullptr, nullptr, &status);
    check(status);
    const std::lock_guard lock(mPinnedMutex);
    mPinned[memory] = buffer;
    return memory;
  }
  void releasePinned(void* memory, size_t /*bytes*/) override
  {
    const std::lock_guard lock(mPinnedMutex);
    check(mQueue.enqueueUnmapMemObject(mPinned.extract(memory).mapped(), memory));
    synchronize();
  }

  void copyToDevice(void* to, const void* from, size_t bytes) override
  {
    check(mQueue.enqueueWriteBuffer(bufferAt(to), CL_FALSE, offsetAt(to), bytes, from));
  }
  void copyToHost(void* to, const void* from, size_t bytes) override
  {
    check(mQueue.enqueueReadBuffer(bufferAt(from), CL_FALSE, offsetAt(from), bytes, to));
  }
  void fill(void* buffer, uint8_t byte, size_t bytes) override
  {
    const size_t offset = offsetAt(buffer);
    const bool inWords = (offset | bytes) % sizeof(uint32_t) == 0; // which is faster
    check(inWords ? mQueue.enqueueFillBuffer(bufferAt(buffer), byte * 0x01010101U, offset, bytes)
                  : mQueue.enqueueFillBuffer(bufferAt(buffer), byte, offset, bytes));
  }
  void exclusiveScan(uint32_t* values, uint32_t count) override
  {
    const uint32_t blocks = std::min(count / kLeastScanValuesPerBlock + 1, kMostScanBlocks);
    const std::array<PluginSpan, 2> args{{{reinterpret_cast<uint64_t>(values), count, 0}, {addressOfBuffer(kScanBuffer), blocks, 0}}};
    for (const uint32_t kernel : mScanKernels) {
      if (blocks > 1 || kernel == mScanKernels.back()) { // a lone block needs no sums
        enqueue(mKernels[kernel], blocks, {.kernel = kernel, .grid = {}, .param = nullptr, .args = &args, .argsBytes = sizeof(args)});
      }
    }
  }

  uint32_t workers(uint32_t kernel, PluginGrid grid) override { return mKernels[kernel].shape.threads(grid); }
  void launch(const PluginLaunch& launch) override
  {
    Kernel& kernel = mKernels[launch.kernel];
    enqueue(kernel, kernel.shape.blocks(launch.grid), launch);
  }
  void synchronize() override { check(mQueue.finish()); }

 private:
  struct Kernel {
    std::string_view name;
    cl::Kernel entry;
    LaunchShape shape;
  };

  cl::Buffer& bufferAt(const void* address) { return mBuffers.at(bufferOf(reinterpret_cast<uint64_t>(address))); }
  static size_t offsetAt(const void* address) { return offsetOf(reinterpret_cast<uint64_t>(address)); }
  uint32_t idOf(std::string_view name) const { return std::ranges::find(mKernels, name, &Kernel::name) - mKernels.begin(); }

  void enqueue(Kernel& kernel, size_t blocks, const PluginLaunch& launch)
  {
    for (uint32_t i = 0; i < kOpenCLBuffers; i++) {
      check(kernel.entry.setArg(i, mBuffers[i]));
    }
    check(kernel.entry.setArg(kOpenCLBuffers, reinterpret_cast<cl_ulong>(launch.param)));
    check(kernel.entry.setArg(kOpenCLBuffers + 1, launch.argsBytes, launch.args));
    check(mQueue.enqueueNDRangeKernel(kernel.entry, cl::NullRange, blocks * kernel.shape.blockSize, kernel.shape.blockSize));
  }

  cl::Context mContext;
  cl::CommandQueue mQueue;
  std::vector<Kernel> mKernels;
  std::array<uint32_t, 2> mScanKernels{};
  std::array<cl::Buffer, kOpenCLBuffers> mBuffers;
  std::mutex mPinnedMutex; // pinned memory is released by whichever thread held it last
  std::map<void*, cl::Buffer> mPinned;
};

} // namespace

std::vector<PluginDevice> listDevices()
{
  // PoCL reports no device to a thread that asks while another starts it.
  static std::mutex listing;
  const std::lock_guard lock(listing);

  std::vector<PluginDevice> found;
  const std::vector<cl::Platform> platforms = allPlatforms();
  for (size_t platform = 0; platform < platforms.size(); platform++) {
    int32_t index = 0;
    for (const cl::Device& device : devicesOf(platforms[platform])) {
      found.push_back({static_cast<int32_t>(platform), index++, device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(), isGPU(device), false, {}, {}});
      setText(found.back().name, device.getInfo<CL_DEVICE_NAME>());
      setText(found.back().whyUnusable, whyNoImageFor(device));
    }
  }
  if (found.empty()) {
    throw std::runtime_error(platforms.empty() ? "no OpenCL driver is installed" : "no OpenCL driver has a device");
  }
  return found;
}

std::unique_ptr<Backend> createBackend(const PluginOptions& options)
{
  const cl::Device device = devicesOf(allPlatforms().at(options.platform)).at(options.device);
  const std::string warning = roundingWarning(device.getInfo<CL_DEVICE_NAME>(), device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>());
  if (!warning.empty()) {
    options.log(options.logContext, warning.c_str());
  }
  return std::make_unique<OpenCLBackend>(device, options.blockSize);
}

bool survivesFork() { return false; }

} // namespace gputpc::gpu

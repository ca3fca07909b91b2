// Which plugin and device are chosen, and which are refused.
#include "test/backends/Backends.h"

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;

// Each of its folders holds a faulty libgputpc_cuda.so.
const fs::path kFaulty = GPUTPC_FAULTY_PLUGINS;

void start(BackendType type, int32_t device = -1) { GPUReconstruction(kernelTable(), {.type = type, .device = device, .log = {}}); }

void expectRefused(const std::string& folder, const std::string& reason)
{
  const ScopedVariable path("GPUTPC_PLUGIN_PATH", "/no/such/folder:" + (kFaulty / folder).string());
  EXPECT_THAT([] { start(BackendType::CUDA); }, failsWith("CUDA is unavailable", reason, "searched /no/such/folder, " + kFaulty.string()));
  EXPECT_THAT(describeBackend(kernelTable(), BackendType::CUDA).whyUnavailable, testing::HasSubstr(reason));
}

TEST(Loader, NamesAMissingPluginAndThePlacesSearched)
{
  const auto load = [] { loadPlugin(0, {"absent"}, {"/one", "/two"}); };
  EXPECT_THAT(load, failsWith("found no libgputpc_absent.so", "/one, /two", "GPUTPC_PLUGIN_PATH"));
}

TEST(Loader, RefusesAPluginThatLacksALibrary) { expectRefused("LACKS_LIBRARY", "libgputpc_absent_runtime.so"); }
TEST(Loader, RefusesAnotherABI) { expectRefused("OTHER_ABI", "was built for plugin ABI " + std::to_string(kPluginABIVersion + 1)); }
TEST(Loader, RefusesAnotherKernelList) { expectRefused("OTHER_KERNELS", "was built for another kernel list"); }
TEST(Loader, RefusesALibraryThatIsNoPlugin) { expectRefused("NO_ENTRY", "is not a gputpc plugin"); }

TEST(Loader, NeverLooksInTheCurrentFolder)
{
  const fs::path before = fs::current_path();
  fs::current_path(kFaulty / "OTHER_ABI");
  for (const char* relative : {"", ".", ":", "../OTHER_ABI"}) {
    const ScopedVariable path("GPUTPC_PLUGIN_PATH", relative);
    EXPECT_THAT(describeBackend(kernelTable(), BackendType::CUDA).whyUnavailable, testing::Not(testing::HasSubstr("plugin ABI")))
        << relative;
  }
  fs::current_path(before);
}

TEST(Loader, RefusesAnUnknownCPUVariant)
{
  const ScopedVariable variant("GPUTPC_CPU_VARIANT", "avx9");
  EXPECT_THAT([] { start(BackendType::CPU); }, failsWith("'avx9'", "baseline"));
}

TEST(DeviceChoice, AutoTakesAGPUOrElseTheCPUPlugin)
{
  const DeviceDescription device = GPUReconstruction(kernelTable(), {}).device();
  EXPECT_TRUE(device.isGPU || device.type == BackendType::CPU) << device.name;
  if (!device.isGPU) {
    EXPECT_THAT([] { start(BackendType::AnyGPU); }, failsWith("CUDA is unavailable", "HIP is unavailable", "OCL is unavailable"));
  }
}

TEST(DeviceChoice, RefusesWhatDoesNotExist)
{
  EXPECT_THAT([] { start(BackendType::CPU, 5); }, failsWith("no such device", "device 0"));
  EXPECT_THAT([] { GPUReconstruction(kernelTable(), {.threads = -1, .log = {}}); }, failsWith("threads", "-1"));
  EXPECT_THAT([] { GPUReconstruction(kernelTable(), {.blockSize = 5000, .log = {}}); }, failsWith("block size", "5000"));
}

} // namespace
} // namespace gputpc::gpu

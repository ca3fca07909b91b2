// What only the OpenCL plugin has: platforms, the cache of builds, and the warning about rounding.
#include "Backends/OpenCL/BuildCache.h"
#include "Backends/OpenCL/RegisterLimits.h"
#include "Backends/OpenCL/Rounding.h"
#include "test/backends/Backends.h"

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(OpenCL, WarnsOfWrongRounding)
{
  EXPECT_EQ(roundingWarning("A", CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | CL_FP_DENORM), "");
  EXPECT_THAT(roundingWarning("A", CL_FP_DENORM), HasSubstr("A cannot round division and square root correctly, so"));
  EXPECT_THAT(roundingWarning("A", CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT), HasSubstr("A flushes denormals"));
}

TEST(OpenCL, WritesRegisterLimitsIntoThePTX)
{
  const std::vector<TunedKernel> kernels{{"fit", {.blockSize = 64, .leastBlocksPerSM = 8}}, {"fitMore", {}}};
  EXPECT_EQ(withRegisterLimits(".entry gputpc_fitMore()\n{}\n.entry gputpc_fit()\n{}", kernels),
            ".entry gputpc_fitMore()\n{}\n.entry gputpc_fit()\n.maxnreg 128\n{}");
}

TEST(OpenCL, ChoosesPlatformAndDevice)
{
  const BackendDescription backend = describeBackend(kernelTable(), BackendType::OCL);
  if (backend.devices.empty()) {
    GTEST_SKIP() << backend.whyUnavailable;
  }
  const DeviceDescription& wanted = backend.devices.front();
  BackendOptions options{.type = BackendType::OCL, .device = wanted.device, .platform = wanted.platform, .log = {}};
  EXPECT_EQ(GPUReconstruction(kernelTable(), options).device().name, wanted.name);
  options.platform = 99;
  EXPECT_THAT([&] { GPUReconstruction(kernelTable(), options); }, failsWith("no such device", wanted.name));
}

TEST(OpenCL, CachesBuildsAndIgnoresDamagedOnes)
{
  const fs::path folder = fs::path(testing::TempDir()) / ("gputpc-cache-" + std::to_string(getpid()));
  const ScopedVariable home("XDG_CACHE_HOME", folder);
  const std::string build("two\nlines\0and a zero", 20);
  EXPECT_EQ(BuildCache("driver 1").load(), "");
  BuildCache("driver 1").store(build);
  EXPECT_EQ(BuildCache("driver 1").load(), build);
  EXPECT_EQ(BuildCache("driver 2").load(), "");

  const fs::path file = fs::directory_iterator(folder / "gputpc")->path();
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_EQ(BuildCache("driver 1").load(), "");

  const ScopedVariable unwritable("XDG_CACHE_HOME", file);
  BuildCache("driver 1").store(build);
  EXPECT_EQ(BuildCache("driver 1").load(), "");
  fs::remove_all(folder);
}

} // namespace
} // namespace gputpc::gpu

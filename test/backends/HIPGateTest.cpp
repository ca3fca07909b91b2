// The HIP plugin for AMD loads its kernels only if it has code for every visible GPU. Here it has gfx90a, and mocks above and below it.
#include <dlfcn.h>

#include "test/backends/Backends.h"
#include "test/backends/Processes.h"

namespace gputpc::gpu {
namespace {

void expectOfGPUs(const char* gpus, const char* visible, const std::string& whyUnavailable)
{
  const ScopedVariable path("GPUTPC_PLUGIN_PATH", GPUTPC_MOCK_PLUGINS "/amd"), present("GPUTPC_MOCK_AMD_GPUS", gpus);
  const ScopedVariable toHIP("HIP_VISIBLE_DEVICES", visible), toCUDA("CUDA_VISIBLE_DEVICES", "");
  inNewProcess([&] {
    const BackendDescription backend = describeBackend(kernelTable(), BackendType::HIP);
    EXPECT_THAT(backend.whyUnavailable, testing::HasSubstr(whyUnavailable));
    EXPECT_EQ(!backend.devices.empty(), whyUnavailable.empty());
    EXPECT_EQ(dlopen(GPUTPC_MOCK_PLUGINS "/amd/libgputpc_hip_kernels.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr, whyUnavailable.empty());
  });
}

TEST(HIPGate, StaysShutWithoutAGPU) { expectOfGPUs("", "", "the driver finds no GPU"); }
TEST(HIPGate, OpensForKnownGPUs) { expectOfGPUs("gfx90a gfx90a", "", ""); }
TEST(HIPGate, StaysShutIfOneGPULacksCode) { expectOfGPUs("gfx1036 gfx90a", "", "has none for gfx1036"); }
TEST(HIPGate, OpensIfThatGPUIsHidden) { expectOfGPUs("gfx1036 gfx90a", "1", ""); }
TEST(HIPGate, TakesNoPartOfANameForTheName) { expectOfGPUs("gfx90a gfx90", "1", "has none for gfx90,"); }

} // namespace
} // namespace gputpc::gpu

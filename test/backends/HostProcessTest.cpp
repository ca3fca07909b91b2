// The back ends beside a host that forks, binds its threads, limits its memory, or uses CUDA itself.
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "Base/JobResources.h"
#include "test/backends/Buffers.h"
#include "test/backends/Processes.h"

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint32_t kValuesForAllThreads = 1'000'000;

BackendOptions onCPU(int32_t threads) { return {.type = BackendType::CPU, .threads = threads, .log = {}}; }

std::string statusOf(const fs::path& thread, const std::string& key)
{
  std::ifstream status(thread / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key + ":")) {
      return line.substr(line.find('\t') + 1);
    }
  }
  return "";
}

std::string ownStatus(const std::string& key) { return statusOf("/proc/thread-self", key); }

// Of each thread that the CPU plugin has started.
std::vector<std::string> statusOfWorkers(const std::string& key)
{
  std::vector<std::string> values;
  for (const auto& thread : fs::directory_iterator("/proc/self/task")) {
    if (statusOf(thread, "Name") == "gputpc worker") {
      values.push_back(statusOf(thread, key));
    }
  }
  return values;
}

void expectRefusedInChild(const BackendOptions& options)
{
  auto rec = std::make_unique<GPUReconstruction>(kernelTable(), options);
  expectScanWorks(*rec, 100);
  inForkedChild([&] {
    EXPECT_THAT([&] { rec->synchronize(); }, testing::ThrowsMessage<DeviceLost>(HasSubstr("was forked")));
    EXPECT_THAT([&] { GPUReconstruction(kernelTable(), options); }, failsWith("was forked"));
    rec.reset();
    GPUReconstruction chosen(kernelTable(), onCPU(2));
    expectScanWorks(chosen, kValuesForAllThreads);
  });
  expectScanWorks(*rec, 100);
}

using HostProcess = OnEveryBackend;
GPUTPC_ON_EVERY_BACKEND(HostProcess);

TEST_P(HostProcess, AForkedChildWorksOnTheCPUAndIsRefusedElsewhere)
{
  if (GetParam().type != BackendType::CPU) {
    return expectRefusedInChild(options());
  }
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "in a child, the sanitizer takes new memory for the stacks of the parent's threads";
#endif
  auto inherited = std::make_unique<GPUReconstruction>(kernelTable(), options());
  auto unused = std::make_unique<GPUReconstruction>(kernelTable(), options());
  expectScanWorks(*inherited, kValuesForAllThreads);
  inForkedChild([&] {
    unused.reset();
    expectScanWorks(*inherited, kValuesForAllThreads);
    EXPECT_EQ(statusOfWorkers("Pid").size(), options().threads - 1);
    inForkedChild([&] { expectScanWorks(*inherited, kValuesForAllThreads); });
    inherited.reset();
    GPUReconstruction own(kernelTable(), options());
    expectScanWorks(own, kValuesForAllThreads);
  });
  expectScanWorks(*inherited, kValuesForAllThreads);
}

TEST_P(HostProcess, PinsReadOnlyMemoryAndMappedFiles)
{
  GPUReconstruction rec(kernelTable(), options());
  const Values values = randomValues(100'000);
  const size_t bytes = values.size() * sizeof(uint32_t);
  std::FILE* file = std::tmpfile();
  ASSERT_EQ(write(fileno(file), values.data(), bytes), bytes);
  void* own = std::memcpy(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), values.data(), bytes);
  mprotect(own, bytes, PROT_READ);
  for (void* memory : {own, mmap(nullptr, bytes, PROT_READ, MAP_SHARED, fileno(file), 0)}) {
    const auto buffer = allocate<uint32_t>(rec, 0, values.size());
    rec.pin(memory, bytes);
    rec.copyToDevice(buffer, static_cast<const uint32_t*>(memory), values.size());
    EXPECT_TRUE(download(rec, buffer) == values);
    rec.unpin(memory);
    munmap(memory, bytes);
  }
  std::fclose(file);
  expectScanWorks(rec, 100);
}

TEST(MockGPUInAChild, IsRefused)
{
  const ScopedVariable path("GPUTPC_PLUGIN_PATH", GPUTPC_MOCK_PLUGINS);
  expectRefusedInChild({.type = BackendType::CUDA, .log = {}});
}

TEST(CPUThreads, FollowTheOptionAndElseTheVariable)
{
  for (const auto& [option, threads] : {std::pair{0, 5}, {3, 3}}) {
    inForkedChild([option = option, threads = threads] {
      const ScopedVariable variable("OMP_NUM_THREADS", "5,2");
      const GPUReconstruction rec(kernelTable(), onCPU(option));
      EXPECT_EQ(statusOfWorkers("Pid").size(), threads - 1);
    });
  }
}

TEST(CPUThreads, TakeNoSignalOfTheHost)
{
  const std::string before = ownStatus("SigBlk");
  const GPUReconstruction rec(kernelTable(), onCPU(2));
  EXPECT_EQ(ownStatus("SigBlk"), before);
  EXPECT_EQ(std::stoull(statusOfWorkers("SigBlk").at(0), nullptr, 16) >> (SIGINT - 1) & 1, 1);
}

TEST(CPUThreads, ThatCannotStartAreAnError)
{
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer dies at a limit on addresses";
#endif
  GPUReconstruction rec(kernelTable(), onCPU(1));
  inForkedChild([] {
    const rlim_t bytes = (std::stoull(ownStatus("VmSize")) << 10) + (100 << 20);
    const rlimit limit{bytes, bytes};
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
    EXPECT_THAT([] { GPUReconstruction(kernelTable(), onCPU(1000)); }, failsWith("of 1000 threads could be started"));
    GPUReconstruction fewer(kernelTable(), onCPU(2));
    expectScanWorks(fewer, kValuesForAllThreads);
  });
}

TEST(CPUThreads, NeitherBindTheCallerNorShareItsPlace)
{
  const ScopedVariable bind("OMP_PROC_BIND", "true");
  inNewProcess([] {
    const std::string allCores = ownStatus("Cpus_allowed_list");
    const int32_t threads = defaultThreads();
    GPUReconstruction(kernelTable(), onCPU(1)).synchronize();
    EXPECT_EQ(ownStatus("Cpus_allowed_list"), allCores);
    EXPECT_EQ(dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr);

    ASSERT_NE(dlopen("libgomp.so.1", RTLD_NOW), nullptr); // as a host would; it binds this thread
    const GPUReconstruction rec(kernelTable(), onCPU(2));
    EXPECT_THAT(statusOfWorkers("Cpus_allowed_list"), ElementsAre(allCores));
    EXPECT_EQ(defaultThreads(), threads);
  });
}

// A host with CUDA calls of its own, on the context that it shares with the plugin.
class HostWithCUDA : public testing::TestWithParam<BackendType> {
 protected:
  void SetUp() override
  {
    const BackendDescription backend = describeBackend(kernelTable(), GetParam());
    if (backend.devices.empty() || mDriver == nullptr) {
      GTEST_SKIP() << "no NVIDIA GPU: " << backend.whyUnavailable;
    }
  }

  template <class... Args>
  int call(const char* function, Args... args)
  {
    return reinterpret_cast<int (*)(Args...)>(dlsym(mDriver, function))(args...);
  }
  void enterContext(int device)
  {
    void* context = nullptr;
    EXPECT_EQ(call("cuDevicePrimaryCtxRetain", &context, device), 0);
    EXPECT_EQ(call("cuCtxSetCurrent", context), 0);
  }

 private:
  void* mDriver = dlopen("libcuda.so.1", RTLD_NOW);
};
INSTANTIATE_TEST_SUITE_P(On, HostWithCUDA, testing::Values(BackendType::CUDA, BackendType::HIP),
                         [](const auto& test) { return std::string(backendLabel(test.param)); });

TEST_P(HostWithCUDA, MayWaitForTheWholeDeviceDuringARecording)
{
  std::string logged;
  GPUReconstruction rec(kernelTable(), {.type = GetParam(), .log = [&](const std::string& message) { logged += message; }});
  const auto buffer = upload(rec, 0, {1, 2, 3, 4, 5});
  const auto work = [&] {
    rec.exclusiveScan(buffer);
    std::thread([&] {
      enterContext(rec.device().device);
      call("cuCtxSynchronize");
    }).join();
    rec.fill(buffer.slice(4, 1), 0);
  };
  rec.runReplayable(1, work);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0, 1, 3, 6, 0));
  EXPECT_THAT(logged, HasSubstr("launched one by one"));
  rec.runReplayable(1, work);
  EXPECT_THAT(download(rec, buffer), ElementsAre(0, 0, 1, 4, 0));
}

TEST_P(HostWithCUDA, IsToldToRestartAfterItsKernelHasCrashed)
{
  inNewProcess([&] {
    constexpr const char* kTrap = ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry crash() { trap; }\n";
    GPUReconstruction rec(kernelTable(), {.type = GetParam(), .log = {}});
    enterContext(rec.device().device);
    void *module = nullptr, *kernel = nullptr, *none = nullptr;
    ASSERT_EQ(call("cuModuleLoadData", &module, kTrap), 0);
    ASSERT_EQ(call("cuModuleGetFunction", &kernel, module, "crash"), 0);
    ASSERT_EQ(call("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, none, none, none), 0);
    ASSERT_NE(call("cuCtxSynchronize"), 0);
    for (int32_t frame = 0; frame < 2; frame++) {
      EXPECT_THAT([&] { expectScanWorks(rec, 100); }, testing::ThrowsMessage<DeviceLost>(HasSubstr("must restart")));
    }
  });
}

} // namespace
} // namespace gputpc::gpu

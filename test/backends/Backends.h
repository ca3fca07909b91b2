// The back ends, block sizes and thread counts that the tests run on. Those that this machine lacks are skipped, with the reason.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>

#include "Base/GPUDeviceChoice.h"
#include "Base/GPUPluginLoader.h"
#include "Chain/GPUKernelTable.h"
#include "gputpc/Error.h"

namespace gputpc::gpu {

// Sets an environment variable for as long as it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : mName(name)
  {
    if (const char* before = std::getenv(name)) {
      mBefore = before;
    }
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { mBefore ? setenv(mName, mBefore->c_str(), 1) : unsetenv(mName); }

 private:
  const char* mName;
  std::optional<std::string> mBefore;
};

// Matches a function that throws an Error whose message holds all these parts.
template <class... Parts>
auto failsWith(const Parts&... parts)
{
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

struct Variant {
  const char* name;
  BackendType type;
  int32_t threadsOrBlockSize;
  const char* cpuVariant = "";
};

inline void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

inline auto allVariants()
{
  using enum BackendType;
  return testing::Values(Variant{"CPU_1_thread", CPU, 1}, Variant{"CPU_3_threads", CPU, 3}, Variant{"CPU_7_threads", CPU, 7},
                         Variant{"CPU_baseline", CPU, 2, "baseline"}, Variant{"CPU_avx2", CPU, 2, "avx2"},
                         Variant{"CPU_avx512", CPU, 2, "avx512"}, Variant{"CPU_neon", CPU, 2, "neon"}, Variant{"CUDA", CUDA, 0},
                         Variant{"CUDA_block_32", CUDA, 32}, Variant{"CUDA_block_100", CUDA, 100}, Variant{"HIP", HIP, 0},
                         Variant{"HIP_block_64", HIP, 64}, Variant{"OCL", OCL, 0}, Variant{"OCL_block_24", OCL, 24});
}

class OnEveryBackend : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override
  {
    const BackendDescription backend = describeBackend(kernelTable(), GetParam().type);
    if (backend.devices.empty()) {
      // GPUTPC_TEST_NEEDS lists the back ends that must not be skipped, such as "CPU,OCL".
      const char* needed = std::getenv("GPUTPC_TEST_NEEDS");
      const bool optional = needed == nullptr || *GetParam().cpuVariant != '\0';
      ASSERT_TRUE(optional || std::string_view(needed).find(backendLabel(backend.type)) == std::string_view::npos)
          << backend.whyUnavailable;
      GTEST_SKIP() << GetParam().name << " is unavailable: " << backend.whyUnavailable;
    }
  }

  static BackendOptions options()
  {
    BackendOptions options;
    options.type = GetParam().type;
    (options.type == BackendType::CPU ? options.threads : options.blockSize) = GetParam().threadsOrBlockSize;
    return options;
  }

 private:
  ScopedVariable mCPUVariant{"GPUTPC_CPU_VARIANT", GetParam().cpuVariant};
};

#define GPUTPC_ON_EVERY_BACKEND(Suite) INSTANTIATE_TEST_SUITE_P(On, Suite, allVariants(), testing::PrintToStringParamName())

} // namespace gputpc::gpu

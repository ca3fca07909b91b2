// All that differs between the runtimes of CUDA and HIP. GPU_API(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#if defined(__HIP_PLATFORM_NVIDIA__)
#include "Backends/HIP/HIPOnNVIDIA.h"
#elif defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_runtime_api.h>
#else
#include <cuda_runtime_api.h>
#endif

#ifndef __HIP_PLATFORM_AMD__
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include "Backends/CUDA/Architectures.h"
#endif

namespace gputpc::gpu::runtime {

#if defined(__HIP_PLATFORM_NVIDIA__) || defined(__HIP_PLATFORM_AMD__)

#define GPU_API(name) hip##name
using DeviceProperties = hipDeviceProp_t;
inline hipError_t allocatePinned(void** memory, size_t bytes) { return hipHostMalloc(memory, bytes, hipHostMallocPortable); }
inline hipError_t releasePinned(void* memory) { return hipHostFree(memory); }

#else

#define GPU_API(name) cuda##name
using DeviceProperties = cudaDeviceProp;
inline cudaError_t allocatePinned(void** memory, size_t bytes) { return cudaHostAlloc(memory, bytes, cudaHostAllocPortable); }
inline cudaError_t releasePinned(void* memory) { return cudaFreeHost(memory); }

#endif

// The errors after which every call in the process fails. HIP has CUDA's numbers for those that it knows.
inline bool isSticky(int32_t code)
{
  switch (code) {
    case 214: // an uncorrectable fault of the memory
    case 220: // or of NVLink
    case 226: // a fault that the GPU has contained
    case 700: // an illegal address
    case 702: // the watchdog
    case 710: // an assertion
    case 714: // the call stack
    case 715: // an illegal instruction
    case 716: // a misaligned address
    case 717: // a wrong address space
    case 718: // a wrong program counter
    case 719: // any other fault of a kernel
    case 721: // a leak of tensor memory
    case 911: // a fault of another device
      return true;
    default:
      return false;
  }
}

#ifdef __HIP_PLATFORM_AMD__

inline int32_t takeLastError() { return hipGetLastError(); }
inline constexpr uint32_t kPinReadOnly = 0;                                        // ROCm 5 has no such flag
inline std::string whyNoCodeFor(const DeviceProperties& /*device*/) { return ""; } // Gate.cpp has seen to that

inline constexpr bool kHasGraphs = false; // ROCm 5 marks them as beta
inline void pushRange(const char* /*name*/) {}
inline void popRange() {}

inline uintptr_t currentContext()
{
  int device = 0;
  return hipGetDevice(&device) == hipSuccess ? device : 0;
}
inline void restoreContext(uintptr_t context) { static_cast<void>(hipSetDevice(static_cast<int>(context))); }

#else

inline int32_t takeLastError() { return cudaGetLastError(); } // HIP would translate most sticky errors to "unknown"
inline constexpr uint32_t kPinReadOnly = cudaHostRegisterReadOnly;
inline std::string whyNoCodeFor(const DeviceProperties& device)
{
  int driver = 0;
  cudaDriverGetVersion(&driver);
  return whyNoCodeForNVIDIA(GPUTPC_ARCHITECTURES, device.major * 10 + device.minor, driver, CUDART_VERSION);
}

inline constexpr bool kHasGraphs = true;
inline void pushRange(const char* name) { nvtxRangePushA(name); }
inline void popRange() { nvtxRangePop(); }

// Going back with cudaSetDevice() would start a context on GPU 0 in every process. The driver's own calls do not.
template <class Function>
Function* driverFunction(const char* name)
{
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}
inline uintptr_t currentContext()
{
  static const auto kGet = driverFunction<int(uintptr_t*)>("cuCtxGetCurrent");
  uintptr_t context = 0;
  kGet(&context);
  return context;
}
inline void restoreContext(uintptr_t context)
{
  static const auto kSet = driverFunction<int(uintptr_t)>("cuCtxSetCurrent");
  kSet(context);
}

#endif

} // namespace gputpc::gpu::runtime

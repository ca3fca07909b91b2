// All that differs between the runtimes of CUDA and HIP. GPU_API(Malloc) is cudaMalloc or hipMalloc.
#pragma once

#include <cstddef>
#include <cstdint>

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

#ifdef __HIP_PLATFORM_AMD__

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

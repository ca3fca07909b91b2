// The macro layer: all that kernel code needs to compile as CUDA, HIP, C++ for OpenCL and plain C++.
// GPUbarrierWarp() only serves speed: it brings a warp's threads back into step, which otherwise drift apart over a loop of
// unequal items. It must not stand in a kernel that uses GPUbarrier().
#pragma once

#if defined(__OPENCL_CPP_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#define GPUTPC_DEVICE_CODE
using int8_t = char;
using uint8_t = uchar;
using int16_t = short;
using uint16_t = ushort;
using int32_t = int;
using uint32_t = uint;
using int64_t = long;
using uint64_t = ulong;
#define GPUd()
#define GPUdi() inline __attribute__((always_inline))
#define GPUhd()
#define GPUg() __kernel
#define GPUshared() __local
#define GPUsharedref() __local
#define GPUglobalref() __global
#define GPUconstantref() __global
#define GPUbarrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#ifdef __NVPTX__
#define GPUbarrierWarp() __asm__ volatile("bar.warp.sync -1;")
#else
#define GPUbarrierWarp()
#endif
#define GPUunroll() _Pragma("unroll")
#define GPUnounroll() _Pragma("unroll 1")

#else

#include <cstdint>
#define GPUsharedref()
#define GPUglobalref()
#define GPUconstantref()
// These read the parameters of a kernel's Thread().
#define get_global_id(dimension) (iBlock * nThreads + iThread)
#define get_global_size(dimension) (nBlocks * nThreads)
#define get_local_id(dimension) (iThread)
#define get_local_size(dimension) (nThreads)
#define get_group_id(dimension) (iBlock)
#define get_num_groups(dimension) (nBlocks)

#if defined(__CUDACC__) || defined(__HIP__)
#define GPUTPC_DEVICE_CODE
#define GPUd() __device__
#define GPUdi() __device__ __forceinline__
#define GPUhd() __host__ __device__
#define GPUg() __global__
#define GPUshared() __shared__
#define GPUbarrier() __syncthreads()
#define GPUunroll() _Pragma("unroll")
#define GPUnounroll() _Pragma("unroll 1")
#ifdef __CUDACC__
#define GPUbarrierWarp() __syncwarp()
#else
#define GPUbarrierWarp()
#endif
#else
#define GPUd()
#if defined(__OPTIMIZE__) && !defined(GPUTPC_CHECK_BOUNDS)
#define GPUdi() inline __attribute__((always_inline))
#else
#define GPUdi() inline // inlined whole, a kernel with checks takes minutes to compile
#endif
#define GPUhd()
#define GPUg()
#define GPUshared()
#define GPUbarrier() // a CPU runs one thread a block
#define GPUbarrierWarp()
#define GPUunroll() _Pragma("GCC unroll 32")
#define GPUnounroll()
#endif

#endif

#define GPUrestrict() __restrict__

// As GPUdi(), for a long function that many places use. A CPU calls it, as inlining it takes minutes.
#ifdef GPUTPC_DEVICE_CODE
#define GPUdiLong() GPUdi()
#else
#define GPUdiLong() inline __attribute__((noinline))
#endif

// Asks a CPU to bring an address into its cache. It need not be valid. A GPU hides such waits behind other threads.
#ifdef GPUTPC_DEVICE_CODE
#define GPUprefetch(address) static_cast<void>(address)
#else
#define GPUprefetch(address) __builtin_prefetch(address, 0, 2)
#endif
// Asks an NVIDIA GPU for a whole line of 128 bytes. That pays only where all of it will be read, by a kernel with few threads to spare.
#ifdef __CUDA_ARCH__
#define GPUprefetchLine(address) asm volatile("prefetch.global.L2 [%0];" ::"l"(address))
#else
#define GPUprefetchLine(address) static_cast<void>(address)
#endif

// An exclusive scan for back ends that have no library for it. Each block owns one stretch of the values:
// the first launch sums the stretches, and the second, on the same grid, scans each from the sum of those before it.
#pragma once

#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

struct GPUScanKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Utility;
  enum { kSumStretches, kScanStretches };
  static constexpr uint32_t kMostThreads = 1024;
  static constexpr uint32_t kValuesPerThread = 8;

  struct GPUSharedMemory {
    uint32_t sums[kMostThreads];
  };
  struct Args {
    Span<uint32_t> values;
    Span<uint32_t> stretchSums; // one for each block
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const uint32_t length = args.values.size / nBlocks + 1;
    const uint32_t first = iBlock * length;
    const uint32_t last = first + length < args.values.size ? first + length : args.values.size;
    if constexpr (iKernel == kSumStretches) {
      const uint32_t sum = sumOf(args.values, first, last, smem, iThread, nThreads);
      if (iThread == 0) {
        args.stretchSums[iBlock] = sum;
      }
    } else {
      uint32_t start = sumOf(args.stretchSums, 0, iBlock, smem, iThread, nThreads);
      for (uint32_t tile = first; tile < last; tile += nThreads * kValuesPerThread) {
        start += scanTile(args.values, tile + iThread * kValuesPerThread, last, start, smem, iThread, nThreads);
      }
    }
  }

 private:
  struct Sums {
    uint32_t before, all; // over the threads before this one, and over the block
  };

  GPUdi() static Sums scanBlock(uint32_t value, GPUsharedref() GPUSharedMemory& smem, int32_t iThread, int32_t nThreads)
  {
    uint32_t sum = value;
    for (int32_t distance = 1; distance < nThreads; distance *= 2) {
      smem.sums[iThread] = sum;
      GPUbarrier();
      sum += iThread >= distance ? smem.sums[iThread - distance] : 0;
      GPUbarrier();
    }
    smem.sums[iThread] = sum;
    GPUbarrier();
    const uint32_t all = smem.sums[nThreads - 1];
    GPUbarrier();
    return {sum - value, all};
  }

  GPUdi() static uint32_t
      sumOf(Span<uint32_t> values, uint32_t first, uint32_t last, GPUsharedref() GPUSharedMemory& smem, int32_t iThread, int32_t nThreads)
  {
    uint32_t sum = 0;
    for (uint32_t i = first + iThread; i < last; i += nThreads) {
      sum += values[i];
    }
    return scanBlock(sum, smem, iThread, nThreads).all;
  }

  // Each thread takes kValuesPerThread values from its `first` on. Returns the sum of the whole block's values.
  GPUdi() static uint32_t scanTile(Span<uint32_t> values, uint32_t first, uint32_t last, uint32_t start,
                                   GPUsharedref() GPUSharedMemory& smem, int32_t iThread, int32_t nThreads)
  {
    uint32_t before[kValuesPerThread];
    uint32_t sum = 0;
    GPUunroll() for (uint32_t i = 0; i < kValuesPerThread; i++)
    {
      before[i] = sum;
      sum += first + i < last ? values[first + i] : 0;
    }
    const Sums sums = scanBlock(sum, smem, iThread, nThreads);
    GPUunroll() for (uint32_t i = 0; i < kValuesPerThread; i++)
    {
      if (first + i < last) {
        values[first + i] = start + sums.before + before[i];
      }
    }
    return sums.all;
  }
};

} // namespace gputpc::gpu

// Exclusive scans: inside a block, and as a kernel for back ends that have no library for it.
#pragma once

#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

// The threads of one block scan together. All of them must make each call.
struct BlockScan {
  static constexpr uint32_t kMostThreads = 1024, kValuesPerThread = 8;
  struct Memory {
    uint32_t sums[kMostThreads];
  };

  GPUsharedref() Memory& memory;
  int32_t iThread, nThreads;

  GPUdi() uint32_t sum(Span<uint32_t> values, uint32_t first, uint32_t last) const
  {
    uint32_t own = 0;
    for (uint32_t i = first + iThread; i < last; i += nThreads) {
      own += values[i];
    }
    return overThreads(own).all;
  }

  // Replaces each value with `start` plus the sum of those before it.
  GPUdi() void scan(Span<uint32_t> values, uint32_t first, uint32_t last, uint32_t start) const
  {
    for (uint32_t tile = first; tile < last; tile += nThreads * kValuesPerThread) {
      const uint32_t own = tile + iThread * kValuesPerThread;
      uint32_t before[kValuesPerThread];
      uint32_t ownSum = 0;
      GPUunroll() for (uint32_t i = 0; i < kValuesPerThread; i++)
      {
        before[i] = ownSum;
        ownSum += own + i < last ? values[own + i] : 0;
      }
      const Sums sums = overThreads(ownSum);
      GPUunroll() for (uint32_t i = 0; i < kValuesPerThread; i++)
      {
        if (own + i < last) {
          values[own + i] = start + sums.before + before[i];
        }
      }
      start += sums.all;
    }
  }

  struct Sums {
    uint32_t before, all; // over the threads before this one, and over the block
  };
  GPUdi() Sums overThreads(uint32_t value) const
  {
    uint32_t sum = value;
    for (int32_t distance = 1; distance < nThreads; distance *= 2) {
      memory.sums[iThread] = sum;
      GPUbarrier();
      sum += iThread >= distance ? memory.sums[iThread - distance] : 0;
      GPUbarrier();
    }
    memory.sums[iThread] = sum;
    GPUbarrier();
    const uint32_t all = memory.sums[nThreads - 1];
    GPUbarrier();
    return {sum - value, all};
  }
};

// Each block owns one stretch of the values. The first launch sums the stretches, and the second, on the same grid,
// scans each from the sum of those before it.
struct GPUScanKernel : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::Utility;
  enum { kSumStretches, kScanStretches };
  using GPUSharedMemory = BlockScan::Memory;
  struct Args {
    Span<uint32_t> values;
    Span<uint32_t> stretchSums; // one for each block
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const BlockScan block{smem, iThread, nThreads};
    const uint32_t length = args.values.size / nBlocks + 1;
    const uint32_t first = iBlock * length, last = min(first + length, args.values.size);
    if constexpr (iKernel == kSumStretches) {
      const uint32_t sum = block.sum(args.values, first, last);
      if (iThread == 0) {
        args.stretchSums[iBlock] = sum;
      }
    } else {
      block.scan(args.values, first, last, block.sum(args.stretchSums, 0, iBlock));
    }
  }
};

} // namespace gputpc::gpu

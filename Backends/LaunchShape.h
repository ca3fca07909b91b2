// How a GPU back end turns a bound on a kernel's items into blocks of threads.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "Definitions/GPUPluginABI.h"

namespace gputpc::gpu {

struct LaunchTuning {
  uint32_t blockSize = 256;
  uint32_t leastBlocksPerSM = 1; // NVIDIA GPUs keep to 65,536 / (blockSize x this) registers a thread
  uint32_t waves = 4;            // a launch has at most this many times the blocks that fit the device at once
  bool takesNumbers = false;     // CUDA and HIP pass it ParamNumbers. That spares loads, and costs a graph's update when they change
};

struct TunedKernel {
  std::string_view name;
  LaunchTuning tuning;
};

// By id. A `blockSize` other than 0 caps the tuned ones.
std::vector<TunedKernel> tunedKernels(uint32_t blockSize);

struct LaunchShape {
  uint32_t blockSize, mostBlocks;

  uint32_t blocks(PluginGrid grid) const
  {
    const uint32_t items = std::max(grid.items, 1U);
    return std::min(grid.blockPerItem ? items : (items - 1) / blockSize + 1, mostBlocks);
  }
  uint32_t threads(PluginGrid grid) const { return blocks(grid) * blockSize; }
};

} // namespace gputpc::gpu

// The launches of the kernels on GPUs. No result depends on them.
#pragma once

#include "Backends/LaunchShape.h"
#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

constexpr LaunchTuning tuningOf(KernelName kernel)
{
  switch (kernel) {
    case KernelName::scanSumStretches:
    case KernelName::scanStretches:
      return {.blockSize = 256, .leastBlocksPerSM = 4};
    // Small blocks spread a small event over the whole device. Few waves keep the scratch memory small.
    case KernelName::constructTracklets:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 2};
    case KernelName::fitTracks:
      return {.blockSize = 64, .leastBlocksPerSM = 7, .waves = 1};
    case KernelName::extrapolate:
    case KernelName::refitOwnModel:
    case KernelName::refitTrackParCov:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 32};
    case KernelName::fitSegments:
    case KernelName::matchSegments:
      return {.blockSize = 64, .leastBlocksPerSM = 12, .waves = 32};
    // With many waves, the blocks that run at one time work on neighbouring tracks, whose hits then stay in the cache.
    case KernelName::claimHits:
    case KernelName::markLostHits:
    case KernelName::claimTrackHits:
    case KernelName::countSharedHits:
    case KernelName::removeClones:
      return {.blockSize = 64, .waves = 16};
    case KernelName::indexClusters:
    case KernelName::findNeighbours:
    case KernelName::cleanNeighbours:
    case KernelName::findStartHits:
      return {.blockSize = 128, .waves = 64};
    case KernelName::countSegments:
    case KernelName::writeSegments:
    case KernelName::collectTracks:
    case KernelName::enlistLegs:
    case KernelName::matchLegs:
    case KernelName::pruneLegs:
    case KernelName::writeTracks:
      return {.blockSize = 64, .waves = 32};
    default:
      return {};
  }
}

} // namespace gputpc::gpu

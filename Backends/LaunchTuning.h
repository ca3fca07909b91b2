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
    // One thread walks through a page, so many small blocks hide that.
    case KernelName::decodePages:
      return {.blockSize = 32, .leastBlocksPerSM = 24, .waves = 16};
    // Five tiles fit the shared memory. A tile has about as many peaks as a block has threads.
    case KernelName::findClusters:
      return {.blockSize = 128, .leastBlocksPerSM = 5, .waves = 64};
    case KernelName::collectClusters:
      return {.blockSize = 64, .waves = 16};
    // Small blocks spread a small event over the whole device. Few waves keep the scratch memory small.
    case KernelName::constructTracklets:
    case KernelName::constructTrackletsInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 4};
    case KernelName::fitTracks:
    case KernelName::fitTracksInAny:
    case KernelName::refitOwnModel:
      return {.blockSize = 64, .leastBlocksPerSM = 7, .waves = 2};
    case KernelName::extrapolate:
    case KernelName::extrapolateInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 16};
    case KernelName::testLegPairs:
    case KernelName::carryToBeam:
    case KernelName::carryTracks:
    case KernelName::refitResumed:
    case KernelName::refitTrackParCov:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 32};
    case KernelName::fitSegments:
    case KernelName::fitSegmentsInAny:
    case KernelName::matchSegments:
    case KernelName::matchSegmentsInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 10, .waves = 32};
    // With many waves, the blocks that run at one time work on neighbouring tracks, whose hits then stay in the cache.
    case KernelName::claimHits:
    case KernelName::noteOwnedHits:
    case KernelName::placeHits:
    case KernelName::collectHits:
    case KernelName::countBorrowedHits:
    case KernelName::removeClones:
      return {.blockSize = 64, .waves = 16};
    // A block works on one row at a time, and few rows at a time fit the cache.
    case KernelName::convertClusters:
    case KernelName::convertPoints:
      return {.blockSize = 512, .leastBlocksPerSM = 2, .waves = 64};
    case KernelName::indexClusters:
    case KernelName::findNeighbours:
    case KernelName::cleanNeighbours:
    case KernelName::findStartHits:
      return {.blockSize = 128, .waves = 64};
    case KernelName::countSegments:
    case KernelName::writeSegments:
    case KernelName::placeSegments:
    case KernelName::locateTurns:
    case KernelName::pairLegs:
    case KernelName::enlistTracks:
    case KernelName::planRefit:
    case KernelName::splitLegs:
    case KernelName::findPeaks:
    case KernelName::judgePeaks:
    case KernelName::writeTracks:
      return {.blockSize = 64, .waves = 32};
    default:
      return {};
  }
}

} // namespace gputpc::gpu

// The launches of the kernels on GPUs. No result depends on them.
#pragma once

#include "Backends/LaunchShape.h"
#include "Chain/GPUKernelIds.h"

namespace gputpc::gpu {

// The kernels before and after the tracking: those of raw data, and of compression.
constexpr LaunchTuning tuningBesideTracking(KernelName kernel)
{
  switch (kernel) {
    // One thread walks through a page, so many small blocks hide that.
    case KernelName::walkPages:
      return {.blockSize = 32, .leastBlocksPerSM = 16, .waves = 16};
    // A thread for each link of a sector, or nearly. Six lines fit the shared memory.
    case KernelName::paintPages:
      return {.blockSize = 224, .leastBlocksPerSM = 6, .waves = 64};
    case KernelName::markChargePeaks:
    case KernelName::shareCharge:
      return {.blockSize = 128, .leastBlocksPerSM = 4, .waves = 64, .takesNumbers = true};
    case KernelName::listChargePeaks:
    case KernelName::describeChargePeaks:
    case KernelName::joinChargePeaks:
    case KernelName::makeClusters:
      return {.blockSize = 128, .leastBlocksPerSM = 8, .waves = 32, .takesNumbers = true};
    case KernelName::collectClusters:
      return {.blockSize = 64, .waves = 16};
    // Streams are few and long, so small blocks spread them evenly.
    case KernelName::countPositions:
    case KernelName::sampleShapes:
    case KernelName::countShapes:
    case KernelName::encodePositions:
    case KernelName::encodeShapes:
    case KernelName::decodePositions:
    case KernelName::decodeShapes:
      return {.blockSize = 32, .leastBlocksPerSM = 16};
    case KernelName::claimClusters:
    case KernelName::keepOwnClusters:
      return {.blockSize = 256, .waves = 64};
    case KernelName::countOnTracks:
    case KernelName::listOnTracks:
    case KernelName::packBlocks:
      return {.blockSize = 64, .waves = 16};
    default:
      return {};
  }
}

constexpr LaunchTuning tuningOf(KernelName kernel)
{
  switch (kernel) {
    case KernelName::scanSumStretches:
    case KernelName::scanStretches:
      return {.blockSize = 256, .leastBlocksPerSM = 4};
    // Small blocks spread a small event over the whole device. With a queue of items one wave suffices, which keeps the scratch memory
    // small.
    case KernelName::constructTracklets:
    case KernelName::extrapolate:
      return {.blockSize = 64, .leastBlocksPerSM = 10, .waves = 1, .takesNumbers = true};
    case KernelName::constructTrackletsInAny:
    case KernelName::extrapolateInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 1, .takesNumbers = true};
    case KernelName::fitTracks:
    case KernelName::fitTracksInAny:
    case KernelName::refitOwnModel:
    case KernelName::refitOwnModelInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 6, .waves = 1, .takesNumbers = true};
    case KernelName::testLegPairs:
    case KernelName::carryToBeam:
    case KernelName::carryTracks:
    case KernelName::refitResumed:
    case KernelName::refitTrackParCov:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 32};
    case KernelName::fitSegments:
    case KernelName::fitSegmentsInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 8, .waves = 32, .takesNumbers = true};
    case KernelName::matchSegments:
    case KernelName::matchSegmentsInAny:
      return {.blockSize = 64, .leastBlocksPerSM = 10, .waves = 32, .takesNumbers = true};
    case KernelName::markTakenHits:
      return {.blockSize = 128, .waves = 16};
    // With many waves, the blocks that run at one time work on neighbouring tracks, whose hits then stay in the cache.
    case KernelName::claimHits:
    case KernelName::noteOwnedHits:
    case KernelName::collectHits:
    case KernelName::countBorrowedHits:
    case KernelName::removeClones:
      return {.blockSize = 256, .waves = 128};
    case KernelName::pairLegs:
      return {.blockSize = 64, .leastBlocksPerSM = 16, .waves = 32, .takesNumbers = true};
    case KernelName::placeHits:
      return {.blockSize = 64, .waves = 16};
    // A block works on one row at a time, and few rows at a time fit the cache.
    case KernelName::convertClusters:
    case KernelName::convertPoints:
      return {.blockSize = 512, .leastBlocksPerSM = 2, .waves = 64};
    case KernelName::findNeighbours:
      return {.blockSize = 128, .leastBlocksPerSM = 8, .waves = 64, .takesNumbers = true};
    case KernelName::indexClusters:
    case KernelName::cleanNeighbours:
    case KernelName::findStartHits:
      return {.blockSize = 128, .waves = 64};
    case KernelName::countSegments:
    case KernelName::writeSegments:
    case KernelName::placeSegments:
    case KernelName::locateTurns:
    case KernelName::enlistTracks:
    case KernelName::planRefit:
    case KernelName::splitLegs:
    case KernelName::findPeaks:
    case KernelName::judgePeaks:
    case KernelName::writeTracks:
      return {.blockSize = 64, .waves = 32};
    default:
      return tuningBesideTracking(kernel);
  }
}

} // namespace gputpc::gpu

// A round of seeding, and the hits that it works on. A block takes them a stretch of one row at a time.
#pragma once

#include "SectorTracker/GPUSectorTrackerSettings.h"
#include "SectorTracker/GPUTPCConvertKernel.h"

namespace gputpc::gpu {

// Where one round looks for seeds, and what it asks of them.
struct SeedingRound {
  SectorRange sectors;
  int32_t firstRow, lastRow, rowStep;
  int32_t minChain, minHits;
  int32_t followedChain;      // if not 0, it goes on with the last round's chains, of which those of this length are done
  float maxSlopeY, maxSlopeZ; // against the radial direction; dz/dx
  float meanSlopeZ;           // the middle of the window in dz/dx, away from the electrode
  int32_t stretchesPerRow;

  GPUhd() int32_t nRows() const { return (lastRow - firstRow) / rowStep + 1; }
  GPUhd() uint32_t nStretches() const { return sectors.count * nRows() * stretchesPerRow; }
  GPUdi() int32_t rowOf(uint32_t stretch) const { return firstRow + static_cast<int32_t>(stretch) / stretchesPerRow % nRows() * rowStep; }

  GPUdi() int32_t sectorOf(uint32_t stretch) const { return sectors.first + static_cast<int32_t>(stretch) / stretchesPerRow / nRows(); }

  // One thread's hits in a stretch: the first of each group of lanes.
  template <class F>
  GPUdi() IndexRange hitsOf(Param param, Span<const uint32_t> rowStarts, uint32_t stretch, uint32_t thread, uint32_t threads) const
  {
    constexpr uint32_t kFillsBlocks = 128;
    const int32_t sectorRow = sectorOf(stretch) * param.detector.nRows + rowOf(stretch);
    const uint32_t start = rowStarts[sectorRow], end = rowStarts[sectorRow + 1];
    const uint32_t length = ((end - start) / (stretchesPerRow * kFillsBlocks) + 1) * kFillsBlocks;
    const uint32_t first = start + stretch % stretchesPerRow * length;
    return {first + thread * kLanes<F>, min(first + length, end), threads * kLanes<F>};
  }
};

} // namespace gputpc::gpu

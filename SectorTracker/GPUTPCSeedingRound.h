// The hits that a round of seeding works on. A block takes them a stretch of one row at a time.
#pragma once

#include "Definitions/GPUKernelTemplate.h"
#include "Detector/GPUGrid.h"

namespace gputpc::gpu {

GPUdi() SeedingRound roundAt(Param param, int32_t round) { return param.rounds[round % param.roundsPerPart]; }

struct Stretch {
  int32_t row;
  IndexRange hits; // this thread's
};

struct RoundStretches {
  static constexpr uint32_t kLength = 512, kStep = 128; // hits in a stretch: on average, and a divisor that fills blocks

  int32_t firstSector, nSectors;
  int32_t firstRow, rowStep, nRows;
  uint32_t perRow;

  GPUdi() uint32_t count() const { return nSectors * nRows * perRow; }

  GPUdi() Stretch at(Param param, Span<const uint32_t> cells, uint32_t index, uint32_t thread, uint32_t threads) const
  {
    const auto place = static_cast<int32_t>(index / perRow);
    const int32_t row = firstRow + place % nRows * rowStep;
    const int32_t cell = firstCellOf(param, firstSector + place / nRows) + row * cellsPerRow(param);
    const uint32_t end = cells[cell + cellsPerRow(param)], length = ((end - cells[cell]) / (perRow * kStep) + 1) * kStep;
    const uint32_t first = cells[cell] + index % perRow * length;
    return {row, {first + thread, min(first + length, end), threads}};
  }
};

GPUdi() RoundStretches stretchesOf(Param param, int32_t iRound, uint32_t nHits)
{
  const SeedingRound round = roundAt(param, iRound);
  const FramePart part = param.parts[iRound / param.roundsPerPart];
  const int32_t nRows = (round.lastRow - round.firstRow) / round.rowStep + 1;
  const uint32_t perRow = nHits / (2 * param.sectorsPerSide * param.nRows * RoundStretches::kLength) + 1;
  return {part.firstSector, part.endSector - part.firstSector, round.firstRow, round.rowStep, nRows, perRow};
}

} // namespace gputpc::gpu

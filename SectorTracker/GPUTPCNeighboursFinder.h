// The cellular automaton: each free hit picks the straightest pair of free hits in the rows below and above it.
// It works on uncorrected positions: a correction is smooth, so it leaves three close hits as straight as they are.
#pragma once

#include "Base/GPUGrid.h"
#include "Definitions/GPUKernelTemplate.h"

namespace gputpc::gpu {

// For each hit the chosen one above and below, or kNoHit.
struct Neighbours {
  Span<int32_t> up, down;
};

struct GPUTPCNeighboursFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    ChamberBuffers chamber;
    Span<const uint32_t> owners;
    Neighbours neighbours;
    int32_t round;
  };

  static constexpr int32_t kCandidateBits = 5, kMostCandidates = 1 << kCandidateBits;
  // The hits in another row, and the slopes of the lines to them.
  struct Candidates {
    float slopeY[kMostCandidates], slopeZ[kMostCandidates];
    int32_t hit[kMostCandidates];
    int32_t count;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const SeedingRound round = param.rounds[args.round];
    Candidates above{}, below{};
    for (const uint32_t i : GPUitems(param.nHits)) {
      int32_t up = kNoHit, down = kNoHit;
      const Hit<float> hit = args.chamber.hits[i];
      const int32_t row = hit.row();
      if (row > round.firstRow && row < round.lastRow && ((row - round.firstRow) & (round.rowStep - 1)) == 0 && args.owners[i] == 0) {
        collect(param, args, round, hit, row + round.rowStep, above);
        below.count = 0;
        if (above.count > 0) {
          collect(param, args, round, hit, row - round.rowStep, below);
        }
        const float spacing = 0.5F * (param.rows[row + round.rowStep].x - param.rows[row - round.rowStep].x);
        const float maxKink = param.settings.neighboursTolerance / spacing + 0.5F * param.maxCurvature * spacing;
        const int32_t pair = straightestPair<F>(above, below);
        if (pair < bitsOf(square(maxKink))) {
          up = above.hit[pair & (kMostCandidates - 1)];
          down = below.hit[pair >> kCandidateBits & (kMostCandidates - 1)];
        }
      }
      args.neighbours.up[i] = up;
      args.neighbours.down[i] = down;
    }
  }

  GPUdi() static void collect(Param param, const Args& args, const SeedingRound& round, const Hit<float>& hit, int32_t iRow,
                              Candidates& found)
  {
    const Row<float> row = param.rows[iRow];
    const float x = param.rows[hit.row()].x, dx = row.x - x, perCm = 1 / dx, perTick = perCm * param.driftPerTick;
    const float radialY = hit.y * row.x / x, reachY = round.maxSlopeY * abs(dx);
    const int32_t reachTicks = ticksIn(param, round.maxSlopeZ * abs(dx));
    const GridWindow<float> window = windowAround<float>(param, hit.sector(), iRow, row.halfWidth, radialY, reachY, hit.tick, reachTicks);
    int32_t count = 0;
    for (int32_t bin = window.firstBin; bin <= window.lastBin; bin++) {
      const int32_t cell = window.strip(param, bin);
      const uint32_t first = args.chamber.cells[cell],
                     end = min<uint32_t>(args.chamber.cells[cell + window.width], first + kMostHitsInStrip);
      for (uint32_t i = first; i < end && count < kMostCandidates; i++) {
        const Hit<float> other = args.chamber.hits[i];
        found.slopeY[count] = (other.y - hit.y) * perCm;
        found.slopeZ[count] = toFloat(other.tick - hit.tick) * perTick;
        found.hit[count] = static_cast<int32_t>(i);
        // Without branches, which a processor would mispredict.
        count += oneIf<float>(abs(other.y - radialY) <= reachY) & oneIf<float>(abs(other.tick - hit.tick) <= reachTicks) &
                 oneIf<float>(args.owners[i] == 0);
      }
    }
    found.count = count;
  }

  // The bits of the least squared kink, with the lowest ones replaced by the pair's places in the two lists.
  template <class F>
  GPUdi() static int32_t straightestPair(const Candidates& above, const Candidates& below)
  {
    constexpr int32_t kNoPair = 0x7FFFFFFF, kKinkMask = -(1 << 2 * kCandidateBits);
    Int<F> best = kNoPair;
    for (int32_t d = 0; d < below.count; d++) {
      const float slopeY = below.slopeY[d], slopeZ = below.slopeZ[d];
      const float inclination = 1 / fma(0.25F, fma(slopeY, slopeY, slopeZ * slopeZ), 1.F); // inclined tracks have wider clusters
      for (int32_t u = 0; u < above.count; u += kLanes<F>) {
        const F kinkY = Lanes<F>::load(&above.slopeY[u]) - slopeY, kinkZ = Lanes<F>::load(&above.slopeZ[u]) - slopeZ;
        const Int<F> place = Lanes<F>::indices() + u;
        const Int<F> pair = (bitsOf(fma(kinkY, kinkY, kinkZ * kinkZ) * inclination) & kKinkMask) | place | d << kCandidateBits;
        assignIf(place < above.count, best, min(best, pair));
      }
    }
    return leastOfLanes(best);
  }
};

// Only mutual links stay.
struct GPUTPCNeighboursCleaner : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  using Args = Neighbours;

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    for (const uint32_t i : GPUitems(param.nHits)) {
      const int32_t up = args.up[i];
      if (up != kNoHit && args.down[up] != static_cast<int32_t>(i)) {
        args.up[i] = kNoHit;
      }
    }
  }
};

} // namespace gputpc::gpu

// The cellular automaton: each free hit picks the straightest pair of free hits in the rows below and above it.
// It works on uncorrected positions: a correction is smooth, so it leaves three close hits as straight as they are.
#pragma once

#include "SectorTracker/GPUTPCSeedingRound.h"
#include "TrackModel/GPUTrackModel.h"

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

  struct Pair {
    int32_t up, down;
  };
  static constexpr int32_t kCandidateBits = 5, kMostCandidates = 1 << kCandidateBits;
  // The free hits in another row, and the slopes of the lines to them.
  template <class F>
  struct Candidates {
    float slopeY[kMostCandidates + kLanes<F>], slopeZ[kMostCandidates + kLanes<F>];
    float hitBits[kMostCandidates + kLanes<F>];
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const SeedingRound round = roundAt(param, args.round);
    const RoundStretches stretches = stretchesOf(param, args.round, param.nHits);
    Candidates<F> above, below;
    for (const uint32_t index : GPUblockItems(stretches.count())) {
      const Stretch stretch = stretches.at(param, args.chamber.cells, index, get_local_id(0), get_local_size(0));
      const bool isBetweenRows = stretch.row > round.firstRow && stretch.row < round.lastRow;
      for (const uint32_t i : stretch.hits) {
        Pair pair{kNoHit, kNoHit};
        if (isBetweenRows && args.owners[i] == 0) {
          pair = choose(param, args, round, args.chamber.hits[i], above, below);
        }
        args.neighbours.up[i] = pair.up;
        args.neighbours.down[i] = pair.down;
      }
    }
  }

  template <class F>
  GPUdi() static Pair
      choose(Param param, const Args& args, const SeedingRound& round, const Hit<float> hit, Candidates<F>& above, Candidates<F>& below)
  {
    const int32_t nAbove = collect(param, args, round, hit, hit.row() + round.rowStep, above);
    const int32_t nBelow = nAbove > 0 ? collect(param, args, round, hit, hit.row() - round.rowStep, below) : 0;
    if (nBelow == 0) {
      return {kNoHit, kNoHit};
    }
    const int32_t places = straightestPair(above, nAbove, below, nBelow);
    const int32_t u = places & (kMostCandidates - 1), d = places >> kCandidateBits & (kMostCandidates - 1);
    if (!isStraight(param, hit.row(), round.rowStep, {above.slopeY[u], above.slopeZ[u]}, {below.slopeY[d], below.slopeZ[d]})) {
      return {kNoHit, kNoHit};
    }
    return {bitsOf(above.hitBits[u]), bitsOf(below.hitBits[d])};
  }

  // The kink may come from the hits' errors, which grow with their streaks, and from the curvature.
  GPUdi() static bool isStraight(Param param, int32_t row, int32_t rowStep, Slopes<float> above, Slopes<float> below)
  {
    const float spacing = 0.5F * (param.rows[row + rowStep].x - param.rows[row - rowStep].x);
    const float streak2 = square(0.5F * param.rows[row].height) * (square(above.y + below.y) + square(above.z + below.z));
    const float tolerance = sqrt(fma(streak2, square(param.settings.neighboursSlopeTolerance), square(param.settings.neighboursTolerance)));
    return hypot(above.y - below.y, above.z - below.z) < tolerance / spacing + 0.5F * param.maxCurvature * spacing;
  }

  // Here the lanes take consecutive hits of the grid. Returns the number of candidates.
  template <class F>
  GPUdi() static int32_t
      collect(Param param, const Args& args, const SeedingRound& round, const Hit<float>& hit, int32_t iRow, Candidates<F>& found)
  {
    const Row<float> row = param.rows[iRow];
    const float x = param.rows[hit.row()].x, dx = row.x - x, perCm = 1 / dx, perTick = perCm * param.driftPerTick;
    const float radialY = hit.y * row.x / x, reachY = round.maxSlopeY * abs(dx);
    const int32_t reachTicks = ticksIn(param, round.maxSlopeZ * abs(dx));
    const GridWindow<float> window = windowAround<float>(param, hit.sector(), iRow, row.halfWidth, radialY, reachY, hit.tick, reachTicks);
    int32_t count = 0;
    for (int32_t bin = window.firstBin; bin <= window.lastBin; bin++) {
      const Strip<float> strip = window.hitsIn(param, args.chamber.cells, bin);
      for (int32_t first = strip.first; first < strip.first + strip.count; first += kLanes<F>) {
        const Int<F> index = Lanes<F>::indices() + first;
        const Hit<F> other = Lanes<F>::loadFrom(args.chamber.hits, first);
        const Mask<F> free = Lanes<F>::loadFrom(args.owners, first) == 0 && index < strip.first + strip.count;
        const Int<F> ticks = select(free, other.tick, Int<F>(hit.tick)) - hit.tick;
        const Mask<F> inside = free && abs(other.y - radialY) <= reachY && abs(ticks) <= reachTicks;
        append(&found.slopeY[count], (other.y - hit.y) * perCm, inside);
        append(&found.slopeZ[count], toFloat(ticks) * perTick, inside);
        append(&found.hitBits[count], floatWithBits(index), inside);
        count = min(count + countLanes(inside), kMostCandidates);
      }
    }
    return count;
  }

  // The bits of the least squared kink, with the lowest ones replaced by the pair's places in the two lists.
  template <class F>
  GPUdi() static int32_t straightestPair(const Candidates<F>& above, int32_t nAbove, const Candidates<F>& below, int32_t nBelow)
  {
    constexpr int32_t kNoPair = 0x7FFFFFFF, kKinkMask = -(1 << 2 * kCandidateBits);
    Int<F> best = kNoPair;
    for (int32_t d = 0; d < nBelow; d++) {
      const float slopeY = below.slopeY[d], slopeZ = below.slopeZ[d];
      const float inclination = 1 / fma(0.25F, fma(slopeY, slopeY, slopeZ * slopeZ), 1.F); // inclined tracks have wider clusters
      for (int32_t u = 0; u < nAbove; u += kLanes<F>) {
        const Int<F> place = Lanes<F>::indices() + u;
        const F kinkY = select(place < nAbove, Lanes<F>::load(&above.slopeY[u]), F(1e9F)) - slopeY;
        const F kinkZ = select(place < nAbove, Lanes<F>::load(&above.slopeZ[u]), F(1e9F)) - slopeZ;
        best = min(best, (bitsOf(fma(kinkY, kinkY, kinkZ * kinkZ) * inclination) & kKinkMask) | place | d << kCandidateBits);
      }
    }
    return leastOfLanes(best);
  }
};

// Only mutual links stay.
struct GPUTPCNeighboursCleaner : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Span<const uint32_t> cells;
    Neighbours neighbours;
    int32_t round;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(GPUTPC_THREAD_PARAMETERS)
  {
    const RoundStretches stretches = stretchesOf(param, args.round, param.nHits);
    for (const uint32_t index : GPUblockItems(stretches.count())) {
      for (const uint32_t i : stretches.at(param, args.cells, index, get_local_id(0), get_local_size(0)).hits) {
        const int32_t up = args.neighbours.up[i];
        if (up != kNoHit && args.neighbours.down[up] != static_cast<int32_t>(i)) {
          args.neighbours.up[i] = kNoHit;
        }
      }
    }
  }
};

} // namespace gputpc::gpu

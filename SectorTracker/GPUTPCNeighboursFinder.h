// The cellular automaton. Each free hit picks the pair of free hits, in the rows above and below it, that makes the least kink:
//
//   above     o     o  o        A thread takes a hit. It lists the slopes of the lines to the hits above and below,
//                  /            and compares every pair. On a CPU the lanes take the hits of a list.
//   hit           x
//                /              It works on uncorrected positions: a correction is smooth,
//   below   o   o      o        so it leaves three close hits as straight as they are.
#pragma once

#include "Detector/GPUClusterErrors.h"
#include "SectorTracker/GPUTPCSeedingRound.h"

namespace gputpc::gpu {

// For each hit the chosen one above and below, or kNoHit.
struct Neighbours {
  Span<int32_t> up, down;
};

// The free hits in another row, with the slopes of the lines to them. Lengths in z are scaled so that clusters are round.
template <class F>
struct Candidates {
  static constexpr int32_t kMost = 32; // bounds the work in a hot spot
  float slopeY[kMost + kLanes<F>], slopeZ[kMost + kLanes<F>];
  int32_t hit[kMost + kLanes<F>];

  // Exact copies of a hit go by their index.
  GPUdi() bool precedes(int32_t a, int32_t b) const
  {
    return slopeZ[a] != slopeZ[b] ? slopeZ[a] < slopeZ[b] : slopeY[a] != slopeY[b] ? slopeY[a] < slopeY[b] : hit[a] < hit[b];
  }
};

// The row above or below, as the hits of one row see it.
struct OtherRow {
  RowGrid<float> grid;
  float halfWidth;
  float radialScale, aheadScale; // from a hit's y to that of the radial line through it, and of the line along x
  float slopePerCm, slopePerTick;
  float reachY; // of the window around the radial line
  int32_t ticksLater, reachTicks;

  GPUdi() OtherRow(Param param, const Grid& all, const SeedingRound& round, int32_t sector, int32_t row, int32_t other)
      : grid(all.rows[sector * param.detector.nRows + other])
  {
    const RowSurface<float> surface = surfaceAt<float>(param, other);
    const float x = param.detector.rows[row].x, dx = surface.row.x - x;
    halfWidth = surface.row.halfWidth;
    radialScale = surface.row.x / x, aheadScale = surface.aheadOf(1, x);
    slopePerCm = 1 / dx, slopePerTick = slopePerCm * param.frame.driftPerTick * param.frame.roundness;
    reachY = round.maxSlopeY * abs(dx);
    ticksLater = -ticksIn(param, round.meanSlopeZ * dx), reachTicks = ticksIn(param, round.maxSlopeZ * abs(dx));
  }

  GPUdi() GridWindow<float> cellsFor(const Hit<float>& hit) const
  {
    return {grid, halfWidth, hit.y * radialScale, reachY, hit.tick + ticksLater, reachTicks};
  }
};

// Two hits, or their places in the lists.
struct Pair {
  int32_t above, below;
};

// An inclined track leaves a streak, along which its hits scatter. So the kinks k that are as likely as one another lie on an
// ellipse, which is longer by a factor e = sqrt(1 + a s^2) along the slope s. The pair with the smallest such ellipse is the one
// that chance is least likely to make:  area = e (k^2 - a (k . s)^2 / e^2).
struct KinkMeasure {
  Slopes<float> below;
  float e2, discount;

  GPUdi() KinkMeasure(float a, float slopeY, float slopeZ)
      : below{slopeY, slopeZ}, e2(fma(a, fma(slopeY, slopeY, slopeZ * slopeZ), 1.F)), discount(a / e2)
  {
  }

  template <class F>
  GPUdi() F squaredArea(F aboveY, F aboveZ) const
  {
    const F kinkY = aboveY - below.y, kinkZ = aboveZ - below.z, along = fma(kinkY, F(below.y), kinkZ * below.z);
    return e2 * square(fma(kinkY, kinkY, fma(kinkZ, kinkZ, -discount * along * along)));
  }
};

struct GPUTPCNeighboursFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Span<const Hit<float>> hits;
    Grid grid;
    Span<const uint32_t> owners;    // 0 for a free hit
    Neighbours neighbours;          // out
    Span<uint32_t> narrowedWindows; // by event, the windows that held too many hits
    SeedingRound round;
    SectorTrackerSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const SeedingRound& round = args.round;
    Candidates<F> above, below;
    for (const uint32_t stretch : GPUblockItems(round.nStretches())) {
      const int32_t sector = round.sectorOf(stretch), row = round.rowOf(stretch);
      const OtherRow rowAbove(param, args.grid, round, sector, row, row < round.lastRow ? row + round.rowStep : row - round.rowStep);
      const OtherRow rowBelow(param, args.grid, round, sector, row, row > round.firstRow ? row - round.rowStep : row + round.rowStep);
      for (const uint32_t i : round.hitsOf(param, args.grid.rowStarts, stretch, iThread, nThreads)) {
        GPUbarrierWarp();
        Pair chosen{kNoHit, kNoHit};
        if (row > round.firstRow && row < round.lastRow && args.owners[i] == 0) {
          const int32_t nAbove = collect(param, args, args.hits[i], rowAbove, above);
          const int32_t nBelow = nAbove > 0 ? collect(param, args, args.hits[i], rowBelow, below) : 0;
          if (nBelow > 0) {
            chosen = choose(param, args, row, above, nAbove, below, nBelow);
          }
        }
        args.neighbours.up[i] = chosen.above;
        args.neighbours.down[i] = chosen.below;
      }
    }
  }

  template <class F>
  GPUdi() static Pair choose(Param param, const Args& args, int32_t row, const Candidates<F>& above, int32_t nAbove,
                             const Candidates<F>& below, int32_t nBelow)
  {
    const Pair best = straightestPair(param, args, row, above, nAbove, below, nBelow);
    if (!isStraight(param, args, row, {above.slopeY[best.above], above.slopeZ[best.above]},
                    {below.slopeY[best.below], below.slopeZ[best.below]})) {
      return {kNoHit, kNoHit};
    }
    return {above.hit[best.above], below.hit[best.below]};
  }

  // Lists a hit's candidates in another row, and returns their number.
  template <class F>
  GPUdi() static int32_t collect(Param param, const Args& args, const Hit<float> hit, const OtherRow& other, Candidates<F>& found)
  {
    const GridWindow<float> cells = other.cellsFor(hit);
    int32_t count = 0, longestStrip = 0;
    for (int32_t bin = cells.firstBin; bin <= cells.lastBin; bin++) {
      const Strip<float> strip = cells.stripIn(args.grid.cells, bin);
      longestStrip = max(longestStrip, strip.count);
      count = addFreeHits(args, hit, other, {strip.first, min(strip.count, kMostHitsInStrip)}, found, count);
    }
    if (count > Candidates<F>::kMost || longestStrip > kMostHitsInStrip) {
      count = collectInCrowd(param, args, hit, other, found);
    }
    return count;
  }

  // While the candidates are too many, the window shrinks around the radial direction, where the stiff tracks are.
  template <class F>
  GPUdi() static int32_t collectInCrowd(Param param, const Args& args, const Hit<float>& hit, OtherRow other, Candidates<F>& found)
  {
    constexpr int32_t kAttempts = 4;
    constexpr float kAim = 0.9F * Candidates<F>::kMost; // a little under, so that the next attempt is likely to fit
    int32_t count = Candidates<F>::kMost + 1;
    GPUnounroll() for (int32_t attempt = 0; attempt < kAttempts && count > Candidates<F>::kMost; attempt++)
    {
      if (attempt == 1) {
        countOmission(param, args.narrowedWindows, hit.tick);
      }
      count = 0;
      forEachStrip(param, args.grid, args.hits, other.cellsFor(hit), hit.tick + other.ticksLater, other.reachTicks,
                   [&](Strip<float> strip) { count = addFreeHits(args, hit, other, strip, found, count); });
      const float scale = sqrt(kAim / max(toFloat(count), kAim));
      other.reachY *= scale;
      other.reachTicks = toInt(toFloat(other.reachTicks) * scale);
    }
    return count <= Candidates<F>::kMost ? count : 0;
  }

  // Returns the new count, which goes on beyond what the list holds.
  template <class F>
  GPUdi() static int32_t
      addFreeHits(const Args& args, const Hit<float>& hit, const OtherRow& other, Strip<float> strip, Candidates<F>& found, int32_t count)
  {
    const int32_t end = strip.first + strip.count;
    GPUnounroll() for (int32_t first = strip.first; first < end; first += kLanes<F>)
    {
      const Int<F> index = Lanes<F>::indices() + first;
      const Hit<F> candidate = Lanes<F>::loadFrom(args.hits, first);
      const Mask<F> free = Lanes<F>::loadFrom(args.owners, first) == 0 && index < end;
      const Int<F> ticks = select(free, candidate.tick, Int<F>(hit.tick)) - hit.tick;
      const Mask<F> inside =
          free && abs(candidate.y - hit.y * other.radialScale) <= other.reachY && abs(ticks - other.ticksLater) <= other.reachTicks;
      const int32_t place = min(count, Candidates<F>::kMost);
      append(&found.slopeY[place], (candidate.y - hit.y * other.aheadScale) * other.slopePerCm, inside);
      append(&found.slopeZ[place], toFloat(ticks) * other.slopePerTick, inside);
      append(&found.hit[place], index, inside);
      count += countLanes(inside);
    }
    return count;
  }

  template <class F>
  GPUdi() static Pair straightestPair(Param param, const Args& args, int32_t row, const Candidates<F>& above, int32_t nAbove,
                                      const Candidates<F>& below, int32_t nBelow)
  {
    constexpr float kAnyArea = 3e38F;
    constexpr int32_t kMost = Candidates<F>::kMost;
    const float a = args.settings.neighboursStreakWeight * square(param.detector.rows[row].height / param.frame.clusterSize.y);
    F least = kAnyArea;
    Int<F> places = 0; // above + kMost x below
    Mask<F> tied = false;
    for (int32_t b = 0; b < nBelow; b++) {
      const KinkMeasure measure(a, below.slopeY[b], below.slopeZ[b]);
      for (int32_t first = 0; first < nAbove; first += kLanes<F>) {
        const Int<F> place = Lanes<F>::indices() + first;
        const F area2 = measure.squaredArea<F>(Lanes<F>::load(&above.slopeY[first]), Lanes<F>::load(&above.slopeZ[first]));
        const Mask<F> better = place < nAbove && area2 < least;
        tied = tied || (place < nAbove && area2 == least);
        assignIf(better, least, area2), assignIf(better, places, place + kMost * b);
      }
    }
    const int32_t leastBits = leastOfLanes(bitsOf(least)); // positive floats are in the order of their bits
    const Mask<F> holdsBest = bitsOf(least) == leastBits;
    const int32_t best = lane(places, *lanesOf(holdsBest));
    Pair pair{best % kMost, best / kMost};
    if (any(tied) || countLanes(holdsBest) > 1) {
      breakTie(a, floatWithBits(leastBits), above, nAbove, below, nBelow, pair);
    }
    return pair;
  }

  // By the slopes, as the order of the lists follows the grid's cells, on which no result may depend.
  template <class F>
  GPUdi() static void breakTie(float a, float least, const Candidates<F>& above, int32_t nAbove, const Candidates<F>& below, int32_t nBelow,
                               Pair& best)
  {
    GPUnounroll() for (int32_t i = 0; i < nAbove * nBelow; i++)
    {
      const Pair pair{i % nAbove, i / nAbove};
      const float area2 = KinkMeasure(a, below.slopeY[pair.below], below.slopeZ[pair.below])
                              .squaredArea<float>(above.slopeY[pair.above], above.slopeZ[pair.above]);
      if (area2 == least && (pair.below != best.below ? below.precedes(pair.below, best.below) : above.precedes(pair.above, best.above))) {
        best = pair;
      }
    }
  }

  // The kink may come from the hits' errors, which grow with their streaks, and from the curvature.
  GPUdi() static bool isStraight(Param param, const Args& args, int32_t row, Slopes<float> above, Slopes<float> below)
  {
    const float spacing = 0.5F * (param.detector.rows[row + args.round.rowStep].x - param.detector.rows[row - args.round.rowStep].x);
    const float streak = 0.5F * param.detector.rows[row].height * hypot(above.y + below.y, above.z + below.z);
    const float tolerance = hypot(sizeOf(param, args.settings.neighboursTolerance).y, args.settings.neighboursSlopeTolerance * streak);
    return hypot(above.y - below.y, above.z - below.z) < tolerance / spacing + 0.5F * param.calibration.maxCurvature * spacing;
  }
};

// A thread for each hit. A link upward stays only if the hit above has chosen this one, or another piece of its streak.
struct GPUTPCNeighboursCleaner : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Span<const Hit<float>> hits;
    Span<const uint32_t> rowStarts;
    Neighbours neighbours;
    SeedingRound round;
    Scaled pieceReach;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    for (const uint32_t stretch : GPUblockItems(args.round.nStretches())) {
      for (const uint32_t i : args.round.hitsOf(param, args.rowStarts, stretch, iThread, nThreads)) {
        const int32_t up = args.neighbours.up[i];
        const int32_t chosen = up != kNoHit ? args.neighbours.down[up] : static_cast<int32_t>(i);
        if (chosen != static_cast<int32_t>(i) && !(param.detector.hitsPerRow > 1 && chosen != kNoHit &&
                                                   shareStreak(param, args, args.hits[i], args.hits[chosen], args.hits[up]))) {
          args.neighbours.up[i] = kNoHit;
        }
      }
    }
  }

  // Whether two hits of one row lie on a line towards a hit above, within the length of its streak.
  GPUdi() static bool shareStreak(Param param, const Args& args, const Hit<float> a, const Hit<float> b, const Hit<float> above)
  {
    const float towardY = above.y - 0.5F * (a.y + b.y),
                towardZ = (toFloat(above.tick - a.tick) + 0.5F * toFloat(a.tick - b.tick)) * param.frame.driftPerTick;
    const float dy = a.y - b.y, dz = toFloat(a.tick - b.tick) * param.frame.driftPerTick, length = hypot(towardY, towardZ);
    return hypot(dy, dz) * toFloat(args.round.rowStep) < length &&
           abs(dy * towardZ - dz * towardY) < sizeOf(param, args.pieceReach).y * length;
  }
};

} // namespace gputpc::gpu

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
  int32_t count; // may exceed kMost

  GPUdi() void add(F y, F z, Int<F> index, Mask<F> mask)
  {
    const int32_t end = min(count, kMost);
    append(&slopeY[end], y, mask), append(&slopeZ[end], z, mask), append(&hit[end], index, mask);
    count += countLanes(mask);
  }
  // An order by content, for equal kinks.
  GPUdi() bool precedes(int32_t a, int32_t b) const { return slopeZ[a] != slopeZ[b] ? slopeZ[a] < slopeZ[b] : slopeY[a] < slopeY[b]; }
};

struct GPUTPCNeighboursFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    Span<const Hit<float>> hits;
    Grid grid;
    Span<const uint32_t> owners;    // 0 for a free hit
    Neighbours neighbours;          // out
    Span<uint32_t> narrowedWindows; // counts the windows that held too many hits
    SeedingRound round;
    SectorTrackerSettings settings;
  };

  // Two places in the lists, and their squared difference in slope over its variance.
  struct Pair {
    int32_t above, below;
    float kink2;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             Param param, const Args& args)
  {
    const SeedingRound& round = args.round;
    Candidates<F> above, below;
    for (const uint32_t stretch : GPUblockItems(round.nStretches())) {
      const int32_t row = round.rowOf(stretch);
      for (const uint32_t i : round.hitsOf(param, args.grid.rowStarts, stretch, iThread, nThreads)) {
        bool linked = row > round.firstRow && row < round.lastRow && args.owners[i] == 0;
        linked = linked && collect(param, args, args.hits[i], row + round.rowStep, above);
        linked = linked && collect(param, args, args.hits[i], row - round.rowStep, below);
        Pair pair{};
        if (linked) {
          pair = straightestPair(param, args, row, above, below);
        }
        linked = linked && isStraight(param, args, row, {above.slopeY[pair.above], above.slopeZ[pair.above]},
                                      {below.slopeY[pair.below], below.slopeZ[pair.below]});
        args.neighbours.up[i] = linked ? above.hit[pair.above] : kNoHit;
        args.neighbours.down[i] = linked ? below.hit[pair.below] : kNoHit;
      }
    }
  }

  // Lists a hit's candidates in another row, and tells whether there are any. If they are too many, the window shrinks
  // around the radial direction, where the stiff tracks are.
  template <class F>
  GPUdi() static bool collect(Param param, const Args& args, const Hit<float> hit, int32_t otherRow, Candidates<F>& found)
  {
    constexpr int32_t kAttempts = 4;
    constexpr float kAim = 0.9F * Candidates<F>::kMost; // a little under, so that the next attempt is likely to fit
    float scale = 1;
    for (int32_t attempt = 0; attempt < kAttempts; attempt++) {
      collectWithin(param, args, hit, otherRow, {scale * args.round.maxSlopeY, scale * args.round.maxSlopeZ}, found);
      if (found.count <= Candidates<F>::kMost) {
        return found.count > 0;
      }
      if (attempt == 0) {
        fetchAdd(args.narrowedWindows[0], 1);
      }
      scale *= sqrt(kAim / toFloat(found.count));
    }
    return false;
  }

  template <class F>
  GPUdi() static void collectWithin(Param param, const Args& args, const Hit<float>& hit, int32_t otherRow, Slopes<float> most,
                                    Candidates<F>& found)
  {
    const RowSurface<float> surface = surfaceAt<float>(param, otherRow);
    const float x = param.detector.rows[hit.row()].x, dx = surface.row.x - x;
    const float perCm = 1 / dx, perTick = perCm * param.frame.driftPerTick * (param.frame.clusterSize.y / param.frame.clusterSize.z);
    const float radialY = hit.y * surface.row.x / x, aheadY = surface.aheadOf(hit.y, x), reachY = most.y * abs(dx);
    const int32_t reachTicks = ticksIn(param, most.z * abs(dx)), middleTick = hit.tick - ticksIn(param, args.round.meanSlopeZ * dx);
    const RowGrid<float> grid = args.grid.rows[hit.sector() * param.detector.nRows + otherRow];
    const GridWindow<float> window(grid, surface.row.halfWidth, radialY, reachY, middleTick, reachTicks);
    found.count = 0;
    forEachStrip(args.grid, args.hits, window, middleTick, reachTicks, [&](Strip<float> strip) {
      const int32_t end = strip.first + strip.count;
      for (int32_t first = strip.first; first < end; first += kLanes<F>) {
        const Int<F> index = Lanes<F>::indices() + first;
        const Hit<F> other = Lanes<F>::loadFrom(args.hits, first);
        const Mask<F> free = Lanes<F>::loadFrom(args.owners, first) == 0 && index < end;
        const Int<F> ticks = select(free, other.tick, Int<F>(hit.tick)) - hit.tick;
        found.add((other.y - aheadY) * perCm, toFloat(ticks) * perTick, index,
                  free && abs(other.y - radialY) <= reachY && abs(ticks + (hit.tick - middleTick)) <= reachTicks);
      }
    });
  }

  // An inclined track leaves a streak, along which its hits scatter. So the kinks k that are as likely as one another lie on an
  // ellipse, which is longer by a factor e = sqrt(1 + a s^2) along the slope s. The pair with the smallest such ellipse is the one
  // that chance is least likely to make:  area = e (k^2 - a (k . s)^2 / e^2).
  template <class F>
  GPUdi() static Pair straightestPair(Param param, const Args& args, int32_t row, const Candidates<F>& above, const Candidates<F>& below)
  {
    constexpr float kAnyKink2 = 1e30F;
    const float a = args.settings.neighboursStreakWeight * square(param.detector.rows[row].height / param.frame.clusterSize.y);
    Pair best{0, 0, kAnyKink2};
    for (int32_t b = 0; b < below.count; b++) {
      const float slopeY = below.slopeY[b], slopeZ = below.slopeZ[b];
      const float e = sqrt(fma(a, fma(slopeY, slopeY, slopeZ * slopeZ), 1.F)), discount = a / e;
      for (int32_t first = 0; first < above.count; first += kLanes<F>) {
        const F kinkY = Lanes<F>::load(&above.slopeY[first]) - slopeY, kinkZ = Lanes<F>::load(&above.slopeZ[first]) - slopeZ;
        const F along = fma(kinkY, F(slopeY), kinkZ * slopeZ),
                kink2 = fma(fma(kinkY, kinkY, kinkZ * kinkZ), F(e), -discount * along * along);
        for (const int32_t i : lanesOf(Lanes<F>::indices() + first < above.count && kink2 <= best.kink2)) {
          const Pair pair{first + i, b, lane(kink2, i)};
          if (pair.kink2 < best.kink2 ||
              (pair.kink2 == best.kink2 && (b != best.below ? below.precedes(b, best.below) : above.precedes(pair.above, best.above)))) {
            best = pair;
          }
        }
      }
    }
    return best;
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
                             Param param, const Args& args)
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

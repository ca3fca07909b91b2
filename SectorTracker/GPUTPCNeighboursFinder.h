// The cellular automaton. Each free hit picks the pair of free hits, in the rows above and below it, that makes the least kink:
//
//   above     o     o  o        A lane takes a free hit. It lists the slopes of the lines to the hits above and below,
//                  /            and compares every pair.
//   hit           x
//                /              It works on uncorrected positions: a correction is smooth,
//   below   o   o      o        so it leaves three close hits as straight as they are.
#pragma once

#include "Detector/GPUClusterErrors.h"
#include "SectorTracker/GPUTPCNeighbourCandidates.h"

namespace gputpc::gpu {

// For each hit of a round's sectors the chosen one above and below, or kNoHit.
struct Neighbours {
  Span<int32_t> above, below;
  Span<const uint32_t> firstHit; // of those sectors

  template <class I>
  GPUdi() I placeOf(I hit) const
  {
    return hit - static_cast<int32_t>(firstHit[0]);
  }
  template <class I>
  GPUdi() I up(I hit) const
  {
    return gather(above, placeOf(hit));
  }
  template <class I>
  GPUdi() I down(I hit) const
  {
    return gather(below, placeOf(hit));
  }
  template <class I, class M>
  GPUdi() void set(I hit, I chosenAbove, I chosenBelow, M mask) const
  {
    scatter(above, placeOf(hit), chosenAbove, mask), scatter(below, placeOf(hit), chosenBelow, mask);
  }
};

template <class F>
struct Pair {
  Candidate<F> above, below;

  // By the slopes, as the order of the lists follows the grid's cells, on which no result may depend.
  GPUdi() Mask<F> precedes(const Pair& other) const
  {
    return below.precedes(other.below) || (below.hit == other.below.hit && above.precedes(other.above));
  }
};

// An inclined track leaves a streak, along which its hits scatter. So the kinks k that are as likely as one another lie on an
// ellipse, which is longer by a factor e = sqrt(1 + a s^2) along the slope s. The pair with the smallest such ellipse is the one
// that chance is least likely to make:  area = e (k^2 - a (k . s)^2 / e^2).
template <class F>
struct KinkMeasure {
  Candidate<F> below;
  F e2, discount;

  GPUdi() KinkMeasure(float a, const Candidate<F>& lower)
      : below(lower), e2(fma(F(a), fma(lower.slopeY, lower.slopeY, lower.slopeZ * lower.slopeZ), F(1))), discount(a / e2)
  {
  }

  GPUdi() F squaredArea(const Candidate<F>& above) const
  {
    const F kinkY = above.slopeY - below.slopeY, kinkZ = above.slopeZ - below.slopeZ,
            along = fma(kinkY, below.slopeY, kinkZ * below.slopeZ);
    return e2 * square(fma(kinkY, kinkY, fma(kinkZ, kinkZ, -discount * along * along)));
  }
};

struct GPUTPCNeighboursFinder : GPUKernelTemplate {
  static constexpr RecoStep kStep = RecoStep::SectorTracking;
  struct Args {
    CandidateSearch search;
    Neighbours neighbours; // out
    SeedingRound round;
    SectorTrackerSettings settings;
  };

  template <int iKernel, class F>
  GPUdi() static void Thread(int32_t nBlocks, int32_t nThreads, int32_t iBlock, int32_t iThread, GPUsharedref() GPUSharedMemory& smem,
                             KernelParam param, const Args& args)
  {
    const SeedingRound& round = args.round;
    const CandidateSearch& search = args.search;
    for (const uint32_t stretch : GPUblockItems(round.nStretches())) {
      const int32_t sector = round.sectorOf(stretch), row = round.rowOf(stretch);
      const bool isInside = row > round.firstRow && row < round.lastRow;
      const IndexRange all = round.hitsOf<float>(param, search.grid.rowStarts, stretch, 0, 1);
      for (const uint32_t i : IndexRange{all.first + iThread, all.last, static_cast<uint32_t>(nThreads)}) {
        const auto hit = static_cast<int32_t>(i);
        // A free hit may have been linked by now, unless this thread is alone.
        args.neighbours.set(hit, int32_t{kNoHit}, int32_t{kNoHit}, nThreads == 1 || !isInside || search.taken.holds(hit));
      }
      if (!isInside) {
        continue;
      }
      const OtherRow rowAbove(param, search.grid, round, sector, row, row + round.rowStep);
      const OtherRow rowBelow(param, search.grid, round, sector, row, row - round.rowStep);
      const auto end = static_cast<int32_t>(all.last);
      for (int32_t next = search.taken.nextFree(static_cast<int32_t>(all.first), iThread * kLanes<F>, end); next < end;) {
        GPUbarrierWarp();
        int32_t own[kLanes<F>];
        for (int32_t i = 0; i < kLanes<F>; i++) {
          own[i] = next;
          next = search.taken.nextFree(next + 1, i < kLanes<F> - 1 ? 0 : (nThreads - 1) * kLanes<F>, end);
        }
        const Int<F> index = Lanes<F>::load(own);
        link<F>(param, args, row, rowAbove, rowBelow, min(index, Int<F>(end - 1)), index < end);
      }
    }
  }

  template <class F>
  GPUdi() static void link(Param param, const Args& args, int32_t row, const OtherRow& rowAbove, const OtherRow& rowBelow, Int<F> index,
                           Mask<F> active)
  {
    const Hit<F> hit = gather(args.search.hits, index);
    CandidateList<F> above, below;
    args.search.collect(param, hit, rowAbove, active, above);
    args.search.collect(param, hit, rowBelow, above.count > 0, below);
    const auto candidateAt = [&](const OtherRow& other, const CandidateList<F>& list, int32_t place) {
      return other.candidate(hit, args.search.hits, select(place < list.count, list[place], index));
    };

    Candidate<F> higher[kMostCandidates];
    const int32_t mostAbove = mostOfLanes(select(below.count > 0, above.count, Int<F>(0)));
    GPUnounroll() for (int32_t a = 0; a < mostAbove; a++) { higher[a] = candidateAt(rowAbove, above, a); }

    constexpr float kAnyArea = 3e38F;
    const float streakWeight = args.settings.neighboursStreakWeight * square(param.tables.rows[row].height / param.frame.clusterSize.y);
    const auto pairAt = [&](Int<F> places) {
      return Pair<F>{rowAbove.candidate(hit, args.search.hits, above.hitAt(places & (kMostCandidates - 1), places >= 0, index)),
                     rowBelow.candidate(hit, args.search.hits, below.hitAt(places >> kPlaceBits, places >= 0, index))};
    };
    F least = kAnyArea;
    Int<F> bestPlaces = -1; // the place below, above kPlaceBits of the place above
    GPUnounroll() for (int32_t b = 0; any(b < below.count); b++)
    {
      const KinkMeasure<F> measure(streakWeight, candidateAt(rowBelow, below, b));
      GPUnounroll() for (int32_t a = 0; any(a < above.count && b < below.count); a++)
      {
        const F area2 = measure.squaredArea(higher[a]);
        const Mask<F> exists = a < above.count && b < below.count, tied = exists && area2 == least;
        Mask<F> better = exists && area2 < least;
        if (any(tied)) {
          better = better || (tied && Pair<F>{higher[a], measure.below}.precedes(pairAt(bestPlaces)));
        }
        assignIf(better, least, area2), assignIf(better, bestPlaces, Int<F>(b * kMostCandidates + a));
      }
    }
    const Pair<F> best = pairAt(bestPlaces);
    const Mask<F> linked = bestPlaces >= 0 && isStraight(param, args, row, best.above, best.below);
    args.neighbours.set(index, select(linked, best.above.hit, Int<F>(kNoHit)), select(linked, best.below.hit, Int<F>(kNoHit)), active);
  }

  // The kink may come from the hits' errors, which grow with their streaks, and from the curvature.
  template <class F>
  GPUdi() static Mask<F> isStraight(Param param, const Args& args, int32_t row, const Candidate<F>& above, const Candidate<F>& below)
  {
    const float spacing = 0.5F * (param.tables.rows[row + args.round.rowStep].x - param.tables.rows[row - args.round.rowStep].x);
    const F streak = 0.5F * param.tables.rows[row].height * hypot(above.slopeY + below.slopeY, above.slopeZ + below.slopeZ);
    const F tolerance = hypot(F(sizeOf(param, args.settings.neighboursTolerance).y), args.settings.neighboursSlopeTolerance * streak);
    return hypot(above.slopeY - below.slopeY, above.slopeZ - below.slopeZ) <
           tolerance / spacing + 0.5F * param.calibration.maxCurvature * spacing;
  }
};

// A lane for each hit. A link upward stays only if the hit above has chosen this one, or another piece of its streak.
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
      const IndexRange groups = args.round.hitsOf<F>(param, args.rowStarts, stretch, iThread, nThreads);
      for (const uint32_t group : groups) {
        const Int<F> hit = lanesFrom<F>(group, groups.last), up = args.neighbours.up(hit);
        const Int<F> chosen = args.neighbours.down(select(up != kNoHit, up, hit));
        for (const int32_t i : lanesOf(up != kNoHit && chosen != hit)) {
          if (param.detector.hitsPerRow == 1 || lane(chosen, i) == kNoHit ||
              !shareStreak(param, args, args.hits[lane(hit, i)], args.hits[lane(chosen, i)], args.hits[lane(up, i)])) {
            args.neighbours.above[args.neighbours.placeOf(lane(hit, i))] = kNoHit;
          }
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

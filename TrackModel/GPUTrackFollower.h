// Follows a track from row to row and across sector borders, and takes the nearest hit in each.
// Hits raise its score and gaps lower it. The track ends where the score is highest, which leaves out stray hits beyond:
//
//   rows    x x x . x x x . . x . . . .        x a hit, . an empty row
//   score   1 2 3 2 3 4 5 4 4 4 3 3 2 1
//                       ^ the track's end
#pragma once

#include "Detector/GPUGridLookahead.h"
#include "TrackModel/GPUFollowSettings.h"
#include "TrackModel/GPUStreakPieces.h"
#include "TrackModel/GPUTrackSteps.h"

namespace gputpc::gpu {

constexpr int32_t kBlindRow = -2; // in place of a hit's index: the track passed dead pads, or between two sectors

// What the follower found on each row, for the tracks in the lanes: a hit, kNoHit or kBlindRow. It is a thread's scratch memory.
// Where streaks fall apart, a row has further places, which hold the other pieces up to the first kNoHit.
template <class F>
struct Trail {
  Span<int32_t> values;
  Int<F> rowZero;
  int32_t stride, hitsPerRow;

  GPUdi() Int<F> placeOf(Int<F> row, int32_t piece) const { return rowZero + (row * hitsPerRow + piece) * stride; }
  GPUdi() Int<F> operator[](Int<F> row) const { return gather(values, placeOf(row, 0)); }
  GPUdi() void set(Int<F> row, Int<F> hit, Mask<F> mask, int32_t piece = 0) const { scatter(values, placeOf(row, piece), hit, mask); }
  GPUdi() void endPieces(Int<F> row, int32_t nPieces, Mask<F> mask) const
  {
    if (nPieces < hitsPerRow) {
      set(row, kNoHit, mask, nPieces);
    }
  }
  GPUdi() Trail<float> ofLane(int32_t i) const { return {values, lane(rowZero, i), stride, hitsPerRow}; }

  // Calls visit(hit, gap) for the hits of one lane from `firstRow` to `lastRow`. The hit is a TrackHit, and the gap counts the empty
  // rows since the one before. It reads several rows at a time, so that the waits for memory overlap.
  template <class Visit>
  GPUdi() void forEachHit(int32_t firstRow, int32_t lastRow, const Visit& visit) const
  {
    constexpr int32_t kRowsAtATime = 4;
    for (int32_t row = firstRow, gap = 0; row <= lastRow; row += kRowsAtATime) {
      int32_t hits[kRowsAtATime];
      GPUunroll() for (int32_t i = 0; i < kRowsAtATime; i++) { hits[i] = row + i <= lastRow ? (*this)[row + i] : kBlindRow; }
      GPUunroll() for (int32_t i = 0; i < kRowsAtATime; i++)
      {
        if (hits[i] >= 0) {
          visit(hits[i], gap);
          for (int32_t piece = 1; piece < hitsPerRow && values[placeOf(row + i, piece)] >= 0; piece++) {
            visit(values[placeOf(row + i, piece)] | TrackHit<float>::kContinuesStreak, 0);
          }
        }
        gap = hits[i] >= 0 ? 0 : gap + oneIf<float>(hits[i] == kNoHit);
      }
    }
  }

  // The first row with a hit, from `row` on in a direction in which there is one.
  GPUdi() Int<F> filledRow(Int<F> row, int32_t direction) const
  {
    for (Mask<F> empty = (*this)[row] < 0; any(empty); empty = (*this)[row] < 0) {
      row += select(empty, Int<F>(direction), Int<F>(0));
    }
    return row;
  }
};

template <class F>
GPUdi() Trail<F> trailOfThread(Param param, Span<int32_t> scratch, int32_t nThreads, int32_t iBlock, int32_t iThread)
{
  return {scratch, Lanes<F>::indices() + scratchStart<F>(param.detector.mostHitsOfLeg(), nThreads, iBlock, iThread), nThreads * kLanes<F>,
          param.hitsPerRow};
}

// How far a track has got.
template <class F>
struct Progress {
  Int<F> row;
  Int<F> nHits;
  F score;

  GPUdi() void takeIf(Mask<F> mask, const Progress& other)
  {
    assignIf(mask, row, other.row), assignIf(mask, nHits, other.nHits), assignIf(mask, score, other.score);
  }
};

// Where a row's pads would see a track.
template <class F>
struct Crossing {
  Vector<F> shift; // the correction there
  Int<F> sector;
  F y; // uncorrected
  Int<F> tick;
};

// The half axes of the ellipse in which a track looks for its next hit.
template <class F>
struct Window {
  F y, z;
};

// The nearest hit, or kNoHit, with the other pieces of its streak.
template <class F>
struct Cluster {
  Int<F> index;
  Hit<F> hit; // at their centre of charge
  Int<F> nPieces;
  Mask<F> fallsApart;
};

// What a row adds to a track: a hit, kNoHit or kBlindRow.
template <class F>
struct RowResult {
  Int<F> hit;
  F score;
};

// Tracks on their way from row to row. A lane whose track has ended may start another while the others go on.
template <class F>
struct Walk {
  Track<F> track;
  Progress<F> now, best;
  Int<F> endRow, direction; // 1 is outward, and -1 inward
  Int<F> gap, takenInARow;
  Crossing<F> crossing;
  GridLookahead<F> lookahead;
  Mask<F> active;
};

template <class F>
struct Follower {
  Param param;
  const Chamber& chamber;
  const Grid& grid;
  const FollowSettings& settings;
  TakenHits takenHits; // empty where that does not matter
  int32_t maxGap;      // more empty rows end a track

  // In the lanes of `starts`, from the row of the track's last hit to `endRow` at most.
  GPUdi() void start(Walk<F>& walk, Mask<F> starts, const Track<F>& track, Int<F> row, Int<F> endRow, Int<F> direction) const
  {
    assignIf(starts, walk.track, track);
    walk.now.takeIf(starts, {row, 0, 0}), walk.best.takeIf(starts, {row, 0, 0});
    assignIf(starts, walk.endRow, endRow), assignIf(starts, walk.direction, direction);
    assignIf(starts, walk.gap, Int<F>(0)), assignIf(starts, walk.takenInARow, Int<F>(0));
    Vector<F>& shift = walk.crossing.shift;
    if (param.calibration.isCorrected) {
      const RowSurface<F> surface = surfaceAt<F>(param, row);
      assignIf(starts, shift.x, surface.xOf(track.x, track.y) - surface.row.x);
      assignIf(starts, shift.y, F(0)), assignIf(starts, shift.z, F(0));
    }
    walk.active = (walk.active && !starts) || (starts && (endRow - row) * direction > 0);
  }

  // Until all tracks have ended, or enough of them to be worth new ones, whose start costs about as much as two rows.
  GPUdi() void advance(Walk<F>& walk, const Trail<F>& trail) const
  {
    Medium<F> medium{};
    for (int32_t step = 0; any(walk.active); step++) {
      if (step % (2 * kStepsPerMedium) == 0) { // finding hits needs it less exactly than a fit
        if (step > 0 && 4 * countLanes(!walk.active) >= kLanes<F>) {
          return;
        }
        medium = mediumAt(param, chamber.maps, walk.track, followedParticle(param));
      }
      crossRow(walk, trail, medium);
    }
  }

  GPUdi() void crossRow(Walk<F>& walk, const Trail<F>& trail, const Medium<F>& medium) const
  {
    using I = Int<F>;
    Track<F>& track = walk.track;
    Progress<F>& now = walk.now;
    now.row += select(walk.active, walk.direction, I(0));
    const RowSurface<F> surface = surfaceAt<F>(param, now.row);
    const Mask<F> active = stepToRow(track, now.row, surface, medium, walk.crossing, walk.active);
    const Crossing<F>& crossing = walk.crossing;
    const Window<F> window = windowOf(track, surface);
    walk.lookahead.advance(grid, chamber.hits, cellsAfterNextRow(walk, surface, window));
    const I nearest = nearestHitIn(window, now.row, surface, crossing, active && inOneEvent(param, crossing.tick, track.time0));
    Cluster<F> cluster{nearest, gather(chamber.hits, max(nearest, I(0))), 1, false};
    const I takenWord = takenHits.words.size > 0 ? takenHits.wordOf(max(nearest, I(0))) : I(0);
    if (trail.hitsPerRow > 1) {
      addPieces(cluster, track, trail, now.row, surface, crossing);
    }
    const RowResult<F> result = takeHit(track, now.row, surface, crossing, cluster);
    const Mask<F> found = result.hit >= 0;
    trail.set(now.row, result.hit, active);

    now.nHits += select(found, cluster.nPieces, I(0));
    now.score += result.score;
    walk.best.takeIf(active && found && now.score > walk.best.score, now);
    walk.gap = select(found, I(0), walk.gap + oneIf<F>(result.hit == kNoHit));
    assignIf(found, walk.takenInARow, select(TakenHits::holds(takenWord, nearest), walk.takenInARow + 1, I(0)));
    walk.active = active && now.row != walk.endRow && walk.gap <= maxGap && walk.takenInARow < settings.followMaxTaken &&
                  walk.best.score - now.score < settings.followMaxDeficit;
  }

  // The correction is smooth, so the last row's serves to find this row's.
  GPUdi() Mask<F> stepToRow(Track<F>& track, Int<F> iRow, const RowSurface<F>& surface, const Medium<F>& medium, Crossing<F>& crossing,
                            Mask<F> active) const
  {
    const F rowX = surface.row.x + crossing.shift.x;
    const auto plane = [&] { return surface.planeOfCrossing(rowX, track.x, track.y, track.snp, medium.bend * track.qpt); };
    active = propagate(track, plane(), medium, active);
    const Mask<F> leaves = active && abs(track.y - crossing.shift.y) > surface.wedgeBorder(track.x);
    if (any(leaves)) {
      const Int<F> wedge = wedgesOf(param).beside(track.wedge, select(track.y > 0, Int<F>(1), Int<F>(-1)));
      const Mask<F> entered = enterWedge(param, track, wedge, medium, leaves);
      active = propagate(track, plane(), medium, entered) || (active && !leaves);
    }
    const RowPosition<F> at = surface.onRow({track.wedge, track.x, track.y});
    const F side = wedgesOf(param).side(track.wedge), drift = param.detector.halfLength - side * (track.z - crossing.shift.z);
    const Vector<F> shift = correctionAt(param, chamber.maps, at.sector, iRow, surface.row, at.y - crossing.shift.y, drift);
    crossing = {shift, at.sector, at.y - shift.y, tickOf(param, track.z - shift.z, side, track.time0)};
    return active && abs(track.snp) < param.settings.maxSnp;
  }

  // A cluster may lie anywhere in the middle part of its streak.
  GPUdi() F reachFor(F variance, F streak, float clusterSize) const
  {
    constexpr float kShareOfStreak = 0.4F; // a little under half, as a cluster's centre does not lie at the very end
    constexpr float kLongestStreak = 25;   // cluster sizes; it bounds the work
    const F forTrack = min(settings.followMinWindow.at(clusterSize) + settings.followWindowSigmas * sqrt(variance),
                           F(settings.followMaxWindow.at(clusterSize)));
    return forTrack + kShareOfStreak * min(abs(streak), F(kLongestStreak * clusterSize));
  }

  GPUdi() Window<F> windowOf(const Track<F>& track, const RowSurface<F>& surface) const
  {
    const Slopes<F> slopes = surface.slopesAt(track.x, track.y, slopesOf(track));
    return {reachFor(track.cov(kY, kY), surface.row.height * slopes.y, param.frame.clusterSize.y),
            reachFor(track.cov(kZ, kZ), surface.row.height * slopes.z, param.frame.clusterSize.z)};
  }

  // Roughly, along a straight line.
  GPUdi() GridWindow<F> cellsAfterNextRow(const Walk<F>& walk, const RowSurface<F>& surface, const Window<F>& window) const
  {
    const Track<F>& track = walk.track;
    const Int<F> iRow = clamp(walk.now.row + 2 * walk.direction, 0, param.detector.nRows - 1);
    const Row<F> row = rowAt(param, iRow);
    const Slopes<F> slopes = surface.slopesAt(track.x, track.y, slopesOf(track));
    const F dx = row.x - surface.row.x, y = walk.crossing.y + slopes.y * dx;
    const Int<F> tick = walk.crossing.tick - ticksIn(param, wedgesOf(param).side(track.wedge) * slopes.z * dx);
    const RowGrid<F> cells = gather(grid.rows, walk.crossing.sector * param.detector.nRows + iRow);
    return {cells, row.halfWidth, y, window.y, tick, ticksIn(param, window.z)};
  }

  GPUdi() Int<F> nearestHitIn(const Window<F>& window, Int<F> iRow, const RowSurface<F>& surface, const Crossing<F>& crossing,
                              Mask<F> active) const
  {
    Int<F> nearest = kNoHit, sector = crossing.sector;
    F y = crossing.y;
    for (int32_t pass = 0; pass < (param.hasArcs ? 2 : 1) && any(active); pass++) { // the second in the next sector
      const Int<F> sectorRow = sector * param.detector.nRows + iRow;
      assignIf(active, nearest,
               nearestHit(param, grid, chamber.hits, sectorRow, surface.row.halfWidth, y, crossing.tick, window.y, window.z, active));
      active = active && nearest < 0 && surface.reachesNextSector(y, window.y);
      sector = sectorsOf(param).beside(sector, select(y > 0, Int<F>(1), Int<F>(-1)));
      y = surface.inNextSector(y);
    }
    return nearest;
  }

  GPUdi() void addPieces(Cluster<F>& cluster, const Track<F>& track, const Trail<F>& trail, Int<F> iRow, const RowSurface<F>& surface,
                         const Crossing<F>& crossing) const
  {
    const Slopes<F> slopes = surface.slopesAt(track.x, track.y, slopesOf(track));
    const ExpectedStreak<F> streak{crossing.y, crossing.tick, surface.row.height * slopes.y,
                                   -wedgesOf(param).side(track.wedge) * surface.row.height * slopes.z,
                                   sqrt(track.cov(kY, kY) + track.cov(kZ, kZ))};
    cluster.fallsApart = coveredShare(param, surface.row, streak.lengthY, streak.lengthDrift) < 1;
    trail.endPieces(iRow, 1, cluster.index >= 0);
    for (const int32_t i : lanesOf(cluster.index >= 0 && cluster.fallsApart && cluster.hit.sector() == crossing.sector)) {
      const StreakPieces pieces = otherPiecesOf(param, grid, chamber.hits, takenHits, lane(cluster.index, i), lane(streak, i),
                                                sizeOf(param, settings.followPieceReach).y);
      Hit<float> whole = lane(cluster.hit, i);
      for (int32_t piece = 0; piece < pieces.count; piece++) {
        whole.absorb(chamber.hits[pieces.hit[piece]], true);
        trail.ofLane(i).set(lane(iRow, i), pieces.hit[piece], true, piece + 1);
      }
      trail.ofLane(i).endPieces(lane(iRow, i), pieces.count + 1, true);
      setLane(cluster.hit, i, whole);
      setLane(cluster.nPieces, i, pieces.count + 1);
    }
  }

  // Updates the track with a hit, if there is one and it is near enough.
  GPUdi() RowResult<F> takeHit(Track<F>& track, Int<F> iRow, const RowSurface<F>& surface, const Crossing<F>& crossing,
                               const Cluster<F>& cluster) const
  {
    const F sigmaY = sqrt(track.cov(kY, kY));
    const Int<F> index = cluster.index;
    const Hit<F>& hit = cluster.hit;
    const Position<F> position = shiftedPosition(param, hit, surface, track.time0, crossing.shift);
    const Vector<F> at = position.inFrameOf(param, param.hasArcs ? select(index >= 0, track.wedge, position.wedge) : position.wedge);
    const Residual<F> residual =
        residualOf(measure<F>(param, track, hit, surface, at, {false, toFloat(cluster.nPieces)}).point, positionOf(track));
    const F chi2 = residual.chi2();
    const Mask<F> taken = update(track, residual.weighted(robustWeight(param, chi2)), index >= 0 && chi2 < settings.followMaxChi2);

    Mask<F> blind = nearRowEnd(surface.row, crossing.y, sigmaY);
    if (any(!taken)) {
      blind = blind || nearDeadPad(param, chamber.maps, crossing.sector, iRow, surface.row, crossing.y);
    }
    const F missed = select(blind, F(-settings.followBlindCost), F(-settings.followGapCost));
    const Int<F> result = select(taken, index, select(blind, Int<F>(kBlindRow), Int<F>(kNoHit)));
    return {result, select(taken, scoreOf(residual, cluster), missed)};
  }

  // A piece may lie anywhere on its streak, so chance fits one easily. Its score therefore falls with the logarithm of its
  // likelihood,  chi2 + ln(det V / det V0),  where V is the residual's covariance and V0 that of a sharp one.
  GPUdi() F scoreOf(const Residual<F>& residual, const Cluster<F>& cluster) const
  {
    const F score = 1 - settings.followChi2Cost * residual.chi2();
    if (!any(cluster.fallsApart)) {
      return max(score, F(0));
    }
    const Size sharp = sizeOf(param, settings.followSharpResidual);
    const F vagueness = max(-log((residual.yy * residual.zz - square(residual.yz)) * square(sharp.y * sharp.z)), F(0));
    return max(score - select(cluster.fallsApart, settings.followChi2Cost * vagueness, F(0)), F(0)) *
           (1 + settings.followPieceScore * toFloat(cluster.nPieces - 1));
  }
};

} // namespace gputpc::gpu

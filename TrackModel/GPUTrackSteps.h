// Steps of a track through the chamber: into another sector, on to a hit, to another collision time.
#pragma once

#include "Detector/GPUClusterErrors.h"
#include "Detector/GPUMedium.h"

namespace gputpc::gpu {

// The hits of the tracks in the lanes, by row.
template <class F>
struct Slots {
  Span<int32_t> values;
  Int<F> rowZero;
  int32_t stride;

  GPUdi() Int<F> operator[](Int<F> row) const { return gather(values, rowZero + row * stride); }
  GPUdi() void set(Int<F> row, Int<F> hit, Mask<F> mask) const { scatter(values, rowZero + row * stride, hit, mask); }

  // The first row with a hit, from `row` on in a direction in which there is one.
  GPUdi() Int<F> filledRow(Int<F> row, int32_t direction) const
  {
    for (Mask<F> empty = (*this)[row] < 0; any(empty); empty = (*this)[row] < 0) {
      row += select(empty, Int<F>(direction), Int<F>(0));
    }
    return row;
  }
};

// Reads a track's hits row by row. It reads ahead, so that a filter need not wait for memory. Outside the rows there is kNoHit.
template <class F>
struct HitReader {
  Slots<F> slots;
  Int<F> firstRow, lastRow;
  int32_t direction;
  Int<F> nextRow, nextIndex;
  Int<F> index;
  Hit<F> hit;

  GPUdi() void advance(const ChamberBuffers& chamber)
  {
    index = nextIndex;
    hit = gather(chamber.hits, max(index, Int<F>(0)));
    nextRow += direction;
    nextIndex = select(nextRow >= firstRow && nextRow <= lastRow, slots[clamp(nextRow, firstRow, lastRow)], Int<F>(kNoHit));
  }
};

template <class F>
GPUdi() HitReader<F> readHits(const ChamberBuffers& chamber, const Slots<F>& slots, Int<F> firstRow, Int<F> lastRow, Int<F> fromRow,
                              int32_t direction)
{
  HitReader<F> reader{slots, firstRow, lastRow, direction, fromRow - direction, kNoHit, {}, {}};
  reader.advance(chamber);
  reader.advance(chamber);
  return reader;
}

template <class F>
GPUdi() Mask<F> enterSector(Param param, Track<F>& track, Int<F> sector, const Medium<F>& medium, Mask<F> active)
{
  const Mask<F> changes = active && sector != track.sector;
  if (!any(changes)) {
    return active;
  }
  const Turn<F> turn = turnBetween<F>(param, track.sector, sector);
  const Mask<F> turned = rotate(track, turn.cosine, turn.sine, medium.bend, changes);
  assignIf(turned, track.sector, sector);
  return turned || (active && !changes);
}

// A track at a hit, before it takes the hit in.
template <class F>
struct Encounter {
  Mask<F> reached;
  Slopes<F> slopes;
  Point<F> measured;
};

template <class F>
GPUdi() Encounter<F> moveToHit(Param param, const ChamberBuffers& chamber, Track<F>& track, const Hit<F>& hit, const Medium<F>& medium,
                               Mask<F> active)
{
  const Position<F> position = positionOf(param, chamber, hit, track.time0);
  const Mask<F> reached = propagate(track, position.x, medium, enterSector(param, track, hit.sector(), medium, active));
  const Slopes<F> slopes = slopesOf(track);
  return {reached, slopes, measure(param, track, slopes, hit, rowAt(param, hit.row()), position)};
}

template <class F>
struct Filtered {
  Mask<F> taken;
  F chi2; // times the hit's weight
};

// Moves to a hit and takes it in.
template <class F>
GPUdi() Filtered<F> filterHit(Param param, const ChamberBuffers& chamber, Track<F>& track, const Hit<F>& hit, const Medium<F>& medium,
                              Mask<F> active)
{
  const Encounter<F> encounter = moveToHit(param, chamber, track, hit, medium, active);
  const Residual<F> residual = residualOf(encounter.measured, positionOf(track));
  const F chi2 = residual.chi2(), weight = robustWeight(param, chi2);
  return {update(track, residual.weighted(weight), encounter.reached), weight * chi2};
}

// Moves a track that ends at `hit` as that hit moves when the collision time changes.
GPUdi() void changeTime0(Param param, const ChamberBuffers& chamber, Track<float>& track, const Hit<float>& hit, int32_t time0)
{
  const Position<float> before = positionOf(param, chamber, hit, track.time0), after = positionOf(param, chamber, hit, time0);
  track.x += after.x - before.x;
  track.y += after.y - before.y;
  track.z += after.z - before.z;
  track.time0 = time0;
}

} // namespace gputpc::gpu

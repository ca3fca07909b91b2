// The segments, as the stages after the selector see them.
#pragma once

#include "TrackModel/GPULinks.h"
#include "TrackModel/GPUTrackSteps.h"

namespace gputpc::gpu {

// for (int32_t row : GPUblockRows(extent)): this thread's share of a track's rows, where a block works on one track.
GPUdi() IndexRange shareOfRows(Extent extent, uint32_t thread, uint32_t threads)
{
  return {extent.firstRow + thread, extent.nHits > 0 ? extent.lastRow + 1U : 0, threads};
}
#define GPUblockRows(extent) shareOfRows(extent, get_local_id(0), get_local_size(0))

struct Segments {
  Span<Segment> records;
  Span<int32_t> slots; // [segments, rows]
  Span<uint32_t> counts;

  GPUdi() uint32_t count() const { return min<uint32_t>(counts[kSegments], records.size); }
  template <class F = float>
  GPUdi() Slots<F> slotsOf(Param param, Int<F> segment) const
  {
    return {slots, segment * param.nRows, 1};
  }
};

GPUdi() EndSketch sketchOf(Param param, const Track<float>& end, int32_t tick, Extent extent)
{
  const Turn<float> toLab{param.sectors[end.sector].cosAlpha, -param.sectors[end.sector].sinAlpha};
  const float csp = cosineOf(end.snp);
  const Position<float> at = toLab({end.x, end.y, 0}), toward = toLab({csp, end.snp, 0});
  return {at.x, at.y, toward.x, toward.y, end.tgl, sqrt(end.cov(kSnp, kSnp)) / csp, tick, extent.firstRow, extent.lastRow};
}

template <class F>
struct RowRange {
  Int<F> first, last;

  GPUdi() void set(int32_t i, Extent extent)
  {
    setLane(first, i, int32_t{extent.firstRow});
    setLane(last, i, int32_t{extent.lastRow});
  }
};

template <class F>
GPUdi() RowRange<F> rowsOf(const Segments& segments, Int<F> segment)
{
  RowRange<F> rows{};
  for (const int32_t i : lanesOf(Mask<F>(true))) {
    rows.set(i, segments.records[lane(segment, i)].extent);
  }
  return rows;
}

} // namespace gputpc::gpu

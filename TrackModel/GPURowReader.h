// Reads a track's list of hits row by row. The pieces of a streak come out as one hit, at their centre of charge.
#pragma once

#include "Detector/GPUClusterErrors.h"

namespace gputpc::gpu {

template <class F>
struct RowHit : UsedHit<F> {
  Mask<F> exists;
  Int<F> firstEntry, nEntries; // in the list
  Int<F> nBorrowed;
};

// It fetches each hit one row early, and its entry two, so that the wait for memory overlaps with the filter's arithmetic.
template <class F>
class RowReader {
 public:
  // From `entry` on, towards the list's end for a direction of 1 and towards its start for -1.
  GPUdi() RowReader(Span<const Hit<float>> hits, const HitList<F>& list, Int<F> entry, int32_t direction, bool hasPieces)
      : mHits(hits), mList(list), mEntry(entry), mDirection(direction), mHasPieces(hasPieces), mFlagsAhead(flagsAt(entry))
  {
    mEntry -= direction; // so that advancing fetches `entry` itself
    advance(true);
  }

  GPUdi() Int<F> nextEntry() const { return mEntry; }
  GPUdi() Mask<F> hasMore() const { return mEntry >= 0 && mEntry < mList.count; }

  GPUdi() RowHit<F> read(Param param, Mask<F> active)
  {
    RowHit<F> row{{mHit, rowAt(param, mHit.row()), {mFlags.isShared(), 1}}, active && hasMore(), mEntry, 1, oneIf<F>(mFlags.isBorrowed())};
    // A GPU answers reads in their order, so the row's would wait for the next hit's. This test always holds, and puts the row's first.
    const Mask<F> hasPads = kLanes<F> > 1 ? Mask<F>(true) : row.pads.halfWidth >= 0;
    for (Mask<F> more = advance(row.exists && hasPads); any(more); more = advance(more)) {
      row.hit.absorb(mHit, more);
      row.use = {row.use.isShared || (more && mFlags.isShared()), row.use.nPieces + select(more, F(1), F(0))};
      assignIf(more, row.firstEntry, min(row.firstEntry, mEntry));
      row.nEntries += oneIf<F>(more);
      row.nBorrowed += oneIf<F>(more && mFlags.isBorrowed());
    }
    return row;
  }

 private:
  GPUdi() TrackHit<F> flagsAt(Int<F> entry) const { return mList[clamp(entry, 0, mList.count - 1)]; }

  // Tells whether the next hit belongs to the same streak.
  GPUdi() Mask<F> advance(Mask<F> active)
  {
    const TrackHit<F> left = mFlags;
    mEntry += select(active, Int<F>(mDirection), Int<F>(0));
    assignIf(active, mFlags.bits, mFlagsAhead.bits);
    mHit = gather(mHits, mFlags.index());
    mFlagsAhead = flagsAt(mEntry + mDirection);
    prefetch(mHits, mFlagsAhead.index());
    return mHasPieces && active && hasMore() && (mDirection > 0 ? mFlags.continuesStreak() : left.continuesStreak());
  }

  Span<const Hit<float>> mHits;
  HitList<F> mList;
  Int<F> mEntry;
  int32_t mDirection;
  bool mHasPieces;
  TrackHit<F> mFlags{0}, mFlagsAhead;
  Hit<F> mHit;
};

} // namespace gputpc::gpu

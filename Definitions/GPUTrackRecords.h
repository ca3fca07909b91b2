// The records that pass from stage to stage: segments -> merged tracks -> the output of gputpc/records.h.
#pragma once

#include "Definitions/GPUAtomics.h"
#include "Definitions/GPUMath.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

enum Parameter { kY, kZ, kSnp, kTgl, kQpt, kParameters };

// A symmetric matrix over the five parameters: the lower triangle, row by row.
template <class F>
struct Covariance {
  static constexpr int32_t kValues = 15;
  F values[kValues];

  GPUdi() F& operator()(int32_t i, int32_t j) { return values[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i]; }
  GPUdi() F operator()(int32_t i, int32_t j) const { return values[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i]; }
};

// A helix where it crosses the plane x of a wedge's frame (Detector/GPURowShape.h), described as if the particle flew outward.
template <class F>
struct Track {
  F x, y, z;
  F snp, tgl, qpt; // sin(phi), tan(lambda), q/pT
  Covariance<F> cov;
  Int<F> wedge;
  Int<F> time0; // the collision's tick that z assumes
};

struct TrackEnds {
  Track<float> inner, outer;
};

// A direction against a plane of constant x, or against a pad row.
template <class F>
struct Slopes {
  F y, z; // dy/dx, dz/dx
};

// A position on such a plane, with its covariance.
template <class F>
struct Point {
  F y, z;
  F yy, yz, zz;
};

// An entry in a track's list of hits: the hit's index, below three flags.
template <class F>
struct TrackHit {
  static constexpr int32_t kMostHits = 1 << 29;
  static constexpr int32_t kContinuesStreak = kMostHits, kShared = 1 << 30, kBorrowed = -2 * kShared;
  Int<F> bits;

  GPUdi() Int<F> index() const { return bits & (kMostHits - 1); }
  GPUdi() Mask<F> continuesStreak() const { return (bits & kContinuesStreak) != 0; } // it lies in the row of the entry before it
  GPUdi() Mask<F> isShared() const { return (bits & kShared) != 0; }                 // it is on several tracks
  GPUdi() Mask<F> isBorrowed() const { return bits < 0; }                            // a longer track owns it
};

// A stretch of a pool of such entries.
struct HitRange {
  int32_t first, count;
};

// The hits of the tracks in the lanes, from the inside out. A list may hold several hits of one row.
template <class F>
struct HitList {
  Span<const int32_t> pool;
  Int<F> first, count;

  GPUdi() TrackHit<F> operator[](Int<F> i) const { return {gather(pool, first + i)}; }
  GPUdi() void setLaneTo(int32_t i, HitRange range) { setLane(first, i, range.first), setLane(count, i, range.count); }
};

// A piece of a track that the sector tracker has found. It has a hit in its first row and in its last.
struct Segment {
  int16_t firstRow, lastRow;
  int32_t nHits;
  uint32_t tag; // a hash of its content, which breaks ties
};

// What the sector tracker hands on. The order of the lists in the pool is that of the atomics, and nothing depends on it.
struct Segments {
  Span<const Segment> records;
  Span<const int32_t> firstHit, pool;
  Span<const uint32_t> counter;

  GPUdi() uint32_t count() const { return itemsIn(records, counter[0]); }
  GPUdi() HitRange rangeOf(int32_t segment) const { return {firstHit[segment], records[segment].nHits}; }
  GPUdi() HitList<float> hitsOf(int32_t segment) const { return {pool, firstHit[segment], records[segment].nHits}; }
};

// Linked segments with the hits that extrapolation added. It has the index of its innermost segment.
struct MergedTrack {
  HitRange hits; // none: there is no such track
  uint32_t tag;
  int32_t crossesElectrode;
  int32_t time0; // only if it does
};

// What the merger hands on.
struct MergedTracks {
  Span<const MergedTrack> records;
  Span<const int32_t> pool;
  Span<const uint32_t> counter;

  GPUdi() uint32_t count() const { return itemsIn(records, counter[0]); }
};

// Tracks of the output, with the indices of their clusters.
struct FittedTracks {
  Span<const gputpc_track> tracks;
  Span<const gputpc_track_extras> extras;
  Span<const uint32_t> clusters;
  Span<const uint32_t> trackCounter, clusterCounter;
  Span<const uint32_t> dEdxHistogram; // of Refit/GPUTPCIdentity.h; empty without dE/dx
};

} // namespace gputpc::gpu

// The records that flow from stage to stage: seeds -> tracklets -> segments -> legs.
// Their hits stand apart in "slots", one for each pad row, which hold a hit's index, kNoHit or kBlindRow.
#pragma once

#include "Definitions/GPUMath.h"
#include "Definitions/GPUParam.h"

namespace gputpc::gpu {

enum Parameter { kY, kZ, kSnp, kTgl, kQpt, kParameters };

// A symmetric matrix over the five parameters: the lower triangle, row by row.
template <class F>
struct Covariance {
  F values[15];

  GPUdi() F& operator()(int32_t i, int32_t j) { return values[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i]; }
  GPUdi() F operator()(int32_t i, int32_t j) const { return values[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i]; }
};

// A helix where it crosses the plane x of a sector's frame. It is always described as if the particle flew outward.
template <class F>
struct Track {
  F x, y, z;
  F snp, tgl, qpt;
  Covariance<F> cov;
  Int<F> sector;
  Int<F> time0; // the collision's tick that z assumes
};

// Three hits of a chain of neighbours, from the inside out.
struct Seed {
  int32_t first, middle, last;
};

// The stretch of rows on which a track has hits. There is one in the first row and one in the last.
struct Extent {
  int16_t firstRow, lastRow;
  int32_t nHits; // 0: there is no such track
};

// What following a seed gave.
struct Tracklet {
  Extent extent;
  uint32_t weight; // the heaviest tracklet through a hit owns it
  float qpt;
};

// A piece of a tracklet that passed the selector. Merging gathers a track in its innermost segment.
struct Segment {
  Extent extent;
  int32_t crossesElectrode;
  int32_t time0; // only if it does
};

struct SegmentEnds {
  Track<float> inner, outer;
};

// Enough of a segment's end to tell whether it may meet another.
struct alignas(16) EndSketch {
  float x, y, towardX, towardY; // lab frame
  float tgl, angleError;
  int32_t tick;
  int16_t firstRow, lastRow; // of the segment
};

GPUdi() bool risesOutward(GPUglobalref() const SegmentEnds& ends) { return ends.inner.tgl + ends.outer.tgl > 0; }

// Mutual best matching: each item chooses the best one to go on with, and each takes the best of those that chose it.
struct Link {
  uint32_t choice; // 1 + the chosen item, or 0
  uint32_t offer;  // the highest rank among the items that chose this one, or 0
  int32_t time0;   // that the choice implies, if it lies across the electrode
};

// A fitted track that runs one way through the rows. Segment s gives leg 2 s and, beyond a kink, leg 2 s + 1.
struct Leg {
  Extent extent;
  uint32_t flags; // GPUTPC_TRACK_*
  float chi2, dEdx;
  int32_t firstTick, lastTick;
};

// Where a leg turns round in radius, if it does so in the gas.
struct Apex {
  float x, y; // lab frame
  int32_t tick;
  float curvature, tgl;
  float path; // from the leg's end; negative if there is no such place
};

// Where a leg goes in the output.
struct LegPlace {
  int32_t head;        // the leg that stands for its track
  uint32_t firstHit;   // within that track
  int32_t inward;      // the particle flew along it towards the beam
  int32_t first, last; // of a head: the track's legs in flight order
};

// Counts stay on the device. They tell how much room was needed, and may exceed a buffer's size.
enum Count {
  kSeedsBefore, // one for each round, and one more
  kSeeds = kSeedsBefore + kMostSeedingRounds + 1,
  kTrackletSlots,
  kSegments,
  kKinkLegs,
  kTracks,
  kTrackHits,
  kCounts
};

} // namespace gputpc::gpu

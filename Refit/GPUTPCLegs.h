// A leg is a stretch of a track that crosses the rows one way and fits one helix. A looper has several.
#pragma once

#include "Definitions/GPUTrackRecords.h"

namespace gputpc::gpu {

// A merged track has two places for legs. It uses the second only if it is cut at a kink.
struct LegIndex {
  static constexpr int32_t kPerTrack = 2;

  GPUdi() static int32_t firstOf(int32_t track) { return kPerTrack * track; }
  GPUdi() static int32_t beyondKinkOf(int32_t track) { return kPerTrack * track + 1; }
  GPUdi() static int32_t trackOf(int32_t leg) { return leg / kPerTrack; }
};

template <class F>
struct Ionisation {
  F dEdx, error;
  Int<F> samples;
};

struct Leg {
  HitRange hits;       // in the merged tracks' pool, with rejected ones between them
  int32_t nKept, nOwn; // the second without the borrowed ones
  uint32_t flags;      // GPUTPC_TRACK_*; 0 where there is no leg
  uint32_t tag;
  float chi2;
  int32_t ndf;
  Ionisation<float> dEdx;
  float time0Error; // as a drift length
  int32_t innerTick, outerTick;
};

// The entries of the pool that a fit has rejected. The parts of a kinked track are judged anew.
struct Rejections {
  Bitmap inWholeTracks, inKinkParts;

  GPUdi() Bitmap forLegWith(uint32_t flags) const { return (flags & GPUTPC_TRACK_KINK) != 0 ? inKinkParts : inWholeTracks; }
};

struct Legs {
  Span<Leg> records;
  Span<TrackEnds> ends;
  Span<const uint32_t> trackCounter;

  GPUdi() uint32_t count() const { return LegIndex::kPerTrack * min<uint32_t>(trackCounter[0], records.size / LegIndex::kPerTrack); }
  GPUdi() bool risesOutward(int32_t leg) const { return ends[leg].outer.z > ends[leg].inner.z; }
};

} // namespace gputpc::gpu

// Every buffer of the chain, and its place in the arenas.
#pragma once

#include <array>
#include <string_view>

#include "Base/GPUReconstruction.h"
#include "Chain/GPUKernels.h"

namespace gputpc::gpu {

// The buffers whose need shows only while a frame is processed.
struct GrowingBuffer {
  std::string_view name;
  Count count;
  double perCluster; // the first guess
};
inline constexpr std::array kGrowingBuffers{GrowingBuffer{"seeds", kSeeds, 1. / 24}, GrowingBuffer{"trackletSlots", kTrackletSlots, 1.5},
                                            GrowingBuffer{"segments", kSegments, 1. / 56}, GrowingBuffer{"tracks", kTracks, 1. / 64},
                                            GrowingBuffer{"trackHits", kTrackHits, 1}};

// All that decides the layout, beside the detector and the calibration.
struct Capacities {
  uint32_t clusters = 0;
  bool nativeClusters = true;
  bool refitOnly = false; // leaves out the buffers that find tracks
  std::array<uint32_t, kCounts> of{};

  bool operator==(const Capacities&) const = default;
};

// What lasts as long as a calibration.
struct ConstantBuffers {
  Span<GPUParam> param;
  Span<uint32_t> rowStarts;
  Span<Shift<float>> correction;
  Span<uint8_t> deadPads;
};

// The buffers of one group live together. The segments take the place of the input, and the groups from `seeding` on follow each other in
// the same memory.
struct FrameBuffers {
  GridBuffers grid;
  Span<uint32_t> owners;
  Segments segments;
  Span<BinPlace> binPlaces;
  Span<int32_t> binItems;
  Span<uint32_t> endBinStarts, lengthBinStarts;

  struct {
    Span<gputpc_cluster> clusters;
    Span<gputpc_space_point> points;
  } input;
  struct {
    Neighbours neighbours;
    StartHits starts;
    Span<Seed> seeds;
    Tracklets tracklets;
    Span<uint32_t> firstSegment;
    Span<int32_t> scratch;
  } seeding;
  struct {
    Span<SegmentEnds> ends;
    Span<EndSketch> sketches;
    Span<Link> links;
    Span<Extent> extended;
    Span<uint32_t> nShared;
  } merging;
  struct {
    Span<Leg> legs;
    Span<SegmentEnds> ends;
    Span<int32_t> kinkLegs;
    Span<float> scratch;
    Span<Apex> apexes;
    Span<Link> links;
    Span<LegPlace> places;
    Span<uint32_t> tracksBefore, hitsBefore;
    Span<gputpc_track> tracks;
    Span<uint32_t> clusters;
  } fit;
};

enum Arena : uint32_t { kConstantArena, kHitArena, kSegmentArena, kStageArena };

// Hands out spans, one after the other. Without bases it only measures.
class ArenaCursor {
 public:
  using Bases = std::array<std::byte*, GPUReconstruction::kArenas>;
  using Sizes = std::array<size_t, GPUReconstruction::kArenas>;

  explicit ArenaCursor(const Bases& bases = {}) : mBases(bases) {}

  template <class T>
  void place(Span<T>& span, Arena arena, size_t count)
  {
    constexpr size_t kAlignment = 256;
    span = {mBases[arena] == nullptr ? nullptr : reinterpret_cast<T*>(mBases[arena] + mNext[arena]), static_cast<uint32_t>(count), arena};
    mNext[arena] += (count * sizeof(T) / kAlignment + 1) * kAlignment;
    mSizes[arena] = std::max(mSizes[arena], mNext[arena]);
  }
  void rewind(Arena arena) { mNext[arena] = 0; }
  const Sizes& sizes() const { return mSizes; }

 private:
  Bases mBases;
  Sizes mNext{}, mSizes{};
};

FrameBuffers layOutFrame(ArenaCursor& cursor, const GPUReconstruction& rec, const GPUParam& param, const Capacities& capacities);

} // namespace gputpc::gpu

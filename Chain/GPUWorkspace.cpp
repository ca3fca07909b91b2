#include "Chain/GPUWorkspace.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace gputpc::gpu {
namespace {

constexpr uint32_t kFewestClusters = 1 << 16, kManyClusters = 1 << 21;

// Indices are signed 32-bit numbers, and a leg's must fit into a rank.
bool isIndexable(const GPUParam& param, const Capacities& capacities)
{
  const uint64_t segments = capacities.of[kSegments];
  return capacities.refitOnly ||
         (2 * segments <= (1U << kRankIndexBits) && segments * param.nRows <= INT32_MAX && capacities.of[kTrackletSlots] <= INT32_MAX);
}

Capacities firstGuess(uint32_t clusters, bool nativeClusters)
{
  Capacities capacities{.clusters = clusters, .nativeClusters = nativeClusters};
  for (const GrowingBuffer& buffer : kGrowingBuffers) {
    capacities.of[buffer.count] = static_cast<uint32_t>(buffer.perCluster * clusters) + 1;
  }
  return capacities;
}

} // namespace

Workspace::Workspace(GPUReconstruction& rec, size_t memoryLimit)
    : mRec(rec), mLimit(memoryLimit > 0 ? memoryLimit : rec.device().memoryBytes)
{
}

void Workspace::loadCalibration(const GPUParam& param, const Calibration& calibration)
{
  const std::vector<float>& shifts = calibration.correction.shifts;
  std::vector<Shift<float>> knots(shifts.size() / 3);
  for (size_t i = 0; i < knots.size(); i++) {
    knots[i] = {shifts[3 * i], shifts[3 * i + 1], shifts[3 * i + 2], 0};
  }
  const auto layOut = [&](ArenaCursor cursor) {
    cursor.place(mConstants.param, kConstantArena, 1);
    cursor.place(mConstants.rowStarts, kConstantArena, 2 * param.sectorsPerSide * param.nRows + 1);
    cursor.place(mConstants.correction, kConstantArena, knots.size());
    cursor.place(mConstants.deadPads, kConstantArena, calibration.deadPads.size());
    return cursor.sizes()[kConstantArena];
  };
  mCapacities.reset();
  const size_t bytes = layOut(ArenaCursor());
  requireRoom(bytes, "the calibration");
  if (bytes != mSizes[kConstantArena]) {
    for (const Arena arena : {kHitArena, kSegmentArena, kStageArena}) {
      resize(arena, 0);
    }
    resize(kConstantArena, bytes);
  }
  layOut(ArenaCursor(mBases));
  mRec.copyToDevice(mConstants.correction, knots.data(), knots.size());
  mRec.copyToDevice(mConstants.deadPads, calibration.deadPads.data(), calibration.deadPads.size());
  mRec.synchronize();
  mRec.useParam(mConstants.param);
}

// Room to spare lets the next frames replay the same launches. Far too much would make them slow.
Capacities Workspace::capacitiesFor(const GPUParam& param, uint32_t nClusters, bool nativeClusters) const
{
  if (mCapacities && !mCapacities->refitOnly && mCapacities->nativeClusters == nativeClusters && nClusters <= mCapacities->clusters &&
      mCapacities->clusters / 4 <= std::max(nClusters, kFewestClusters)) {
    return *mCapacities;
  }
  const Capacities roomy = firstGuess(
      nClusters < kManyClusters ? std::bit_ceil(std::max(nClusters, kFewestClusters)) : nClusters + nClusters / 64, nativeClusters);
  return fits(param, roomy) ? roomy : firstGuess(nClusters, nativeClusters);
}

bool Workspace::fits(const GPUParam& param, const Capacities& capacities) const
{
  ArenaCursor cursor;
  layOutFrame(cursor, mRec, param, capacities);
  return isIndexable(param, capacities) && bytesFor(cursor.sizes()) <= mLimit;
}

const FrameBuffers& Workspace::reserve(const GPUParam& param, const Capacities& capacities)
{
  if (mCapacities == capacities) {
    return mBuffers;
  }
  ArenaCursor measure;
  layOutFrame(measure, mRec, param, capacities);
  ArenaCursor::Sizes sizes = measure.sizes(), kept = sizes;
  if (!isIndexable(param, capacities)) {
    throw NotEnoughMemory(fmt::format("{} clusters are too many for one piece: a continuous frame can be cut with sliceBins", param.nHits));
  }
  requireRoom(bytesFor(sizes), fmt::format("{} clusters", param.nHits));

  // An arena that is large enough stays, and all that go are freed before any is allocated.
  mCapacities.reset();
  std::ranges::transform(sizes, mSizes, kept.begin(), [](size_t a, size_t b) { return std::max(a, b); });
  sizes = bytesFor(kept) <= mLimit ? kept : sizes;
  for (const bool allocate : {false, true}) {
    for (const Arena arena : {kHitArena, kSegmentArena, kStageArena}) {
      if (sizes[arena] != mSizes[arena]) {
        resize(arena, allocate ? sizes[arena] : 0);
      }
    }
  }
  ArenaCursor cursor(mBases);
  mBuffers = layOutFrame(cursor, mRec, param, capacities);
  mCapacities = capacities;
  mLayoutKey++;
  return mBuffers;
}

size_t Workspace::bytesFor(const ArenaCursor::Sizes& sizes) const
{
  return mSizes[kConstantArena] + sizes[kHitArena] + sizes[kSegmentArena] + sizes[kStageArena];
}

void Workspace::requireRoom(size_t bytes, std::string_view purpose) const
{
  if (bytes > mLimit) {
    throw NotEnoughMemory(fmt::format("not enough memory: {} bytes are needed for {}, but the limit is {}", bytes, purpose, mLimit));
  }
}

void Workspace::resize(Arena arena, size_t bytes)
{
  mSizes[arena] = 0;
  try {
    mBases[arena] = mRec.resizeArena(arena, bytes);
  } catch (const Error& error) {
    throw NotEnoughMemory(error.what());
  }
  mSizes[arena] = bytes;
}

bool growTo(Capacities& capacities, std::span<const uint32_t> counts)
{
  bool grown = false;
  for (const GrowingBuffer& buffer : kGrowingBuffers) {
    if (const uint32_t need = counts[buffer.count]; need > capacities.of[buffer.count]) {
      capacities.of[buffer.count] = need + need / 16;
      grown = true;
    }
  }
  return grown;
}

} // namespace gputpc::gpu

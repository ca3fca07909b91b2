// The order of the kernels. Nothing here waits for the device, so a frame of one part can be replayed as a graph.
#pragma once

#include "Chain/GPUBuffers.h"
#include "Chain/GPUChainTracking.h"

namespace gputpc::gpu {

using StageObserver = std::function<void(const StageBuffer&)>;

class Stages {
 public:
  Stages(GPUReconstruction& rec, const GPUParam& param, const ConstantBuffers& constants, const FrameBuffers& buffers,
         const StageObserver& observer);

  void findTracks();
  void convert(int32_t part);
  void refit(uint32_t nTracks, const RefitOptions& options);

 private:
  void seedAndFollow(int32_t round);
  void selectSegments();
  void mergeSegments();
  Bins removeClones(); // gives the other tracks, by length
  void fitTracks(const Bins& byLength);
  void joinLegs();
  void writeTracks();

  uint32_t hitsUpTo(int32_t part) const { return mParam.parts[part].firstHit + mParam.parts[part].nHits; }
  // Runs `enlist`, a kernel that puts items into the bins, and lists them.
  void sortIntoBins(const Bins& bins, const std::function<void()>& enlist);
  // Shows the first `count` elements, or with a Count as many as the device has counted, times `each`.
  template <class T>
  void show(std::string_view stage, std::string_view name, Span<T> buffer, uint32_t count);
  template <class T>
  void show(std::string_view stage, std::string_view name, Span<T> buffer, Count count, uint32_t each = 1);
  // Where a stage leaves parts of a buffer unwritten, an observer must not see what was there before.
  template <class T>
  void clearForObserver(Span<T> buffer);

  GPUReconstruction& mRec;
  const GPUParam& mParam;
  const ConstantBuffers& mConstants;
  const FrameBuffers& mBuffers;
  const StageObserver& mObserver;
  ChamberBuffers mChamber;
  LaunchGrid mHits, mSeeds, mSegments, mLegs;
};

} // namespace gputpc::gpu

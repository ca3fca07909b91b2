// The device memory of one chain, within a limit. There is an arena for each lifetime: the tracker's, the detector's,
// the calibration's and the frames'.
#pragma once

#include "Base/GPUScheduleRunner.h"
#include "Detector/GPUChamber.h"
#include "gputpc/Detector.h"
#include "gputpc/Error.h"

namespace gputpc::gpu {

class NotEnoughMemory : public Error {
 public:
  using Error::Error;
};

class Workspace {
 public:
  // `memoryLimit` is in bytes; 0 stands for all that the device has.
  Workspace(GPUReconstruction& rec, size_t memoryLimit);

  size_t limit() const { return mLimit; }
  // Throws NotEnoughMemory if the maps would exceed the limit, and changes nothing.
  void requireRoomForMaps(const Detector& detector, const Calibration& calibration) const;

  // Each waits for its upload. A map of the same size stays in its place, so that graphs remain valid.
  void loadDetector(const GPUParam& param, const FieldMap& field);
  void loadCalibration(const DetectorParam& detector, const Calibration& calibration);
  // For kernels that need no detector: each launch still names a GPUParam.
  void provideParam();
  const Maps& maps() const { return mMaps; }
  // Queues the upload of all parts of `param` but the detector's.
  void sendFrameParam(const GPUParam& param);

  // With the maps.
  size_t bytesFor(const Schedule& schedule) const;
  bool fits(const Schedule& schedule) const;
  // For a schedule that fits. It throws NotEnoughMemory if the device refuses, and stays usable.
  // One that borrows cannot have a larger arena. It throws then too, and the next schedule that borrows nothing makes that room.
  ScheduleRunner place(const Schedule& schedule);
  // Changes whenever a runner or a schedule from before may have become invalid.
  uint64_t layout() const { return mLayout; }

 private:
  enum Arena : uint32_t { kParamArena, kFieldArena, kCalibrationArena, kFrameArena };

  size_t bytesBesideFrames() const;
  MemoryPlan planOf(const Schedule& schedule) const;
  std::byte* resize(Arena arena, size_t bytes);

  GPUReconstruction& mRec;
  size_t mLimit;
  std::array<std::span<std::byte>, GPUReconstruction::kArenas> mArenas{};
  Maps mMaps{};
  size_t mWantedBytes = 0; // for the frames
  uint64_t mLayout = 0, mRunners = 0;
};

} // namespace gputpc::gpu

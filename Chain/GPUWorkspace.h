// The device memory of one chain: the calibration, and buffers that are kept from frame to frame and grown on demand.
#pragma once

#include <optional>

#include "Chain/GPUBuffers.h"
#include "gputpc/Detector.h"
#include "gputpc/Error.h"

namespace gputpc::gpu {

class NotEnoughMemory : public Error {
 public:
  using Error::Error;
};

class Workspace {
 public:
  Workspace(GPUReconstruction& rec, size_t memoryLimit);

  void loadCalibration(const GPUParam& param, const Calibration& calibration);
  const ConstantBuffers& constants() const { return mConstants; }

  // The present capacities if they suit such a frame, else a first guess.
  Capacities capacitiesFor(const GPUParam& param, uint32_t nClusters, bool nativeClusters) const;
  bool fits(const GPUParam& param, const Capacities& capacities) const;
  // Throws NotEnoughMemory, and stays usable.
  const FrameBuffers& reserve(const GPUParam& param, const Capacities& capacities);
  // Changes whenever a buffer moves.
  uint64_t layoutKey() const { return mLayoutKey; }

 private:
  size_t bytesFor(const ArenaCursor::Sizes& sizes) const;
  void requireRoom(size_t bytes, std::string_view purpose) const;
  void resize(Arena arena, size_t bytes);

  GPUReconstruction& mRec;
  size_t mLimit;
  ArenaCursor::Bases mBases{};
  ArenaCursor::Sizes mSizes{};
  ConstantBuffers mConstants{};
  std::optional<Capacities> mCapacities;
  FrameBuffers mBuffers{};
  uint64_t mLayoutKey = 0;
};

// Makes room for what was counted. Returns whether any buffer was too small.
bool growTo(Capacities& capacities, std::span<const uint32_t> counts);

} // namespace gputpc::gpu

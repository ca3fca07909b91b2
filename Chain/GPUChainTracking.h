// The chain from clusters to tracks: owns the buffers and runs the stages in order.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "Base/GPUReconstruction.h"
#include "Definitions/GPUSettings.h"
#include "gputpc/Detector.h"
#include "gputpc/records.h"

namespace gputpc::gpu {

// One event or frame in the caller's memory, already checked. Either native clusters or space points.
struct TrackingInput {
  std::span<const gputpc_cluster> clusters;
  std::span<const uint32_t> clustersInRow; // [sectors, rows]
  std::span<const gputpc_space_point> points;
  float largestAbsZ = 0; // of the points
};

// In host memory, which the chain uses again once nobody holds `storage`.
struct TrackingOutput {
  std::span<const gputpc_track> tracks;
  std::span<const uint32_t> hits;
  uint32_t sliceBins = 0; // the length of the time slices; 0 if the frame was processed whole
  std::shared_ptr<const void> storage;
};

struct RefitOptions {
  bool trackParCov = false; // the general track class, in place of the fit's own model
  bool outward = false;     // renews the outer parameters in place of the inner ones
  bool resetCovariance = true;
};

// A stage's result, copied to the host. Its bytes are the same on every back end.
struct StageBuffer {
  std::string_view stage, name;
  size_t elementBytes;
  std::span<const std::byte> bytes;
};

class GPUChainTracking {
 public:
  // `memoryLimit` is in bytes of device memory; 0 stands for all that the device has.
  GPUChainTracking(GPUReconstruction& rec, const GPUSettings& settings, size_t memoryLimit);
  ~GPUChainTracking();
  GPUChainTracking(const GPUChainTracking&) = delete;
  GPUChainTracking& operator=(const GPUChainTracking&) = delete;

  // Both must have been checked. Call it before the first frame, and again whenever either changes.
  void configure(const Detector& detector, const Calibration& calibration);

  TrackingOutput process(const TrackingInput& input);

  // Fits `tracks` again from their clusters in `input`, with today's calibration. They may be this chain's own output.
  TrackingOutput refit(const TrackingInput& input, std::span<const gputpc_track> tracks, std::span<const uint32_t> hits,
                       const RefitOptions& options);

  // Shows every stage's buffers to `observer`, which slows the chain down. An empty function ends that.
  void observeStages(std::function<void(const StageBuffer&)> observer);

  // For tests: the buffers that grow on demand, and a way to start one of them too small.
  static std::vector<std::string> growingBuffers();
  void setCapacity(std::string_view buffer, uint32_t elements);

 private:
  struct State;
  std::unique_ptr<State> mState;
};

} // namespace gputpc::gpu

// The host's part of the conversion: clusters -> hits in a grid.
#pragma once

#include "Base/GPUSchedule.h"
#include "SectorTracker/GPUTPCConvertKernel.h"

namespace gputpc::gpu {

class Conversion {
 public:
  // Declares the buffers, as outputs of the present stage.
  Conversion(Schedule& schedule, const DetectorParam& detector, const ClusterInput& input);

  // `own` has the native clusters of these sectors alone, or is empty if the input has them.
  void queue(SectorRange sectors, Span<const gputpc_cluster> own) const;
  const SortedHits& hits() const { return mHits; }

 private:
  Schedule& mSchedule;
  int32_t mRows;
  ClusterInput mInput;
  Span<const int32_t> mByRow{};
  GridOutput mOutput;
  SortedHits mHits{};
};

// A stage of its own, for a refit: a hit for each of the listed clusters. With `isPicked`, `input` holds only those.
Chamber queueListConversion(Schedule& schedule, const ClusterInput& input, Span<const uint32_t> listed, bool isPicked);

} // namespace gputpc::gpu

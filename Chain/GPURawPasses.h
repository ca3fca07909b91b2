// The work on a frame's raw data. Where the memory allows, one run goes from there to the tracks, and the clusters stay on the device.
#pragma once

#include "Chain/GPUFrameData.h"
#include "Chain/GPUResultBlocks.h"
#include "Chain/GPUStages.h"
#include "Chain/GPUWorkspace.h"

namespace gputpc::gpu {

class RawPasses {
 public:
  // `param` is in pinned memory, and must describe the frame before each call.
  RawPasses(GPUReconstruction& rec, Workspace& workspace, const GPUSettings& settings, GPUParam& param, const StageObserver& observer)
      : mRec(rec), mWorkspace(workspace), mSettings(settings), mParam(param), mObserver(observer)
  {
  }

  // Throws NotEnoughMemory unless the whole frame fits.
  TrackingOutput findTracks(const SortedRawData& raw);
  // In as many runs of sectors as the memory demands. The output has no tracks.
  TrackingOutput findClusters(const SortedRawData& raw);
  // By row, time and pad.
  std::vector<gputpc_digit> decode(const SortedRawData& raw, int32_t sector);

 private:
  Stages stages() const { return {mRec, mSettings, mParam.detector, mWorkspace.maps()}; }
  size_t mostImageBytes() const;
  Capacities likelyCapacities(double samples) const;
  ScheduleRunner place(const Schedule& schedule);
  TrackingOutput run(const SortedRawData& raw, SectorRange sectors, bool tracks);

  GPUReconstruction& mRec;
  Workspace& mWorkspace;
  const GPUSettings& mSettings;
  GPUParam& mParam;
  const StageObserver& mObserver;
  ResultBlocks mBlocks;
  std::array<uint32_t, Schedule::kMostCounters> mCounters{};
  Capacities mLastCapacities; // that sufficed for so many samples
  double mLastSamples = 0;
};

} // namespace gputpc::gpu

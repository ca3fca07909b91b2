// All settings together. Each folder declares its own, in the form of Definitions/GPUSettings.h.
#pragma once

#include "Clusterizer/GPUClusterizerSettings.h"
#include "Compression/GPUCompressionSettings.h"
#include "Detector/GPUModelSettings.h"
#include "Merger/GPUMergerSettings.h"
#include "Refit/GPUFitSettings.h"
#include "SectorTracker/GPUSectorTrackerSettings.h"
#include "TrackModel/GPUFollowSettings.h"
#include "Vertexer/GPUVertexSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_CHAIN_SETTINGS(PLAIN, SCALED) \
  PLAIN(int32_t, atBeam, 0, 0, 1, "", "Carry the tracks to the beam line, find the collisions, and give each track its collision's time") \
  PLAIN(int32_t, vertexTimes, 0, 0, 1, "", "Give each track its collision's time, as atBeam does, but without the further output") \
  PLAIN(int32_t, residuals, 0, 0, 1, "", "Give each hit's residual and corrected position") \
  PLAIN(int32_t, clustersOnly, 0, 0, 1, "", "Find the clusters in raw data, and no tracks") \
  PLAIN(int32_t, sliceBins, 0, 0, 20000000, "time bins", "Process continuous frames in slices of this length; 0: only where memory demands it")

#define GPUTPC_ALL_SETTINGS(PLAIN, SCALED) \
  GPUTPC_CHAIN_SETTINGS(PLAIN, SCALED) \
  GPUTPC_MODEL_SETTINGS(PLAIN, SCALED) \
  GPUTPC_CLUSTERIZER_SETTINGS(PLAIN, SCALED) \
  GPUTPC_SECTOR_TRACKER_SETTINGS(PLAIN, SCALED) \
  GPUTPC_FOLLOW_SETTINGS(PLAIN, SCALED) \
  GPUTPC_MERGER_SETTINGS(PLAIN, SCALED) \
  GPUTPC_FIT_SETTINGS(PLAIN, SCALED) \
  GPUTPC_VERTEX_SETTINGS(PLAIN, SCALED) \
  GPUTPC_COMPRESSION_SETTINGS(PLAIN, SCALED)
// clang-format on

struct GPUSettings : ModelSettings,
                     ClusterizerSettings,
                     SectorTrackerSettings,
                     FollowSettings,
                     MergerSettings,
                     FitSettings,
                     VertexSettings,
                     CompressionSettings {
  GPUTPC_MEMBERS(GPUTPC_CHAIN_SETTINGS)
};

inline bool findsVertices(const GPUSettings& settings) { return settings.atBeam != 0 || settings.vertexTimes != 0; }

} // namespace gputpc::gpu

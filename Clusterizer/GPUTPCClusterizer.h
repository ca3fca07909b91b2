// The stage from raw data to clusters. For each piece of the frame:
//
//   decode -> find the peaks -> join those of one track -> share the charge among them -> make the clusters
#pragma once

#include "Clusterizer/GPUClusterizerSettings.h"
#include "Clusterizer/GPUTPCDecoding.h"
#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

// What one run of the clusterizer does.
struct ClusterTask {
  const SortedRawData& raw;
  SectorRange sectors;
  Piece largest;
};

struct FoundClusters {
  Span<const gputpc_cluster> clusters; // as many as the schedule has room for. They are delivered as they are found
  Span<const uint32_t> rowStarts;      // of the task's sectors, and their end
  Span<const uint32_t> counter;
};

// The data of some sectors is uploaded while it works on those before.
FoundClusters queueClusterizer(Schedule& schedule, const ClusterizerSettings& settings, const Maps& maps, const ClusterTask& task);

} // namespace gputpc::gpu

// The host's part of the clusterizer: pages or digits -> an image of the pads -> clusters.
#pragma once

#include <span>
#include <vector>

#include "Base/GPUSchedule.h"
#include "Clusterizer/GPUClusterizerSettings.h"
#include "Clusterizer/GPUPadImage.h"
#include "Detector/GPUChamber.h"

namespace gputpc::gpu {

// A frame's digits or pages in the host's memory, in the order of the sectors. All must stay there until the run has ended.
struct SortedRawData {
  std::span<const gputpc_digit> digits;
  std::vector<size_t> digitStarts; // of the sectors, and their end
  std::span<const uint8_t> pages, cabling;
  std::vector<uint32_t> pageStarts; // of the endpoints, and their end
  uint32_t firstOrbit = 0;
  int32_t timeBins = 0;
  std::vector<RowLayout> rows;

  // For pages, an estimate.
  double samplesIn(SectorRange sectors) const;
  size_t imageBytesPerBin() const;
};

// What one run of the clusterizer does.
struct ClusterTask {
  const SortedRawData& raw;
  SectorRange sectors;
  size_t mostImageBytes;
};

struct FoundClusters {
  Span<const gputpc_cluster> clusters; // as many as the schedule has room for
  Span<const uint32_t> rowStarts;      // of the task's sectors, and their end
  Span<const uint32_t> counter;
};

// The omission that counts digits on a pad and time bin that has one already.
inline constexpr const char* kRepeatedDigits = "repeatedDigits";

// This schedule uploads the data itself, one piece while it works on another, so it serves only one frame.
FoundClusters queueClusterizer(Schedule& schedule, const ClusterizerSettings& settings, const Maps& maps, const ClusterTask& task);

// Only the image of one piece, as a result.
Span<const uint32_t> queueDecoding(Schedule& schedule, const SortedRawData& raw, Piece piece);

} // namespace gputpc::gpu

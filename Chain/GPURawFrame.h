// Brings a frame's raw data into the order that the clusterizer needs.
#pragma once

#include "Clusterizer/GPUTPCDecoding.h"
#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"

namespace gputpc::gpu {

// It may view a copy that it owns, so it stays where it is.
class RawFrame : public SortedRawData {
 public:
  // All three have been checked.
  RawFrame(const RawData& raw, const Detector& detector, const Calibration& calibration);
  RawFrame(const RawFrame&) = delete;
  RawFrame& operator=(const RawFrame&) = delete;

 private:
  void sortDigits(size_t nSectors);
  void layOutRows(const Detector& detector);
  void placeChannels(std::span<const uint8_t> cabling);
  uint32_t voteOfFirstPages(const std::function<uint32_t(const PageHeader&)>& valueOf) const;

  std::vector<gputpc_digit> mSortedDigits;
};

} // namespace gputpc::gpu

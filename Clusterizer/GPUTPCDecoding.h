// The host's part of decoding: pages or digits -> an image of the pads.
#pragma once

#include <span>
#include <vector>

#include "Base/GPUSchedule.h"
#include "Clusterizer/GPUTPCPagePainter.h"
#include "Clusterizer/GPUTPCPageWalker.h"
#include "Detector/GPUGeometry.h"

namespace gputpc::gpu {

// A frame's digits or pages in the host's memory, in the order of the sectors. All must stay there until the run has ended.
struct SortedRawData {
  std::span<const gputpc_digit> digits;
  std::vector<size_t> digitStarts; // of the sectors, and their end
  std::span<const uint8_t> pages;
  std::vector<uint32_t> pageStarts; // of the endpoints, and their end
  std::vector<uint16_t> channels;   // as GPUTPCPagePainter takes them
  uint32_t firstOrbit = 0;
  int32_t blocksPerBin = 1; // of an endpoint, at most, where its pages are sound
  int32_t timeBins = 0;
  std::vector<RowLayout<float>> rows;
  std::vector<uint16_t> rowOfColumn;

  // For pages, an estimate.
  double samplesIn(SectorRange sectors) const;
  int32_t strips() const { return (timeBins + kStripBins - 1) / kStripBins; }
  // The most sectors and strips whose image has so many bytes, but one of each at least.
  Piece largestPiece(int32_t mostSectors, size_t imageBytes) const;
};

// The omission that counts digits on a pad and time bin that has one already.
inline constexpr const char* kRepeatedDigits = "repeatedDigits";

// It uploads the data itself, so its schedule serves only one frame.
class Decoder {
 public:
  // The data of some sectors on the device.
  struct Data {
    SectorRange sectors{};
    Span<const gputpc_digit> digits{};
    Span<const uint8_t> pages{};
    Span<PageBlock> blocks{}; // these three from listBlocks()
    Span<uint8_t> joined{};
    Bins byTime{};
  };

  // With `keepsImage`, the image is a result.
  Decoder(Schedule& schedule, const SortedRawData& raw, Piece largest, bool keepsImage);

  const PadImage& image() const { return mImage; }
  // It runs beside the work that follows, up to the schedule's awaitAside().
  Data uploadAside(SectorRange sectors) const;
  // Once, before their first piece.
  void listBlocks(Data& data) const;
  void paint(const Data& data, Piece piece) const;

 private:
  Schedule& mSchedule;
  const SortedRawData& mRaw;
  PadImage mImage{};
  Span<const uint32_t> mPageStarts{};
  Span<const uint16_t> mChannels{};
  Span<uint32_t> mRepeated{};
  PageFaults mFaults{};
  Growing mBlocks{};
};

// A stage of its own: only the image of one piece, as a result.
Span<const uint32_t> queueDecoding(Schedule& schedule, const SortedRawData& raw, Piece piece);

} // namespace gputpc::gpu

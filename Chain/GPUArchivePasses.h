// Compression and decompression of one event, in as many runs of sectors as the memory demands. The bytes are the same for any number.
#pragma once

#include "Chain/GPUFrameData.h"
#include "Chain/GPUPassRunner.h"
#include "Chain/GPUResultBlocks.h"

namespace gputpc::gpu {

class ArchivePasses {
 public:
  explicit ArchivePasses(PassRunner& passes) : mPasses(passes) {}

  // Both set output.compressed from output's tracks. The first takes all from where the tracking has left it on the device,
  // and does nothing if there is no room beside that.
  void compressResident(const TrackingInput& input, const Calibration& calibration, const Resident& resident, TrackingOutput& output);
  void compress(const TrackingInput& input, const Calibration& calibration, TrackingOutput& output);

  // Blocks that are damaged are left empty.
  RestoredEvent decompress(std::span<const uint8_t> model, std::vector<archive::StoredBlock> blocks);

 private:
  using InputOf = std::function<archive::CompressionInput(Schedule&, SectorRange)>;

  archive::EventToCompress describe(const TrackingInput& input, const Calibration& calibration) const;
  CompressedEvent compressRun(archive::EventToCompress& event, SectorRange blocks, size_t spareBytes, const InputOf& inputOf);
  void restoreRun(const archive::ArchiveModel& model, std::span<const uint16_t> tables, std::span<const archive::StoredBlock> blocks,
                  std::span<gputpc_cluster> clusters, std::span<uint32_t> inRow, std::span<uint32_t> checksums);

  PassRunner& mPasses;
  ResultBlocks mFileBlocks, mClusterBlocks;
};

} // namespace gputpc::gpu

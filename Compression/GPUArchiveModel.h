// What an event's blocks share, on the host: the rows in integers, and the weights and tables that were learnt from its clusters.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "Compression/GPUShapeModel.h"
#include "Detector/GPUParam.h"

namespace gputpc::gpu::archive {

struct ArchiveModel {
  static constexpr size_t kMostBytes = 2'000'000; // in a file

  ModelNumbers numbers{};
  uint32_t timeBins = 0; // it only tunes the sorting
  std::vector<ModelRow> rows;
  std::vector<int16_t> weights = std::vector<int16_t>(size_t{kKinds} * kPredictions * kFeatures);
  // By entry of the tables: the square root of its symbol's count, which is about as precise as the count deserves.
  std::vector<uint16_t> levels = std::vector<uint16_t>(shapeOf(kTables).firstEntry);

  // Frozen: the shares that follow from the levels.
  std::vector<uint16_t> tables() const;
  // Frozen too.
  std::vector<uint8_t> bytes() const;
  static std::optional<ArchiveModel> fromBytes(std::span<const uint8_t> bytes);
};

} // namespace gputpc::gpu::archive

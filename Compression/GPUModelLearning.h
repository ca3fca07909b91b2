// Makes an event's model. A decoder only reads what comes of it, so all of this may change.
#pragma once

#include <map>

#include "Compression/GPUArchiveModel.h"

namespace gputpc::gpu::archive {

ArchiveModel modelOfRows(const DetectorParam& detector, float driftPerBin, uint32_t timeBins, bool isReduced);

// By least squares. Samples of zeros count for nothing.
void learnWeights(ArchiveModel& model, std::span<const Features> samples);

// `counts` are a SymbolCounter's. Returns the bits per counted cluster that each field takes.
std::map<std::string, double> learnLevels(ArchiveModel& model, std::span<const uint32_t> counts);

} // namespace gputpc::gpu::archive

// Between the chain's compressed blocks and the sections of a file.
#pragma once

#include "Chain/GPUChainTracking.h"
#include "IO/ArchiveDescription.h"

namespace gputpc::internal {

gpu::Framing framingFor(const DescriptionSections& description);
// Writes the rest of the file around the blocks.
CompressedClusters fileOf(const gpu::CompressedEvent& event, const DescriptionSections& description);

Restored restore(gpu::GPUChainTracking& chain, std::span<const std::byte> bytes);

} // namespace gputpc::internal

#include "Interface/Archives.h"

#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

std::span<const uint8_t> asOctets(Bytes bytes) { return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}; }

} // namespace

gpu::Framing framingFor(const DescriptionSections& description)
{
  return {kHeadingBytes, spareBytesFor(description, gpu::archive::ArchiveModel::kMostBytes)};
}

CompressedClusters fileOf(const gpu::CompressedEvent& event, const DescriptionSections& description)
{
  const Bytes model = std::as_bytes(std::span(event.model));
  ArchiveEvent stored{{}, event.dropped, {model.begin(), model.end()}};
  for (const gpu::archive::StoredBlock& block : event.blocks) {
    stored.blocks.push_back({block.onTracks, block.free, std::as_bytes(block.bytes), block.checksum});
  }
  return {frameBlocks(std::as_writable_bytes(event.bytes), stored, description), event.storage, event.dropped, event.bitsOfFields};
}

Restored restore(gpu::GPUChainTracking& chain, std::span<const std::byte> bytes)
{
  const ArchiveEvent stored = parseEvent(bytes);
  std::vector<gpu::archive::StoredBlock> blocks;
  for (const ArchiveEvent::Block& block : stored.blocks) {
    blocks.push_back({asOctets(block.bytes), block.onTracks, block.free, block.checksum});
  }
  const gpu::RestoredEvent event = chain.decompress(asOctets(stored.model), std::move(blocks));
  Restored restored{{event.clusters, event.clustersInRow}, event.storage, stored.dropped, {}};
  for (const uint32_t sector : event.damagedBlocks) {
    const ArchiveEvent::Block& block = stored.blocks[sector];
    restored.damage.push_back(fmt::format("the block of sector {} is {}, and its {} clusters are lost", sector,
                                          block.bytes.empty() ? "missing" : "damaged", uint64_t{block.onTracks} + block.free));
  }
  return restored;
}

} // namespace gputpc::internal

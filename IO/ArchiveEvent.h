// One event of a compressed file: its head, which has the model, and a block for each sector that has clusters.
#pragma once

#include "IO/ArchiveSections.h"

namespace gputpc::internal {

struct ArchiveEvent {
  struct Block {
    uint32_t onTracks = 0, free = 0; // its clusters
    Bytes bytes{};                   // empty if it has none, or is lost
    uint32_t checksum = 0;
  };
  std::vector<Block> blocks;
  uint64_t dropped = 0; // clusters
  std::vector<std::byte> model;
};

// The content of its head, for which `blocks` need only their counts.
std::vector<std::byte> headOf(const ArchiveEvent& event);
// Without the blocks' bytes. Throws if no copy of the head is sound.
ArchiveEvent readHead(const ByteSource& source, std::span<const Section> sections);

// From the bytes of one event, or of a file that has one.
ArchiveEvent parseEvent(Bytes bytes);

// The description of a frame, ready to be written.
struct DescriptionSections {
  std::vector<std::byte> text, maps;
};

// Makes a file of one event around its blocks. Each has room for its heading before it, and all have `spare` bytes before and after.
size_t spareBytesFor(const DescriptionSections& description, size_t mostModelBytes);
Bytes frameBlocks(std::span<std::byte> blocks, const ArchiveEvent& event, const DescriptionSections& description);

// The sections that a reader needs for all others come twice, where that costs little.
inline bool isWorthACopy(size_t bytes, size_t ofAllBytes) { return bytes * 512 <= ofAllBytes; }

} // namespace gputpc::internal

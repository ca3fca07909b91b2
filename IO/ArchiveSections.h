// The sections of a compressed file. Each has a heading that is found and checked on its own, so damage costs only what it touches.
// docs/archive-format.md has the layout.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "IO/Files.h"

namespace gputpc::internal {

inline constexpr uint32_t kArchiveVersion = 1;
inline constexpr size_t kArchiveStartBytes = 12, kHeadingBytes = 28;

enum class SectionKind : uint16_t { Description = 1, Map, EventHead, Block };

struct Section {
  SectionKind kind;
  uint16_t index;    // of a map, or a block's sector
  uint32_t event;    // its place in the file
  uint32_t checksum; // of the content. The kernels compute that of a block
  uint64_t bytes;    // of the content
  uint64_t offset;   // likewise, in the file

  bool isOfEvent() const { return kind == SectionKind::EventHead || kind == SectionKind::Block; }
};

// A file, or bytes in memory.
struct ByteSource {
  uint64_t size;
  std::function<void(uint64_t offset, std::span<std::byte> to)> read;

  static ByteSource of(Bytes bytes);
  static ByteSource of(const InputFile& file);
};

std::array<std::byte, kArchiveStartBytes> archiveStart();
// Whether it begins as a compressed file does, also if that is somewhat damaged. Throws for one of a later version.
bool startsAsArchive(const ByteSource& source);

std::array<std::byte, kHeadingBytes> headingOf(const Section& section);
// Heading and content.
void appendSection(std::vector<std::byte>& to, SectionKind kind, uint16_t index, uint32_t event, Bytes content);

// All whose heading is sound and whose content is there.
std::vector<Section> findSections(const ByteSource& source);
// Of the first such section that agrees with its checksum. Not for blocks.
std::optional<std::vector<std::byte>> soundContent(const ByteSource& source, std::span<const Section> sections, SectionKind kind,
                                                   uint16_t index = 0);

} // namespace gputpc::internal

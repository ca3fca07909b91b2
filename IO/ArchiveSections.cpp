#include "IO/ArchiveSections.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr std::string_view kArchiveMagic = "\x89GTPC\r\n\x1A", kSectionMark = "GTPS";

// Packed as in the file.
struct StoredHeading {
  std::array<char, 4> mark;
  SectionKind kind;
  uint16_t index;
  uint32_t event, checksum;
  uint32_t bytesLow, bytesHigh;
  uint32_t ownChecksum;

  uint32_t expectedChecksum() const { return XXH32(this, offsetof(StoredHeading, ownChecksum), 0); }
};
static_assert(sizeof(StoredHeading) == kHeadingBytes);

uint32_t checksumOf(Bytes content) { return static_cast<uint32_t>(XXH64(content.data(), content.size(), 0)); }

std::optional<Section> sectionAt(const ByteSource& source, uint64_t offset)
{
  StoredHeading heading{};
  if (source.size - offset < kHeadingBytes) {
    return std::nullopt;
  }
  source.read(offset, std::as_writable_bytes(std::span(&heading, 1)));
  if (std::string_view(heading.mark.data(), heading.mark.size()) != kSectionMark || heading.ownChecksum != heading.expectedChecksum()) {
    return std::nullopt;
  }
  return Section{
      heading.kind,          heading.index, heading.event, heading.checksum, uint64_t{heading.bytesHigh} << 32 | heading.bytesLow,
      offset + kHeadingBytes};
}

// The first sound one whose heading begins from `offset` on.
std::optional<Section> nextSection(const ByteSource& source, uint64_t offset)
{
  constexpr uint64_t kWindow = 1 << 16;
  for (std::string window; offset + kHeadingBytes <= source.size; offset += window.size() - kSectionMark.size() + 1) {
    window.resize(std::min(kWindow, source.size - offset));
    source.read(offset, std::as_writable_bytes(std::span(window)));
    for (size_t at = window.find(kSectionMark); at != std::string::npos; at = window.find(kSectionMark, at + 1)) {
      if (const std::optional<Section> section = sectionAt(source, offset + at)) {
        return section;
      }
    }
  }
  return std::nullopt;
}

} // namespace

ByteSource ByteSource::of(Bytes bytes)
{
  return {bytes.size(),
          [bytes](uint64_t offset, std::span<std::byte> to) { std::ranges::copy(bytes.subspan(offset, to.size()), to.begin()); }};
}

ByteSource ByteSource::of(const InputFile& file)
{
  return {file.size(), [&file](uint64_t offset, std::span<std::byte> to) { file.read(offset, to); }};
}

std::array<std::byte, kArchiveStartBytes> archiveStart()
{
  std::array<std::byte, kArchiveStartBytes> start{};
  std::ranges::copy(bytesOf(kArchiveMagic), start.begin());
  std::memcpy(&start[kArchiveMagic.size()], &kArchiveVersion, sizeof(kArchiveVersion));
  return start;
}

// The version counts only where the sections are not of this one's kind, so that damage to it loses nothing.
bool startsAsArchive(const ByteSource& source)
{
  constexpr uint64_t kSearched = 1 << 20;
  std::array<std::byte, kArchiveStartBytes> start{};
  source.read(0, std::span(start).first(std::min<uint64_t>(start.size(), source.size)));
  if (nextSection({std::min(source.size, kSearched), source.read}, 0)) {
    return true;
  }
  uint32_t version = 0;
  std::memcpy(&version, &start[kArchiveMagic.size()], sizeof(version));
  const bool hasMagic = std::ranges::equal(std::span(start).first(kArchiveMagic.size()), bytesOf(kArchiveMagic));
  if (hasMagic && version > kArchiveVersion) {
    fail("it is a compressed file of version {}, but this release reads only version {}", version, kArchiveVersion);
  }
  return hasMagic;
}

std::array<std::byte, kHeadingBytes> headingOf(const Section& section)
{
  StoredHeading heading{{},
                        section.kind,
                        section.index,
                        section.event,
                        section.checksum,
                        static_cast<uint32_t>(section.bytes),
                        static_cast<uint32_t>(section.bytes >> 32),
                        0};
  std::ranges::copy(kSectionMark, heading.mark.begin());
  heading.ownChecksum = heading.expectedChecksum();
  return std::bit_cast<std::array<std::byte, kHeadingBytes>>(heading);
}

void appendSection(std::vector<std::byte>& to, SectionKind kind, uint16_t index, uint32_t event, Bytes content)
{
  std::ranges::copy(headingOf({kind, index, event, checksumOf(content), content.size(), 0}), std::back_inserter(to));
  to.insert(to.end(), content.begin(), content.end());
}

// Bytes may have gone missing from a section, so where none follows it, the search starts at its content.
std::vector<Section> findSections(const ByteSource& source)
{
  std::vector<Section> sections;
  for (std::optional<Section> section = nextSection(source, 0); section;) {
    const uint64_t offset = section->offset, bytes = section->bytes;
    const bool isThere = bytes <= source.size - offset;
    if (isThere) {
      sections.push_back(*section);
    }
    section = isThere ? sectionAt(source, offset + bytes) : std::nullopt;
    if (!section && !(isThere && offset + bytes == source.size)) {
      section = nextSection(source, offset);
    }
  }
  return sections;
}

std::optional<std::vector<std::byte>> soundContent(const ByteSource& source, std::span<const Section> sections, SectionKind kind,
                                                   uint16_t index)
{
  constexpr int kMostCopies = 4; // bounds the work on a file that is made to be slow
  int tried = 0;
  for (const Section& section : sections) {
    if (section.kind == kind && section.index == index && tried++ < kMostCopies) {
      std::vector<std::byte> content(section.bytes);
      source.read(section.offset, content);
      if (checksumOf(content) == section.checksum) {
        return content;
      }
    }
  }
  return std::nullopt;
}

} // namespace gputpc::internal

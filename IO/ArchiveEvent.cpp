#include "IO/ArchiveEvent.h"

#include <algorithm>
#include <cstring>

#include "IO/checks/Errors.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {
namespace {

struct StoredEventHead {
  uint32_t model; // its version
  uint32_t sectors;
  uint64_t dropped;
};
constexpr uint32_t kModelVersion = 1;
constexpr size_t kCountBytes = 2 * sizeof(uint32_t), kMostSectors = size_t{2} * limits::kSectorsPerSide;

} // namespace

std::vector<std::byte> headOf(const ArchiveEvent& event)
{
  std::vector<std::byte> head;
  const auto append = [&](const auto& value) { std::ranges::copy(std::as_bytes(std::span(&value, 1)), std::back_inserter(head)); };
  append(StoredEventHead{kModelVersion, static_cast<uint32_t>(event.blocks.size()), event.dropped});
  for (const ArchiveEvent::Block& block : event.blocks) {
    append(block.onTracks), append(block.free);
  }
  head.insert(head.end(), event.model.begin(), event.model.end());
  return head;
}

ArchiveEvent readHead(const ByteSource& source, std::span<const Section> sections)
{
  const std::optional<std::vector<std::byte>> content = soundContent(source, sections, SectionKind::EventHead);
  StoredEventHead head{};
  if (!content || content->size() < sizeof(head)) {
    fail("the head of the event is damaged or missing, and none of its blocks can be read without it");
  }
  std::memcpy(&head, content->data(), sizeof(head));
  if (head.model != kModelVersion) {
    fail("its clusters are coded with model {}, but this release knows only model {}", head.model, kModelVersion);
  }
  Bytes rest = Bytes(*content).subspan(sizeof(head));
  if (head.sectors == 0 || head.sectors > kMostSectors || rest.size() < head.sectors * kCountBytes) {
    fail("the head of the event announces {} sectors, which cannot be", head.sectors);
  }
  ArchiveEvent event{std::vector<ArchiveEvent::Block>(head.sectors), head.dropped, {}};
  for (ArchiveEvent::Block& block : event.blocks) {
    std::memcpy(&block.onTracks, rest.data(), sizeof(uint32_t));
    std::memcpy(&block.free, rest.data() + sizeof(uint32_t), sizeof(uint32_t));
    rest = rest.subspan(kCountBytes);
  }
  event.model.assign(rest.begin(), rest.end());
  return event;
}

ArchiveEvent parseEvent(Bytes bytes)
{
  const ByteSource source = ByteSource::of(bytes);
  if (!startsAsArchive(source)) {
    fail("these bytes are no compressed clusters of gputpc");
  }
  std::vector<Section> sections = findSections(source);
  std::erase_if(sections, [](const Section& section) { return !section.isOfEvent(); });
  if (std::ranges::any_of(sections, [&](const Section& section) { return section.event != sections.front().event; })) {
    fail("these bytes hold several events; open their file as a frame, and take each event from that");
  }
  ArchiveEvent event = readHead(source, sections);
  for (const Section& section : sections) {
    if (section.kind == SectionKind::Block && section.index < event.blocks.size()) {
      event.blocks[section.index].bytes = bytes.subspan(section.offset, section.bytes);
      event.blocks[section.index].checksum = section.checksum;
    }
  }
  return event;
}

size_t spareBytesFor(const DescriptionSections& description, size_t mostModelBytes)
{
  return kArchiveStartBytes + description.text.size() + description.maps.size() + kHeadingBytes + sizeof(StoredEventHead) +
         kMostSectors * kCountBytes + mostModelBytes;
}

Bytes frameBlocks(std::span<std::byte> blocks, const ArchiveEvent& event, const DescriptionSections& description)
{
  for (uint16_t sector = 0; const ArchiveEvent::Block& block : event.blocks) {
    if (!block.bytes.empty()) {
      std::ranges::copy(headingOf({SectionKind::Block, sector, 0, block.checksum, block.bytes.size(), 0}),
                        blocks.begin() + (block.bytes.data() - blocks.data() - kHeadingBytes));
    }
    sector++;
  }
  std::vector<std::byte> head;
  appendSection(head, SectionKind::EventHead, 0, 0, headOf(event));
  std::byte *first = blocks.data(), *end = blocks.data() + blocks.size();
  const auto start = archiveStart();
  for (const Bytes piece : {Bytes(head), Bytes(description.maps), Bytes(description.text), Bytes(start)}) {
    std::ranges::copy(piece, first -= piece.size());
  }
  for (const Bytes piece : {Bytes(head), Bytes(description.text)}) {
    end = isWorthACopy(piece.size(), blocks.size()) ? std::ranges::copy(piece, end).out : end;
  }
  return {first, end};
}

} // namespace gputpc::internal

#include "IO/ArchiveFile.h"

#include <unistd.h>

#include "IO/DumpSections.h"
#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {
namespace fs = std::filesystem;

bool isArchiveFile(const fs::path& path)
{
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) && startsAsArchive(ByteSource::of(InputFile(path, UINT64_MAX)));
}

ArchiveFile::ArchiveFile(const fs::path& file) : mFile(file, UINT64_MAX)
{
  const ByteSource source = ByteSource::of(mFile);
  const std::vector<Section> sections = findSections(source);
  description = readArchiveDescription(source, sections);
  mEvents.assign(eventCount(), {UINT64_MAX, 0});
  for (const Section& section : sections) {
    if (section.isOfEvent() && section.event < mEvents.size()) {
      auto& [first, end] = mEvents[section.event];
      first = std::min(first, section.offset - kHeadingBytes), end = std::max(end, section.offset + section.bytes);
    }
  }
}

CompressedClusters ArchiveFile::read(size_t index, const Frame::Allocator& allocate) const
{
  const auto [first, end] = mEvents.at(index);
  if (first >= end) {
    fail("nothing is left of this event; the file may be truncated");
  }
  const std::shared_ptr<std::byte[]> memory = allocateRecords(end - first, allocate);
  mFile.read(first, {memory.get(), end - first});
  return {{memory.get(), end - first}, memory};
}

struct ArchiveWriter::State {
  fs::path file, partial;
  std::vector<std::byte> description;
  uint32_t events = 0;
  uint64_t blockBytes = 0;
  bool isCommitted = false;

  void append(std::initializer_list<Bytes> pieces) const { writeFile(partial, pieces, true); }
};

ArchiveWriter::ArchiveWriter(const fs::path& file, const Frame& frame, const Settings& settings, std::span<const int64_t> eventNumbers)
    : mState(std::make_unique<State>())
{
  within(file, [&] {
    DescriptionSections description = describeForArchive(frame.detector(), frame.calibration(), ArchiveLosses::of(settings), eventNumbers);
    mState->file = fs::weakly_canonical(fs::absolute(file));
    mState->partial = partialFileFor(mState->file);
    try {
      writeFile(mState->partial, {archiveStart(), description.text, description.maps});
    } catch (...) {
      unlink(mState->partial.c_str());
      throw;
    }
    mState->description = std::move(description.text);
  });
}

ArchiveWriter::~ArchiveWriter()
{
  if (!mState->isCommitted) {
    unlink(mState->partial.c_str());
  }
}

void ArchiveWriter::add(std::span<const std::byte> compressed)
{
  within(mState->file, [&] {
    for (Section section : findSections(ByteSource::of(compressed))) {
      if (section.isOfEvent()) {
        section.event = mState->events;
        mState->append({headingOf(section), compressed.subspan(section.offset, section.bytes)});
        mState->blockBytes += section.kind == SectionKind::Block ? kHeadingBytes + section.bytes : 0;
      }
    }
    mState->events++;
  });
}

void ArchiveWriter::commit()
{
  within(mState->file, [&] {
    if (isWorthACopy(mState->description.size(), mState->blockBytes)) {
      mState->append({mState->description});
    }
    flushToDisk(mState->partial);
    copyAccess(mState->file, mState->partial);
    fs::rename(mState->partial, mState->file);
    mState->isCommitted = true;
    flushToDisk(mState->file.parent_path());
  });
}

} // namespace gputpc::internal

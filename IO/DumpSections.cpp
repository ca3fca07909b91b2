#include "IO/DumpSections.h"

#include <new>

#include "IO/checks/Errors.h"
#include "IO/checks/RawChecks.h"

namespace gputpc::internal {
namespace {

constexpr uint32_t kRun2Tag = 0, kRun2RawTag = 9, kCompressedTag = 12, kClusterTruthTag = 15, kDigitTruthTag = 16;
constexpr uint64_t kFirstSectionAt = 8;

// Walks through a file.
struct SectionCursor {
  const InputFile& file;
  uint64_t at;

  template <class T>
  T next()
  {
    return file.valueAt<T>(std::exchange(at, at + sizeof(T)));
  }
  Stretch skip(uint64_t count, uint64_t recordBytes)
  {
    if (count > (file.size() - at) / recordBytes) {
      fail("it is truncated: byte {} begins {} x {} bytes, but it has only {} in all", at, count, recordBytes, file.size());
    }
    return {std::exchange(at, at + count * recordBytes), count};
  }
  Stretch skipCounted(uint64_t recordBytes) { return skip(next<uint64_t>(), recordBytes); }
};

std::optional<uint32_t> firstOrbitOf(SectionCursor& cursor)
{
  const auto [count, isSet, orbit] = cursor.next<std::array<uint32_t, 3>>();
  return count > 0 && isSet != 0 ? std::optional(orbit) : std::nullopt;
}

} // namespace

uint32_t firstSectionTag(const InputFile& file)
{
  if (file.valueAt<uint32_t>(0) != kDumpMagic) {
    fail("byte 0: it does not start with \"CAv1\", so it is no event dump");
  }
  if (const auto geometry = file.valueAt<uint32_t>(4); geometry != kGeometryTag) {
    fail("byte 4: the geometry tag is {}, but must be {}", geometry, kGeometryTag);
  }
  return file.size() == kFirstSectionAt ? kTimeFrameTag : file.valueAt<uint32_t>(kFirstSectionAt);
}

void refuseSection(uint32_t tag, std::string_view wanted)
{
  const auto refuse = [&](std::string_view content, std::string_view advice) {
    fail("byte 8: it holds {} (section tag {}), but not {}{}", content, tag, wanted, advice);
  };
  if (tag == kCompressedTag) {
    refuse("compressed clusters", "; only O2 can decode them, so have it decompress them and dump native clusters");
  } else if (tag == kDigitsTag || tag == kPagesTag) {
    refuse(tag == kDigitsTag ? "digits" : "raw pages", R"(; in frame.json, name it with "digits" in place of "clusters")");
  } else if (tag == kNativeClustersTag) {
    refuse("native clusters", R"(; in frame.json, name it with "clusters")");
  }
  refuse(tag == kRun2Tag || tag == kRun2RawTag ? "Run 2 clusters" : "other data", "");
  __builtin_unreachable();
}

RawSections findRawSections(const InputFile& file)
{
  const uint32_t firstTag = firstSectionTag(file);
  RawSections sections;
  SectionCursor cursor{file, kFirstSectionAt};
  for (bool isKnown = true; isKnown && cursor.at < file.size();) {
    const auto tag = cursor.next<uint32_t>();
    if (tag == kNativeClustersTag) {
      cursor.skip(cursor.next<uint32_t>(), sizeof(gputpc_cluster));
      cursor.skip(kPageSectors * kPageRows, sizeof(uint32_t));
    } else if (tag == kClusterTruthTag || tag == kCompressedTag) {
      cursor.skipCounted(1);
    } else if (tag == kDigitsTag || tag == kDigitTruthTag) {
      std::vector<Stretch> bySector(kPageSectors);
      std::ranges::generate(bySector, [&] { return cursor.skipCounted(tag == kDigitsTag ? sizeof(gputpc_digit) : 1); });
      sections.digits = tag == kDigitsTag ? bySector : sections.digits;
    } else if (tag == kPagesTag) {
      sections.pages = cursor.skipCounted(1);
      cursor.skip(kEndpoints, sizeof(uint32_t));
    } else {
      sections.firstOrbit = tag == kTimeFrameTag ? firstOrbitOf(cursor) : std::nullopt;
      isKnown = false;
    }
  }
  if (sections.digits.empty() && !sections.pages && firstTag != kTimeFrameTag) {
    refuseSection(firstTag, "digits or raw pages");
  }
  return sections;
}

std::shared_ptr<std::byte[]> allocateRecords(size_t bytes, const Frame::Allocator& allocate)
{
  if (bytes == 0) {
    return {};
  }
  std::shared_ptr<std::byte[]> memory = allocate ? allocate(bytes) : std::shared_ptr<std::byte[]>(new (std::nothrow) std::byte[bytes]);
  if (!memory || reinterpret_cast<uintptr_t>(memory.get()) % alignof(uint32_t) != 0) {
    fail("its content needs {} bytes of host memory, aligned to {}, which could not be had", bytes, alignof(uint32_t));
  }
  return memory;
}

} // namespace gputpc::internal

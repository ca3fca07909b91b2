// Where the parts of one of ALICE O2's event dumps lie. Errors do not name the file.
#pragma once

#include <optional>
#include <vector>

#include "IO/Files.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {

inline constexpr uint32_t kDumpMagic = 0x31764143; // "CAv1"
inline constexpr uint32_t kGeometryTag = 2, kNativeClustersTag = 10, kDigitsTag = 13, kPagesTag = 14, kTimeFrameTag = 19;
inline constexpr uint64_t kLargestDump = uint64_t{64} << 30;

// That of a dump without a section is kTimeFrameTag, like that of an empty time frame.
uint32_t firstSectionTag(const InputFile& file);
// Says what such a section holds, and what to do with it.
[[noreturn]] void refuseSection(uint32_t tag, std::string_view wanted);

// A part of the file.
struct Stretch {
  uint64_t offset, count; // the second in records or bytes
};

struct RawSections {
  std::vector<Stretch> digits; // by sector
  std::optional<Stretch> pages;
  std::optional<uint32_t> firstOrbit;
};
// All of them lie inside the file. Refuses a dump that has clusters and no raw data.
RawSections findRawSections(const InputFile& file);

// For an event's records.
std::shared_ptr<std::byte[]> allocateRecords(size_t bytes, const Frame::Allocator& allocate);

} // namespace gputpc::internal

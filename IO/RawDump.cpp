#include "IO/RawDump.h"

#include <bit>

#include "IO/DumpSections.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RawChecks.h"

namespace gputpc::internal {
namespace {

struct RawStorage {
  std::shared_ptr<std::byte[]> memory;
  std::vector<uint32_t> pagesInEndpoint;
  std::vector<uint8_t> cabling;
};

struct DumpedDigit {
  int32_t time;
  float charge;
  uint16_t reader;
  uint8_t row, pad;
};

RawData readDumpedPages(const InputFile& file, Stretch pages, const Frame::Allocator& allocate, RawStorage& storage)
{
  storage.pagesInEndpoint.resize(kEndpoints);
  file.read(pages.offset + pages.count, std::as_writable_bytes(std::span(storage.pagesInEndpoint)));
  storage.memory = allocateRecords(pages.count, allocate);
  file.read(pages.offset, {storage.memory.get(), pages.count});
  return {.pages = {reinterpret_cast<const uint8_t*>(storage.memory.get()), pages.count}, .pagesInEndpoint = storage.pagesInEndpoint};
}

// They have the size of ours, and are converted where they land.
RawData readDumpedDigits(const InputFile& file, std::span<const Stretch> bySector, const Detector& detector, const Calibration& calibration,
                         const Frame::Allocator& allocate, RawStorage& storage)
{
  size_t count = 0;
  for (const Stretch& sector : bySector) {
    count += sector.count;
  }
  checkRange("the number of digits", static_cast<double>(count), 0, limits::kDigits);
  storage.memory = allocateRecords(count * sizeof(gputpc_digit), allocate);
  const std::span all(reinterpret_cast<gputpc_digit*>(storage.memory.get()), count);
  for (size_t sector = 0, first = 0; sector < bySector.size(); first += bySector[sector++].count) {
    const std::span<gputpc_digit> digits = all.subspan(first, bySector[sector].count);
    file.read(bySector[sector].offset, std::as_writable_bytes(digits));
    for (gputpc_digit& digit : digits) {
      const auto [time, charge, reader, row, pad] = std::bit_cast<DumpedDigit>(digit);
      try {
        digit = checkedDigit({1. * time, static_cast<double>(sector), 1. * row, 1. * pad, charge}, detector, calibration);
      } catch (const Error&) {
        rethrowAt(fmt::format("digit {} of sector {}", &digit - digits.data(), sector));
      }
    }
  }
  return {.digits = all};
}

} // namespace

Event readRawDump(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration,
                  const Frame::Allocator& allocate)
{
  const auto storage = std::make_shared<RawStorage>();
  RawData raw = within(file, [&] {
    const InputFile input(file, kLargestDump);
    const RawSections sections = findRawSections(input);
    RawData read = sections.pages ? readDumpedPages(input, *sections.pages, allocate, *storage)
                                  : readDumpedDigits(input, sections.digits, detector, calibration, allocate, *storage);
    read.firstOrbit = sections.pages ? sections.firstOrbit : std::nullopt;
    return read;
  });
  if (!raw.pagesInEndpoint.empty()) {
    if (const std::filesystem::path cabling = file.parent_path() / kCablingFile; within(cabling, [&] { return exists(cabling); })) {
      raw.cabling = storage->cabling = readPlainDump(cabling, kCablingBytes, kCablingBytes);
    }
    within(file, [&] { checkRawData(raw, detector, calibration); });
  }
  return {{.raw = raw}, storage};
}

void writePagesDump(const std::filesystem::path& file, const RawData& raw)
{
  const auto bytesOfArray = [](const auto& values) { return std::as_bytes(std::span(values)); };
  const std::array header{kDumpMagic, kGeometryTag, kPagesTag};
  const std::array<uint64_t, 1> pageBytes{raw.pages.size()}, cablingBytes{raw.cabling.size()};
  const std::array<uint32_t, 10> timeFrame{kTimeFrameTag, 1, raw.firstOrbit ? 1U : 0U, raw.firstOrbit.value_or(0)};
  within(file, [&] {
    writeFile(file, {bytesOfArray(header), bytesOfArray(pageBytes), std::as_bytes(raw.pages), std::as_bytes(raw.pagesInEndpoint),
                     bytesOfArray(timeFrame)});
  });
  if (const std::filesystem::path cabling = file.parent_path() / kCablingFile; !raw.cabling.empty()) {
    within(cabling, [&] { writeFile(cabling, {bytesOfArray(cablingBytes), std::as_bytes(raw.cabling)}); });
  }
}

std::vector<uint8_t> readPlainDump(const std::filesystem::path& file, uint64_t leastBytes, uint64_t mostBytes)
{
  return within(file, [&] {
    const InputFile input(file, kLargestDump);
    const auto size = input.valueAt<uint64_t>(0);
    if (size < leastBytes || size > mostBytes) {
      fail("its content has {} bytes, but that of O2's version of October 2024 has {}; the layout of another version cannot be read", size,
           mostBytes);
    }
    std::vector<uint8_t> content(mostBytes);
    input.read(sizeof(size), std::as_writable_bytes(std::span(content).first(size)));
    return content;
  });
}

} // namespace gputpc::internal

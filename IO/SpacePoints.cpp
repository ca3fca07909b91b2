#include "IO/SpacePoints.h"

#include <array>
#include <map>

#include "IO/Csv.h"
#include "IO/Files.h"
#include "IO/checks/Errors.h"
#include "IO/checks/EventColumns.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc::internal {
namespace {

constexpr uint64_t kLargestCsv = uint64_t{4} << 30;
constexpr size_t kMostEvents = 1'000'000;

enum Column : size_t { kX, kY, kZ, kSector, kRow, kCharge, kSigmaY, kSigmaZ, kEvent };
constexpr std::array<CsvColumn, 9> kColumns{{{"x", "cm", true},
                                             {"y", "cm", true},
                                             {"z", "cm", true},
                                             {"sector", "", false},
                                             {"row", "", false},
                                             {"charge", "", false},
                                             {"sigmaY", "cm", false},
                                             {"sigmaZ", "cm", false},
                                             {"event", "", false}}};

gputpc_space_point pointOfRow(CsvTable& table)
{
  const auto real = [&](Column column) {
    return !kColumns[column].required && table.isEmpty(column) ? 0 : static_cast<float>(table.number(column));
  };
  const auto index = [&](Column column) {
    const int64_t value = table.isEmpty(column) ? -1 : table.integer(column);
    if (value != static_cast<int32_t>(value)) {
      fail("{} is {}, which is out of range", kColumns[column].name, value);
    }
    return static_cast<int32_t>(value);
  };
  return {real(kX), real(kY), real(kZ), index(kSector), index(kRow), real(kCharge), real(kSigmaY), real(kSigmaZ)};
}

struct PointTable {
  std::map<std::optional<int64_t>, PointEvent> events;
  EventColumns eventColumns;
};

PointTable readTable(std::string_view text, std::string_view eventColumn, const Detector& detector, const Calibration& calibration)
{
  auto columns = kColumns;
  columns[kEvent].name = eventColumn;
  CsvTable table(text, columns);
  PointTable read{{}, {table.header(), eventColumn}};
  auto& events = read.events;
  uint32_t place = 0;
  table.forEachRow([&] {
    const gputpc_space_point point = pointOfRow(table);
    checkPoint(point, detector, calibration);
    const std::optional<int64_t> number = table.has(kEvent) ? std::optional(table.integer(kEvent)) : std::nullopt;
    read.eventColumns.note(table.row(), number);
    PointEvent& event = events[number];
    event.number = number;
    event.points.push_back(point);
    if (number) {
      event.placesInFile.push_back(place++);
    }
    if (events.size() > kMostEvents) {
      fail("there are more than {} events", kMostEvents);
    }
  });
  if (events.empty()) {
    events.try_emplace(std::nullopt);
  }
  return read;
}

// A column such as event_id parts the file only where it has several values. In a continuous frame it may be the truth of
// overlapping collisions, so there it gets just a warning, like one that does not hold whole numbers.
PointTable readEvents(std::string_view text, const Detector& detector, const Calibration& calibration)
{
  PointTable read = readTable(text, kColumns[kEvent].name, detector, calibration);
  const std::optional<std::string> spelling = read.eventColumns.otherSpelling();
  if (!spelling || calibration.continuous || !read.events.contains(std::nullopt)) {
    return read;
  }
  try {
    return readTable(text, *spelling, detector, calibration);
  } catch (const Error&) {
    return read;
  }
}

} // namespace

PointFile readSpacePoints(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration)
{
  PointTable table = within(file, [&] { return readEvents(readText(file, kLargestCsv), detector, calibration); });
  PointFile read{{}, table.eventColumns.warnings()};
  for (auto& [number, event] : table.events) {
    read.events.push_back(std::move(event));
    within(number ? fmt::format("{}: event {}", file.string(), *number) : file.string(),
           [&] { checkPointsFitDetector(read.events.back().points, detector, calibration); });
  }
  return read;
}

void writeSpacePoints(const std::filesystem::path& file, std::span<const gputpc_space_point> points)
{
  std::string text = "x,y,z,sector,row,charge,sigmaY,sigmaZ\n";
  for (const gputpc_space_point& point : points) {
    text += fmt::format("{},{},{},{},{},{},{},{}\n", point.x, point.y, point.z, point.sector, point.row, point.charge, point.sigmaY,
                        point.sigmaZ);
  }
  within(file, [&] { writeFile(file, {bytesOf(text)}); });
}

} // namespace gputpc::internal

#include "IO/SpacePoints.h"

#include <array>

#include "IO/EventTable.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc::internal {
namespace {

enum Column : size_t { kX, kY, kZ, kSector, kRow, kCharge, kSigmaY, kSigmaZ };
constexpr std::array<CsvColumn, 8> kColumns{{{"x", "cm", true},
                                             {"y", "cm", true},
                                             {"z", "cm", true},
                                             {"sector", "", false},
                                             {"row", "", false},
                                             {"charge", "", false},
                                             {"sigmaY", "cm", false},
                                             {"sigmaZ", "cm", false}}};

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

} // namespace

PointFile readSpacePoints(const std::filesystem::path& file, const Detector& detector, const Calibration& calibration)
{
  auto table = readEventTable<PointEvent>(file, kColumns, calibration.continuous, [&](CsvTable& rows, PointEvent& event, uint32_t place) {
    checkPoint(event.points.emplace_back(pointOfRow(rows)), detector, calibration);
    if (rows.has(kColumns.size())) {
      event.placesInFile.push_back(place);
    }
  });
  PointFile read{{}, table.eventColumns.warnings()};
  for (auto& [number, event] : table.events) {
    event.number = number;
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

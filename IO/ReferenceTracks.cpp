// A CSV of the tracks that other detectors have measured.
#include <array>

#include "IO/Csv.h"
#include "IO/Files.h"
#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {

ReferenceTable readReferenceTracks(const std::filesystem::path& file, bool needsTime0)
{
  constexpr uint64_t kLargestFile = uint64_t{1} << 30;
  const std::array<CsvColumn, 13> columns{{{"x", "cm", true},
                                           {"y", "cm", true},
                                           {"z", "cm", true},
                                           {"px", "GeV/c", true},
                                           {"py", "GeV/c", true},
                                           {"pz", "GeV/c", true},
                                           {"charge", "e", true},
                                           {"sigmaPosition", "cm", true},
                                           {"sigmaAngle", "rad", true},
                                           {"sigmaMomentum", "relative", true},
                                           {"time0", "time bins", needsTime0},
                                           {"event", "", false},
                                           {"frame", "", false}}};
  constexpr size_t kEvent = 11, kFrame = 12;
  return within(file, [&] {
    const std::string text = readText(file, kLargestFile);
    CsvTable table(text, columns);
    ReferenceTable read;
    table.forEachRow([&] {
      read.lines.push_back(table.line());
      for (size_t column = 0; columns[column].required; column++) {
        read.numbers[std::string(columns[column].name)].push_back(table.number(column));
      }
      if (table.has(kEvent)) {
        read.events.push_back(table.isEmpty(kEvent) ? std::nullopt : std::optional(table.integer(kEvent)));
      }
      if (table.has(kFrame)) {
        read.frames.emplace_back(table.cell(kFrame));
      }
    });
    return read;
  });
}

} // namespace gputpc::internal

// A CSV file whose rows may belong to several events.
#pragma once

#include <map>

#include "IO/Csv.h"
#include "IO/Files.h"
#include "IO/checks/Errors.h"
#include "IO/checks/EventColumns.h"

namespace gputpc::internal {

template <class Rows>
struct EventTable {
  std::map<std::optional<int64_t>, Rows> events; // at least one, by their numbers
  EventColumns eventColumns;
};

template <class Rows, class AddRow>
EventTable<Rows> parseEventTable(std::string_view text, std::span<const CsvColumn> wanted, std::string_view eventColumn,
                                 const AddRow& addRow)
{
  constexpr size_t kMostEvents = 1'000'000;
  std::vector<CsvColumn> columns(wanted.begin(), wanted.end());
  columns.push_back({eventColumn, "", false});
  CsvTable table(text, columns);
  EventTable<Rows> read{{}, {table.header(), eventColumn}};
  uint32_t place = 0;
  table.forEachRow([&] {
    const std::optional<int64_t> number = table.has(wanted.size()) ? std::optional(table.integer(wanted.size())) : std::nullopt;
    read.eventColumns.note(table.row(), number);
    addRow(table, read.events[number], place++);
    if (read.events.size() > kMostEvents) {
      fail("there are more than {} events", kMostEvents);
    }
  });
  if (read.events.empty()) {
    read.events.try_emplace(std::nullopt);
  }
  return read;
}

// Calls addRow(table, its event's rows, its place among all rows). The column of the event follows the wanted ones.
// A column such as event_id parts the file only where it has several values. In a continuous frame it may be the truth of
// overlapping collisions, so there it gets just a warning, like one that does not hold whole numbers.
template <class Rows, class AddRow>
EventTable<Rows> readEventTable(const std::filesystem::path& file, std::span<const CsvColumn> wanted, bool isContinuous,
                                const AddRow& addRow)
{
  constexpr uint64_t kLargestCsv = uint64_t{4} << 30;
  return within(file, [&] {
    const std::string text = readText(file, kLargestCsv);
    EventTable<Rows> read = parseEventTable<Rows>(text, wanted, "event", addRow);
    const std::optional<std::string> spelling = read.eventColumns.otherSpelling();
    if (!spelling || isContinuous || !read.events.contains(std::nullopt)) {
      return read;
    }
    try {
      return parseEventTable<Rows>(text, wanted, *spelling, addRow);
    } catch (const Error&) {
      return read;
    }
  });
}

} // namespace gputpc::internal

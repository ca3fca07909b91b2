#include "IO/checks/EventColumns.h"

#include <algorithm>

#include "IO/Csv.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

// Such as event, event_id or iEvt for the stems event and evt.
bool countsOneOf(std::string_view name, std::initializer_list<std::string_view> stems)
{
  const std::initializer_list<std::string_view> prefixes{"", "i", "f", "mc"};
  const std::initializer_list<std::string_view> suffixes{"", "id", "no", "nr", "num", "number", "idx", "index", "#"};
  return std::ranges::any_of(stems, [&](std::string_view stem) {
    const size_t at = name.find(stem);
    return at != std::string_view::npos && std::ranges::count(prefixes, name.substr(0, at)) > 0 &&
           std::ranges::count(suffixes, name.substr(at + stem.size())) > 0;
  });
}

} // namespace

EventColumns::EventColumns(const std::vector<std::string>& header, std::string_view inUse)
{
  for (size_t place = 0; place < header.size(); place++) {
    const std::string name = plainName(header[place]);
    const bool meansEvent = countsOneOf(name, {"event", "evt"});
    if (name != inUse && (meansEvent || countsOneOf(name, {"run", "entry", "trigger", "spill", "frame", "timeframe"}))) {
      mSuspects.push_back({place, header[place], meansEvent});
    }
  }
}

void EventColumns::note(std::span<const std::string_view> row, std::optional<int64_t> event)
{
  for (Suspect& suspect : mSuspects) {
    const std::string_view cell = row[suspect.place];
    suspect.varies = suspect.varies || suspect.firstCells.try_emplace(event, cell).first->second != cell;
  }
}

std::optional<std::string> EventColumns::otherSpelling() const
{
  const auto found = std::ranges::find_if(mSuspects, [](const Suspect& suspect) { return suspect.meansEvent && suspect.varies; });
  return found == mSuspects.end() ? std::nullopt : std::optional(plainName(found->heading));
}

std::vector<std::string> EventColumns::warnings() const
{
  std::vector<std::string> found;
  for (const Suspect& suspect : mSuspects) {
    if (suspect.varies) {
      found.push_back(
          fmt::format("points with different values in the column {} are read as one event; to part them, give each event a whole number "
                      "in a column named event",
                      inQuotes(suspect.heading)));
    }
  }
  return found;
}

} // namespace gputpc::internal

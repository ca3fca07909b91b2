// Columns of a table whose names suggest that they tell events apart, such as event_id or run.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gputpc::internal {

// Finds those that vary inside what is read as one event.
class EventColumns {
 public:
  // `inUse` names the column that parts the table already.
  EventColumns(const std::vector<std::string>& header, std::string_view inUse);

  void note(std::span<const std::string_view> row, std::optional<int64_t> event);

  // The plain name of the first varying column that is just another spelling of "event".
  std::optional<std::string> otherSpelling() const;
  std::vector<std::string> warnings() const;

 private:
  struct Suspect {
    size_t place;
    std::string heading;
    bool meansEvent, varies = false;
    std::map<std::optional<int64_t>, std::string> firstCells{}; // of each event
  };
  std::vector<Suspect> mSuspects;
};

} // namespace gputpc::internal

#include "Standalone/Program/GivenCollisions.h"

#include <fmt/format.h>

#include <set>

namespace gputpc::program {

GivenCollisions::GivenCollisions(std::filesystem::path file) : mFile(std::move(file)), mByEvent(internal::readCollisions(mFile)) {}

void GivenCollisions::checkFit(const Frame& frame, size_t chosenEvents) const
{
  if (mByEvent.contains(std::nullopt)) {
    if (chosenEvents > 1) {
      throw Error(fmt::format("{}: it needs a column \"event\", as {} events of the frame are to be run", mFile.string(), chosenEvents));
    }
    return;
  }
  std::set<std::optional<int64_t>> numbers;
  for (size_t index = 0; !mByEvent.empty() && index < frame.eventCount(); index++) {
    numbers.insert(frame.eventNumber(index));
  }
  for (const auto& [number, collisions] : mByEvent) {
    if (!numbers.contains(number)) {
      throw Error(fmt::format("{}: it names event {}, which the frame does not have; if that column only counts the collisions, rename it",
                              mFile.string(), number.value_or(0)));
    }
  }
}

std::span<const gputpc_collision> GivenCollisions::of(std::optional<int64_t> eventNumber) const
{
  const auto found = mByEvent.find(mByEvent.contains(std::nullopt) ? std::nullopt : eventNumber);
  return found == mByEvent.end() ? std::span<const gputpc_collision>() : found->second;
}

} // namespace gputpc::program

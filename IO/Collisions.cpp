// A CSV of the collisions that another detector has measured.
#include <array>

#include "IO/Csv.h"
#include "IO/Files.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"
#include "gputpc/internal.h"

namespace gputpc::internal {
namespace {

constexpr uint64_t kLargestCollisionFile = uint64_t{1} << 30;

enum CollisionColumn : size_t { kTime0, kSigmaTime0, kVertexZ, kSigmaVertexZ, kEventNumber };
constexpr std::array<CsvColumn, 5> kCollisionColumns{
    {{"time0", "time bins", true}, {"sigmaTime0", "time bins", true}, {"z", "cm", false}, {"sigmaZ", "cm", false}, {"event", "", false}}};

gputpc_collision collisionOfRow(CsvTable& table)
{
  const auto real = [&](CollisionColumn column) { return static_cast<float>(table.number(column)); };
  gputpc_collision collision{real(kTime0), real(kSigmaTime0), 0, 0};
  if (!table.isEmpty(kVertexZ)) {
    if (table.isEmpty(kSigmaVertexZ)) {
      fail("z is given without its error sigmaZ");
    }
    collision.z = real(kVertexZ);
    collision.sigmaZ = real(kSigmaVertexZ);
    if (collision.sigmaZ == 0 && collision.z != 0) { // which a gputpc_collision takes for an unknown z
      fail("sigmaZ is 0, but must be positive; leave z empty where it is unknown");
    }
  }
  checkCollision(collision);
  return collision;
}

} // namespace

CollisionsByEvent readCollisions(const std::filesystem::path& file)
{
  return within(file, [&] {
    const std::string text = readText(file, kLargestCollisionFile);
    CsvTable table(text, kCollisionColumns);
    CollisionsByEvent events;
    if (!table.has(kEventNumber)) {
      events.try_emplace(std::nullopt);
    }
    table.forEachRow([&] {
      auto& collisions = events[table.has(kEventNumber) ? std::optional(table.integer(kEventNumber)) : std::nullopt];
      collisions.push_back(collisionOfRow(table));
      if (collisions.size() > kMostCollisions) {
        fail("there are more than {} collisions in one event", kMostCollisions);
      }
    });
    return events;
  });
}

} // namespace gputpc::internal

std::vector<gputpc_collision> gputpc::loadCollisions(const std::filesystem::path& file, std::optional<int64_t> eventNumber)
{
  internal::CollisionsByEvent events = internal::readCollisions(file);
  if (events.contains(std::nullopt)) {
    return std::move(events[std::nullopt]);
  }
  if (!eventNumber) {
    internal::fail("{}: it has a column \"event\", so say which event's collisions are wanted", file.string());
  }
  return std::move(events[eventNumber]);
}

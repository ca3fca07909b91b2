#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "gputpc/records.h"

namespace gputpc {

// A view of one event or time frame, in memory that the caller owns: either native clusters or space points.
struct Clusters {
  std::span<const gputpc_cluster> native{}; // by sector, then row
  std::span<const uint32_t> nativeInRow{};  // [sectors, rows]
  std::span<const gputpc_space_point> points{};
  std::span<const gputpc_collision> collisions{}; // those that another detector has seen, in any order; only with the setting atBeam

  size_t size() const { return native.size() + points.size(); }
};

} // namespace gputpc

// The file of --collisions, and which of its rows belong to which event.
#pragma once

#include "gputpc/internal.h"

namespace gputpc::program {

class GivenCollisions {
 public:
  GivenCollisions() = default; // no file, which fits every frame
  explicit GivenCollisions(std::filesystem::path file);

  // Throws unless it is clear to which event of the frame each row belongs.
  void checkFit(const Frame& frame, size_t chosenEvents) const;
  std::span<const gputpc_collision> of(std::optional<int64_t> eventNumber) const;

 private:
  std::filesystem::path mFile;
  internal::CollisionsByEvent mByEvent;
};

} // namespace gputpc::program

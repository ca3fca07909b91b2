// The stage from fitted tracks to collisions:  tracks at the beam -> each side's peaks -> vertices -> tracks with their times.
#pragma once

#include "Base/GPUSchedule.h"
#include "Vertexer/GPUVertexAssigner.h"

namespace gputpc::gpu {

// What the host works out for one frame.
struct VertexSearch {
  TimeCells cells;
  std::vector<ListedCollision> listed; // in the order of time
  float widestListed;

  // `tracks` is not empty.
  VertexSearch(const GPUParam& param, const VertexSettings& settings, std::span<const gputpc_track> tracks,
               std::span<const gputpc_collision> collisions);
};

struct VertexerInput {
  Span<const gputpc_track> tracks;
  Span<const gputpc_track_extras> extras;
  Span<const ListedCollision> listed;
};

VertexedTracks queueVertexer(Schedule& schedule, const VertexSettings& settings, const VertexSearch& search, const Maps& maps,
                             const VertexerInput& input);

Span<const gputpc_state> queueCarrier(Schedule& schedule, const Maps& maps, Span<const gputpc_state> states,
                                      Span<const gputpc_target> targets);

} // namespace gputpc::gpu

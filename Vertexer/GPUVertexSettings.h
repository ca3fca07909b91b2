// The settings of the search for collisions.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_VERTEX_SETTINGS(PLAIN, SCALED) \
  SCALED(beamWidth, 0.005F, "the inner radius", 0.0001F, 100, "cm", "How far collisions may lie from (beamX, beamY), as an r.m.s.") \
  PLAIN(float, vertexUnknownMaterial, 0.05F, 0, 10, "radiation lengths", "What is allowed for before the gas where the detector lists no material") \
  SCALED(vertexSeparation, 1, "the cluster size", 0.001F, 100, "cm", "Collisions that lie nearer in z, as one side sees them, are taken for one") \
  SCALED(vertexMaxError, 4, "the cluster size", 0.001F, 100, "cm", "A track with a larger error in z at the beam does not help to find collisions") \
  PLAIN(int32_t, vertexMinTracks, 3, 1, 1000, "tracks", "The fewest tracks of a vertex") \
  PLAIN(float, vertexMinScore, 7, 0, 1e4F, "", "The least logarithm of the odds for a peak of one side's tracks, against the background of secondaries") \
  PLAIN(float, vertexPairProbability, 0.9F, 0.5F, 1, "", "The two sides' views of a collision are joined if they belong together with this probability") \
  PLAIN(float, vertexTrackChi2, 40, 1, 1e4F, "", "A track further from a vertex, across the beam and in z, is not given to it")
// clang-format on

struct VertexSettings {
  GPUTPC_MEMBERS(GPUTPC_VERTEX_SETTINGS)
};

} // namespace gputpc::gpu

// Steps particles through field and gas, and cuts their paths into pieces under the pad rows.
#pragma once

#include <cstdint>
#include <vector>

#include "Standalone/Simulation/Generator.h"

namespace gputpc::simulation {

// A straight piece of a path, as one pad row sees it.
struct Segment {
  float pad, padExtent;
  float time, timeExtent; // time bins
  float drift;            // cm
  float ionisations;      // the mean number of primary ones
  int32_t particle;       // -1 for noise
  uint32_t sectorRow;
};

// A particle where it first passes under a pad row, in the lab frame. The record of particles.npy.
struct TrueParticle {
  float x, y, z, px, py, pz, mass, time0;
  float eta; // at its birth
  int32_t charge, primary;
  float birthZ, birthPt;
};

struct Trails {
  std::vector<TrueParticle> particles; // those that passed under a pad row
  std::vector<Segment> segments;
};

// What can be switched off, to see a particle's plain path.
struct Processes {
  bool decays = true;
  bool matter = true; // energy loss and scattering
  bool noise = true;  // isolated blobs of charge, from X-rays and neutrons
};

struct TransportOptions {
  double time0 = 0;      // of the collision, in time bins
  double distortion = 0; // the strength of Chamber::correction
  Processes processes;
};

// Takes the particles from last to first.
Trails transport(const Chamber& chamber, const TransportOptions& options, std::vector<Particle> particles, Random& random);

} // namespace gputpc::simulation

// What a collision sends into the gas: primaries, weak decays, conversions, knocked-out hadrons, soft electrons.
#pragma once

#include <vector>

#include "Standalone/Simulation/Chamber.h"
#include "Standalone/Simulation/Random.h"

namespace gputpc::simulation {

// Masses in GeV/c2. Pions and kaons decay in flight.
inline constexpr double kElectron = 0.000511, kMuon = 0.105658, kPion = 0.139570, kKaon = 0.493677, kProton = 0.938272;

struct Particle {
  Vector position, momentum; // lab frame; cm, GeV/c
  double mass = kPion;
  int charge = 1;
  bool primary = true;
};

// Where collisions happen: a normal distribution, in cm.
struct Beam {
  Vector centre;
  Vector spread{0.005, 0.005, 6};
};

// A primary from its transverse momentum, azimuth and pseudorapidity.
Particle primary(double pt, double phi, double eta, int charge = 1, double mass = kPion, Vector vertex = {});

std::vector<Particle> collide(const Chamber& chamber, const Beam& beam, double dNdEta, int jets, Random& random);

// From above, anywhere across the detector.
Particle cosmicMuon(const Chamber& chamber, Random& random);

// The lab momentum of the first daughter of an isotropic two-body decay.
Vector decayDaughter(Vector momentum, double mass, double firstMass, double secondMass, Random& random);

} // namespace gputpc::simulation

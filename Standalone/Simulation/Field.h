// Fields on a grid. Units: cm.
#pragma once

#include "Standalone/Simulation/Vector.h"
#include "gputpc/Detector.h"

namespace gputpc::simulation {

struct Solenoid {
  double radius, halfLength;
};

// The field of a short solenoid that stands 10 cm off centre, with a weak dipole across it, over a TPC's volume.
FieldMap fieldOf(Solenoid coil, double tpcRadius, double tpcHalfLength);

// Linear between the knots, and constant beyond them.
Vector interpolate(const FieldMap& map, Vector point);

} // namespace gputpc::simulation

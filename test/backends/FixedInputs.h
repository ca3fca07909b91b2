// Small events whose bytes are the same with every compiler and maths library: they are made with +, -, *, / and sqrt alone.
#pragma once

#include "Chain/GPUChainTracking.h"

namespace gputpc::gpu {

struct FixedInput {
  std::string name;
  Detector detector;
  Calibration calibration;
  GPUSettings settings;
  std::vector<gputpc_cluster> clusters;
  std::vector<uint32_t> clustersInRow;
  std::vector<gputpc_space_point> points;

  TrackingInput view() const;
};

inline constexpr uint32_t kParticlesInFixedInput = 120;

// A triggered event; a continuous frame with a correction and dead pads, seeded a side at a time; that frame in slices;
// space points without a field; a triggered event in arcs, with a field map.
std::vector<FixedInput> fixedInputs();

} // namespace gputpc::gpu

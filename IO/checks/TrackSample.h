// A bounded, evenly drawn sample of an event's tracks, with what shows a wrong calibration.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gputpc/Tracker.h"

namespace gputpc::internal {

struct TrackSample {
  // A stiff track, which would reach the last row, with hits in a quarter of the rows or more.
  struct Long {
    int32_t sector; // of its first cluster
    bool hasKink;
    bool leavesGas; // an end lies beyond its readout plane or the electrode, by over 1% of halfLength
  };

  // One of those that starts in the inner rows, flies outward and points near the beam.
  struct FromBeam {
    float dca; // cm; positive if it passes to the left of the beam
    float z;   // there
    float qpt;
  };

  std::vector<float> chi2PerNdf; // of tracks of any kind
  std::vector<Long> longTracks;
  size_t startingInside = 0;                     // the long tracks that start in the inner rows, wherever they point
  std::array<std::vector<FromBeam>, 2> fromBeam; // by side: A, then C

  // By side, of the tracks from the beam that leave through a readout plane: how far they get in z, in cm. It counts from the
  // electrode in a triggered event. In a continuous frame z is uncertain, so it counts from where the track left the beam.
  std::array<std::vector<float>, 2> reach;
  float reachStep = 0; // how far a typical one of these moves in z from row to row

  TrackSample(const Tracks& tracks, const Detector& detector, const Calibration& calibration, const Settings& settings);
};

} // namespace gputpc::internal

// A toy detector and exact helices in it, in double precision and without any of the tracker's maths.
#pragma once

#include <array>
#include <vector>

#include "Definitions/GPUTrackRecords.h"
#include "Detector/GPUParam.h"
#include "gputpc/Detector.h"
#include "gputpc/records.h"

namespace gputpc::test {

using gpu::kY, gpu::kZ, gpu::kSnp, gpu::kTgl, gpu::kQpt, gpu::kParameters;
using Values = std::array<double, kParameters>;

inline constexpr double kBending = 2.99792458e-4; // 1/cm at 1 kG and 1 GeV/c

// A helix where it crosses the plane x.
struct State {
  double x;
  Values values;

  State at(double otherX, double bz) const;
  // The same point and direction, in a frame that is turned by `angle`.
  State turned(double angle) const;
};

inline constexpr int kToySectors = 12, kToyRows = 60;
inline constexpr float kToyField = 5;

// Rows at x = 60, 62, ... cm, with pads of 0.5 cm. Sector 0 lies along the lab's x.
Detector toyDetector(int sectorsPerSide = kToySectors, int nRows = kToyRows, float rowDistance = 2);
Calibration toyCalibration();
gpu::GPUParam toyParam(const Detector& detector = toyDetector(), const Calibration& calibration = toyCalibration());

// From the beam line through the toy detector.
struct Helix {
  double qpt = 0.3, phi = 0.1, tgl = 0.4, z0 = 0;

  State inSector(int sector, double x) const;
  // One for each of these rows that it crosses on its way out.
  std::vector<gputpc_space_point> points(int firstRow = 0, int lastRow = kToyRows - 1) const;
};

} // namespace gputpc::test

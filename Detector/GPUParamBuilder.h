// Fills the parts of the kernels' GPUParam from the public descriptions, and lays out their maps for the device.
#pragma once

#include <vector>

#include "Detector/GPUChamber.h"
#include "gputpc/Detector.h"

namespace gputpc::gpu {

constexpr uint32_t kNativeTicksPerBin = 64; // as gputpc_cluster counts time

// Each takes the parts before it from `param`: the settings, the detector, the calibration, the frame.
void describeDetector(GPUParam& param, const Detector& detector);
void describeCalibration(GPUParam& param, const Calibration& calibration);

// How the readout counts time.
struct Clock {
  float driftPerBin, timeOffset;
};
// Leaves the number of clusters and their ticks to the caller.
void describeFrame(GPUParam& param, Clock clock, bool nativeClusters);

std::vector<Knot<float>> fieldKnots(const FieldMap& map);
// In the rows' own coordinates.
std::vector<Knot<float>> correctionKnots(const DetectorParam& detector, const CorrectionMap& map);

} // namespace gputpc::gpu

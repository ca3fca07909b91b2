// The detector and the calibration that are in force, on the host and on the device.
#pragma once

#include <optional>

#include "Chain/GPUWorkspace.h"

namespace gputpc::gpu {

class Conditions {
 public:
  // `param` has its settings, and gets its detector and calibration from here.
  Conditions(Workspace& workspace, GPUParam& param) : mWorkspace(workspace), mParam(param) {}

  // If it throws, the earlier ones stay in force.
  void change(const Detector& detector, const Calibration& calibration, bool keepsMaps);
  // Before each frame: uploads again what a failed change has spoilt.
  void restore();

  const std::optional<Detector>& detector() const { return mDetector; }
  const Calibration& calibration() const { return mCalibration; }

  bool hasMapsOf(const Calibration& calibration) const;

 private:
  void load(const Detector& detector, const Calibration& calibration, bool newDetector, bool newMaps);

  Workspace& mWorkspace;
  GPUParam& mParam;
  std::optional<Detector> mDetector;
  Calibration mCalibration;
  bool mLoaded = false;
};

} // namespace gputpc::gpu

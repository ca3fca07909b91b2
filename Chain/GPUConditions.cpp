#include "Chain/GPUConditions.h"

#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {

void Conditions::change(const Detector& detector, const Calibration& calibration)
{
  mWorkspace.requireRoomForMaps(detector, calibration);
  const bool newDetector = !mDetector || (&*mDetector != &detector && *mDetector != detector);
  const bool newMaps = calibration.correction != mCalibration.correction || calibration.deadPads != mCalibration.deadPads;
  std::optional<Detector> detectorCopy = newDetector ? std::optional(detector) : std::nullopt; // first, as copying can fail too
  Calibration calibrationCopy = calibration;
  load(detector, calibration, newDetector || !mLoaded, newMaps);
  if (newDetector) {
    mDetector = std::move(detectorCopy);
  }
  mCalibration = std::move(calibrationCopy);
}

void Conditions::restore()
{
  if (!mLoaded && mDetector) {
    load(*mDetector, mCalibration, true, true);
  }
}

void Conditions::load(const Detector& detector, const Calibration& calibration, bool newDetector, bool newMaps)
{
  mLoaded = false;
  if (newDetector) {
    describeDetector(mParam, detector);
    mWorkspace.loadDetector(mParam, detector.fieldMap);
  }
  describeCalibration(mParam, calibration);
  if (newDetector || newMaps) {
    mWorkspace.loadCalibration(mParam.detector, calibration);
  }
  mLoaded = true;
}

} // namespace gputpc::gpu

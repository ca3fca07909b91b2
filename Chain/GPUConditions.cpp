#include "Chain/GPUConditions.h"

#include <cstring>

#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {
namespace {

// By their bytes, which is several times faster than by value.
bool isSame(const CorrectionMap& a, const CorrectionMap& b)
{
  return a.padKnots == b.padKnots && a.driftKnots == b.driftKnots && a.shifts.size() == b.shifts.size() &&
         (a.shifts.empty() || std::memcmp(a.shifts.data(), b.shifts.data(), a.shifts.size() * sizeof(float)) == 0);
}

} // namespace

bool Conditions::hasMapsOf(const Calibration& calibration) const
{
  return isSame(calibration.correction, mCalibration.correction) && calibration.deadPads == mCalibration.deadPads &&
         calibration.rowGain == mCalibration.rowGain && calibration.padGain == mCalibration.padGain &&
         calibration.padNoise == mCalibration.padNoise && isSame(calibration.splines, mCalibration.splines);
}

void Conditions::change(const Detector& detector, const Calibration& calibration, bool keepsMaps)
{
  mWorkspace.requireRoomForMaps(detector, calibration);
  const bool newDetector = !mDetector || (&*mDetector != &detector && *mDetector != detector);
  const bool newMaps = !keepsMaps;
  std::optional<Detector> detectorCopy = newDetector ? std::optional(detector) : std::nullopt; // first, as copying can fail too
  Calibration maps;
  if (newMaps) {
    maps = calibration;
  }
  load(detector, calibration, newDetector || !mLoaded, newMaps);
  if (newDetector) {
    mDetector = std::move(detectorCopy);
  }
  Calibration& source = newMaps ? maps : mCalibration;
  mCalibration = {calibration.bz,
                  calibration.continuous,
                  calibration.timeBins,
                  calibration.driftPerBin,
                  calibration.timeOffset,
                  std::move(source.correction),
                  std::move(source.deadPads),
                  std::move(source.rowGain),
                  std::move(source.padGain),
                  std::move(source.padNoise),
                  std::move(source.splines)};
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

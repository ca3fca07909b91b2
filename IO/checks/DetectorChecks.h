// What a detector and its calibration must satisfy, from whichever file or API they come.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "gputpc/Detector.h"
#include "gputpc/internal.h"

namespace gputpc::internal {

inline constexpr int32_t kFewestRows = 2;
inline constexpr double kLargestLength = 1e4;            // cm, of the detector in any direction
inline constexpr size_t kMostCorrectionValues = 1 << 28; // 1 GiB
inline constexpr size_t kValuesOfSplineKnot = 16;
inline constexpr double kLargestCorrectionScale = 1000;
inline constexpr size_t kMostFieldValues = 1 << 28;
inline constexpr size_t kMostDeadPads = 1 << 30;

// The maps with a number for each pad, by their keys in files.
struct PadMap {
  const char* key;
  std::vector<float> Calibration::*values;
};
inline constexpr std::array<PadMap, 2> kPadMaps{{{"gain", &Calibration::padGain}, {"noise", &Calibration::padNoise}}};

inline size_t sectorCount(const Detector& detector) { return 2 * static_cast<size_t>(detector.sectorsPerSide); }
inline size_t sectorRowCount(const Detector& detector) { return sectorCount(detector) * detector.rows.size(); }
size_t mostPadsInRow(const Detector& detector);
// False on the side that the detector lacks.
inline bool hasSector(const Detector& detector, int32_t sector)
{
  return detector.sides != (sector < detector.sectorsPerSide ? Sides::C : Sides::A);
}

void checkDetector(const Detector& detector);
void checkFieldMapSize(const std::array<double, 3>& knots);
// `user` names what needs the rows' pads.
void checkHasPads(const Detector& detector, const char* user);
// Every row has pads, and no more than a native cluster can count.
void checkTakesNativeClusters(const Detector& detector, const char* user);

// These take a detector that has passed its check.
void checkCalibration(const Calibration& calibration, const Detector& detector);
void checkCalibrationNumbers(const Calibration& calibration); // all but the maps
void checkCorrectionSize(size_t padKnots, size_t driftKnots, const Detector& detector);
void checkCorrection(const CorrectionMap& correction, const Detector& detector);
void checkDeadPads(const std::vector<uint8_t>& deadPads, const Detector& detector);
void checkRowGain(const std::vector<float>& rowGain, const Detector& detector);
void checkSplines(const CorrectionMap& splines, const Detector& detector);
void checkPadMap(const char* name, const std::vector<float>& values, const Detector& detector);

} // namespace gputpc::internal

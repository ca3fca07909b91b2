// What a detector and its calibration must satisfy, from whichever file or API they come.
#pragma once

#include <cstddef>

#include "gputpc/Detector.h"

namespace gputpc::internal {

inline constexpr int32_t kFewestSectorsPerSide = 3, kFewestRows = 2;
inline constexpr double kLargestLength = 1e4;            // cm, of the detector in any direction
inline constexpr size_t kMostCorrectionValues = 1 << 28; // 1 GiB

inline size_t sectorCount(const Detector& detector) { return 2 * static_cast<size_t>(detector.sectorsPerSide); }
inline size_t sectorRowCount(const Detector& detector) { return sectorCount(detector) * detector.rows.size(); }
size_t mostPadsInRow(const Detector& detector);

void checkDetector(const Detector& detector);
// `user` names what needs the rows' pads.
void checkHasPads(const Detector& detector, const char* user);

// These take a detector that has passed its check.
void checkCalibration(const Calibration& calibration, const Detector& detector);
void checkCorrectionSize(size_t padKnots, size_t driftKnots, const Detector& detector);
void checkCorrection(const CorrectionMap& correction, const Detector& detector);
void checkDeadPads(const std::vector<uint8_t>& deadPads, const Detector& detector);

} // namespace gputpc::internal

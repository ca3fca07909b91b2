// What digits and raw pages must satisfy, from whichever file or API they come. The content of a page is the decoder's matter.
#pragma once

#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"

namespace gputpc::internal {

// ALICE's readout, which alone has pages.
inline constexpr size_t kPageSectors = 36, kPageRows = 152, kEndpoints = kPageSectors * 20, kCablingBytes = 46592;

// A digit as a file may hold it. A negative charge, which noise leaves after the pedestal, counts as none.
struct DigitValues {
  double time, sector, row, pad, adc;
};
gputpc_digit checkedDigit(const DigitValues& values, const Detector& detector, const Calibration& calibration);

// Detector and calibration have passed their checks.
void checkRawData(const RawData& raw, const Detector& detector, const Calibration& calibration);

} // namespace gputpc::internal

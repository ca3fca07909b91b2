#include "FuzzInput.h"
#include "IO/Digits.h"
#include "IO/SpacePoints.h"

using namespace gputpc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  fuzz::feed(data, size, [](const auto& file) { internal::readDigitTable(file, fuzz::kDetector, fuzz::kCalibration); });
  return fuzz::feed(data, size, [](const auto& file) { internal::readSpacePoints(file, fuzz::kDetector, fuzz::kCalibration); });
}

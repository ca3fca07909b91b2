#include "FuzzInput.h"
#include "IO/Digits.h"
#include "IO/Maps.h"
#include "IO/TrackArrays.h"

using namespace gputpc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  const auto readCorrection = [](const auto& file) { internal::readCorrection(file, fuzz::kDetector); };
  const auto readDeadPads = [](const auto& file) { internal::readDeadPads(file, fuzz::kDetector); };
  fuzz::feed(data, size, [](const auto& file) { internal::readDigitArray(file, fuzz::kDetector, fuzz::kCalibration, {}); });
  return fuzz::feed(data, size, readCorrection, readDeadPads, internal::readTracks, internal::readHits);
}

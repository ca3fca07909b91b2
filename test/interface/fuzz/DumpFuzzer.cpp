#include <cstdlib>
#include <numeric>

#include "FuzzInput.h"
#include "IO/Dump.h"
#include "IO/RawDump.h"

using namespace gputpc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
  fuzz::feed(
      data, size, [](const auto& file) { internal::readRawDump(file, fuzz::kDetector, fuzz::kCalibration, {}); },
      [](const auto& file) { internal::readPlainDump(file, 4, 24); });
  return fuzz::feed(data, size, [](const auto& file) {
    const Event event = internal::readDump(file, fuzz::kDetector, fuzz::kCalibration, {});
    const std::span<const uint32_t> counts = event.clusters.nativeInRow;
    if (std::accumulate(counts.begin(), counts.end(), size_t{0}) != event.clusters.size()) {
      std::abort();
    }
  });
}

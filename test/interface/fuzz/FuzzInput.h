// What the fuzz targets share. A reader may refuse its input with an Error; anything else is a fault.
#pragma once

#include <sys/mman.h>

#include <string>

#include "IO/Files.h"
#include "gputpc/Detector.h"
#include "gputpc/Error.h"

namespace gputpc::fuzz {

// The detector and calibration of the frame that the seeds come from.
inline const Detector kDetector{.sectorsPerSide = 3, .halfLength = 100, .rows = {{50, 1, 0.5F, 4}, {52, 1.5F, 0.75F, 6}}};
inline const Calibration kCalibration{.timeBins = 1000};

// Each four bytes of `edits` set one byte. Half of them aim at the two ends of a part, where its headers are.
inline void damage(std::span<std::byte> bytes, std::span<const uint8_t> edits, size_t partBytes)
{
  constexpr size_t kHeaders = 128;
  for (; edits.size() >= 4; edits = edits.subspan(4)) {
    const size_t place = edits[1] | edits[2] << 8,
                 inPart = edits[0] < 128 ? place % partBytes : (partBytes + place % (2 * kHeaders) - kHeaders) % partBytes;
    bytes[edits[0] % (bytes.size() / partBytes) * partBytes + inPart] = std::byte{edits[3]};
  }
}

// Runs each reader on a file in memory that holds the data.
template <class... Readers>
int feed(const uint8_t* data, size_t size, const Readers&... readers)
{
  static const std::filesystem::path kFile = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  internal::writeFile(kFile, {std::as_bytes(std::span(data, size))});
  const auto run = [](const auto& reader) {
    try {
      reader(kFile);
    } catch (const Error&) {
    }
  };
  (run(readers), ...);
  return 0;
}

} // namespace gputpc::fuzz

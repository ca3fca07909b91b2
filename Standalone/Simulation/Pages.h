// Packs digits into the zero-suppressed pages of ALICE's readout. docs/raw-data.md has the layouts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"

namespace gputpc::simulation {

struct Pages {
  std::vector<uint8_t> bytes;
  std::vector<uint32_t> inEndpoint;
  std::vector<uint8_t> cabling; // made up; only for versions 3 and 4
  uint32_t firstOrbit = 0;

  RawData view() const { return {.pages = bytes, .pagesInEndpoint = inEndpoint, .cabling = cabling, .firstOrbit = firstOrbit}; }
};

// Throws unless the detector has ALICE's sectors, rows and no more pads.
void checkHasPages(const Detector& detector);

// The digits are in the order of their sectors, and hold at most 1,023. `version` is 1 to 4.
Pages packPages(const Detector& detector, std::span<const gputpc_digit> digits, uint32_t timeBins, int version, uint32_t firstOrbit = 0);

} // namespace gputpc::simulation

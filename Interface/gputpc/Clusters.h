#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "gputpc/records.h"

namespace gputpc {

// What the pads have measured: either digits, or the zero-suppressed pages of ALICE's readout.
struct RawData {
  std::span<const gputpc_digit> digits{};      // in any order; those in the order of their sectors are not copied
  std::span<const uint8_t> pages{};            // of GPUTPC_PAGE_BYTES each, by sector and endpoint
  std::span<const uint32_t> pagesInEndpoint{}; // [36 sectors, 20 endpoints]
  std::span<const uint8_t> cabling{};          // for pages of versions 3 and 4: the content of O2's tpczslinkmapping.dump
  std::optional<uint32_t> firstOrbit{};        // of the frame; if absent, that with which most endpoints begin
};

// A view of one event or time frame, in memory that the caller owns: native clusters, space points, or the raw data to find clusters in.
struct Clusters {
  std::span<const gputpc_cluster> native{}; // by sector, then row
  std::span<const uint32_t> nativeInRow{};  // [sectors, rows]
  std::span<const gputpc_space_point> points{};
  std::span<const gputpc_collision> collisions{}; // those that another detector has seen, in any order; only with the setting atBeam
  std::optional<RawData> raw{};

  // 0 for raw data.
  size_t size() const { return native.size() + points.size(); }
};

// The native clusters of one event, for Tracker::decompress(). Those of a tracker are a whole file, with the detector and the calibration.
struct CompressedClusters {
  std::span<const std::byte> bytes{};
  std::shared_ptr<const void> storage{}; // keeps them alive
  // These two only from a tracker: the clusters that the settings left out, and about how many bits per cluster each field takes.
  uint64_t dropped = 0;
  std::map<std::string, double> bitsOfFields{};
};

} // namespace gputpc

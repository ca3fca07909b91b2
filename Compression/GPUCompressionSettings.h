#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_COMPRESSION_SETTINGS(PLAIN, SCALED) \
  PLAIN(int32_t, compress, 0, 0, 1, "", "Also give the clusters as a compressed file") \
  PLAIN(int32_t, reducedPrecision, 0, 0, 1, "", "In that file, round charges to 4 leading bits and widths to 3") \
  PLAIN(int32_t, dropLoopers, 0, 0, 1, "", "Leave the clusters of loopers out of that file") \
  PLAIN(float, dropBelowPt, 0, 0, 1000, "GeV/c", "Leave the clusters of softer tracks out of that file")
// clang-format on

struct CompressionSettings {
  GPUTPC_MEMBERS(GPUTPC_COMPRESSION_SETTINGS)
};

} // namespace gputpc::gpu

#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_CLUSTERIZER_SETTINGS(PLAIN, SCALED) \
  PLAIN(float, cellOverNoise, 2, 0, 1000, "", "A sample counts if it exceeds its pad's noise by this factor") \
  PLAIN(float, peakOverNoise, 3.5F, 0, 1000, "", "The same for the highest sample of a cluster") \
  PLAIN(float, clusterOverNoise, 7, 0, 1000, "", "The same for its total charge") \
  PLAIN(float, dipSigmas, 0.5F, 0, 1000, "", "A dip parts two peaks if it is so many fluctuations of the charge deep") \
  SCALED(pairDistance, 1, "1.7 where the response states both widths, else 2.2", 1, 1000, "cluster widths", "A cluster is parted if it looks like two tracks at least this far apart") \
  PLAIN(float, crowdedReach, 3.3F, 2, 1000, "cluster widths", "Near other clusters, a cluster takes only the charge this close to its own peaks")
// clang-format on

struct ClusterizerSettings {
  GPUTPC_MEMBERS(GPUTPC_CLUSTERIZER_SETTINGS)
};

} // namespace gputpc::gpu

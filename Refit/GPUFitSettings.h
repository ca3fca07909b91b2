// The settings of the final fit, and of joining its legs.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_FIT_SETTINGS(PLAIN, SCALED) \
  PLAIN(float, outlierChi2, 18, 1, 1e4F, "", "A hit this far from the smoothed track is rejected") \
  PLAIN(float, sharedOutlierChi2, 1.5F, 0.1F, 1e4F, "", "The same for a hit that another track holds too, and is then likelier to be that one's") \
  PLAIN(float, kinkChi2, 45, 1, 1e6F, "", "A track is split where two helices fit it better than one by this much, times its chi2 per degree of freedom if that exceeds 1") \
  PLAIN(float, kinkChi2WithoutField, 150, 1, 1e6F, "", "The same where no momentum is measured, so that a soft track's scattering looks like kinks") \
  PLAIN(float, kinkHitChi2, 16, 1, 1e4F, "", "The most that one hit adds to that") \
  PLAIN(float, kinkMaxSharedFraction, 0.8F, 0, 1, "", "A part of a split track is a clone if it shares more of its hits") \
  PLAIN(int32_t, minTrackHits, 10, 3, 512, "hits", "The shortest fitted track; at most half the rows") \
  PLAIN(int32_t, dEdx, 1, 0, 1, "", "Compute the truncated mean of the charge per path length") \
  PLAIN(float, dEdxKeep, 0.7F, 0.05F, 1, "", "The share of the lowest charges that the truncated mean keeps") \
  PLAIN(float, dEdxSystematic, 0.03F, 0.001F, 1, "", "The relative error of the expected dE/dx, which enters nSigma") \
  \
  SCALED(legMaxDistance, 3.75F, "the cluster size", 0, 100, "cm", "How well two legs of a looper must agree on where they turn; 0 joins none") \
  PLAIN(float, legMaxDeviation, 0.08F, 0.001F, 1, "", "That distance grows by this share of the unseen path; also the limit on curvature and direction") \
  SCALED(legMaxPath, 1.5F, "the outer radius", 0, 1000, "cm", "The longest unseen path from a leg's end to where it turns") \
  PLAIN(float, legMaxChi2, 25, 0, 1000, "", "The limit on the chi2 of the two legs' five parameters there") \
  PLAIN(float, legWallThickness, 0.05F, 0, 10, "radiation lengths", "What is allowed for a wall that a looper crosses between two legs")
// clang-format on

struct FitSettings {
  GPUTPC_MEMBERS(GPUTPC_FIT_SETTINGS)
};

} // namespace gputpc::gpu

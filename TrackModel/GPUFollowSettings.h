// The settings of the follower, which the sector tracker and the merger both use.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_FOLLOW_SETTINGS(PLAIN, SCALED) \
  SCALED(followMinWindow, 1.5F, "the cluster size", 0.01F, 10, "cm", "The search window of a track that is exactly known") \
  PLAIN(float, followWindowSigmas, 3, 0, 100, "", "The window grows by this many errors of the prediction") \
  SCALED(followMaxWindow, 3.5F, "the cluster size", 0.01F, 10, "cm", "The widest window, before the track's streak is added") \
  PLAIN(float, followMaxChi2, 20, 1, 1000, "", "A hit with a larger chi2 is not taken") \
  PLAIN(float, followChi2Cost, 0.17F, 0, 10, "", "A hit scores 1 less this times its chi2; a track ends where its score is highest") \
  SCALED(followPieceReach, 0.5F, "the cluster size", 0, 10, "cm", "How far off its line a further piece of a streak may lie; 0 takes none") \
  PLAIN(float, followPieceScore, 0.5F, 0, 1, "", "What such a piece scores") \
  SCALED(followSharpResidual, 0.5F, "the cluster size", 0.001F, 100, "cm", "Such pieces score less where their residual has a larger error") \
  PLAIN(float, followGapCost, 0.7F, 0, 10, "", "What an empty row costs") \
  PLAIN(float, followBlindCost, 0.1F, 0, 10, "", "What a row costs that is dead or between two sectors") \
  PLAIN(float, followMaxDeficit, 6, 0, 1000, "", "Following stops this far below the highest score") \
  PLAIN(int32_t, followMaxTaken, 8, 1, 512, "hits", "A tracklet ends after so many consecutive hits that earlier rounds have taken")
// clang-format on

struct FollowSettings {
  GPUTPC_MEMBERS(GPUTPC_FOLLOW_SETTINGS)
};

} // namespace gputpc::gpu

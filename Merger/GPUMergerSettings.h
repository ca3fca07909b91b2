// The settings of the merger.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_MERGER_SETTINGS(PLAIN, SCALED) \
  PLAIN(int32_t, mergeFitRows, 32, 3, 512, "hits", "The hits at each end of a segment that are fitted for matching") \
  SCALED(mergeMaxGap, 0.375F, "the distance from the first row to the last", 0, 1000, "cm", "The longest gap between two segments of a track, unless the pads are blind there") \
  PLAIN(int32_t, mergeMaxOverlap, 10, 0, 512, "rows", "The most rows that two segments of a track may both cover") \
  PLAIN(float, mergeMaxChi2, 30, 0, 1000, "", "The limit on the chi2 of the five parameters' difference") \
  PLAIN(float, mergeGapChi2, 0.2F, 0, 100, "1/row", "Added to that chi2 per row of the gap, unless the pads are blind there") \
  SCALED(mergeErrorPosition, 0.25F, "the cluster size", 0, 10, "cm", "Added in quadrature to the difference in y and z") \
  PLAIN(float, mergeErrorAngle, 0.004F, 0, 1, "rad", "Added in quadrature to the difference in snp and tgl") \
  SCALED(electrodeTolerance, 3.75F, "the cluster size", 0, 100, "cm", "How far beyond the electrode a crossing track's segment may end") \
  PLAIN(int32_t, extrapolationMaxRowGap, 8, 0, 512, "rows", "More empty rows than this end the extension of a merged track") \
  PLAIN(float, cloneMaxSharedFraction, 0.5F, 0, 1, "", "A track is a clone if longer ones hold more of its hits") \
  PLAIN(float, cloneMaxOwnRows, 0.08F, 0, 1, "", "But not if it has hits of its own for more than this share of the most that one leg can hold: two close tracks share clusters until they part")
// clang-format on

struct MergerSettings {
  GPUTPC_MEMBERS(GPUTPC_MERGER_SETTINGS)
};

} // namespace gputpc::gpu

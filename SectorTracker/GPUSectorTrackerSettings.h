// The settings of seeding and selection. "Hits of 152" scale with the detector's rows, and "GeV/c at 5 kG" with its field.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_SECTOR_TRACKER_SETTINGS(PLAIN, SCALED) \
  PLAIN(int32_t, overlapCopyClusters, 25000000, 0, 1000000000, "clusters", "A frame of more native clusters is seeded one side after the other, so that a GPU copies the second meanwhile") \
  PLAIN(int32_t, seedBands, 2, 0, 3, "", "Rounds that seed only in a band of rows, before one seeds on all hits that are left") \
  PLAIN(int32_t, seedBandRows, 16, 8, 512, "rows", "The width of such a band") \
  PLAIN(int32_t, seedBandMinChain, 3, 3, 100, "hits", "The shortest chain that gives a seed in a band") \
  PLAIN(int32_t, seedBandMinHits, 24, 3, 512, "hits of 152", "The shortest tracklet that is kept from a band") \
  PLAIN(float, seedBandSlopeY, 1.3F, 0.01F, 10, "", "In a band, the largest dy/dx against the radial direction") \
  PLAIN(float, seedBandSlopeZ, 1.8F, 0.01F, 20, "", "In a band, the largest dz/dx") \
  PLAIN(int32_t, seedLongChain, 9, 3, 100, "hits", "After the bands, chains of this length are followed first, and shorter ones only if they are then still free") \
  PLAIN(int32_t, seedMinChain, 4, 3, 100, "hits", "The shortest chain that gives a seed after the bands") \
  PLAIN(float, seedSlopeY, 2, 0.01F, 10, "", "After the bands, the largest dy/dx against the radial direction") \
  SCALED(seedSlopeZ, 1.2F, "the half length over the inner radius, taken as at least 3", 0.01F, 20, "", "After the bands, the largest dz/dx") \
  SCALED(neighboursTolerance, 1.75F, "the cluster size", 0.01F, 10, "cm", "How far the third of three hits may lie off the line through two, beyond what curvature explains") \
  PLAIN(float, neighboursSlopeTolerance, 0.6F, 0, 10, "", "Added in quadrature to that, times the length of the track's streak along the row") \
  PLAIN(float, neighboursStreakWeight, 0.3F, 0, 100, "", "A hit's variance along its streak over that across it, less 1, for a streak of one cluster size") \
  PLAIN(int32_t, seedRows, 20, 4, 512, "rows", "The three hits of a seed lie at most this far apart") \
  PLAIN(int32_t, trackFollowingMaxRowGap, 4, 0, 512, "rows", "More empty rows than this end a tracklet; dead ones do not count") \
  \
  PLAIN(float, trackletMaxSharedFraction, 0.3F, 0, 1, "", "The share of a tracklet's hits so far that heavier ones may own") \
  PLAIN(float, trackletMinSharedNormFactor, 0, 0, 100, "", "For that share, a tracklet counts as at least this times its least number of hits") \
  PLAIN(int32_t, minHitsStiff, 12, 3, 512, "hits of 152", "The shortest segment") \
  PLAIN(int32_t, minHitsSoft, 12, 3, 512, "hits of 152", "The shortest segment below softPt") \
  PLAIN(int32_t, minHitsSoftest, 10, 3, 512, "hits of 152", "The shortest segment below half of softPt") \
  SCALED(softPt, 8.1e-4F, "the outer radius in cm", 0.001F, 100, "GeV/c at 5 kG", "Below it, tracks cross fewer rows") \
  PLAIN(int32_t, minNClustersTrackSeed, -1, -1, 512, "hits", "Replaces the three limits above, unless it is -1")
// clang-format on

struct SectorTrackerSettings {
  GPUTPC_MEMBERS(GPUTPC_SECTOR_TRACKER_SETTINGS)
};

} // namespace gputpc::gpu

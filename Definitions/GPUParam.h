// What every kernel may read: the settings, the detector and the frame's constants. Units: cm, kG, GeV.
// Time is counted in whole ticks: 1/64 of a time bin, or for space points 1/1024 cm of drift.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

constexpr int32_t kRowBits = 9, kSectorBits = 7;
constexpr int32_t kMostParts = 2, kMostSeedingRounds = 5 * kMostParts;
constexpr float kCurvaturePerKilogauss = -2.99792458e-4F; // d(snp)/dx = this x bz x qpt

// The alignment of a record that a GPU reads in one load. Of two alignas, GCC 12 would keep only the last.
template <class F>
constexpr uint32_t kFourWords = alignof(F) > 16 ? alignof(F) : 16;

template <class F>
struct alignas(kFourWords<F>) Row {
  F x, height;
  F padWidth;  // 0 where the detector does not give it
  F halfWidth; // of all its pads
};

template <class F>
struct alignas(kFourWords<F>) Sector {
  F cosAlpha, sinAlpha, alpha;
  F side; // +1 for z > 0, else -1
};

// Bins of time that wrap round, so that they are evenly filled wherever in a frame its clusters lie.
struct TimeBins {
  int32_t shift; // a bin is 2^shift ticks long
  int32_t count; // a power of 2
};

// All rows have the same number of cells: bins of time, each cut into bins of y.
struct GridShape {
  TimeBins time;
  int32_t yBins;
};

// Sectors that are converted and seeded together: all of them, or one side's. No tracklet leaves its side.
struct FramePart {
  int32_t firstSector, endSector;
  uint32_t firstHit, nHits;
};

// Where one round looks for seeds, and what it asks of them.
struct SeedingRound {
  int32_t firstRow, lastRow, rowStep;
  int32_t minChain, minHits;
  int32_t followedChain;      // if not 0, it goes on with the last round's chains, of which those of this length are done
  float maxSlopeY, maxSlopeZ; // against the radial direction; dz/dx
};

struct GPUParam {
  GPUSettings settings;

  int32_t sectorsPerSide, nRows, mostPads;
  float halfLength;
  float tanHalfSector;
  float diffusionT2, diffusionL2; // variance per cm of drift
  float scatteringPerCm;          // variance of the angle, times (beta p)^2
  float lossPerCm;                // the factor in front of Bethe's formula
  int32_t minHits[3];             // of a segment: stiff, soft, softest
  int32_t minTrackHits;

  float bz;
  float field[3][10]; // Bx, By, Bz on the monomials of the lab frame
  float softQpt;
  float maxCurvature; // of a seed
  int32_t measuresMomentum;

  int32_t continuous;
  int32_t nativeClusters;       // else space points
  int32_t padKnots, driftKnots; // of the correction; 0 without one
  int32_t hasDeadPads;
  float driftPerTick, ticksPerCm, binsPerTick;
  float driftOffset; // drift = (tick - time0) x driftPerTick - driftOffset

  uint32_t nHits;
  GridShape grid;
  TimeBins endTime; // the coarser bins in which the ends of tracks meet
  int32_t nParts;
  FramePart parts[kMostParts];
  int32_t roundsPerPart, nRounds; // rounds are counted on from part to part
  SeedingRound rounds[kMostSeedingRounds / kMostParts];

  Sector<float> sectors[1 << kSectorBits];
  Row<float> rows[1 << kRowBits];
};

} // namespace gputpc::gpu

// What every kernel may read. Its four parts have four lifetimes, and each goes to the device only when it changes.
// Units: cm, kG, GeV. Time is counted in whole ticks: 1/64 of a time bin, or for space points 1/1024 cm of drift.
#pragma once

#include "Definitions/GPUKernelTemplate.h"
#include "Definitions/GPUMath.h"
#include "Detector/GPUModelSettings.h"

namespace gputpc::gpu {

constexpr int32_t kRowBits = 12, kSectorBits = 7;
constexpr int32_t kMostLayers = 64;
constexpr int32_t kMostHitsInRow = 4;                     // of one track, whose streak has fallen apart
constexpr float kCurvaturePerKilogauss = -2.99792458e-4F; // d(snp)/dx = this x bz x qpt
constexpr float kReferenceField = 5;                      // the field that settings in GeV/c are given for

template <class F>
struct alignas(kFourWords<F>) Row {
  F x, height;
  F padWidth;  // 0 where the detector does not give it
  F halfWidth; // of all its pads
};

// The frame of a sector or a wedge: x points outward along its middle.
template <class F>
struct alignas(kFourWords<F>) Axis {
  F cosAlpha, sinAlpha, alpha;
  F side; // +1 for z > 0, else -1

  GPUdi() Turn<F> fromLab() const { return {cosAlpha, sinAlpha}; }
};

// A length along the rows and one along the drift.
struct Size {
  float y, z;
};

struct Gas {
  float diffusionT2, diffusionL2; // variance per cm of drift
  float radiationLength;
  float scatteringPerCm;  // variance of the angle, times (beta p)^2
  float lossPerCm;        // the factor in front of Bethe's formula
  float excitationEnergy; // eV
  float lossPerLogPath;   // the relative growth of the most probable loss per cm, where the path grows from 1 cm by a factor e
};

// A thin cylinder about the z axis, for a track that crosses it at right angles.
struct Layer {
  float radius;
  float scattering; // variance of the angle, times (beta p)^2
  float loss;       // the factor in front of Bethe's formula
};

struct Readout {
  float chargePerElectron, electronsPerCm;
  float padWidth2, timeWidth2;      // of a point charge, in pads^2 and time bins^2
  int32_t knowsWidths;              // else they are estimates
  float threshold, noise;           // ADC counts
  float tail;                       // the share of a sample that the pulse leaves in the next one
  float slowExponent, fastExponent; // dE/dx goes as the energy loss to this power, below its minimum's speed and above
};

// The field over the nominal one, in the lab frame: a map if it has knots, else a quadratic.
struct FieldShape {
  float quadratic[3][10]; // Bx, By, Bz on the monomials 1, x, y, z, xx, xy, xz, yy, yz, zz
  int32_t knots[3];
  float corner[3], knotsPerCm[3];
};

// The kernels that run from row to row are compiled twice. The plain form is for straight rows, one hit per row, no field map and no
// splines. It lacks the code for all else, which would crowd the instruction cache. Both forms give the same bytes.
enum DetectorKind { kAnyDetector, kPlainDetector };

struct DetectorNumbers {
  int32_t sectorsPerSide, wedgesPerSide, nRows, mostPads;
  int32_t hasArcs, hasFieldMap;
  int32_t hitsPerRow; // the most that a track takes: 1, or kMostHitsInRow if the streak of one at 45 degrees falls apart
  int32_t onlySide;   // +1 or -1, or 0 for both
  float halfLength, innerRadius, outerRadius;
  float sectorAngle, wedgeAngle, tanHalfWedge;
  float padWidth, rowHeight, rowDistance; // means, or an estimate where pads are not given
  Gas gas;
  Readout readout;
  FieldShape field;
  int32_t nLayers;

  GPUhd() int32_t sectorRows() const { return 2 * sectorsPerSide * nRows; }
  GPUhd() int32_t mostHitsOfLeg() const { return nRows * hitsPerRow; }
  GPUhd() float depth() const { return outerRadius - innerRadius; }
};

struct DetectorTables {
  Layer layers[kMostLayers]; // from the inside out
  Axis<float> sectors[1 << kSectorBits], wedges[1 << kSectorBits];
  Row<float> rows[1 << kRowBits];
};

struct DetectorParam : DetectorNumbers, DetectorTables {};

struct CalibrationParam {
  float bz;
  int32_t measuresMomentum;
  float qptPerCurvature; // 0 where no momentum is measured
  float maxCurvature;    // of a seed
  int32_t continuous;
  int32_t padKnots, driftKnots; // of the correction's table; 0 without one
  int32_t splinePadKnots, splineDriftKnots;
  int32_t isCorrected; // by either
  int32_t hasDeadPads;
};

// From `first` up to `end`, without it.
struct TickRange {
  int32_t first, end;
};

// Of GPUEventWindows.h. All are 0 for a lone frame.
struct EventWindows {
  int32_t bits, mask; // a window has 2^bits ticks, and the mask clears those bits
  int32_t trigger;    // from a window's start
};

struct FrameParam {
  static constexpr float kUnknownScale = -1; // the frame's tracks are to tell it

  int32_t nativeClusters; // else space points
  uint32_t nClusters;
  TickRange filled; // where the clusters lie; it only tunes the grid and other bins
  TickRange wanted; // a track is written if the middle between its earliest and its latest tick lies here
  float driftPerTick, ticksPerCm, binsPerTick;
  float binLength, binsPerCm; // of the readout's sampling; for space points an estimate
  float driftOffset;          // drift = (tick - time0) x driftPerTick - driftOffset
  Size clusterSize;           // the r.m.s. width of a radial track's cluster after the full drift: the scale of all windows
  float roundness;            // its y over its z
  float dEdxOfMip;            // the scale of dE/dx; 0 if there is none
  EventWindows windows;
};

struct GPUParam {
  FrameParam frame;
  CalibrationParam calibration;
  ModelSettings settings;
  DetectorParam detector;
};

// All of it but the tables. That is small enough to travel with a launch, and a GPU then has each number at hand without a load.
struct ParamNumbers {
  FrameParam frame;
  CalibrationParam calibration;
  ModelSettings settings;
  DetectorNumbers detector;
};

// How functions take the parameters: a view, whose last four members a compiler can know.
struct Param {
  GPUconstantref() const FrameParam& frame;
  GPUconstantref() const CalibrationParam& calibration;
  GPUconstantref() const ModelSettings& settings;
  GPUconstantref() const DetectorNumbers& detector;
  GPUconstantref() const DetectorTables& tables;
  bool hasArcs, hasFieldMap, hasSplines;
  int32_t hitsPerRow;

  GPUdi() Param(GPUconstantref() const GPUParam& all) : Param(all, all.detector, kAnyDetector) {} // NOLINT(google-explicit-constructor)
  GPUdi() Param(KernelParam all, int kind) : Param(all, all.tables, kind) {}
  template <class Numbers>
  GPUdi() Param(const Numbers& all, GPUconstantref() const DetectorTables& allTables, int kind)
      : frame(all.frame),
        calibration(all.calibration),
        settings(all.settings),
        detector(all.detector),
        tables(allTables),
        hasArcs(kind == kAnyDetector && all.detector.hasArcs != 0),
        hasFieldMap(kind == kAnyDetector && all.detector.hasFieldMap != 0),
        hasSplines(kind == kAnyDetector && all.calibration.splinePadKnots > 0),
        hitsPerRow(kind == kAnyDetector ? all.detector.hitsPerRow : 1)
  {
  }
};

// A setting that scales with the cluster size.
GPUdi() Size sizeOf(Param param, Scaled setting) { return {setting.at(param.frame.clusterSize.y), setting.at(param.frame.clusterSize.z)}; }

} // namespace gputpc::gpu

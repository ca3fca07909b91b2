// The settings that all stages share: the beam, particles in the gas, and the errors of clusters.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

// clang-format off
#define GPUTPC_MODEL_SETTINGS(PLAIN, SCALED) \
  PLAIN(float, beamX, 0, -100, 100, "cm", "Where the beam runs") \
  PLAIN(float, beamY, 0, -100, 100, "cm", "Where the beam runs") \
  PLAIN(float, beamZ, 0, -1000, 1000, "cm", "The mean z of the collisions") \
  PLAIN(float, beamLength, 6, 0, 1000, "cm", "The r.m.s. spread of the collisions in z") \
  SCALED(beamDistance, 0.118F, "the inner radius", 0, 1000, "cm", "A track that misses the beam by more does not tell its time0") \
  \
  SCALED(mass, 1, "a slow track's likeliest by its dE/dx, else the pion's", 0.0005F, 10, "GeV/c2", "The mass that the fit assumes") \
  PLAIN(float, followMass, 0.5F, 0.0005F, 10, "GeV/c2", "The mass that sets the scattering while hits are collected and segments matched") \
  PLAIN(float, minBetaGamma, 0.3F, 0.05F, 100, "", "No particle is taken to be slower") \
  PLAIN(float, maxLossPerCm, 0.001F, 0, 0.01F, "1/cm", "The largest relative loss of momentum") \
  PLAIN(float, stragglingLength, 10, 0, 1e4F, "cm", "The path over which the energy loss is as uncertain as it is large") \
  PLAIN(float, minField, 0.1F, 0.01F, 100, "kG", "In a weaker field no momentum is measured") \
  PLAIN(float, momentumWithoutField, 0.85F, 0.01F, 1000, "GeV/c", "Sets the scattering where no momentum is measured") \
  SCALED(minPt, 1.63e-4F, "the outer radius in cm", 0.005F, 10, "GeV/c at 5 kG", "The softest track that seeds are made for") \
  SCALED(seedError, 0.375F, "the cluster size", 0.001F, 10, "cm", "The error of a hit in the circle through three") \
  PLAIN(float, maxSnp, 0.96F, 0.1F, 0.99F, "", "A track is followed up to this sine of its local azimuth") \
  \
  SCALED(chargePerElectron, 1, "the detector's value", 0.001F, 1e4F, "ADC", "Turns a native cluster's total charge into electrons") \
  SCALED(electronsPerCm, 1, "the detector's value", 1, 1e4F, "1/cm", "The ionisation assumed for space points") \
  SCALED(responsePad, 1, "the detector's value", 0, 100, "pads^2", "The squared width of a point charge") \
  SCALED(responseTimeBin, 1, "the detector's value", 0, 100, "time bins^2", "The squared width of a point charge") \
  PLAIN(float, errorPad, 0.19F, 0, 100, "pads^2", "What the pads add to one electron's variance") \
  PLAIN(float, errorTimeBin, 0.22F, 0, 100, "time bins^2", "What the sampling adds to one electron's variance") \
  PLAIN(float, errorAngle, 0.023F, 0, 1, "", "The variance from a track's inclination, over the square of its streak's length") \
  PLAIN(float, clusterReach, 4.4F, 1, 1000, "pads or time bins", "A longer streak falls apart into several clusters, which may lie anywhere along it") \
  PLAIN(float, errorExcessWidth, 1.7F, 0, 100, "", "The variance per unit of squared width beyond the expected one") \
  PLAIN(float, errorExcessAcross, 0.26F, 0, 100, "", "The same, for excess width in the other coordinate") \
  PLAIN(float, errorSplit, 0.015F, 0, 100, "", "The variance of a split or single-pad cluster, over its squared width") \
  PLAIN(float, edgePads, 1.5F, 0, 100, "pads", "A native cluster this near to the row's end is cut off") \
  PLAIN(float, errorEdge, 1, 0, 100, "pads^2", "The variance of a cluster that the row's end or a dead pad cuts off") \
  SCALED(errorShared, 0.35F, "the cluster size", 0, 10, "cm", "Added in quadrature for a cluster that is on several tracks") \
  SCALED(errorFloor, 0.025F, "the cluster size", 0.001F, 10, "cm", "Added in quadrature for every native cluster") \
  SCALED(errorFloorPoints, 0.225F, "the cluster size", 0.001F, 10, "cm", "Added in quadrature for every space point without errors of its own") \
  PLAIN(float, errorTails, 1.35F, 0.01F, 100, "", "Scales the variances above, which describe the core of the residuals, to cover their tails") \
  SCALED(sectorMargin, 3, "the pad width", 0, 100, "cm", "The blind strip at each side of a sector, where the rows' pads are not given") \
  PLAIN(float, softChi2, 4, 0.1F, 1000, "", "A hit with a larger chi2 gets a smaller weight")
// clang-format on

struct ModelSettings {
  GPUTPC_MEMBERS(GPUTPC_MODEL_SETTINGS)
};

} // namespace gputpc::gpu

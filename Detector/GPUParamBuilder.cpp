#include "Detector/GPUParamBuilder.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "Detector/GPUGas.h"

namespace gputpc::gpu {
namespace {

void describeAxes(std::span<Axis<float>> axes, int32_t perSide, double firstAngle)
{
  for (int32_t i = 0; i < 2 * perSide; i++) {
    const double alpha = firstAngle + (i % perSide) * 2 * std::numbers::pi / perSide;
    axes[i] = {static_cast<float>(std::cos(alpha)), static_cast<float>(std::sin(alpha)), static_cast<float>(alpha),
               i < perSide ? 1.F : -1.F};
  }
}

void describeSectors(DetectorParam& to, const Detector& detector)
{
  constexpr int32_t kFewestWedgesOfArcs = 18; // within 10 degrees of its axis, a wedge's planes are nearly tangent to the rows
  to.hasArcs = detector.rowShape == RowShape::Arc ? 1 : 0;
  to.onlySide = detector.sides == Sides::Both ? 0 : detector.sides == Sides::A ? 1 : -1;
  to.sectorsPerSide = detector.sectorsPerSide;
  to.wedgesPerSide = to.hasArcs != 0 ? std::max(to.sectorsPerSide, kFewestWedgesOfArcs) : to.sectorsPerSide;
  to.sectorAngle = static_cast<float>(2 * std::numbers::pi / to.sectorsPerSide);
  to.wedgeAngle = static_cast<float>(2 * std::numbers::pi / to.wedgesPerSide);
  to.tanHalfWedge = static_cast<float>(std::tan(std::numbers::pi / to.wedgesPerSide));
  const double firstAngle = detector.firstSectorAngle.value_or(std::numbers::pi / to.sectorsPerSide);
  describeAxes(to.sectors, to.sectorsPerSide, firstAngle);
  describeAxes(to.wedges, to.wedgesPerSide, firstAngle);
}

// Pads are built about twice as wide as the diffusion over the full drift, and two to six times as long as wide.
float likelyPadWidth(const Detector& detector, const PadRow& row)
{
  return std::clamp(2 * detector.diffusionT * std::sqrt(detector.halfLength), row.height / 6, row.height / 2);
}

void describeRows(DetectorParam& to, const Detector& detector, const ModelSettings& settings)
{
  const auto nRows = static_cast<float>(detector.rows.size());
  for (const PadRow& row : detector.rows) {
    const float padWidth = row.padWidth > 0 ? row.padWidth : likelyPadWidth(detector, row);
    const float border = row.x * (to.hasArcs != 0 ? to.sectorAngle / 2 : to.tanHalfWedge);
    const float margin = to.sectorsPerSide > 1 ? std::min(settings.sectorMargin.at(padWidth), border / 2) : 0;
    to.rows[to.nRows++] = {row.x, row.height, row.padWidth,
                           row.pads > 0 ? static_cast<float>(row.pads) * row.padWidth / 2 : border - margin};
    to.mostPads = std::max(to.mostPads, row.pads);
    to.padWidth += padWidth / nRows;
    to.rowHeight += row.height / nRows;
  }
  to.hitsPerRow = to.rowHeight > settings.clusterReach * to.padWidth ? kMostHitsInRow : 1;
  to.halfLength = detector.halfLength;
  to.innerRadius = detector.rows.front().x;
  to.outerRadius = detector.rows.back().x;
  to.rowDistance = to.depth() / std::max(nRows - 1, 1.F);
}

// Highland's formula gives 10.9 MeV for the core of the angles after 1.6 m of neon. The larger value also covers their tails.
constexpr float kScattering = 0.0125F; // GeV
constexpr float kBethe = 0.1535e-3F;   // GeV cm2/g

// Landau's most probable loss on a path is  xi (ln(2 m_e (beta gamma)^2 xi / I^2) + 0.2 - beta^2),  where xi grows as the path.
float lossPerLogPath(const Detector& detector)
{
  constexpr float kTwoElectronMasses = 1.022e6F, kPerGeV = 1e9F; // eV
  constexpr float kLeastLogarithm = 5;                           // the formula fails in a very thin gas
  const float xi = kPerGeV * kBethe * detector.zOverA * detector.density;
  const float ratio = kTwoElectronMasses * kLeastIonising * xi / square(detector.excitationEnergy);
  return 1 / max(log(max(ratio, 1.F)) + 0.2F - kLeastIonising / (1 + kLeastIonising), kLeastLogarithm);
}

void describeMaterial(DetectorParam& to, const Detector& detector)
{
  static_assert(kMostLayers == limits::kMaterialLayers);
  constexpr float kZOverA = 0.5F; // of light elements
  for (const MaterialLayer& layer : detector.material) {
    to.layers[to.nLayers++] = {layer.radius, square(kScattering) * layer.radiationLengths, kBethe * kZOverA * layer.gramsPerCm2};
  }
  std::ranges::stable_sort(std::span(to.layers, to.nLayers), {}, &Layer::radius);
}

Gas gasOf(const Detector& detector)
{
  return {.diffusionT2 = detector.diffusionT * detector.diffusionT,
          .diffusionL2 = detector.diffusionL * detector.diffusionL,
          .radiationLength = detector.radiationLength,
          .scatteringPerCm = kScattering * kScattering / detector.radiationLength,
          .lossPerCm = kBethe * detector.zOverA * detector.density,
          .excitationEnergy = detector.excitationEnergy,
          .lossPerLogPath = lossPerLogPath(detector)};
}

// What the detector does not state is that of a GEM readout like ALICE's, in which the ionisation follows the gas's density.
Readout readoutOf(const Detector& detector, const ModelSettings& settings)
{
  constexpr float kChargePerElectron = 2.9F; // a gain of 2,000 at 20 mV/fC and 2.2 mV per count
  constexpr float kPadWidth2 = 0.2F, kTimeWidth2 = 0.28F;
  constexpr float kElectronsInNeon = 28, kDensityOfNeon = 1.025e-3F; // per cm; g/cm3
  constexpr float kThreshold = 3;                                    // three times the noise, which is set to one count
  constexpr float kFastest = 1e6F;                                   // (beta gamma)^2
  const Response& stated = detector.response;
  const float electrons = kElectronsInNeon * std::max(detector.density / kDensityOfNeon, 1.F);
  // More ionisation acts as a longer path does.
  const float exponent = 1 + lossPerLogPath(detector);
  const float rise = betheTerm(kFastest, detector.excitationEnergy) / betheTerm(kLeastIonising, detector.excitationEnergy);
  return {.chargePerElectron = settings.chargePerElectron.at(stated.chargePerElectron.value_or(kChargePerElectron)),
          .electronsPerCm = settings.electronsPerCm.at(stated.electronsPerCm.value_or(electrons)),
          .padWidth2 = settings.responsePad.at(stated.padWidth2.value_or(kPadWidth2)),
          .timeWidth2 = settings.responseTimeBin.at(stated.timeWidth2.value_or(kTimeWidth2)),
          .knowsWidths = stated.padWidth2 && stated.timeWidth2 ? 1 : 0,
          .threshold = stated.threshold.value_or(kThreshold),
          .noise = stated.noise.value_or(stated.threshold.value_or(kThreshold) / kThreshold),
          .tail = stated.tail.value_or(0),
          .slowExponent = stated.dEdxExponent.value_or(exponent),
          .fastExponent = stated.dEdxPlateau ? log(*stated.dEdxPlateau) / log(rise) : exponent};
}

FieldShape fieldOf(const Detector& detector)
{
  FieldShape field{};
  const FieldMap& map = detector.fieldMap;
  for (size_t axis = 0; axis < 3; axis++) {
    std::ranges::copy(detector.fieldShape[axis], field.quadratic[axis]);
    if (!map.values.empty()) {
      field.knots[axis] = map.knots[axis];
      field.corner[axis] = map.min[axis];
      field.knotsPerCm[axis] = static_cast<float>(map.knots[axis] - 1) / (map.max[axis] - map.min[axis]);
    }
  }
  return field;
}

std::vector<Knot<float>> paddedKnots(const std::vector<float>& triples)
{
  std::vector<Knot<float>> knots(triples.size() / 3);
  for (size_t i = 0; i < knots.size(); i++) {
    knots[i] = {triples[3 * i], triples[3 * i + 1], triples[3 * i + 2], 0};
  }
  return knots;
}

} // namespace

void describeDetector(GPUParam& param, const Detector& detector)
{
  DetectorParam& to = param.detector = {};
  describeSectors(to, detector);
  describeRows(to, detector, param.settings);
  describeMaterial(to, detector);
  to.gas = gasOf(detector);
  to.readout = readoutOf(detector, param.settings);
  to.hasFieldMap = detector.fieldMap.values.empty() ? 0 : 1;
  to.field = fieldOf(detector);
}

void describeCalibration(GPUParam& param, const Calibration& calibration)
{
  const bool measuresMomentum = std::abs(calibration.bz) >= param.settings.minField, corrected = !calibration.correction.shifts.empty();
  const bool hasSplines = !calibration.splines.shifts.empty();
  const float minPt = param.settings.minPt.at(param.detector.outerRadius);
  param.calibration = {.bz = calibration.bz,
                       .measuresMomentum = measuresMomentum ? 1 : 0,
                       .qptPerCurvature = measuresMomentum ? 1 / (kCurvaturePerKilogauss * calibration.bz) : 0,
                       .maxCurvature = measuresMomentum ? -kCurvaturePerKilogauss * kReferenceField / minPt : 0,
                       .continuous = calibration.continuous ? 1 : 0,
                       .padKnots = corrected ? calibration.correction.padKnots : 0,
                       .driftKnots = corrected ? calibration.correction.driftKnots : 0,
                       .splinePadKnots = hasSplines ? calibration.splines.padKnots : 0,
                       .splineDriftKnots = hasSplines ? calibration.splines.driftKnots : 0,
                       .isCorrected = corrected || hasSplines ? 1 : 0,
                       .hasDeadPads = calibration.deadPads.empty() ? 0 : 1};
}

void describeFrame(GPUParam& param, Clock clock, bool nativeClusters)
{
  constexpr float kPointTicksPerCm = 1024;
  const DetectorParam& detector = param.detector;
  const float driftPerTick = nativeClusters ? clock.driftPerBin / kNativeTicksPerBin : 1 / kPointTicksPerCm;
  const float binLength = nativeClusters ? clock.driftPerBin : detector.rowHeight / 2; // as most readouts have it
  const auto width = [&](float diffusion2, float response2, float unit) {
    return std::sqrt(diffusion2 * detector.halfLength + response2 * unit * unit);
  };
  constexpr float kLeastResponse2 = 1.F / 12; // of one pad or time bin
  param.frame = {.nativeClusters = nativeClusters ? 1 : 0,
                 .nClusters = 0,
                 .filled = {},
                 .wanted = {INT32_MIN, INT32_MAX},
                 .driftPerTick = driftPerTick,
                 .ticksPerCm = 1 / driftPerTick,
                 .binsPerTick = driftPerTick / clock.driftPerBin,
                 .binLength = binLength,
                 .binsPerCm = 1 / binLength,
                 .driftOffset = nativeClusters ? clock.timeOffset * clock.driftPerBin : 0,
                 .clusterSize = {width(detector.gas.diffusionT2, std::max(detector.readout.padWidth2, kLeastResponse2), detector.padWidth),
                                 width(detector.gas.diffusionL2, std::max(detector.readout.timeWidth2, kLeastResponse2), binLength)},
                 .roundness = 0,
                 .dEdxOfMip = FrameParam::kUnknownScale,
                 .windows = {}};
  param.frame.roundness = param.frame.clusterSize.y / param.frame.clusterSize.z;
}

std::vector<Knot<float>> fieldKnots(const FieldMap& map) { return paddedKnots(map.values); }

std::vector<Knot<float>> correctionKnots(const DetectorParam& detector, const CorrectionMap& map)
{
  std::vector<Knot<float>> knots = paddedKnots(map.shifts);
  for (size_t i = 0; detector.hasArcs != 0 && i < knots.size(); i++) {
    const size_t padKnot = i / map.driftKnots % map.padKnots, sectorRow = i / map.driftKnots / map.padKnots;
    const Row<float>& row = detector.rows[sectorRow % detector.nRows];
    const double across = static_cast<double>(padKnot) / (map.padKnots - 1) - 0.5;
    const double azimuth = detector.sectors[sectorRow / detector.nRows].side * across * (2 * row.halfWidth - row.padWidth) / row.x;
    const double outward = row.x + knots[i].x * std::cos(azimuth) + knots[i].y * std::sin(azimuth);
    const double along = knots[i].y * std::cos(azimuth) - knots[i].x * std::sin(azimuth);
    knots[i].x = static_cast<float>(std::hypot(outward, along) - row.x);
    knots[i].y = static_cast<float>(row.x * std::atan2(along, outward));
  }
  return knots;
}

} // namespace gputpc::gpu

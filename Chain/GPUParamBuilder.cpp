#include "Chain/GPUParamBuilder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "TrackModel/GPULinks.h"

namespace gputpc::gpu {
namespace {

constexpr float kReferenceField = 5, kReferenceRows = 152; // what the settings are given for

int32_t scaledHits(int32_t hits, int32_t nRows)
{
  constexpr int32_t kFewest = 7; // fewer hits line up by chance
  return std::max(static_cast<int32_t>(std::lround(static_cast<float>(hits * nRows) / kReferenceRows)), std::min({hits, nRows, kFewest}));
}

void describeGeometry(GPUParam& param, const Detector& detector)
{
  const int32_t n = param.sectorsPerSide = detector.sectorsPerSide;
  const double sectorAngle = 2 * std::numbers::pi / n;
  param.halfLength = detector.halfLength;
  param.tanHalfSector = static_cast<float>(std::tan(sectorAngle / 2));
  for (int32_t sector = 0; sector < 2 * n; sector++) {
    const double alpha = detector.firstSectorAngle.value_or(sectorAngle / 2) + (sector % n) * sectorAngle;
    param.sectors[sector] = {static_cast<float>(std::cos(alpha)), static_cast<float>(std::sin(alpha)), static_cast<float>(alpha),
                             sector < n ? 1.F : -1.F};
  }
  for (const PadRow& row : detector.rows) {
    const float border = row.x * param.tanHalfSector;
    const float halfWidth =
        row.pads > 0 ? static_cast<float>(row.pads) * row.padWidth / 2 : std::max(border - param.settings.sectorMargin, border / 2);
    param.rows[param.nRows++] = {row.x, row.height, row.padWidth, halfWidth};
    param.mostPads = std::max(param.mostPads, row.pads);
  }
}

void describeGas(GPUParam& param, const Detector& detector)
{
  constexpr float kScattering = 0.0125F;        // GeV: Highland's 13.6 MeV with its logarithm, for a few metres of gas
  constexpr float kBethe = 0.1535e-3F * 0.497F; // GeV cm2/g, times Z/A
  param.diffusionT2 = detector.diffusionT * detector.diffusionT;
  param.diffusionL2 = detector.diffusionL * detector.diffusionL;
  param.scatteringPerCm = kScattering * kScattering / detector.radiationLength;
  param.lossPerCm = kBethe * detector.density;
}

void describeField(GPUParam& param, const Detector& detector, float bz)
{
  param.bz = bz;
  for (size_t component = 0; component < detector.fieldShape.size(); component++) {
    std::ranges::transform(detector.fieldShape[component], param.field[component], [bz](float shape) { return shape * bz; });
  }
  param.measuresMomentum = std::abs(bz) >= param.settings.minField ? 1 : 0;
  param.softQpt = kReferenceField / (param.settings.softPt * std::max(std::abs(bz), param.settings.minField));
  param.maxCurvature = param.measuresMomentum != 0 ? -kCurvaturePerKilogauss * kReferenceField / param.settings.minPt : 0;
}

// Nearly every long track crosses one of a few bands of rows, and has only one chain there. So the bands find each such
// track once, and the later rounds have fewer hits left. The outer bands come first, as they are the cleaner ones.
void planRounds(GPUParam& param)
{
  const GPUSettings& settings = param.settings;
  const int32_t span = settings.seedBandRows / 2 * 2, bands = param.nRows >= 4 * span ? settings.seedBands : 0;
  for (int32_t band = 0; band < bands; band++) {
    const int32_t firstRow = (param.nRows - span) * (2 * (bands - band) - 1) * 2 / (4 * bands + 1);
    param.rounds[param.roundsPerPart++] = {.firstRow = firstRow,
                                           .lastRow = firstRow + span,
                                           .rowStep = 2,
                                           .minChain = settings.seedBandMinChain,
                                           .minHits = scaledHits(settings.seedBandMinHits, param.nRows),
                                           .followedChain = 0,
                                           .maxSlopeY = settings.seedBandSlopeY,
                                           .maxSlopeZ = settings.seedBandSlopeZ};
  }
  const int32_t longChain = std::max(settings.seedLongChain, settings.seedMinChain);
  SeedingRound everywhere{.firstRow = 0,
                          .lastRow = param.nRows - 1,
                          .rowStep = 1,
                          .minChain = longChain,
                          .minHits = std::ranges::min(param.minHits),
                          .followedChain = 0,
                          .maxSlopeY = settings.seedSlopeY,
                          .maxSlopeZ = settings.seedSlopeZ};
  param.rounds[param.roundsPerPart++] = everywhere;
  if (settings.seedMinChain < longChain) {
    everywhere.minChain = settings.seedMinChain;
    everywhere.followedChain = longChain;
    param.rounds[param.roundsPerPart++] = everywhere;
  }
}

uint32_t cellsInRow(const GPUParam& param, uint32_t nHits)
{
  constexpr uint32_t kMostHits = 1 << 29; // keeps the cells' indices in range
  return std::max(std::min(nHits, kMostHits) / (param.sectorsPerSide * param.nRows), 1U);
}

uint32_t endTimeBins(const GPUParam& param, uint32_t nHits)
{
  constexpr uint32_t kHitsPerEnd = 64;
  return std::bit_floor(std::max(nHits / (kHitsPerEnd * 2 * param.sectorsPerSide * kDipBins), 1U));
}

// The power of 2 nearest to a length in ticks.
int32_t shiftFor(const GPUParam& param, float length)
{
  return static_cast<int32_t>(std::bit_width(static_cast<uint32_t>(length * param.ticksPerCm / std::numbers::sqrt2_v<float>)));
}

// Two cells a hit, each twice as long in time as in y. In an empty frame they stay small, and the time bins wrap round.
GridShape gridFor(const GPUParam& param, uint32_t nHits, float frameLength)
{
  constexpr float kSmallestCell = 2, kLargestCell = 8;
  const uint32_t cells = cellsInRow(param, nHits);
  const float width = 2 * param.rows[param.nRows / 2].halfWidth;
  const float side = std::clamp(std::sqrt(2 * width * frameLength / static_cast<float>(cells)), kSmallestCell, kLargestCell);
  const float yBins = std::clamp(width / side * std::numbers::sqrt2_v<float>, 1.F, std::sqrt(static_cast<float>(cells)));
  const uint32_t timeBins = std::bit_floor(static_cast<uint32_t>(static_cast<float>(cells) / yBins));
  return {{shiftFor(param, side), static_cast<int32_t>(timeBins)}, static_cast<int32_t>(cells / timeBins)};
}

} // namespace

GPUParam makeParam(const GPUSettings& settings, const Detector& detector, const Calibration& calibration)
{
  GPUParam param{};
  param.settings = settings;
  describeGeometry(param, detector);
  describeGas(param, detector);
  describeField(param, detector, calibration.bz);
  std::ranges::transform(
      std::array{settings.minHitsStiff, settings.minHitsSoft, settings.minHitsSoftest}, param.minHits, [&](int32_t hits) {
        return settings.minNClustersTrackSeed < 0 ? scaledHits(hits, param.nRows) : std::max(settings.minNClustersTrackSeed, 3);
      });
  param.minTrackHits = std::max(std::min(settings.minTrackHits, param.nRows / 2), 3);
  planRounds(param);
  param.continuous = calibration.continuous ? 1 : 0;
  param.hasDeadPads = calibration.deadPads.empty() ? 0 : 1;
  return param;
}

void describeFrame(GPUParam& param, const Calibration& calibration, bool nativeClusters, uint32_t nHits, float frameLength)
{
  constexpr float kTicksPerBin = 64, kPointTicksPerCm = 1024, kEndBinLength = 8;
  const bool corrected = nativeClusters && !calibration.correction.shifts.empty();
  param.nativeClusters = nativeClusters ? 1 : 0;
  param.padKnots = corrected ? calibration.correction.padKnots : 0;
  param.driftKnots = corrected ? calibration.correction.driftKnots : 0;
  param.driftPerTick = nativeClusters ? calibration.driftPerBin / kTicksPerBin : 1 / kPointTicksPerCm;
  param.ticksPerCm = 1 / param.driftPerTick;
  param.binsPerTick = param.driftPerTick / calibration.driftPerBin;
  param.driftOffset = nativeClusters ? calibration.timeOffset * calibration.driftPerBin : 0;
  param.nHits = nHits;
  param.nParts = 1;
  param.parts[0] = {0, 2 * param.sectorsPerSide, 0, nHits};
  param.nRounds = param.roundsPerPart;
  param.grid = gridFor(param, nHits, frameLength);
  param.endTime = {shiftFor(param, kEndBinLength), static_cast<int32_t>(endTimeBins(param, nHits))};
}

void splitIntoSides(GPUParam& param, uint32_t hitsOfSideA)
{
  const int32_t n = param.sectorsPerSide;
  param.nParts = 2;
  param.parts[0] = {0, n, 0, hitsOfSideA};
  param.parts[1] = {n, 2 * n, hitsOfSideA, param.nHits - hitsOfSideA};
  param.nRounds = 2 * param.roundsPerPart;
}

uint32_t mostCells(const GPUParam& param, uint32_t nHits) { return 2 * param.sectorsPerSide * param.nRows * cellsInRow(param, nHits); }
uint32_t mostEndBins(const GPUParam& param, uint32_t nHits) { return 2 * param.sectorsPerSide * kDipBins * endTimeBins(param, nHits); }

} // namespace gputpc::gpu

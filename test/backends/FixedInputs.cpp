#include "test/backends/FixedInputs.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace gputpc::gpu {
namespace {

constexpr int32_t kSectorsPerSide = 12;
constexpr int32_t kRows = 80;
constexpr double kHalfLength = 200, kFirstRowX = 60, kRowHeight = 1.25, kPadWidth = 0.5, kDriftPerBin = 0.5;
constexpr double kHalfSector = 0.2617993877991494, kTanHalfSector = 0.2679491924311227;

struct Vector {
  double x, y;

  Vector turnedBy(Vector unit) const { return {x * unit.x - y * unit.y, x * unit.y + y * unit.x}; }
  Vector inFrameOf(Vector unit) const { return turnedBy({unit.x, -unit.y}); }
};

// The unit vector whose half angle has this tangent.
Vector unitVector(double tanHalf) { return {(1 - tanHalf * tanHalf) / (1 + tanHalf * tanHalf), 2 * tanHalf / (1 + tanHalf * tanHalf)}; }

Vector axisOf(int32_t sector) { return sector == 0 ? Vector{1, 0} : axisOf(sector - 1).turnedBy(unitVector(kTanHalfSector)); }

class Random {
 public:
  double between(double low, double high) { return low + (high - low) * static_cast<double>(mEngine()) / 4294967296.0; }
  uint32_t below(uint32_t limit) { return mEngine() % limit; }
  double smear(double width)
  {
    const double first = between(-width, width);
    return first + between(-width, width);
  }

 private:
  std::mt19937 mEngine; // the standard fixes its numbers, but not those of the distributions
};

struct Crossing {
  int32_t sector, row; // the sector within its side
  double y, z, time0;
};

// In a row's own coordinates, from a sector's frame: for arcs the radius and the length along them.
Vector onRows(RowShape shape, Vector at)
{
  if (shape == RowShape::Straight || !(std::abs(at.y) < at.x / 2)) { // the second lies far outside the sector
    return at;
  }
  const double radius = std::sqrt(at.x * at.x + at.y * at.y), tanHalf = at.y / (at.x + radius), square = tanHalf * tanHalf;
  return {radius, 2 * radius * tanHalf * (1 - square * (1. / 3 - square * (1. / 5 - square / 7)))};
}

double halfWidthAt(RowShape shape, double x) { return x * (shape == RowShape::Arc ? kHalfSector : kTanHalfSector); }

// Bz over the nominal field. It is linear, so that a map holds it exactly.
double unevenField(Vector at, double z) { return 1 + 2e-4 * at.x - 1e-4 * at.y + 3e-4 * z; }

FieldMap makeFieldMap()
{
  FieldMap map{{3, 4, 5}, {-150, -150, -200}, {150, 150, 200}, {}};
  for (int32_t x = -150; x <= 150; x += 150) {
    for (int32_t y = -150; y <= 150; y += 100) {
      for (int32_t z = -200; z <= 200; z += 100) {
        // The components across z are too weak to spoil the tracks, but they change their bits.
        map.values.insert(map.values.end(), {static_cast<float>(1e-5 * y), static_cast<float>(-1e-5 * z),
                                             static_cast<float>(unevenField({1. * x, 1. * y}, z))});
      }
    }
  }
  return map;
}

Detector makeDetector(RowShape shape)
{
  Detector detector;
  detector.rowShape = shape;
  detector.sectorsPerSide = kSectorsPerSide;
  detector.halfLength = kHalfLength;
  detector.firstSectorAngle = 0;
  for (int32_t row = 0; row < kRows; row++) {
    const double x = kFirstRowX + row * kRowHeight;
    detector.rows.push_back(
        {static_cast<float>(x), kRowHeight, kPadWidth, static_cast<int32_t>(2 * halfWidthAt(shape, x) / kPadWidth) - 2});
  }
  return detector;
}

// Steps a particle along its helix, and notes where it crosses the rows.
void addParticle(const FixedInput& input, double time0, Random& random, std::vector<Crossing>& crossings)
{
  constexpr double kStep = 0.25; // cm in the transverse plane
  const double qpt = random.between(-1, 1) * (random.below(5) == 0 ? 16 : 4);
  const double tgl = random.between(-1, 1) / (1 + qpt * qpt / 30);
  const RowShape shape = input.detector.rowShape;
  const Vector start = axisOf(static_cast<int32_t>(random.below(kSectorsPerSide)));
  Vector direction = start.turnedBy(unitVector(random.between(-0.14, 0.14)));
  Vector position{0, 0};
  double z = random.between(-15, 15);
  for (int32_t step = 0; step < 2000 && std::abs(z) < kHalfLength - 5; step++) {
    const Vector next{position.x + kStep * direction.x, position.y + kStep * direction.y};
    Vector axis{1, 0};
    for (int32_t sector = 0; sector < kSectorsPerSide; sector++, axis = axis.turnedBy(unitVector(kTanHalfSector))) {
      const Vector from = onRows(shape, position.inFrameOf(axis));
      const Vector to = onRows(shape, next.inFrameOf(axis));
      const double row = std::floor((std::max(from.x, to.x) - kFirstRowX) / kRowHeight);
      const double x = kFirstRowX + row * kRowHeight;
      if (row >= 0 && row < kRows && std::min(from.x, to.x) < x && std::abs(from.y) < halfWidthAt(shape, x) - 1.5) {
        const double part = (x - from.x) / (to.x - from.x);
        const double y = from.y + part * (to.y - from.y) + random.smear(0.08);
        crossings.push_back({sector, static_cast<int32_t>(row), y, z + part * kStep * tgl + random.smear(0.08), time0});
      }
    }
    position = next;
    const double bz = input.calibration.bz * (input.detector.fieldMap.values.empty() ? 1 : unevenField(position, z));
    direction = direction.turnedBy(unitVector(-2.99792458e-4 * bz * qpt * kStep / 2));
    z += kStep * tgl;
  }
}

std::vector<Crossing> makeCrossings(const FixedInput& input, Random& random)
{
  std::vector<Crossing> crossings;
  for (uint32_t particle = 0; particle < kParticlesInFixedInput; particle++) {
    addParticle(input, input.calibration.continuous ? 20 + 250 * random.below(8) : 0, random, crossings);
  }
  for (int32_t noise = 0; noise < 3000; noise++) {
    crossings.push_back({noise % kSectorsPerSide, noise % (kRows - 1), random.between(-14, 14), random.between(-190, 190), 0});
  }
  return crossings;
}

void addClusters(FixedInput& input)
{
  Random random;
  std::vector<std::vector<gputpc_cluster>> rows(2 * kSectorsPerSide * kRows);
  for (const Crossing& crossing : makeCrossings(input, random)) {
    const int32_t side = crossing.z > 0 ? 1 : -1;
    const int32_t place = (crossing.sector + (side > 0 ? 0 : kSectorsPerSide)) * kRows + crossing.row;
    const double pad = side * crossing.y / kPadWidth + (input.detector.rows[crossing.row].pads - 1) / 2.0;
    const double time = crossing.time0 + (kHalfLength - std::abs(crossing.z)) / kDriftPerBin;
    const uint32_t flags = random.below(10) == 0 ? random.below(16) : 0;
    const auto charge = static_cast<uint16_t>(30 + random.below(100));
    if (input.calibration.deadPads.empty() ||
        input.calibration.deadPads[place * (input.detector.rows.back().pads) + static_cast<int32_t>(pad)] == 0) {
      rows[place].push_back({static_cast<uint32_t>(time * 64) | flags << 24, static_cast<uint16_t>(pad * 64), 20, 20,
                             static_cast<uint16_t>(charge / 4), charge});
    }
  }
  for (const auto& row : rows) {
    input.clusters.insert(input.clusters.end(), row.begin(), row.end());
    input.clustersInRow.push_back(row.size());
  }
}

FixedInput emptyInput(const char* name, float bz, RowShape shape = RowShape::Straight)
{
  FixedInput input{name, makeDetector(shape), {}, {}, {}, {}, {}};
  input.calibration.bz = bz;
  input.calibration.driftPerBin = kDriftPerBin;
  input.calibration.timeBins = 500;
  return input;
}

FixedInput triggeredEvent()
{
  FixedInput input = emptyInput("triggered", -5);
  addClusters(input);
  return input;
}

FixedInput continuousFrame(const char* name, int32_t sliceBins)
{
  FixedInput input = emptyInput(name, 5);
  input.settings.sliceBins = sliceBins;
  input.settings.overlapCopyClusters = 0;
  input.calibration.continuous = true;
  input.calibration.timeBins = 2400;
  input.calibration.correction = {2, 3, {}};
  for (int32_t knot = 0; knot < 2 * kSectorsPerSide * kRows * 2 * 3; knot++) {
    const auto drift = static_cast<float>(knot % 3);
    input.calibration.correction.shifts.insert(input.calibration.correction.shifts.end(), {0.02F * drift, -0.01F * drift, 0.01F});
  }
  const int32_t pads = input.detector.rows.back().pads;
  input.calibration.deadPads.resize(2 * kSectorsPerSide * kRows * pads);
  std::fill_n(input.calibration.deadPads.begin() + (2 * kRows + 30) * pads, 12 * pads, 1);
  addClusters(input);
  return input;
}

FixedInput arcsInUnevenField()
{
  FixedInput input = emptyInput("arcs", 5, RowShape::Arc);
  input.detector.fieldMap = makeFieldMap();
  addClusters(input);
  return input;
}

FixedInput spacePoints()
{
  FixedInput input = emptyInput("points", 0);
  Random random;
  for (const Crossing& crossing : makeCrossings(input, random)) {
    const Vector lab = Vector{kFirstRowX + crossing.row * kRowHeight, crossing.y}.turnedBy(axisOf(crossing.sector));
    input.points.push_back({static_cast<float>(lab.x), static_cast<float>(lab.y), static_cast<float>(crossing.z), -1, -1, 0, 0, 0});
  }
  return input;
}

} // namespace

TrackingInput FixedInput::view() const { return {clusters, clustersInRow, points}; }

std::vector<FixedInput> fixedInputs()
{
  return {triggeredEvent(), continuousFrame("continuous", 0), continuousFrame("sliced", 1000), spacePoints(), arcsInUnevenField()};
}

} // namespace gputpc::gpu

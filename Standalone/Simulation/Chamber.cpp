#include "Standalone/Simulation/Chamber.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "Standalone/Simulation/Field.h"
#include "gputpc/Frame.h"

namespace gputpc::simulation {

namespace {

constexpr double kDefaultPadWidth = 0.5;
constexpr double kStraightFrame = 2.5, kArcFrame = 0.8; // cm of a sector's width without pads
constexpr Amplification kCompactAmplification{.ionisationsPerCm = 30, .adcPerElectron = 3.5, .padVariance = 0.25, .timeVariance = 0.5};
constexpr Amplification kColliderAmplification{.ionisationsPerCm = 28, .adcPerElectron = 7, .padVariance = 0.3, .timeVariance = 0.3};

// The number that a description means: 0.416, where its float holds 0.41600000858.
double decimal(float value)
{
  std::array<char, 32> text{};
  double widened = 0;
  std::from_chars(text.begin(), std::to_chars(text.begin(), text.end(), value).ptr, widened);
  return widened;
}

// Whole rings have no frame.
double frameOf(const Chamber& chamber)
{
  if (!chamber.hasArcs()) {
    return kStraightFrame;
  }
  return chamber.sectorsPerSide == 1 ? 0 : kArcFrame;
}

Amplification amplificationOf(const Response& response, double density, double padWidth)
{
  constexpr double kElectronsPerIonisation = 3.11; // on average, in the readout's model
  constexpr double kAvalancheSpread = 0.07;        // cm r.m.s., as behind a stack of GEMs
  const auto lessBinning = [](float width2) { return std::max(decimal(width2) - 1. / 12, 0.01); };
  Amplification result;
  result.ionisationsPerCm *= density / decimal(Detector().density);
  result.padVariance = std::clamp(std::pow(kAvalancheSpread / padWidth, 2), result.padVariance, kColliderAmplification.padVariance);
  if (response.electronsPerCm) {
    result.ionisationsPerCm = decimal(*response.electronsPerCm) / kElectronsPerIonisation;
  }
  if (response.chargePerElectron) {
    result.adcPerElectron = decimal(*response.chargePerElectron);
  }
  if (response.padWidth2) {
    result.padVariance = lessBinning(*response.padWidth2);
  }
  if (response.timeWidth2) {
    result.timeVariance = lessBinning(*response.timeWidth2);
  }
  return result;
}

void operate(Chamber& chamber, double bz, double driftPerBin, double microsecondsPerBin, const Amplification& amplification)
{
  chamber.bz = bz;
  chamber.driftPerBin = driftPerBin;
  chamber.microsecondsPerBin = microsecondsPerBin;
  chamber.amplification = amplification;
  chamber.stepInGas = 0.4;
  chamber.cutsLastStep = true;
}

Chamber withoutRows(const std::string& name, RowShape rowShape, int sectorsPerSide, float halfLength, double innerWall, double outerWall)
{
  Detector detector;
  detector.name = name;
  detector.rowShape = rowShape;
  detector.sectorsPerSide = sectorsPerSide;
  detector.halfLength = halfLength;
  Chamber chamber(detector);
  chamber.innerWall = innerWall;
  chamber.outerWall = outerWall;
  return chamber;
}

} // namespace

Chamber::Chamber(const Detector& detector)
    : name(detector.name),
      sectorsPerSide(detector.sectorsPerSide),
      sides(detector.sides),
      rowShape(detector.rowShape),
      halfLength(decimal(detector.halfLength)),
      material(detector.material),
      radiationLength(decimal(detector.radiationLength)),
      density(decimal(detector.density)),
      zOverA(decimal(detector.zOverA)),
      excitationEnergy(decimal(detector.excitationEnergy)),
      diffusionT(decimal(detector.diffusionT)),
      diffusionL(decimal(detector.diffusionL)),
      fieldMap(detector.fieldMap),
      statedResponse(detector.response)
{
  if (detector.firstSectorAngle) {
    rotation = std::remainder(*detector.firstSectorAngle - sectorAngle() / 2, 2 * kPi);
  }
  for (size_t axis = 0; axis < fieldShape.size(); axis++) {
    std::ranges::transform(detector.fieldShape[axis], fieldShape[axis].begin(), decimal);
  }
  for (const PadRow& row : detector.rows) {
    if (row.pads > 0) {
      rows.push_back({decimal(row.x), decimal(row.height), decimal(row.padWidth), row.pads});
    } else {
      addRow(decimal(row.x), decimal(row.height), row.padWidth > 0 ? decimal(row.padWidth) : kDefaultPadWidth, frameOf(*this));
    }
  }
  if (!rows.empty()) {
    const Row& last = rows.back();
    innerWall = 0.9 * rows.front().x;
    outerWall = std::hypot(last.x + last.height / 2, hasArcs() ? 0 : last.pads * last.padWidth / 2) + 5;
    amplification = amplificationOf(detector.response, density, rows[rows.size() / 2].padWidth);
    // A step spans a few pads, and none of the longer ones in the bore reaches from the wall to the first row.
    stepInGas = std::clamp(std::min(4 * rows.front().padWidth, 0.03 * rows.front().x), 0.05, 1.);
  }
}

Chamber Chamber::load(const std::filesystem::path& source)
{
  if (source == "alice-run3") {
    Chamber chamber = alice();
    chamber.material = loadDetector(source).material;
    return chamber;
  }
  Chamber chamber(loadDetector(source));
  chamber.cutsLastStep = true;
  if (std::filesystem::is_regular_file(source)) { // it comes before a built-in detector of its name
    return chamber;
  }
  if (source == "sphenix") {
    operate(chamber, 14, 0.403, 0.053, kCompactAmplification);
  } else if (source == "ild" || source == "cepc") {
    operate(chamber, source == "ild" ? 35 : 30, 0.3, 0.04, kColliderAmplification);
  }
  return chamber;
}

Chamber Chamber::alice()
{
  Chamber chamber(loadDetector("alice-run3"));
  chamber.material.clear();
  chamber.innerWall = 78;
  chamber.outerWall = 258;
  chamber.bz = -5.00668;
  return chamber;
}

Chamber Chamber::generic(int sectorsPerSide, int rowCount, RowShape rowShape)
{
  Chamber chamber = withoutRows("generic", rowShape, sectorsPerSide, 200, 50, 202);
  chamber.addModule(58, 190, rowCount, kDefaultPadWidth, frameOf(chamber));
  return chamber;
}

Chamber Chamber::uneven()
{
  Chamber chamber = withoutRows("uneven", RowShape::Straight, 12, 210, 50, 200);
  for (int row = 0; row < 13; row++) {
    chamber.addRow(60 + 4.8 * row + 0.4 * std::max(row - 7, 0), 1.15, 0.335, kStraightFrame);
  }
  for (int row = 0; row < 32; row++) {
    chamber.addRow(127.195 + 2 * row, 1.95, 0.67, kStraightFrame);
  }
  return chamber;
}

Chamber Chamber::compact(RowShape rowShape)
{
  Chamber chamber = withoutRows("compact", rowShape, 12, 105.5F, 21.6, 80);
  operate(chamber, 14, 0.4, 0.053, kCompactAmplification);
  chamber.diffusionT = 0.0053;
  chamber.diffusionL = 0.0146;
  chamber.radiationLength = 10500;
  chamber.density = 2.1e-3;
  chamber.fieldMap = fieldOf({.radius = 150, .halfLength = 170}, chamber.outerWall, chamber.halfLength);
  chamber.addModule(31.1, 40.25, 16, 0.19, 0.8);
  chamber.addModule(41.15, 57.5, 16, 0.2, 0.8);
  chamber.addModule(58.4, 75.9, 16, 0.2, 0.8);
  return chamber;
}

Chamber Chamber::collider(RowShape rowShape)
{
  Chamber chamber = withoutRows("collider", rowShape, 12, 222, 33, 181);
  operate(chamber, 35, 0.3, 0.04, kColliderAmplification);
  chamber.diffusionT = 0.003;
  chamber.diffusionL = 0.02;
  chamber.radiationLength = 11500;
  chamber.density = 1.7e-3;
  chamber.fieldMap = fieldOf({.radius = 360, .halfLength = 390}, chamber.outerWall, chamber.halfLength);
  chamber.addModule(39, 171, 220, 0.1, 0.6);
  return chamber;
}

void Chamber::addRow(double x, double height, double padWidth, double frame)
{
  const double width = (hasArcs() ? x * sectorAngle() : 2 * x * std::tan(sectorAngle() / 2)) - frame;
  const double pairs = std::clamp(width / padWidth / 2, 1., (hasArcs() ? limits::kPadsInRowOfPoints : limits::kPadsInRow) / 2.);
  const int pads = 2 * static_cast<int>(pairs);
  rows.push_back({x, height, frame > 0 ? padWidth : width / pads, pads}); // without a frame they fill it exactly
}

void Chamber::addModule(double inner, double outer, int rowCount, double padWidth, double frame)
{
  const double height = (outer - inner) / rowCount;
  for (int row = 0; row < rowCount; row++) {
    addRow(inner + (row + 0.5) * height, height, padWidth, frame);
  }
}

Detector Chamber::description() const
{
  const auto narrow = [](double value) { return static_cast<float>(value); };
  Detector detector;
  detector.name = name;
  detector.sectorsPerSide = sectorsPerSide;
  detector.sides = sides;
  detector.rowShape = rowShape;
  detector.halfLength = narrow(halfLength);
  if (rotation != 0) {
    detector.firstSectorAngle = alpha(0);
  }
  for (const Row& row : rows) {
    detector.rows.push_back({narrow(row.x), narrow(row.height), narrow(row.padWidth), row.pads});
  }
  for (size_t axis = 0; axis < fieldShape.size(); axis++) {
    std::ranges::transform(fieldShape[axis], detector.fieldShape[axis].begin(), narrow);
  }
  detector.fieldMap = fieldMap;
  detector.response = statedResponse;
  detector.material = material;
  detector.zOverA = narrow(zOverA);
  detector.excitationEnergy = narrow(excitationEnergy);
  detector.radiationLength = narrow(radiationLength);
  detector.density = narrow(density);
  detector.diffusionT = narrow(diffusionT);
  detector.diffusionL = narrow(diffusionL);
  return detector;
}

bool Chamber::isClosedRing(const Row& row) const
{
  constexpr int kFewestPads = 8; // a cluster must not meet itself
  return sectorsPerSide == 1 && row.pads >= kFewestPads && (row.pads + 1) * row.padWidth > 2 * kPi * row.x;
}

int Chamber::mostPads() const { return std::ranges::max(rows, {}, &Row::pads).pads; }

int Chamber::sectorAt(double phi, double z) const
{
  return static_cast<int>((phi - rotation + 4 * kPi) / sectorAngle()) % sectorsPerSide + (z < 0 ? sectorsPerSide : 0);
}

Vector Chamber::onRow(const Row& row, double along) const
{
  return hasArcs() ? Vector{std::cos(along / row.x), std::sin(along / row.x), 0} * row.x : Vector{row.x, along, 0};
}

Vector Chamber::fieldAt(Vector point) const
{
  if (!fieldMap.values.empty()) {
    return interpolate(fieldMap, point) * bz;
  }
  const auto [x, y, z] = point;
  const std::array monomials{1., x, y, z, x * x, x * y, x * z, y * y, y * z, z * z};
  const auto component = [&](int axis) { return std::inner_product(monomials.begin(), monomials.end(), fieldShape[axis].begin(), 0.); };
  return Vector{component(0), component(1), component(2)} * bz;
}

Vector Chamber::correction(int sector, double x, double y, double drift, double strength) const
{
  const double radius = std::hypot(x, y);
  const double outward = (radius - innerWall) / (outerWall - innerWall);
  const double phi = alpha(sector) + std::atan2(y, x);
  const double depth = drift / halfLength;
  const double size = strength * depth * (1.4 - 0.4 * depth) * (1 + 0.15 * std::sin(3 * phi + side(sector)));
  const double radial = size * (3.0 * std::exp(-4 * outward) - 1.5 * outward * outward);
  const double azimuthal = -0.33 * radial * side(sector) * (bz < 0 ? -1 : 1); // E x B
  return {(radial * x - azimuthal * y) / radius, (radial * y + azimuthal * x) / radius,
          side(sector) * size * 0.5 * std::sin(kPi * outward)};
}

} // namespace gputpc::simulation

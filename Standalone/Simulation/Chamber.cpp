#include "Standalone/Simulation/Chamber.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "gputpc/Frame.h"

namespace gputpc::simulation {

namespace {

constexpr double kDefaultPadWidth = 0.5;

// The number that a description means: 0.416, where its float holds 0.41600000858.
double decimal(float value)
{
  std::array<char, 32> text{};
  double widened = 0;
  std::from_chars(text.begin(), std::to_chars(text.begin(), text.end(), value).ptr, widened);
  return widened;
}

Chamber withoutRows(const std::string& name, int sectorsPerSide, float halfLength, double innerWall, double outerWall)
{
  Detector detector;
  detector.name = name;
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
      halfLength(decimal(detector.halfLength)),
      radiationLength(decimal(detector.radiationLength)),
      density(decimal(detector.density)),
      diffusionT(decimal(detector.diffusionT)),
      diffusionL(decimal(detector.diffusionL))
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
      addRow(decimal(row.x), decimal(row.height), kDefaultPadWidth);
    }
  }
  if (!rows.empty()) {
    const Row& last = rows.back();
    innerWall = 0.9 * rows.front().x;
    outerWall = std::hypot(last.x + last.height / 2, last.pads * last.padWidth / 2) + 5;
  }
}

Chamber Chamber::alice()
{
  Chamber chamber(loadDetector("alice-run3"));
  chamber.innerWall = 78;
  chamber.outerWall = 258;
  chamber.bz = -5.00668;
  return chamber;
}

Chamber Chamber::generic(int sectorsPerSide, int rowCount)
{
  Chamber chamber = withoutRows("generic", sectorsPerSide, 200, 50, 202);
  const double height = 132.0 / rowCount;
  for (int row = 0; row < rowCount; row++) {
    chamber.addRow(58 + (row + 0.5) * height, height, kDefaultPadWidth);
  }
  return chamber;
}

Chamber Chamber::uneven()
{
  Chamber chamber = withoutRows("uneven", 12, 210, 50, 200);
  for (int row = 0; row < 13; row++) {
    chamber.addRow(60 + 4.8 * row + 0.4 * std::max(row - 7, 0), 1.15, 0.335);
  }
  for (int row = 0; row < 32; row++) {
    chamber.addRow(127.195 + 2 * row, 1.95, 0.67);
  }
  return chamber;
}

// An even number of pads across the sector, less a frame.
void Chamber::addRow(double x, double height, double padWidth)
{
  const double width = 2 * x * std::tan(sectorAngle() / 2) - 2.5;
  const double pairs = std::clamp(width / padWidth / 2, 1., limits::kPadsInRow / 2.);
  rows.push_back({x, height, padWidth, 2 * static_cast<int>(pairs)});
}

Detector Chamber::description() const
{
  const auto narrow = [](double value) { return static_cast<float>(value); };
  Detector detector;
  detector.name = name;
  detector.sectorsPerSide = sectorsPerSide;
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
  detector.radiationLength = narrow(radiationLength);
  detector.density = narrow(density);
  detector.diffusionT = narrow(diffusionT);
  detector.diffusionL = narrow(diffusionL);
  return detector;
}

int Chamber::mostPads() const { return std::ranges::max(rows, {}, &Row::pads).pads; }

int Chamber::sectorAt(double phi, double z) const
{
  return static_cast<int>((phi - rotation + 4 * kPi) / sectorAngle()) % sectorsPerSide + (z < 0 ? sectorsPerSide : 0);
}

Vector Chamber::fieldAt(Vector point) const
{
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

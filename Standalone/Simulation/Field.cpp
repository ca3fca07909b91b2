#include "Standalone/Simulation/Field.h"

#include <algorithm>

namespace gputpc::simulation {

namespace {

// The field on a solenoid's axis, over that at its centre, and its first three derivatives along z.
std::array<double, 4> onAxis(Solenoid coil, double z)
{
  const auto at = [&](double offset) {
    const double toOneEnd = z + offset + coil.halfLength, toOtherEnd = z + offset - coil.halfLength;
    return (toOneEnd / std::hypot(toOneEnd, coil.radius) - toOtherEnd / std::hypot(toOtherEnd, coil.radius)) *
           std::hypot(coil.halfLength, coil.radius) / (2 * coil.halfLength);
  };
  const double slope = (at(1) - at(-1)) / 2;
  return {at(0), slope, at(1) - 2 * at(0) + at(-1), (at(2) - at(-2)) / 2 - 2 * slope};
}

} // namespace

// Off the axis, Maxwell's equations give Bz = B - r^2 B'' / 4 and Br = -r B' / 2 + r^3 B''' / 16.
FieldMap fieldOf(Solenoid coil, double tpcRadius, double tpcHalfLength)
{
  constexpr int kKnotsAcross = 41, kKnotsAlong = 61;
  constexpr double kOffCentre = 10, kDipole = 0.01;
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const auto knotAt = [](int knot, int knots, double reach) { return reach * (2. * knot / (knots - 1) - 1); };
  const float r = narrow(tpcRadius), length = narrow(tpcHalfLength);
  FieldMap map{{kKnotsAcross, kKnotsAcross, kKnotsAlong}, {-r, -r, -length}, {r, r, length}, {}};
  map.values.resize(size_t{3} * kKnotsAcross * kKnotsAcross * kKnotsAlong);
  for (int iz = 0; iz < kKnotsAlong; iz++) {
    const double z = knotAt(iz, kKnotsAlong, tpcHalfLength), dipole = kDipole * std::sin(kPi * z / tpcHalfLength);
    const auto [field, first, second, third] = onAxis(coil, z - kOffCentre);
    for (int ixy = 0; ixy < kKnotsAcross * kKnotsAcross; ixy++) {
      const double x = knotAt(ixy / kKnotsAcross, kKnotsAcross, tpcRadius), y = knotAt(ixy % kKnotsAcross, kKnotsAcross, tpcRadius);
      const double r2 = x * x + y * y, radialOverR = -first / 2 + r2 * third / 16;
      const std::array value{narrow(x * radialOverR + dipole), narrow(y * radialOverR), narrow(field - r2 * second / 4)};
      std::ranges::copy(value, &map.values[size_t{3} * (ixy * kKnotsAlong + iz)]);
    }
  }
  return map;
}

Vector interpolate(const FieldMap& map, Vector point)
{
  const std::array coordinates{point.x, point.y, point.z};
  std::array<int, 3> below{};
  std::array<double, 3> share{};
  for (size_t axis = 0; axis < 3; axis++) {
    const double place = std::clamp((coordinates[axis] - map.min[axis]) / (map.max[axis] - map.min[axis]), 0., 1.) * (map.knots[axis] - 1);
    below[axis] = std::min(static_cast<int>(place), map.knots[axis] - 2);
    share[axis] = place - below[axis];
  }
  Vector sum;
  for (int corner = 0; corner < 8; corner++) {
    size_t knot = 0;
    double weight = 1;
    for (size_t axis = 0; axis < 3; axis++) {
      const int above = corner >> axis & 1;
      knot = knot * map.knots[axis] + below[axis] + above;
      weight *= above != 0 ? share[axis] : 1 - share[axis];
    }
    sum = sum + Vector{map.values[3 * knot], map.values[3 * knot + 1], map.values[3 * knot + 2]} * weight;
  }
  return sum;
}

} // namespace gputpc::simulation

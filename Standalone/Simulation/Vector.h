#pragma once

#include <cmath>
#include <numbers>

namespace gputpc::simulation {

inline constexpr double kPi = std::numbers::pi;

struct Vector {
  double x = 0, y = 0, z = 0;

  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
  Vector cross(Vector other) const { return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x}; }
  double norm() const { return std::sqrt(dot(*this)); }
  double perp() const { return std::sqrt(x * x + y * y); }
  Vector unit() const { return *this * (1 / norm()); }
};

} // namespace gputpc::simulation

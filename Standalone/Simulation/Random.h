// A small seeded generator whose streams depend neither on the standard library nor on the thread count.
// The order of draws decides the frame, so never draw twice in one expression: compilers differ in which comes first.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "Standalone/Simulation/Vector.h"

namespace gputpc::simulation {

class Random {
 public:
  Random(uint64_t seed, uint64_t stream) : mState(seed * 0xD1342543DE82EF95 + stream) { mState = next(); }

  double uniform() { return (static_cast<double>(next() >> 11) + 0.5) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  int integer(int low, int end) { return static_cast<int>(uniform(low, end)); }
  double logUniform(double low, double high) { return low * std::pow(high / low, uniform()); }
  double exponential() { return -std::log(uniform()); }
  bool chance(double probability) { return uniform() < probability; }
  int sign() { return (next() & 1) != 0 ? 1 : -1; }

  // The same as `chance(probability) ? 1 : uniform()`, without a branch that the processor cannot predict.
  double oneOrUniform(double probability)
  {
    const bool one = chance(probability);
    const std::array choices{uniform(), 1.};
    mState -= kIncrement * static_cast<uint64_t>(one);
    return choices[static_cast<size_t>(one)];
  }

  double normal() // Box-Muller, which gives two at a time
  {
    mHasSpare = !mHasSpare;
    if (!mHasSpare) {
      return mSpare;
    }
    const float radius = std::sqrt(-2 * std::log(static_cast<float>(uniform())));
    const auto angle = static_cast<float>(2 * kPi * uniform());
    mSpare = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

  double gamma(int shape, double mean)
  {
    double sum = 0;
    for (int i = 0; i < shape; i++) {
      sum += exponential();
    }
    return sum * mean / shape;
  }

  int poisson(double mean) { return poisson(mean, std::exp(-mean)); }

  // For many draws at one mean.
  int poisson(double mean, double chanceOfZero)
  {
    if (mean > 30) {
      return static_cast<int>(std::fmax(0, mean + std::sqrt(mean) * normal() + 0.5));
    }
    int count = 0;
    double probability = chanceOfZero;
    double left = uniform() - probability;
    while (left > 0 && probability > 0) {
      probability *= mean / ++count;
      left -= probability;
    }
    return count;
  }

  Vector direction()
  {
    const double cosTheta = uniform(-1, 1);
    const double sinTheta = std::sqrt(1 - cosTheta * cosTheta);
    const double phi = uniform(0, 2 * kPi);
    return {sinTheta * std::cos(phi), sinTheta * std::sin(phi), cosTheta};
  }

 private:
  static constexpr uint64_t kIncrement = 0x9E3779B97F4A7C15;

  uint64_t next() // SplitMix64
  {
    mState += kIncrement;
    uint64_t mixed = (mState ^ (mState >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }

  uint64_t mState;
  float mSpare = 0;
  bool mHasSpare = false;
};

} // namespace gputpc::simulation

// Maths on lanes. Libraries round their functions differently, so kernels use these polynomials.
#pragma once

#include "Definitions/GPULanes.h"

namespace gputpc::gpu {

constexpr float kPi = 3.14159265F;
constexpr float kTiny = 1e-12F; // keeps a divisor from being 0

template <class T>
GPUdi() T square(T a)
{
  return a * a;
}

// NaN gives `low`.
template <class T, class Low, class High>
GPUdi() T clamp(T a, Low low, High high)
{
  return min(max(a, T(low)), T(high));
}

template <class M, class T>
GPUdi() void assignIf(M mask, Changed<T> target, T value)
{
  target = select(mask, value, target);
}

// 1 where the mask holds, else 0.
template <class F>
GPUdi() Int<F> oneIf(Mask<F> mask)
{
  return select(mask, Int<F>(1), Int<F>(0));
}

template <class F>
GPUdi() F hypot(F a, F b)
{
  return sqrt(fma(a, a, b * b));
}

// The cosine of an angle between -90 and 90 degrees.
template <class F>
GPUdi() F cosineOf(F sine)
{
  return sqrt(max(fma(-sine, sine, F(1)), F(kTiny)));
}

// Within 1e-6.
template <class F>
GPUdi() F atan2(F y, F x)
{
  const F ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), F(kTiny));
  // Halving the angle brings its tangent below 0.42, where the series is short.
  const F t = ratio / (1 + hypot(F(1), ratio)), t2 = t * t;
  F angle = 2 * t * fma(t2, fma(t2, fma(t2, fma(t2, fma(t2, F(-0.0628F), F(0.1070F)), F(-0.14262F)), F(0.199996F)), F(-1.F / 3)), F(1));
  angle = select(abs(y) > abs(x), kPi / 2 - angle, angle);
  angle = select(x < 0, kPi - angle, angle);
  return select(y < 0, -angle, angle);
}

// Within 1e-6, for an angle of a few turns at most.
GPUdi() float sin(float angle)
{
  const int32_t halfTurns = toInt(clamp(angle / kPi, -1000, 1000) + 1024.5F) - 1024;
  const float x = fma(toFloat(halfTurns), 8.742278e-8F, fma(toFloat(halfTurns), -kPi, angle)), x2 = x * x; // the rest of pi
  const float series = fma(x2, fma(x2, fma(x2, fma(x2, fma(x2, -2.4647e-8F, 1.F / 362880), -1.F / 5040), 1.F / 120), -1.F / 6), 1.F);
  return (halfTurns & 1) != 0 ? -x * series : x * series;
}
GPUdi() float cos(float angle) { return sin(kPi / 2 - abs(angle)); }

// The natural logarithm of a positive number, within 2e-5.
template <class F>
GPUdi() F log(F a)
{
  constexpr int32_t kBitsOfRootHalf = 0x3F3504F3;
  const Int<F> exponent = (bitsOf(a) - kBitsOfRootHalf) >> 23;
  const F mantissa = floatWithBits(bitsOf(a) - exponent * (1 << 23));
  const F t = (mantissa - 1) / (mantissa + 1), t2 = t * t;
  return fma(toFloat(exponent), F(0.69314718F), 2 * t * fma(t2, fma(t2, F(0.2F), F(1.F / 3)), F(1)));
}

} // namespace gputpc::gpu

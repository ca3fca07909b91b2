// Maths on lanes. Libraries round their functions differently, so kernels use these polynomials.
#pragma once

#include "Definitions/GPULanes.h"

namespace gputpc::gpu {

constexpr float kPi = 3.14159265F;
constexpr float kTiny = 1e-12F; // keeps a divisor from being 0

// The alignment of a record that a GPU reads in one load. Of two alignas, GCC 12 would keep only the last.
template <class F>
constexpr uint32_t kFourWords = alignof(F) > 16 ? alignof(F) : 16;

template <class F>
struct Vector {
  F x, y, z;
};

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

// 1 / a within 6%, for a positive number. The bits of a float are nearly its logarithm.
template <class F>
GPUdi() F roughReciprocal(F a)
{
  return floatWithBits(0x7EF311C7 - bitsOf(a));
}

// Within 1e-5, after two of Newton's steps. On a GPU it is much faster than a correctly rounded division.
template <class F>
GPUdi() F quickReciprocal(F a)
{
  const F rough = roughReciprocal(a), better = rough * fma(-a, rough, F(2));
  return better * fma(-a, better, F(2));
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

// The nearest whole number, for a size below 2^22. Adding 1.5 x 2^23 pushes the fraction out of the mantissa.
template <class F>
GPUdi() F nearestWhole(F a)
{
  constexpr float kPush = 12582912;
  return (a + kPush) - kPush;
}

// The same angle between -pi and pi.
template <class F>
GPUdi() F wrapped(F angle)
{
  return angle - 2 * kPi * nearestWhole(angle * (0.5F / kPi));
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

// Rounded down, and 0 for less than 1.
template <class I>
GPUdi() I log2Of(I count)
{
  return (bitsOf(toFloat(max(count, I(1)))) >> 23) - 127;
}

// Mixes the bits of a word, for tags that break ties.
GPUdi() uint32_t scrambled(uint32_t bits)
{
  constexpr uint32_t kGoldenRatio = 0x9E3779B1U; // Knuth's multiplier
  bits *= kGoldenRatio;
  return (bits ^ bits >> 16) * kGoldenRatio;
}

// A turn about z, from one frame to another.
template <class F>
struct Turn {
  F cosine, sine;

  GPUdi() Vector<F> operator()(const Vector<F>& v) const { return {fma(v.x, cosine, v.y * sine), fma(v.y, cosine, -v.x * sine), v.z}; }
  GPUdi() Turn back() const { return {cosine, -sine}; }
  GPUdi() Turn then(const Turn& next) const
  {
    return {fma(cosine, next.cosine, -sine * next.sine), fma(sine, next.cosine, cosine * next.sine)};
  }
};

// Within 1e-6 up to half a radian.
template <class F>
GPUdi() Turn<F> smallTurn(F angle)
{
  const F a2 = square(angle);
  return {1 - a2 * (0.5F - a2 * (1.F / 24 - a2 * (1.F / 720))), angle * (1 - a2 * (1.F / 6 - a2 * (1.F / 120 - a2 * (1.F / 5040))))};
}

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

// Within 5e-6 of its value. It stays between about 1e-35 and 1e35.
GPUdi() float exp(float a)
{
  const float x = clamp(a, -80, 80), doublings = nearestWhole(x * 1.44269504F), r = fma(doublings, -0.69314718F, x);
  const float series = fma(r, fma(r, fma(r, fma(r, fma(r, 1.F / 120, 1.F / 24), 1.F / 6), 0.5F), 1.F), 1.F);
  return series * floatWithBits((toInt(doublings) + 127) << 23);
}

GPUdi() bool isNaN(float a) { return (bitsOf(a) & 0x7FFFFFFF) > 0x7F800000; }

} // namespace gputpc::gpu

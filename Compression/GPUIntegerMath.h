// The arithmetic of the archive. Every result is an integer that docs/archive-format.md defines, so a file can be read for ever.
// The files of this folder that say "frozen" must never change a result: a better model is a new version beside them.
#pragma once

#include "Definitions/GPUMath.h"

namespace gputpc::gpu::archive {

// Frozen. Of a number below 2^24; 0 for 0.
GPUdi() int32_t bitLength(int32_t value) { return value > 0 ? log2Of(value) + 1 : 0; }

// log2 in 64ths, of a number that is taken to lie between 1 and 2^24 - 1.
GPUdi() int32_t logOf(int32_t value)
{
  const int32_t bits = bitsOf(toFloat(clamp(value, 1, 0xFFFFFF))), fraction = bits >> 15 & 255; // the conversion is exact
  return (((bits >> 23) - 127) * 256 + fraction + (fraction * (256 - fraction) * 89 >> 16)) >> 2;
}

// The square root, rounded down, of 0 to 2^30. The float is only a first guess.
GPUdi() int32_t rootOf(int32_t value)
{
  const int32_t guess = toInt(sqrt(toFloat(value)));
  return guess * guess > value ? guess - 1 : square(guess + 1) <= value ? guess + 1 : guess;
}

// A number with 16 bits after the point. It wraps round where it overflows, which spoils a prediction and nothing else.
struct Fixed {
  int32_t raw;

  GPUhd() static constexpr Fixed ratio(int32_t above, int32_t below = 1) { return {static_cast<int32_t>(int64_t{65536} * above / below)}; }

  GPUdi() Fixed operator+(Fixed b) const { return {static_cast<int32_t>(static_cast<uint32_t>(raw) + static_cast<uint32_t>(b.raw))}; }
  GPUdi() Fixed operator-(Fixed b) const { return {static_cast<int32_t>(static_cast<uint32_t>(raw) - static_cast<uint32_t>(b.raw))}; }
  GPUdi() Fixed operator-() const { return Fixed{0} - *this; }
  GPUdi() Fixed operator*(Fixed b) const { return {static_cast<int32_t>((int64_t{raw} * b.raw + 32768) >> 16)}; }
  GPUdi() Fixed operator*(int32_t b) const { return {static_cast<int32_t>(static_cast<uint32_t>(raw) * static_cast<uint32_t>(b))}; }
  GPUdi() void operator+=(Fixed b) { *this = *this + b; }
  GPUdi() void operator-=(Fixed b) { *this = *this - b; }

  GPUdi() Fixed halved() const { return {raw >> 1}; }
  GPUdi() Fixed size() const { return {raw < 0 ? (-*this).raw : raw}; }
  GPUdi() Fixed within(Fixed limit) const { return {clamp(raw, -limit.raw, limit.raw)}; }
  // Of a positive number.
  GPUdi() Fixed inverse() const { return {static_cast<int32_t>(0xFFFFFFFFU / static_cast<uint32_t>(max(raw, 4)))}; }
};

// Each of the two is taken to be at most 1 in size.
GPUdi() Fixed lengthOf(Fixed a, Fixed b)
{
  return {4 * rootOf(square(a.within(Fixed::ratio(1)).raw >> 2) + square(b.within(Fixed::ratio(1)).raw >> 2))};
}
GPUdi() Fixed cosineOf(Fixed sine) { return {4 * rootOf((1 << 28) - square(sine.raw >> 2))}; }

} // namespace gputpc::gpu::archive

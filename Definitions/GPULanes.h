// Lanes: one track a thread on a GPU, one track a SIMD lane on a CPU.
// Track maths is a template on its lane type F. This file is F = float; GPUSimd.h gives the same words for vectors.
// Lanes never mix, so a track's result does not depend on its neighbours or on their number.
#pragma once

#include "Definitions/GPUSpan.h"

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

namespace gputpc::gpu {

template <class F>
constexpr int32_t kLanes = sizeof(F) / sizeof(float);

template <class F>
struct LaneTypes {
  using Int = int32_t;
  using Mask = bool;
};
template <class F>
using Int = typename LaneTypes<F>::Int;
template <class F>
using Mask = typename LaneTypes<F>::Mask;

// T&, from which T is not deduced: OpenCL would make the argument's address space part of T.
template <class T>
struct ReferenceTo {
  using Type = T&;
};
template <class T>
using Changed = typename ReferenceTo<T>::Type;

#if defined(__CUDACC__) || defined(__HIP__)
GPUdi() float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
GPUdi() float sqrt(float a) { return ::sqrtf(a); }
GPUdi() float abs(float a) { return ::fabsf(a); }
GPUdi() int32_t bitsOf(float a) { return __float_as_int(a); }
GPUdi() float floatWithBits(int32_t a) { return __int_as_float(a); }
GPUdi() int32_t countBits(uint32_t a) { return __popc(a); }
#else
GPUdi() float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
GPUdi() float sqrt(float a) { return __builtin_sqrtf(a); }
GPUdi() float abs(float a) { return __builtin_fabsf(a); }
GPUdi() int32_t bitsOf(float a) { return __builtin_bit_cast(int32_t, a); }
GPUdi() float floatWithBits(int32_t a) { return __builtin_bit_cast(float, a); }
GPUdi() int32_t countBits(uint32_t a) { return __builtin_popcount(a); }
#endif

GPUdi() int32_t abs(int32_t a) { return a < 0 ? -a : a; }
GPUdi() float toFloat(int32_t a) { return static_cast<float>(a); }
// Towards zero. Back ends differ on values that do not fit, so clamp first.
GPUdi() int32_t toInt(float a) { return static_cast<int32_t>(a); }

template <class T>
GPUdi() T select(bool condition, T yes, T no)
{
  return condition ? yes : no;
}
// Where `a` is NaN, both give `b`.
template <class T>
GPUdi() T min(T a, T b)
{
  return a < b ? a : b;
}
template <class T>
GPUdi() T max(T a, T b)
{
  return a > b ? a : b;
}

GPUdi() bool any(bool mask) { return mask; }
GPUdi() int32_t countLanes(bool mask) { return mask ? 1 : 0; }
GPUdi() int32_t mostOfLanes(int32_t a) { return a; }

// for (int32_t i : lanesOf(mask)): the lanes in which it holds.
struct LaneRange {
  uint32_t bits;
  int32_t index;

  GPUdi() LaneRange begin() const { return *this; }
  GPUdi() uint32_t end() const { return 0; }
  GPUdi() int32_t operator*() const { return index; }
  GPUdi() void operator++()
  {
    bits &= bits - 1;
    index = countBits(~bits & (bits - 1));
  }
  GPUdi() bool operator!=(uint32_t none) const { return bits != none; }
};
GPUdi() LaneRange lanesOf(bool mask) { return {mask ? 1U : 0U, 0}; }
// The same for the bits of a word.
GPUdi() LaneRange bitsIn(uint32_t word) { return {word, countBits(~word & (word - 1))}; }

// One lane of a number, or of a record of numbers.
template <class T>
GPUdi() T lane(T value, int32_t /*i*/)
{
  return value;
}
template <class T>
GPUdi() void setLane(Changed<T> target, int32_t /*i*/, T value)
{
  target = value;
}

constexpr uint32_t kLanePadding = 16;

// What depends on the lane type alone.
template <class F>
struct Lanes {
  // 0, 1, 2, ...
  GPUdi() static int32_t indices() { return 0; }
  // From and to consecutive values.
  GPUdi() static float load(const float* from) { return *from; }
  GPUdi() static int32_t load(const int32_t* from) { return *from; }
  GPUdi() static void store(float* to, float value) { *to = value; }
  GPUdi() static void store(GPUglobalref() int32_t* to, int32_t value) { *to = value; }
  // The numbers from `first` on. The buffer needs kLanePadding elements to spare.
  GPUdi() static uint32_t loadFrom(Span<const uint32_t> values, uint32_t first) { return values[first]; }
};

// Each lane reads the number or the record at its own index, which must be valid in all lanes.
template <class T>
GPUdi() T gather(Span<const T> values, int32_t index)
{
  return values[index];
}
template <class T>
GPUdi() T gather(Span<T> values, int32_t index)
{
  return values[index];
}
// The same for the whole number that field(record) gives.
template <class T, class Field>
GPUdi() int32_t gatherField(Span<const T> records, int32_t index, const Field& field)
{
  return static_cast<int32_t>(field(records[index]));
}
// Asks a CPU to bring these values into its cache.
template <class T>
GPUdi() void prefetch(Span<T> values, int32_t index)
{
  GPUprefetch(values.data + index);
}
// The same for a GPU, with GPUprefetchLine. The index may lie beyond the end.
template <class T>
GPUdi() void prefetchLine(Span<T> values, uint32_t index)
{
  if (index < values.size) {
    GPUprefetchLine(values.data + index);
  }
}
// From a thread's own array.
GPUdi() int32_t gatherOwn(const int32_t* values, int32_t index) { return values[index]; }
// Into a thread's own array. It may also write the lanes in which the mask does not hold.
GPUdi() void scatterOrSpoil(int32_t* values, int32_t index, int32_t value, bool mask)
{
  if (mask) {
    values[index] = value;
  }
}
GPUdi() void scatter(Span<int32_t> values, int32_t index, int32_t value, bool mask)
{
  if (mask) {
    values[index] = value;
  }
}

} // namespace gputpc::gpu

// NativeFloat is the lane type of this build.
#if ((defined(__AVX2__) && defined(__FMA__) && defined(__BMI2__)) || defined(GPUTPC_NEON_LANES)) && !defined(GPUTPC_DEVICE_CODE)
#include "Definitions/GPUSimd.h"
#else
namespace gputpc::gpu {
using NativeFloat = float;
} // namespace gputpc::gpu
#endif

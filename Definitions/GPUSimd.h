// The words of GPULanes.h for SIMD vectors. Include that file, not this one.
#pragma once

#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "Definitions/GPULanes.h"
#include "Definitions/GPUSimdInstructions.h"

// A plain number stands for that number in all lanes.
// NOLINTBEGIN(google-explicit-constructor)
namespace gputpc::gpu {

struct SimdMask {
  simd::Flags flags;

  SimdMask() = default;
  template <std::same_as<bool> Bool>
  GPUdi() SimdMask(Bool value) : flags(simd::everywhere(value))
  {
  }
  GPUdi() explicit SimdMask(simd::Flags value) : flags(value) {}

  friend GPUdi() SimdMask operator&&(SimdMask a, SimdMask b) { return SimdMask(simd::Flags(a.flags & b.flags)); }
  friend GPUdi() SimdMask operator||(SimdMask a, SimdMask b) { return SimdMask(simd::Flags(a.flags | b.flags)); }
  friend GPUdi() SimdMask operator!(SimdMask a) { return SimdMask(simd::Flags(~a.flags)); }
};

template <class T, class Vector>
struct Simd {
  Vector v;

  Simd() = default;
  template <class Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number> || std::is_same_v<Number, T> GPUdi()
  Simd(Number value) : v(static_cast<T>(value) - Vector{}) {}
  GPUdi() Simd(Vector value) : v(value) {}

  friend GPUdi() Simd operator-(Simd a) { return -a.v; }
  friend GPUdi() Simd operator+(Simd a, Simd b) { return a.v + b.v; }
  friend GPUdi() Simd operator-(Simd a, Simd b) { return a.v - b.v; }
  friend GPUdi() Simd operator*(Simd a, Simd b) { return a.v * b.v; }
  friend GPUdi() Simd operator/(Simd a, Simd b) { return a.v / b.v; }
  friend GPUdi() Simd operator&(Simd a, Simd b) { return a.v & b.v; }
  friend GPUdi() Simd operator|(Simd a, Simd b) { return a.v | b.v; }
  friend GPUdi() Simd operator^(Simd a, Simd b) { return a.v ^ b.v; }
  // Shifts are by 0 to 31 bits, and >> keeps the sign.
  friend GPUdi() Simd operator>>(Simd a, Simd bits) { return a.v >> bits.v; }
  friend GPUdi() Simd operator<<(Simd a, Simd bits) { return a.v << bits.v; }
  friend GPUdi() Simd operator>>(Simd a, int32_t bits) { return a.v >> bits; }
  friend GPUdi() Simd operator<<(Simd a, int32_t bits) { return a.v << bits; }
  GPUdi() void operator+=(Simd b) { v += b.v; }
  GPUdi() void operator-=(Simd b) { v -= b.v; }
  GPUdi() void operator*=(Simd b) { v *= b.v; }

  friend GPUdi() SimdMask operator<(Simd a, Simd b) { return SimdMask(simd::less(a.v, b.v)); }
  friend GPUdi() SimdMask operator<=(Simd a, Simd b) { return SimdMask(simd::lessOrEqual(a.v, b.v)); }
  friend GPUdi() SimdMask operator>(Simd a, Simd b) { return b < a; }
  friend GPUdi() SimdMask operator>=(Simd a, Simd b) { return b <= a; }
  friend GPUdi() SimdMask operator==(Simd a, Simd b) { return SimdMask(simd::equal(a.v, b.v)); }
  friend GPUdi() SimdMask operator!=(Simd a, Simd b) { return !(a == b); }

  friend GPUdi() Simd min(Simd a, Simd b) { return a.v < b.v ? a.v : b.v; }
  friend GPUdi() Simd max(Simd a, Simd b) { return a.v > b.v ? a.v : b.v; }
  friend GPUdi() T lane(Simd a, int32_t i) { return a.v[i]; }
  friend GPUdi() void setLane(Simd& target, int32_t i, T value) { target.v[i] = value; }
};
// NOLINTEND(google-explicit-constructor)

using SimdFloat = Simd<float, simd::Floats>;
using SimdInt = Simd<int32_t, simd::Ints>;
using NativeFloat = SimdFloat;

template <>
struct LaneTypes<SimdFloat> {
  using Int = SimdInt;
  using Mask = SimdMask;
};

GPUdi() SimdInt bitsOf(SimdFloat a) { return simd::Ints(a.v); }
GPUdi() SimdFloat floatWithBits(SimdInt a) { return simd::Floats(a.v); }
GPUdi() SimdFloat toFloat(SimdInt a) { return __builtin_convertvector(a.v, simd::Floats); }
GPUdi() SimdInt toInt(SimdFloat a) { return __builtin_convertvector(a.v, simd::Ints); }
GPUdi() SimdFloat fma(SimdFloat a, SimdFloat b, SimdFloat c) { return simd::fusedMultiplyAdd(a.v, b.v, c.v); }
GPUdi() SimdFloat sqrt(SimdFloat a) { return simd::squareRoot(a.v); }
GPUdi() SimdFloat abs(SimdFloat a) { return floatWithBits(bitsOf(a) & 0x7FFFFFFF); }
GPUdi() SimdInt abs(SimdInt a) { return max(a, -a); }
GPUdi() SimdFloat select(SimdMask condition, SimdFloat yes, SimdFloat no) { return simd::blend(condition.flags, yes.v, no.v); }
GPUdi() SimdInt select(SimdMask condition, SimdInt yes, SimdInt no)
{
  return bitsOf(select(condition, floatWithBits(yes), floatWithBits(no)));
}

GPUdi() bool any(SimdMask mask) { return simd::bits(mask.flags) != 0; }
GPUdi() int32_t countLanes(SimdMask mask) { return std::popcount(simd::bits(mask.flags)); }
GPUdi() bool lane(SimdMask mask, int32_t i) { return (simd::bits(mask.flags) >> i & 1) != 0; }
GPUdi() LaneRange lanesOf(SimdMask mask) { return {simd::bits(mask.flags), std::countr_zero(simd::bits(mask.flags))}; }
GPUdi() int32_t mostOfLanes(SimdInt a)
{
  int32_t most = a.v[0];
  for (int32_t i = 0; i < simd::kWidth; i++) {
    most = max(most, a.v[i]);
  }
  return most;
}

// A record on lanes is one vector for each word of the plain record.
template <template <class> class Record>
GPUdi() Record<float> lane(const Record<SimdFloat>& records, int32_t i)
{
  std::array<uint32_t, sizeof(records) / sizeof(SimdFloat)> words;
  for (size_t word = 0; word < words.size(); word++) {
    std::memcpy(&words[word], reinterpret_cast<const char*>(&records) + word * sizeof(SimdFloat) + i * sizeof(float), sizeof(float));
  }
  return std::bit_cast<Record<float>>(words);
}
template <template <class> class Record>
GPUdi() void setLane(Record<SimdFloat>& records, int32_t i, const Record<float>& record)
{
  const auto words = std::bit_cast<std::array<uint32_t, sizeof(records) / sizeof(SimdFloat)>>(record);
  for (size_t word = 0; word < words.size(); word++) {
    std::memcpy(reinterpret_cast<char*>(&records) + word * sizeof(SimdFloat) + i * sizeof(float), &words[word], sizeof(float));
  }
}

template <class Value>
GPUdi() SimdInt fromEachLane(const Value& valueOfLane)
{
  return [&]<int32_t... i>(std::integer_sequence<int32_t, i...>) __attribute__((always_inline))
  {
    return simd::Ints{static_cast<int32_t>(valueOfLane(i))...};
  }
  (std::make_integer_sequence<int32_t, simd::kWidth>());
}

template <template <class> class Record, class Place>
GPUdi() Record<SimdFloat> recordsAt(const Place& placeOfLane)
{
  static_assert(sizeof(Record<float>) == 4 * sizeof(float), "only records of four words can be gathered");
  const auto words = simd::loadTransposed([&](int32_t i) { return reinterpret_cast<const float*>(placeOfLane(i)); });
  Record<SimdFloat> result;
  auto& [a, b, c, d] = result;
  a.v = decltype(a.v)(words[0]), b.v = decltype(b.v)(words[1]), c.v = decltype(c.v)(words[2]), d.v = decltype(d.v)(words[3]);
  return result;
}

template <>
struct Lanes<SimdFloat> {
  GPUdi() static SimdInt indices()
  {
    return fromEachLane([](int32_t i) { return i; });
  }
  GPUdi() static SimdFloat load(const float* from)
  {
    simd::Floats values;
    std::memcpy(&values, from, sizeof(values));
    return values;
  }
  GPUdi() static SimdInt load(const int32_t* from) { return bitsOf(load(reinterpret_cast<const float*>(from))); }
  GPUdi() static void store(float* to, SimdFloat value) { std::memcpy(to, &value, sizeof(value)); }
  GPUdi() static void store(int32_t* to, SimdInt value) { std::memcpy(to, &value, sizeof(value)); }
  GPUdi() static SimdInt loadFrom(Span<const uint32_t> values, uint32_t first)
  {
    GPUTPC_CHECK_INDEX(first + simd::kWidth - 1, values.size);
    return bitsOf(load(reinterpret_cast<const float*>(&values[first])));
  }
};

// Indices are read back from memory, which costs less than taking them out of a register one by one.
struct LaneIndices {
  std::array<uint32_t, simd::kWidth> of;

  GPUdi() explicit LaneIndices(SimdInt index) : of(std::bit_cast<decltype(of)>(index)) { asm("" : "+m"(of)); }
};

template <std::integral T>
GPUdi() SimdInt gather(Span<T> values, SimdInt index)
{
#if defined(__AVX512F__) && !defined(GPUTPC_CHECK_BOUNDS)
  if (sizeof(T) == sizeof(int32_t) && __builtin_expect(simd::kGathersFast, 1)) {
    return simd::gatherWords(values.data, index.v);
  }
#endif
  const LaneIndices indices(index);
  return fromEachLane([&](int32_t i) { return values[indices.of[i]]; });
}
GPUdi() SimdFloat gather(Span<const float> values, SimdInt index)
{
  const LaneIndices indices(index);
  return floatWithBits(fromEachLane([&](int32_t i) { return bitsOf(values[indices.of[i]]); }));
}
template <template <class> class Record>
GPUdi() Record<SimdFloat> gather(Span<const Record<float>> records, SimdInt index)
{
  const LaneIndices indices(index);
  return recordsAt<Record>([&](int32_t i) { return &records[indices.of[i]]; });
}
template <class T, class Field>
GPUdi() SimdInt gatherField(Span<const T> records, SimdInt index, const Field& field)
{
  const auto indices = std::bit_cast<std::array<uint32_t, simd::kWidth>>(index); // not LaneIndices, so that an unused field costs nothing
  return fromEachLane([&](int32_t i) { return field(records[indices[i]]); });
}
// Records that begin at any even byte. `shorts` counts pairs of bytes.
template <template <class> class Record>
GPUdi() Record<SimdFloat> gatherUnaligned(Span<const Record<float>> records, SimdInt shorts)
{
  const LaneIndices indices(shorts);
  return recordsAt<Record>([&](int32_t i) {
    GPUTPC_CHECK_INDEX((indices.of[i] + 7) / 8, records.size);
    return reinterpret_cast<const uint16_t*>(records.data) + indices.of[i];
  });
}
template <class T>
GPUdi() void prefetch(Span<T> values, SimdInt index)
{
  const LaneIndices indices(index);
  GPUunroll() for (const uint32_t i : indices.of) { GPUprefetch(values.data + i); }
}
GPUdi() SimdInt gatherOwn(const int32_t* values, SimdInt index) { return gather(Span<const int32_t>{values, UINT32_MAX, 0}, index); }
GPUdi() void scatterOrSpoil(int32_t* values, SimdInt index, SimdInt value, SimdMask /*mask*/)
{
  const LaneIndices indices(index), each(value);
  GPUunroll() for (int32_t i = 0; i < simd::kWidth; i++) { values[indices.of[i]] = static_cast<int32_t>(each.of[i]); }
}
GPUdi() void scatter(Span<int32_t> values, SimdInt index, SimdInt value, SimdMask mask)
{
  const LaneIndices indices(index), each(value);
  for (const int32_t i : lanesOf(mask)) {
    values[indices.of[i]] = static_cast<int32_t>(each.of[i]);
  }
}

} // namespace gputpc::gpu

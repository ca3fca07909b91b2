// The few operations on SIMD lanes that the compiler's vector extensions lack, for AVX-512, AVX2 and NEON.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#else
#include <immintrin.h>
#endif

#include <array>
#include <cstdint>

// NOLINTBEGIN(portability-simd-intrinsics)
namespace gputpc::gpu::simd {

#ifdef __AVX512F__

constexpr int32_t kWidth = 16;
using Floats = float __attribute__((vector_size(64)));
using Ints = int32_t __attribute__((vector_size(64)));
using Flags = __mmask16;

inline Flags less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
inline Flags lessOrEqual(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
inline Flags equal(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
inline Flags less(Ints a, Ints b) { return _mm512_cmplt_epi32_mask(__m512i(a), __m512i(b)); }
inline Flags lessOrEqual(Ints a, Ints b) { return _mm512_cmple_epi32_mask(__m512i(a), __m512i(b)); }
inline Flags equal(Ints a, Ints b) { return _mm512_cmpeq_epi32_mask(__m512i(a), __m512i(b)); }
inline Flags everywhere(bool value) { return value ? 0xFFFF : 0; }
inline uint32_t bits(Flags flags) { return flags; }
inline Floats blend(Flags flags, Floats yes, Floats no) { return _mm512_mask_blend_ps(flags, no, yes); }
inline Floats fusedMultiplyAdd(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
inline Floats squareRoot(Floats a) { return _mm512_maskz_sqrt_ps(0xFFFF, a); }

// Before Sapphire Rapids and Zen 4, the microcode against Downfall makes the instruction slower than plain loads.
inline const bool kGathersFast = (__builtin_cpu_init(), __builtin_cpu_supports("avx512bf16") != 0);
inline Ints gatherWords(const void* words, Ints index)
{
  return Ints(_mm512_mask_i32gather_epi32(__m512i{}, 0xFFFF, __m512i(index), words, 4));
}

// The four words at address(first), address(first + 4), ..., side by side.
template <class Address>
inline Floats loadQuarters(const Address& address, int32_t first)
{
  __m512 all = _mm512_zextps128_ps512(_mm_loadu_ps(address(first)));
  all = _mm512_insertf32x4(all, _mm_loadu_ps(address(first + 4)), 1);
  all = _mm512_insertf32x4(all, _mm_loadu_ps(address(first + 8)), 2);
  return _mm512_insertf32x4(all, _mm_loadu_ps(address(first + 12)), 3);
}
template <int kPattern>
inline Floats shuffle(Floats a, Floats b)
{
  return _mm512_maskz_shuffle_ps(0xFFFF, a, b, kPattern);
}

#elif defined(__aarch64__)

constexpr int32_t kWidth = 4;
using Floats = float __attribute__((vector_size(16)));
using Ints = int32_t __attribute__((vector_size(16)));
using Flags = Ints;

inline uint32_t bits(Flags flags) { return vaddvq_s32(flags & Ints{1, 2, 4, 8}); }
inline Floats blend(Flags flags, Floats yes, Floats no) { return vbslq_f32(uint32x4_t(flags), yes, no); }
inline Floats fusedMultiplyAdd(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
inline Floats squareRoot(Floats a) { return vsqrtq_f32(a); }

template <class Address>
inline Floats loadQuarters(const Address& address, int32_t first)
{
  Floats words;
  __builtin_memcpy(&words, address(first), sizeof(words)); // which, unlike vld1q_f32, may read a record's integers
  return words;
}
// As on x86: two bits of the pattern for each lane, the first two lanes from a and the others from b.
template <int kPattern>
inline Floats shuffle(Floats a, Floats b)
{
  return Floats{a[kPattern & 3], a[kPattern >> 2 & 3], b[kPattern >> 4 & 3], b[kPattern >> 6]};
}

#else

constexpr int32_t kWidth = 8;
using Floats = float __attribute__((vector_size(32)));
using Ints = int32_t __attribute__((vector_size(32)));
using Flags = Ints;

inline uint32_t bits(Flags flags) { return _mm256_movemask_ps(Floats(flags)); }
inline Floats blend(Flags flags, Floats yes, Floats no) { return _mm256_blendv_ps(no, yes, Floats(flags)); }
inline Floats fusedMultiplyAdd(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
inline Floats squareRoot(Floats a) { return _mm256_sqrt_ps(a); }

template <class Address>
inline Floats loadQuarters(const Address& address, int32_t first)
{
  return _mm256_loadu2_m128(address(first + 4), address(first));
}
template <int kPattern>
inline Floats shuffle(Floats a, Floats b)
{
  return _mm256_shuffle_ps(a, b, kPattern);
}

#endif

#ifndef __AVX512F__
// Without mask registers, a flag is a lane of all ones or all zeros.
template <class Vector>
inline Flags less(Vector a, Vector b)
{
  return a < b;
}
template <class Vector>
inline Flags lessOrEqual(Vector a, Vector b)
{
  return a <= b;
}
template <class Vector>
inline Flags equal(Vector a, Vector b)
{
  return a == b;
}
inline Flags everywhere(bool value) { return Ints{} - int32_t{value}; }
#endif

// Lane i gets the four words at address(i). Plain loads and a transposition beat the hardware's gather.
template <class Address>
inline __attribute__((always_inline)) std::array<Floats, 4> loadTransposed(const Address& address)
{
  const Floats a = loadQuarters(address, 0), b = loadQuarters(address, 1), c = loadQuarters(address, 2), d = loadQuarters(address, 3);
  const Floats lowAB = shuffle<0x44>(a, b), highAB = shuffle<0xEE>(a, b), lowCD = shuffle<0x44>(c, d), highCD = shuffle<0xEE>(c, d);
  return {shuffle<0x88>(lowAB, lowCD), shuffle<0xDD>(lowAB, lowCD), shuffle<0x88>(highAB, highCD), shuffle<0xDD>(highAB, highCD)};
}

} // namespace gputpc::gpu::simd
// NOLINTEND(portability-simd-intrinsics)

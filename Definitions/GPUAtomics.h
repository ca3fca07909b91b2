// Atomics on global memory. All are integer and commutative, so their order leaves no trace in the sum.
#pragma once

#include "Definitions/GPUSpan.h"

namespace gputpc::gpu {

#if defined(__OPENCL_CPP_VERSION__)

GPUdi() uint32_t fetchAdd(GPUglobalref() uint32_t& target, uint32_t value) { return atomic_add(&target, value); }
GPUdi() void raiseTo(GPUglobalref() uint32_t& target, uint32_t value) { atomic_max(&target, value); }
GPUdi() uint32_t setBits(GPUglobalref() uint32_t& target, uint32_t bits) { return atomic_or(&target, bits); }

#elif defined(GPUTPC_DEVICE_CODE)

GPUdi() uint32_t fetchAdd(uint32_t& target, uint32_t value) { return ::atomicAdd(&target, value); }
GPUdi() void raiseTo(uint32_t& target, uint32_t value) { ::atomicMax(&target, value); }
GPUdi() uint32_t setBits(uint32_t& target, uint32_t bits) { return ::atomicOr(&target, bits); }

#else

GPUdi() uint32_t fetchAdd(uint32_t& target, uint32_t value) { return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED); }
GPUdi() void raiseTo(uint32_t& target, uint32_t value)
{
  uint32_t seen = __atomic_load_n(&target, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(&target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}
GPUdi() uint32_t setBits(uint32_t& target, uint32_t bits) { return __atomic_fetch_or(&target, bits, __ATOMIC_RELAXED); }

#endif

// For a word that only one block changes. On a CPU that is one thread.
GPUdi() uint32_t fetchAddInBlock(GPUglobalref() uint32_t& target, uint32_t value)
{
#ifdef GPUTPC_DEVICE_CODE
  return fetchAdd(target, value);
#else
  return (target += value) - value;
#endif
}

// For a word in shared memory.
GPUdi() uint32_t fetchAddShared(GPUsharedref() uint32_t& target, uint32_t value)
{
#if defined(__OPENCL_CPP_VERSION__)
  return atomic_add(&target, value);
#else
  return fetchAddInBlock(target, value);
#endif
}
GPUdi() void setSharedBits(GPUsharedref() uint32_t& target, uint32_t bits)
{
#if defined(__OPENCL_CPP_VERSION__)
  atomic_or(&target, bits);
#elif defined(GPUTPC_DEVICE_CODE)
  setBits(target, bits);
#else
  target |= bits;
#endif
}

// One bit for each item, in a buffer that starts out as zeros.
struct Bitmap {
  Span<uint32_t> words;

  GPUhd() static uint32_t wordsFor(uint32_t items) { return items / 32 + 1; }
  GPUdi() void set(uint32_t item) const { setBits(words[item / 32], 1U << item % 32); }
  // Sets it too.
  GPUdi() bool wasSet(uint32_t item) const { return (setBits(words[item / 32], 1U << item % 32) >> item % 32 & 1) != 0; }
  GPUdi() bool operator[](uint32_t item) const { return (words[item / 32] >> item % 32 & 1) != 0; }
};

// How many items a buffer holds. A counter tells how much room was needed, so it may exceed the buffer's size.
template <class T>
GPUdi() uint32_t itemsIn(Span<T> buffer, uint32_t counted)
{
  return counted < buffer.size ? counted : buffer.size;
}

} // namespace gputpc::gpu

#pragma once

#include "Definitions/GPUDefs.h"

#if defined(GPUTPC_CHECK_BOUNDS) && !defined(GPUTPC_DEVICE_CODE)
#define GPUTPC_CHECK_INDEX(i, size) ((i) < (size) ? void() : __builtin_trap())
#else
#define GPUTPC_CHECK_INDEX(i, size)
#endif

namespace gputpc::gpu {

// A kernel's view of a buffer in device memory. The host never dereferences it.
// On its way to an OpenCL kernel `data` is an offset into the arena, to which the entry point adds the base.
template <class T>
struct Span {
  GPUglobalref() T* data;
  uint32_t size; // elements
  uint32_t arena;

  GPUdi() GPUglobalref() T& operator[](uint32_t i) const
  {
    GPUTPC_CHECK_INDEX(i, size);
    return data[i];
  }
  GPUhd() operator Span<const T>() const { return {data, size, arena}; } // NOLINT(google-explicit-constructor)
  GPUhd() Span slice(uint32_t first, uint32_t count) const { return {data + first, count, arena}; }
};

// Four bytes from a multiple of 4 on. A buffer on a GPU is aligned, while a CPU may read its caller's memory, which need not be.
GPUdi() uint32_t wordAt(Span<const uint8_t> bytes, uint32_t first)
{
#ifdef GPUTPC_DEVICE_CODE
  return *reinterpret_cast<GPUglobalref() const uint32_t*>(&bytes[first]);
#else
  uint32_t word = 0;
  __builtin_memcpy(&word, &bytes[first + 3] - 3, sizeof(word));
  return word;
#endif
}

} // namespace gputpc::gpu

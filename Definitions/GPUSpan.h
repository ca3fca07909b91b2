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

} // namespace gputpc::gpu

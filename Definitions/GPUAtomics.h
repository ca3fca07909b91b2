// Atomics on global memory. All are integer and commutative, so their order leaves no trace in the sum.
#pragma once

#include "Definitions/GPUDefs.h"

namespace gputpc::gpu {

#if defined(__OPENCL_CPP_VERSION__)

GPUdi() uint32_t fetchAdd(GPUglobalref() uint32_t& target, uint32_t value) { return atomic_add(&target, value); }
GPUdi() void raiseTo(GPUglobalref() uint32_t& target, uint32_t value) { atomic_max(&target, value); }
GPUdi() void setBits(GPUglobalref() uint32_t& target, uint32_t bits) { atomic_or(&target, bits); }

#elif defined(GPUTPC_DEVICE_CODE)

GPUdi() uint32_t fetchAdd(uint32_t& target, uint32_t value) { return ::atomicAdd(&target, value); }
GPUdi() void raiseTo(uint32_t& target, uint32_t value) { ::atomicMax(&target, value); }
GPUdi() void setBits(uint32_t& target, uint32_t bits) { ::atomicOr(&target, bits); }

#else

GPUdi() uint32_t fetchAdd(uint32_t& target, uint32_t value) { return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED); }
GPUdi() void raiseTo(uint32_t& target, uint32_t value)
{
  uint32_t seen = __atomic_load_n(&target, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(&target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}
GPUdi() void setBits(uint32_t& target, uint32_t bits) { __atomic_fetch_or(&target, bits, __ATOMIC_RELAXED); }

#endif

} // namespace gputpc::gpu

// OpenCL has no device addresses on the host. Ours name a buffer in their high bits, and an offset in the low ones.
#pragma once

#include "Definitions/GPUDefs.h"

namespace gputpc::gpu {

constexpr uint32_t kOpenCLBuffers = 5; // the arenas, then the scan's scratch memory
constexpr uint32_t kOffsetBits = 44;

// Buffer 0 does not start at 0, which would be a null pointer.
GPUdi() uint64_t addressOfBuffer(uint32_t buffer) { return (uint64_t{buffer} + 1) << kOffsetBits; }
GPUdi() uint32_t bufferOf(uint64_t address) { return static_cast<uint32_t>(address >> kOffsetBits) - 1; }
GPUdi() uint64_t offsetOf(uint64_t address) { return address & ((uint64_t{1} << kOffsetBits) - 1); }

} // namespace gputpc::gpu

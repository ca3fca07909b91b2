// Lanes: one track a thread on a GPU, one track a SIMD lane on a CPU.
#pragma once

#include "Definitions/GPUDefs.h"

namespace gputpc::gpu {

template <class F>
constexpr int32_t kLanes = sizeof(F) / sizeof(float);

// The lane type of this build: float, or a SIMD vector where the compiler's flags allow AVX2 or AVX-512.
using NativeFloat = float;

} // namespace gputpc::gpu

// Between the public names of back ends and the dispatcher's.
#pragma once

#include "Base/GPUReconstruction.h"
#include "gputpc/Devices.h"

namespace gputpc::internal {

gpu::BackendType typeOf(Backend backend);
Device publicDevice(const gpu::DeviceDescription& device);

} // namespace gputpc::internal

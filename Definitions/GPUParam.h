// What every kernel may read: the settings, the detector and the frame's constants.
#pragma once

#include "Definitions/GPUSettings.h"

namespace gputpc::gpu {

struct GPUParam {
  GPUSettings settings;
};

} // namespace gputpc::gpu

#pragma once

#include "Definitions/GPUDefs.h"

namespace gputpc::gpu {

struct GPUSettings {
#define GPUTPC_SETTING(type, name, byDefault, least, most, unit, help) type name = byDefault;
#include "Definitions/GPUSettingsList.h"
#undef GPUTPC_SETTING
};

} // namespace gputpc::gpu

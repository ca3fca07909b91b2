// How a folder declares its settings. It lists them once, in a macro that takes the two forms of an entry:
//   PLAIN(type, name, default, least, most, unit, help), where the type is float or int32_t
//   SCALED(name, multiple, scale, least, most, unit, help), whose default, `auto`, is a multiple of something in the detector
// Its struct, the flags, the settings file and the manual's table all come from that list.
#pragma once

#include "Definitions/GPUDefs.h"

namespace gputpc::gpu {

// Either the user's number or a multiple of a scale; the other one is 0.
struct Scaled {
  float number, multiple;

  GPUhd() bool isAuto() const { return multiple != 0; }
  GPUhd() float at(float scale) const { return number + multiple * scale; }
};

#define GPUTPC_PLAIN_MEMBER(type, name, byDefault, least, most, unit, help) type name = byDefault;
#define GPUTPC_SCALED_MEMBER(name, multiple, scale, least, most, unit, help) Scaled name = {0, multiple};
#define GPUTPC_MEMBERS(list) list(GPUTPC_PLAIN_MEMBER, GPUTPC_SCALED_MEMBER)

} // namespace gputpc::gpu

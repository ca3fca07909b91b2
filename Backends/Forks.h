// A forked child inherits a plugin's memory, but none of its threads.
#pragma once

#include <cstdint>

namespace gputpc::gpu {

// The forks that lie between the process that loaded this plugin and the present one.
uint32_t forksSinceLoading();

} // namespace gputpc::gpu

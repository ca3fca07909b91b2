// The compiled kernels that the plugin carries. An image is empty where the build lacked its tools.
#pragma once

#include <string_view>

namespace gputpc::gpu {

std::string_view spirvImage();
std::string_view bitcodeImage();
std::string_view ptxImage();

} // namespace gputpc::gpu

// Whether a build has code for an NVIDIA GPU. Asking the runtime would start a context on every GPU that is merely listed.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

namespace gputpc::gpu {

// `built` is CMAKE_CUDA_ARCHITECTURES with commas. A capability of 8.9 is 89, and CUDA 12.4 is 12040. Empty if the GPU can run.
inline std::string whyNoCodeForNVIDIA(const std::string& built, int32_t capability, int32_t driver, int32_t toolkit)
{
  bool hasPTX = false;
  std::istringstream list(built);
  for (std::string entry; std::getline(list, entry, ',');) {
    const int32_t target = std::atoi(entry.c_str());
    const bool machineCodeFits = !entry.ends_with("-virtual") && target / 10 == capability / 10 && target <= capability;
    if (machineCodeFits || target == 0) { // "native" or "all" tell nothing here, and the runtime decides
      return "";
    }
    hasPTX = hasPTX || (!entry.ends_with("-real") && target <= capability);
  }
  if (hasPTX && driver >= toolkit) {
    return "";
  }
  const auto release = [](int32_t version) { return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10); };
  const std::string cause =
      hasPTX ? "only PTX, which needs a driver for CUDA " + release(toolkit) + ", not " + release(driver) : "no code, only for " + built;
  return "for sm_" + std::to_string(capability) + " this build has " + cause + "; add " + std::to_string(capability) +
         " to CMAKE_CUDA_ARCHITECTURES";
}

} // namespace gputpc::gpu

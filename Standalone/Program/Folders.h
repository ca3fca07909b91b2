#pragma once

#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "gputpc/Error.h"

namespace gputpc::program {

// Called before the work, so that none is lost to a folder that cannot take it.
inline void createWritableFolder(const std::filesystem::path& folder)
{
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (!failure && access(folder.c_str(), W_OK | X_OK) != 0) {
    failure.assign(errno, std::generic_category());
  }
  if (failure) {
    throw Error(folder.string() + ": cannot write to this folder: " + failure.message());
  }
}

} // namespace gputpc::program

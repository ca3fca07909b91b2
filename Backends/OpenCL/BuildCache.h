// Keeps a driver's build of the kernels in the user's cache folder. The cache only saves time, so it never fails.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gputpc::gpu {

class BuildCache {
 public:
  // `identity` holds all that the build depends on.
  explicit BuildCache(std::string_view identity);

  // Empty if there is none, or if it is damaged.
  std::string load() const;
  void store(std::string_view build) const;

 private:
  std::filesystem::path mFile; // empty if the user has no cache folder
};

} // namespace gputpc::gpu

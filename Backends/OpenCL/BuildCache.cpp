#include "Backends/OpenCL/BuildCache.h"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) { return std::to_string(std::hash<std::string_view>{}(bytes)); }

fs::path cacheFolder()
{
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "gputpc"}, std::pair{"HOME", ".cache/gputpc"}}) {
    const char* folder = secure_getenv(variable);
    if (folder != nullptr && fs::path(folder).is_absolute()) {
      return fs::path(folder) / below;
    }
  }
  return {};
}

} // namespace

BuildCache::BuildCache(std::string_view identity) : mFile(cacheFolder())
{
  if (!mFile.empty()) {
    mFile /= "opencl-" + digest(identity) + ".bin";
  }
}

// The file's first line is the digest of the rest, since drivers crash on a damaged build.
std::string BuildCache::load() const
{
  std::ifstream file(mFile, std::ios::binary);
  std::string expected;
  std::getline(file, expected);
  std::ostringstream build;
  build << file.rdbuf();
  return digest(build.view()) == expected ? build.str() : "";
}

void BuildCache::store(std::string_view build) const
{
  if (mFile.empty()) {
    return;
  }
  std::error_code ignored;
  fs::create_directories(mFile.parent_path(), ignored);
  const fs::path partial = mFile.string() + "." + std::to_string(std::random_device{}());
  std::ofstream file(partial, std::ios::binary);
  file << digest(build) << '\n' << build;
  file.close();
  if (file) {
    fs::rename(partial, mFile, ignored);
  }
  fs::remove(partial, ignored);
}

} // namespace gputpc::gpu

#include "Base/GPUPluginLoader.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gputpc/Error.h"

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name)
{
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::vector<fs::path> ownLibraryFolders()
{
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&ownLibraryFolders), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  if (object->l_name[0] == '\0') {
    const fs::path bin = fs::read_symlink("/proc/self/exe").parent_path();
    return {bin / GPUTPC_BIN_TO_LIB, bin / "../lib"}; // installed, and in the build tree
  }
  // The origin is absolute, even if the library was opened by a relative path from another folder.
  std::array<char, PATH_MAX> origin{};
  dlinfo(object, RTLD_DI_ORIGIN, origin.data());
  return {fs::weakly_canonical(origin.data() / fs::path(object->l_name).filename()).parent_path()};
}

const PluginTable& openPlugin(uint64_t kernelListHash, const fs::path& file)
{
  // Never closed: the GPU runtimes leave threads and exit handlers behind.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw Error(fmt::format("{} cannot be loaded: {}", file.string(), dlerror()));
  }
  const auto entry = reinterpret_cast<decltype(&gputpc_plugin)>(dlsym(library, "gputpc_plugin"));
  if (entry == nullptr) {
    throw Error(fmt::format("{} is not a gputpc plugin", file.string()));
  }
  const PluginTable& table = *entry();
  if (table.abiVersion != kPluginABIVersion) {
    throw Error(fmt::format("{} was built for plugin ABI {}, not {}", file.string(), table.abiVersion, kPluginABIVersion));
  }
  if (table.kernelListHash != kernelListHash) {
    throw Error(
        fmt::format("{} was built for another kernel list ({:016x}, not {:016x})", file.string(), table.kernelListHash, kernelListHash));
  }
  return table;
}

const PluginTable& openFirstPlugin(uint64_t kernelListHash, const std::vector<std::string>& names, const std::vector<fs::path>& folders)
{
  std::vector<std::string> files;
  for (const std::string& name : names) {
    files.push_back(fmt::format("libgputpc_{}.so", name));
    for (const fs::path& folder : folders) {
      std::error_code unreadable;
      if (fs::exists(folder / files.back(), unreadable)) {
        return openPlugin(kernelListHash, folder / files.back());
      }
    }
  }
  throw Error(fmt::format("found no {}", fmt::join(files, " or ")));
}

std::vector<std::string> cpuVariants()
{
  std::vector<std::string> variants;
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  if (avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    variants.emplace_back("avx512");
  }
  if (avx2) {
    variants.emplace_back("avx2");
  }
#elif defined(__aarch64__)
  variants.emplace_back("neon");
#endif
  variants.emplace_back("baseline");
  return variants;
}

std::vector<std::string> cpuPluginNames()
{
  std::vector<std::string> names = cpuVariants();
  if (const std::string chosen = environment("GPUTPC_CPU_VARIANT"); !chosen.empty()) {
    if (std::find(names.begin(), names.end(), chosen) == names.end()) {
      throw Error(fmt::format("GPUTPC_CPU_VARIANT is '{}', but this processor runs only {}", chosen, fmt::join(names, ", ")));
    }
    names = {chosen};
  }
  for (std::string& name : names) {
    name.insert(0, "cpu_");
  }
  return names;
}

} // namespace

std::vector<fs::path> pluginFolders()
{
  std::vector<fs::path> folders;
  const auto add = [&folders](const fs::path& folder) {
    if (folder.is_absolute() && std::find(folders.begin(), folders.end(), folder) == folders.end()) {
      folders.push_back(folder);
    }
  };
  std::istringstream path(environment("GPUTPC_PLUGIN_PATH"));
  for (std::string folder; std::getline(path, folder, ':');) {
    add(folder);
  }
  for (const fs::path& folder : ownLibraryFolders()) {
    add((folder / "gputpc").lexically_normal());
  }
  return folders;
}

const PluginTable& loadPlugin(uint64_t kernelListHash, const std::vector<std::string>& names, const std::vector<fs::path>& folders)
{
  try {
    return openFirstPlugin(kernelListHash, names, folders);
  } catch (const Error& error) {
    const std::vector<std::string> searched(folders.begin(), folders.end());
    throw Error(fmt::format("{} (searched {}; GPUTPC_PLUGIN_PATH adds absolute folders)", error.what(), fmt::join(searched, ", ")));
  }
}

std::vector<std::string> pluginNames(BackendType type)
{
  switch (type) {
    case BackendType::CUDA:
      return {"cuda"};
    case BackendType::HIP:
      return {"hip"};
    case BackendType::OCL:
      return {"opencl"};
    default:
      return cpuPluginNames();
  }
}

} // namespace gputpc::gpu

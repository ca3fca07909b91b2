#include "Base/JobResources.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();
constexpr uint64_t kMostDefaultThreads = 1024;

std::vector<std::string> split(const std::string& text, char separator)
{
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    parts.push_back(part);
  }
  return parts;
}

std::vector<std::string> linesOf(const fs::path& file)
{
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return split(text.str(), '\n');
}

std::string firstLineOf(const fs::path& file)
{
  std::string line;
  std::getline(std::ifstream(file) >> std::ws, line);
  return line;
}

// The positive number with which the text begins. All else, such as "max", "-1" or nothing, sets no limit.
uint64_t limitIn(const std::string& text)
{
  const int64_t number = std::strtoll(text.c_str(), nullptr, 10);
  return number > 0 ? number : kNoLimit;
}

uint64_t limitInVariable(const char* name)
{
  const char* value = std::getenv(name);
  return value != nullptr ? limitIn(value) : kNoLimit;
}

bool listHas(const std::string& list, const std::string& item) { return ("," + list + ",").find("," + item + ",") != std::string::npos; }

// The folders of this process's cgroup and of all that enclose it: in version 2's tree, and in version 1's for the controller.
std::vector<fs::path> cgroupFolders(const fs::path& root, const std::string& controller)
{
  fs::path inVersion1, inVersion2;
  for (const std::string& line : linesOf(root / "proc/self/cgroup")) { // number:controllers:path
    const size_t first = line.find(':') + 1, second = line.find(':', first);
    if (second == first) {
      inVersion2 = line.substr(second + 1);
    } else if (listHas(line.substr(first, second - first), controller)) {
      inVersion1 = line.substr(second + 1);
    }
  }
  std::vector<fs::path> folders;
  for (const std::string& line : linesOf(root / "proc/self/mountinfo")) { // id parent device subtree place ... type source options
    const std::vector<std::string> words = split(line, ' ');
    const std::string type = words.size() >= 10 ? words[words.size() - 3] : "";
    if (type != "cgroup2" && (type != "cgroup" || !listHas(words.back(), controller))) {
      continue;
    }
    const fs::path below = (type == "cgroup2" ? inVersion2 : inVersion1).lexically_relative(words[3]);
    if (!below.empty() && *below.begin() != "..") {
      folders.push_back(root / fs::path(words[4]).relative_path());
      for (const fs::path& part : below) {
        folders.push_back(folders.back() / part);
      }
    }
  }
  return folders;
}

// Such as "0-3,8".
uint64_t coresInList(const std::string& list)
{
  uint64_t cores = 0;
  for (const std::string& range : split(list, ',')) {
    cores += std::strtoull(range.c_str() + (range.find('-') + 1), nullptr, 10) - std::strtoull(range.c_str(), nullptr, 10) + 1;
  }
  return cores > 0 ? cores : kNoLimit;
}

// A quota of processor time per period, as whole cores.
uint64_t coresInQuota(const std::string& quota, const std::string& period)
{
  return limitIn(quota) == kNoLimit || limitIn(period) == kNoLimit ? kNoLimit : (limitIn(quota) - 1) / limitIn(period) + 1;
}

uint64_t coresOfJob(const fs::path& root)
{
  // The batch systems are Slurm, Grid Engine and LSF. PBS and HTCondor set OMP_NUM_THREADS.
  uint64_t cores = std::min({coresInList(firstLineOf(root / "sys/devices/system/cpu/online")), limitInVariable("SLURM_CPUS_ON_NODE"),
                             limitInVariable("NSLOTS"), limitInVariable("LSB_DJOB_NUMPROC")});
  for (const fs::path& folder : cgroupFolders(root, "cpuset")) {
    cores = std::min({cores, coresInList(firstLineOf(folder / "cpuset.cpus.effective")), coresInList(firstLineOf(folder / "cpuset.cpus"))});
  }
  for (const fs::path& folder : cgroupFolders(root, "cpu")) {
    const std::string both = firstLineOf(folder / "cpu.max");
    cores = std::min({cores, coresInQuota(both, both.substr(both.find(' ') + 1)),
                      coresInQuota(firstLineOf(folder / "cpu.cfs_quota_us"), firstLineOf(folder / "cpu.cfs_period_us"))});
  }
  return cores != kNoLimit ? cores : sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t memoryOfMachine() { return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

uint64_t memoryLimitOf(const fs::path& cgroup)
{
  return std::min({limitIn(firstLineOf(cgroup / "memory.max")), limitIn(firstLineOf(cgroup / "memory.high")),
                   limitIn(firstLineOf(cgroup / "memory.limit_in_bytes"))});
}

// Without what the kernel can take back.
uint64_t memoryHeldIn(const fs::path& cgroup)
{
  const bool isVersion2 = !firstLineOf(cgroup / "memory.max").empty();
  uint64_t bytes = 0;
  for (const std::string& line : linesOf(cgroup / "memory.stat")) {
    const size_t gap = line.find(' ');
    if (listHas(isVersion2 ? "anon,shmem" : "total_rss,total_shmem", line.substr(0, gap))) {
      bytes += std::strtoull(line.c_str() + (gap + 1), nullptr, 10);
    }
  }
  return bytes;
}

uint64_t memoryOfJob(const fs::path& root)
{
  constexpr uint64_t kMebibyte = 1 << 20;
  const uint64_t perCore = limitInVariable("SLURM_MEM_PER_CPU"), cores = limitInVariable("SLURM_CPUS_ON_NODE");
  const uint64_t mebibytes =
      std::min(limitInVariable("SLURM_MEM_PER_NODE"), std::max(perCore, cores) < kNoLimit ? perCore * cores : kNoLimit);
  uint64_t bytes = mebibytes <= memoryOfMachine() / kMebibyte ? mebibytes * kMebibyte : memoryOfMachine();
  for (const fs::path& folder : cgroupFolders(root, "memory")) {
    bytes = std::min(bytes, memoryLimitOf(folder));
  }
  return bytes;
}

void addCoresOfThread(cpu_set_t& cores, pid_t thread)
{
  cpu_set_t own;
  if (sched_getaffinity(thread, sizeof(own), &own) == 0) {
    CPU_OR(&cores, &cores, &own);
  }
}

// GNU's runtime binds the first thread as soon as it is loaded, and then alone knows what the process was given.
// LLVM's, which may stand in under that name, is not asked: the question would make it bind the caller.
void addPlacesOfGNUOpenMP(cpu_set_t& cores)
{
  void* runtime = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (runtime == nullptr) {
    return;
  }
  const auto countPlaces = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
  const auto countCores = reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
  const auto listCores = reinterpret_cast<void (*)(int, int*)>(dlsym(runtime, "omp_get_place_proc_ids"));
  const int places = countPlaces != nullptr && dlsym(runtime, "__kmpc_fork_call") == nullptr ? countPlaces() : 0;
  for (int place = 0; place < places; place++) {
    std::vector<int> ofPlace(countCores(place));
    listCores(place, ofPlace.data());
    for (const int core : ofPlace) {
      CPU_SET(core, &cores);
    }
  }
  dlclose(runtime);
}

} // namespace

cpu_set_t coresToRunOn()
{
  cpu_set_t cores;
  CPU_ZERO(&cores);
  addCoresOfThread(cores, 0);
  if (std::getenv("OMP_PROC_BIND") != nullptr || std::getenv("OMP_PLACES") != nullptr || std::getenv("GOMP_CPU_AFFINITY") != nullptr) {
    addPlacesOfGNUOpenMP(cores);
    std::error_code unreadable;
    for (const auto& thread : fs::directory_iterator("/proc/self/task", unreadable)) {
      addCoresOfThread(cores, std::atoi(thread.path().filename().c_str()));
    }
  }
  return cores;
}

JobResources jobResources(const fs::path& root)
{
  const cpu_set_t allowed = coresToRunOn(); // empty on a machine with more cores than the type holds
  const uint64_t ofJob = coresOfJob(root), ofThread = CPU_COUNT(&allowed) > 0 ? CPU_COUNT(&allowed) : kNoLimit;
  const uint64_t ofProcess = std::min({ofJob, ofThread, limitInVariable("SLURM_CPUS_PER_TASK")});
  return {static_cast<int32_t>(ofJob), static_cast<int32_t>(ofProcess), memoryOfJob(root)};
}

std::optional<uint64_t> memoryLeftToJob(const fs::path& root)
{
  std::optional<uint64_t> left;
  for (const fs::path& folder : cgroupFolders(root, "memory")) {
    if (const uint64_t limit = memoryLimitOf(folder); limit < memoryOfMachine()) {
      left = std::min(left.value_or(kNoLimit), limit - std::min(limit, memoryHeldIn(folder)));
    }
  }
  return left;
}

int32_t defaultThreads()
{
  const uint64_t asked = limitInVariable("OMP_NUM_THREADS");
  return static_cast<int32_t>(std::min<uint64_t>(asked != kNoLimit ? asked : jobResources().coresOfProcess, kMostDefaultThreads));
}

} // namespace gputpc::gpu

// The cores and the memory that this process may use: those of the machine, less what its cgroups and its batch system withhold.
#pragma once

#include <sched.h>

#include <cstdint>
#include <filesystem>
#include <optional>

namespace gputpc::gpu {

struct JobResources {
  int32_t coresOfJob;     // shared by all of the job's processes on this machine
  int32_t coresOfProcess; // no more than those
  uint64_t memoryBytes;   // shared likewise
};

// The functions read /proc and /sys below `root`.
JobResources jobResources(const std::filesystem::path& root = "/");

// The bytes that the job can still fill before the kernel kills it, or nothing if no cgroup limits it. Cached files count as free.
std::optional<uint64_t> memoryLeftToJob(const std::filesystem::path& root = "/");

// Those of the calling thread. Where OpenMP has bound that thread to one of its places, those of all places.
cpu_set_t coresToRunOn();

// OMP_NUM_THREADS, or else the cores of the process.
int32_t defaultThreads();

} // namespace gputpc::gpu

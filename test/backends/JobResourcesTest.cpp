// The limits of a job, read from made-up /proc and /sys folders.
#include "Base/JobResources.h"

#include <unistd.h>

#include <fstream>

#include "test/backends/Backends.h"

namespace gputpc::gpu {
namespace {

namespace fs = std::filesystem;

class Job : public testing::Test {
 protected:
  Job() { write("sys/devices/system/cpu/online", "0-63"); }
  ~Job() override { fs::remove_all(root); }

  void write(const fs::path& file, const std::string& text) const
  {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text << '\n';
  }

  const fs::path root = fs::path(testing::TempDir()) / ("gputpc-job-" + std::to_string(getpid()));

 private:
  ScopedVariable mOutsideAnyBatchJob[6]{
      {"SLURM_CPUS_ON_NODE", ""}, {"SLURM_CPUS_PER_TASK", ""}, {"SLURM_MEM_PER_NODE", ""}, {"SLURM_MEM_PER_CPU", ""}, {"NSLOTS", ""},
      {"LSB_DJOB_NUMPROC", ""}};
};

TEST_F(Job, WithoutLimitsHasTheMachine)
{
  EXPECT_EQ(jobResources(root).coresOfJob, 64);
  EXPECT_EQ(jobResources(root).memoryBytes, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  EXPECT_FALSE(memoryLeftToJob(root));
}

TEST_F(Job, KeepsToEveryEnclosingCgroupOfVersion2)
{
  write("proc/self/cgroup", "0::/job/step");
  write("proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("sys/fs/cgroup/job/memory.max", "900000000");
  write("sys/fs/cgroup/job/memory.stat", "anon 100000000\nfile 700000000\nshmem 50000000\nanon_thp 9");
  write("sys/fs/cgroup/job/step/memory.max", "max");
  write("sys/fs/cgroup/job/step/cpu.max", "max 100000");
  write("sys/fs/cgroup/job/step/cpuset.cpus", "");
  write("sys/fs/cgroup/job/step/cpuset.cpus.effective", "0-3,8,10-11");
  write("sys/fs/cgroup/other/memory.max", "1000");
  EXPECT_EQ(jobResources(root).memoryBytes, 900'000'000);
  EXPECT_EQ(memoryLeftToJob(root), 750'000'000);
  EXPECT_EQ(jobResources(root).coresOfJob, 7);
  write("sys/fs/cgroup/job/cpu.max", "250000 100000");
  EXPECT_EQ(jobResources(root).coresOfJob, 3);
}

TEST_F(Job, KeepsToAContainersCgroupOfVersion1)
{
  write("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n3:cpuset:/\n0::/");
  write("proc/self/mountinfo",
        "40 36 0:36 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
        "41 36 0:37 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(jobResources(root).coresOfJob, 64);
  EXPECT_FALSE(memoryLeftToJob(root));

  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "500000000");
  write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_cache 300000000\ntotal_rss 200000000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(jobResources(root).memoryBytes, 500'000'000);
  EXPECT_EQ(memoryLeftToJob(root), 300'000'000);
  EXPECT_EQ(jobResources(root).coresOfProcess, 1);
}

TEST_F(Job, KeepsToWhatSlurmHasGivenIt)
{
  const ScopedVariable onNode("SLURM_CPUS_ON_NODE", "8"), perTask("SLURM_CPUS_PER_TASK", "1"), perCore("SLURM_MEM_PER_CPU", "100");
  EXPECT_EQ(jobResources(root).coresOfJob, 8);
  EXPECT_EQ(jobResources(root).coresOfProcess, 1);
  EXPECT_EQ(jobResources(root).memoryBytes, 800 << 20);

  const ScopedVariable perNode("SLURM_MEM_PER_NODE", "300"), threads("OMP_NUM_THREADS", "");
  EXPECT_EQ(describeBackend(kernelTable(), BackendType::CPU).devices.at(0).memoryBytes, 300 << 20);
  EXPECT_EQ(defaultThreads(), 1);
}

} // namespace
} // namespace gputpc::gpu

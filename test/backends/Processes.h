// Parts of a test that need a process of their own.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace gputpc::gpu {

// The exit status tells whether the expectations held. An alarm ends a process that hangs.
template <class Work>
[[noreturn]] void runAndExit(const Work& work)
{
  constexpr unsigned kSecondsToHang = 300;
  alarm(kSecondsToHang);
  EXPECT_NO_THROW(work());
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int part = 0; part < result.total_part_count(); part++) {
    std::fprintf(stderr, "%s\n", result.GetTestPartResult(part).message());
  }
  _exit(result.Failed() ? 1 : 0);
}

template <class Work>
void inForkedChild(const Work& work)
{
  const pid_t child = fork();
  if (child == 0) {
    runAndExit(work);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0) << "the child failed or hung";
}

// The test program starts anew, and runs the present test up to here.
template <class Work>
void inNewProcess(const Work& work)
{
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(runAndExit(work), testing::ExitedWithCode(0), "");
}

} // namespace gputpc::gpu

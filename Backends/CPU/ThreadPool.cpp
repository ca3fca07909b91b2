#include "Backends/CPU/ThreadPool.h"

#include <pthread.h>
#include <strings.h>

#include <cfenv>
#include <csignal>
#include <cstdlib>
#include <limits>
#include <string>
#include <system_error>
#include <vector>

#include "Backends/CPU/WatchedCounter.h"
#include "Backends/Forks.h"
#include "Base/JobResources.h"

namespace gputpc::gpu {
namespace {

// Far more than a kernel needs. The system's default follows `ulimit -s`, which jobs often raise to gigabytes.
constexpr size_t kStackBytes = size_t{4} << 20;

// Long enough to bridge the gaps between the launches of a frame, unless the cores are short or the user asks for none.
std::chrono::microseconds spinTimeOf(int32_t threads)
{
  const char* policy = std::getenv("OMP_WAIT_POLICY");
  const bool sleepsAtOnce = (policy != nullptr && strcasecmp(policy, "passive") == 0) || threads > jobResources().coresOfProcess;
  return std::chrono::microseconds(sleepsAtOnce ? 0 : 1000);
}

// Threads that start while this lives take no signal that is meant for the host, only those of their own faults and of a profiler.
class SignalsBlocked {
 public:
  SignalsBlocked()
  {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF}) {
      sigdelset(&blocked, own);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &mBefore);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &mBefore, nullptr); }

 private:
  sigset_t mBefore{};
};

} // namespace

// The threads beside the caller. The caller waits only for tasks that have begun, never for a thread that has yet to wake.
class ThreadPool::Team {
 public:
  explicit Team(int32_t threads) : mSpin(spinTimeOf(threads))
  {
    mMembers.reserve(threads - 1);
    for (int32_t started = 1; started < threads; started++) {
      if (const int error = startMember()) {
        dismiss();
        throw std::system_error(error, std::generic_category(),
                                "only " + std::to_string(started) + " of " + std::to_string(threads) + " threads could be started");
      }
    }
  }
  ~Team() { dismiss(); }

  void run(const Work& work)
  {
    const uint32_t completed = mCompleted.value();
    mWork = work;
    mUnfinished = work.count;
    mUnclaimed = work.count;
    mPosted.advance(work.count - 1);
    takeTasks();
    mCompleted.awaitChange(completed, mSpin);
  }

 private:
  int startMember()
  {
    const SignalsBlocked inherited;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_t member{};
    const int error = pthread_create(&member, &attributes, serve, this);
    pthread_attr_destroy(&attributes);
    if (error == 0) {
      mMembers.push_back(member);
      pthread_setname_np(member, "gputpc worker");
      pthread_setaffinity_np(member, sizeof(mCores), &mCores); // if this fails, it keeps the caller's
    }
    return error;
  }

  static void* serve(void* ownTeam)
  {
    Team& team = *static_cast<Team*>(ownTeam);
    std::fesetenv(FE_DFL_ENV); // a thread inherits the host's
    for (uint32_t posted = team.mPosted.value(); !team.mDismissed; posted = team.mPosted.value()) {
      team.takeTasks();
      team.mPosted.awaitChange(posted, team.mSpin);
    }
    return nullptr;
  }

  // mWork is read only after a claim, which keeps the caller from going on to other work.
  void takeTasks()
  {
    int32_t done = 0;
    for (int32_t left = 0; mUnclaimed > 0 && (left = mUnclaimed--) > 0; done++) {
      mWork.call(mWork.task, mWork.count - left);
    }
    if (done > 0 && (mUnfinished -= done) == 0) {
      mCompleted.advance(1);
    }
  }

  void dismiss()
  {
    mDismissed = true;
    mPosted.advance(std::numeric_limits<int32_t>::max());
    for (const pthread_t member : mMembers) {
      pthread_join(member, nullptr);
    }
  }

  WatchedCounter mPosted, mCompleted; // calls of run()
  alignas(64) std::atomic<int32_t> mUnclaimed{0};
  std::atomic<int32_t> mUnfinished{0};
  alignas(64) Work mWork{};
  std::atomic<bool> mDismissed{false};
  std::chrono::microseconds mSpin;
  cpu_set_t mCores = coresToRunOn();
  std::vector<pthread_t> mMembers;
};

ThreadPool::ThreadPool(int32_t threads) : mThreads(threads), mForks(forksSinceLoading()), mTeam(std::make_unique<Team>(threads)) {}

ThreadPool::~ThreadPool() { forgetParentsTeam(); }

// Its threads do not exist in a forked child, so it must be neither used nor joined.
void ThreadPool::forgetParentsTeam()
{
  if (mForks != forksSinceLoading()) {
    mForks = forksSinceLoading();
    [[maybe_unused]] const Team* abandoned = mTeam.release();
  }
}

void ThreadPool::run(const Work& work)
{
  if (work.count <= 1 || mThreads == 1) {
    for (int32_t index = 0; index < work.count; index++) {
      work.call(work.task, index);
    }
    return;
  }
  forgetParentsTeam();
  if (!mTeam) {
    mTeam = std::make_unique<Team>(mThreads);
  }
  mTeam->run(work);
}

} // namespace gputpc::gpu

// The threads of one CPU back end. Unlike OpenMP's, they survive a fork, leave the caller's cores alone, and fail by an exception.
#pragma once

#include <cstdint>
#include <memory>

namespace gputpc::gpu {

class ThreadPool {
 public:
  // The caller of forEach() is one of the threads.
  explicit ThreadPool(int32_t threads);
  ~ThreadPool();

  int32_t threads() const { return mThreads; }

  // Calls task(0) to task(count - 1), each on whichever thread is free, and returns when all have ended. A task must not throw.
  template <class Task>
  void forEach(int32_t count, const Task& task)
  {
    run({count, &task, [](const void* given, int32_t index) { (*static_cast<const Task*>(given))(index); }});
  }

 private:
  struct Work {
    int32_t count;
    const void* task;
    void (*call)(const void* task, int32_t index);
  };
  class Team;

  void run(const Work& work);
  void forgetParentsTeam();

  int32_t mThreads;
  uint32_t mForks;
  std::unique_ptr<Team> mTeam;
};

} // namespace gputpc::gpu

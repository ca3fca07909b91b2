// Shares work among threads of the host that live only for that. Starting them takes some tenths of a millisecond.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace gputpc::gpu {

// As many as a pass over so many clusters is worth.
inline size_t threadsFor(size_t clusters, int32_t mostThreads)
{
  constexpr size_t kClustersPerThread = 200'000;
  return std::clamp<size_t>(clusters / kClustersPerThread, 1, mostThreads);
}

// Calls work(index) for each index below `count`, and passes an exception on once all threads have ended.
template <class Work>
void forEachOnHost(size_t count, size_t threads, const Work& work)
{
  std::atomic<size_t> next = 0;
  const auto take = [&] {
    for (size_t index = next++; index < count; index = next++) {
      work(index);
    }
  };
  std::vector<std::future<void>> helpers(std::clamp<size_t>(count, 1, threads) - 1);
  std::ranges::generate(helpers, [&] { return std::async(take); }); // deferred if no thread can be started
  take();
  std::ranges::for_each(helpers, &std::future<void>::get);
}

} // namespace gputpc::gpu

// The trackers of one device. With two on a GPU, one computes while the other copies in or out.
// Each has a thread of its own, which keeps one pool of CPU threads warm whoever asks.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "gputpc/Tracker.h"

namespace gputpc::program {

struct InstancePlan {
  int count = 1;
  // If it is set, a larger event, or one that fails, leaves only one instance for the rest of the run.
  std::optional<size_t> mostClusters{};
};

// Two on a GPU, for as long as its memory allows.
InstancePlan automaticPlan(const Device& device);

class Instances {
 public:
  using Work = std::function<void(Tracker&)>;

  // Opens the first instance. Others are opened when work waits for them.
  Instances(const Options& options, const Settings& settings, const std::function<InstancePlan(const Device&)>& planFor);
  ~Instances();
  Instances(const Instances&) = delete;
  Instances& operator=(const Instances&) = delete;

  const Tracker& first() const { return mFirst; }
  const Device& device() const { return mDevice; }
  int count() const { return mPlan.count; }
  std::shared_ptr<std::byte[]> allocatePinned(size_t bytes) { return mFirst.allocatePinned(bytes); }

  // Waits for a free instance and for `work`, whose exception it passes on. Any thread may call it.
  void run(size_t clusters, const Work& work);

 private:
  using QueuedWork = std::packaged_task<void(const std::function<Tracker&()>&)>;

  void submit(const Work& work);
  void serve(int index);
  void keepOnly(int count);

  Options mOptions;
  Settings mSettings;
  Tracker mFirst;
  Device mDevice;
  InstancePlan mPlan;

  std::mutex mMutex;
  std::condition_variable mChanged;
  std::deque<QueuedWork> mQueue;
  int mWanted, mAlive, mBusy = 0;
  std::vector<std::jthread> mThreads;
};

} // namespace gputpc::program

#include "Standalone/Program/run/Instances.h"

namespace gputpc::program {

InstancePlan automaticPlan(const Device& device)
{
  // A generous bound on an instance's memory: an event must never be cut into slices because another instance took its room.
  constexpr size_t kBytesPerCluster = 200, kBytesAtLeast = 500'000'000;
  const size_t bytesOfEach = device.memoryBytes / 2;
  if (!device.isGPU || bytesOfEach <= kBytesAtLeast) {
    return {};
  }
  return {2, (bytesOfEach - kBytesAtLeast) / kBytesPerCluster};
}

Instances::Instances(const Options& options, const Settings& settings, const std::function<InstancePlan(const Device&)>& planFor)
    : mOptions(options),
      mSettings(settings),
      mFirst(options, settings),
      mDevice(mFirst.device()),
      mPlan(planFor(mDevice)),
      mWanted(mPlan.count),
      mAlive(mPlan.count)
{
  mOptions.backend = mDevice.backend;
  mOptions.platform = mDevice.platform;
  mOptions.device = mDevice.index;
  for (int index = 0; index < mPlan.count; index++) {
    mThreads.emplace_back([this, index] { serve(index); });
  }
}

Instances::~Instances() { keepOnly(0); }

void Instances::run(size_t clusters, const Work& work)
{
  if (mPlan.mostClusters && clusters <= *mPlan.mostClusters) {
    try {
      submit(work);
      return;
    } catch (const Error&) { // other processes may hold the memory, so it is tried again alone
    }
  }
  if (mPlan.mostClusters) {
    keepOnly(1);
  }
  submit(work);
}

void Instances::submit(const Work& work)
{
  QueuedWork queued([&](const std::function<Tracker&()>& tracker) { work(tracker()); });
  std::future<void> done = queued.get_future();
  {
    const std::scoped_lock lock(mMutex);
    mQueue.push_back(std::move(queued));
  }
  mChanged.notify_all();
  done.get();
}

void Instances::serve(int index)
{
  std::optional<Tracker> own;
  const auto tracker = [&]() -> Tracker& { return index == 0 ? mFirst : (own ? *own : own.emplace(mOptions, mSettings)); };
  std::unique_lock lock(mMutex);
  while (true) {
    mChanged.wait(lock, [&] { return index >= mWanted || (!mQueue.empty() && mBusy >= index); });
    if (index >= mWanted) {
      break;
    }
    QueuedWork work = std::move(mQueue.front());
    mQueue.pop_front();
    mBusy++;
    mChanged.notify_all();
    lock.unlock();
    work(tracker);
    lock.lock();
    mBusy--;
  }
  own.reset();
  mAlive--;
  mChanged.notify_all();
}

// Returns when the others have freed their memory.
void Instances::keepOnly(int count)
{
  std::unique_lock lock(mMutex);
  mWanted = count;
  mChanged.notify_all();
  mChanged.wait(lock, [&] { return mAlive <= count; });
}

} // namespace gputpc::program

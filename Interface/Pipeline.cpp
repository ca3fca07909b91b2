#include "Interface/Pipeline.h"

#include <algorithm>
#include <deque>
#include <list>
#include <thread>

#include "IO/checks/Errors.h"
#include "gputpc/internal.h"

namespace gputpc::internal {

struct Pipeline::Shared {
  struct Lane {
    Tracker tracker;
    std::shared_ptr<const Setup> setup{};
    bool isBusy = false;
  };

  std::mutex mutex;
  std::condition_variable laneRests;
  std::deque<std::packaged_task<Finished(Lane&)>> waiting;
  std::list<Lane> lanes;

  void work(Lane& lane)
  {
    std::unique_lock lock(mutex);
    while (!waiting.empty()) {
      auto frame = std::move(waiting.front());
      waiting.pop_front();
      lock.unlock();
      frame(lane);
      frame = {};
      lock.lock();
    }
    lane.isBusy = false;
    laneRests.notify_all();
  }
};

Pipeline::Pipeline(std::span<const Options> lanes, const Settings& settings) : mShared(std::make_shared<Shared>())
{
  for (const Options& options : lanes) {
    mShared->lanes.push_back({Tracker(options, settings)});
  }
}

Pipeline::~Pipeline()
{
  std::unique_lock lock(mShared->mutex);
  mShared->waiting.clear();
  mShared->laneRests.wait(lock, [&] { return std::ranges::none_of(mShared->lanes, &Shared::Lane::isBusy); });
  mShared->lanes.clear();
}

void Pipeline::submit(Ticket ticket, std::shared_ptr<const Setup> setup, const Clusters& clusters, const Buffers& buffers)
{
  std::packaged_task<Finished(Shared::Lane&)> frame([setup = std::move(setup), clusters, buffers](Shared::Lane& lane) {
    if (lane.setup != setup) {
      lane.tracker.configure(setup->detector, setup->calibration);
      lane.setup = setup;
    }
    return Finished{lane.tracker.processInto(clusters, buffers), lane.tracker.statistics()};
  });
  const std::scoped_lock lock(mShared->mutex);
  if (const auto lane = std::ranges::find(mShared->lanes, false, &Shared::Lane::isBusy); lane != mShared->lanes.end()) {
    std::thread([shared = mShared, lane] { shared->work(*lane); }).detach();
    lane->isBusy = true;
  }
  mResults.emplace(ticket, frame.get_future());
  mShared->waiting.push_back(std::move(frame));
}

Pipeline::Finished Pipeline::wait(Ticket ticket)
{
  auto result = mResults.extract(ticket);
  if (result.empty()) {
    refuseTicket(ticket);
  }
  return result.mapped().get();
}

bool Pipeline::isFinished(Ticket ticket) const
{
  if (!mResults.contains(ticket)) {
    refuseTicket(ticket);
  }
  return mResults.at(ticket).wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

std::vector<Options> lanesFor(const Options& options, const Device& device, const Concurrency& concurrency)
{
  constexpr int32_t kForGPU = 3; // one copies in, one computes, and one copies out
  const int32_t perDevice = concurrency.framesPerDevice > 0 ? concurrency.framesPerDevice : device.isGPU ? kForGPU : 1;
  std::vector<Device> devices{device};
  if (concurrency.allDevices && device.isGPU) {
    const std::vector<BackendStatus> backends = listBackends();
    devices = std::ranges::find(backends, device.backend, &BackendStatus::backend)->devices;
    std::erase_if(devices, [&](const Device& other) { return !other.isGPU || other.platform != device.platform; });
  }
  const int32_t threads = hostThreads(options);
  std::vector<Options> lanes;
  for (int32_t round = 0; round < perDevice; round++) {
    for (const Device& one : devices) {
      lanes.push_back({one.backend, one.index, one.backend == Backend::OCL ? one.platform : -1,
                       perDevice == 1 ? options.threads : std::max(threads / perDevice, 1), options.memoryLimit, options.timeKernels});
    }
  }
  return lanes;
}

void refuseTicket(Ticket ticket) { fail("ticket {} is not one of this tracker's frames in flight", static_cast<uint64_t>(ticket)); }

} // namespace gputpc::internal

// The frames that a tracker has in flight. Each lane is a tracker of its own, and has a thread only while there is work.
#pragma once

#include <future>
#include <map>

#include "gputpc/Tracker.h"

namespace gputpc::internal {

class Pipeline {
 public:
  struct Setup {
    Detector detector;
    Calibration calibration;
  };
  struct Finished {
    Tracks tracks;
    Statistics statistics;
  };

  // One lane for each of the options.
  Pipeline(std::span<const Options> lanes, const Settings& settings);
  // Waits for the frames that have begun, and drops the others.
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  void submit(Ticket ticket, std::shared_ptr<const Setup> setup, const Clusters& clusters, const Buffers& buffers);
  // Throws what the frame's process() has thrown.
  Finished wait(Ticket ticket);
  bool isFinished(Ticket ticket) const;
  bool isEmpty() const { return mResults.empty(); }

 private:
  struct Shared;
  std::shared_ptr<Shared> mShared;
  std::map<Ticket, std::future<Finished>> mResults;
};

// As many as `concurrency` asks for, for a tracker with these options that has chosen this device.
std::vector<Options> lanesFor(const Options& options, const Device& device, const Concurrency& concurrency);

[[noreturn]] void refuseTicket(Ticket ticket);

} // namespace gputpc::internal

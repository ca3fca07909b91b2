// Takes one event after another from its file to its result. Several workers run side by side and take turns on the
// instances, so that some read and write while others compute.
#pragma once

#include <array>

#include "Standalone/Program/run/EventQueue.h"
#include "Standalone/Program/run/Instances.h"
#include "Standalone/Program/run/Interruption.h"
#include "gputpc/Results.h"

namespace gputpc::program {

class Worker {
 public:
  Worker(const RunRequest& request, Instances& instances, Interruption& interruption);

  // A failure is an outcome too.
  Outcome process(Job job);

 private:
  void reconstruct(const Frame& frame, size_t eventIndex, Outcome& outcome);
  Event readPinned(const Frame& frame, size_t eventIndex);
  Event restore(const Frame& frame, size_t eventIndex, Outcome& outcome);
  std::shared_ptr<std::byte[]> pinned(size_t bytes);
  int warmUps(const Outcome& outcome) const;
  Tracks timedRuns(Tracker& tracker, const Clusters& clusters, Outcome& outcome) const;
  Tracks refit(Tracker& tracker, const Clusters& clusters, const Tracks& tracks, const RefitOptions& options, Outcome& outcome);
  void keep(const Tracks& tracks);
  void write(const std::filesystem::path& folder, const Provenance& provenance);

  const RunRequest& mRequest;
  Instances& mInstances;
  Interruption& mInterruption;

  // Reused from event to event.
  std::shared_ptr<std::byte[]> mPinned;
  size_t mPinnedBytes = 0;
  StoredResult mResult;
  std::vector<std::array<gputpc_track, 2>> mBeforeAndAfter;
};

} // namespace gputpc::program

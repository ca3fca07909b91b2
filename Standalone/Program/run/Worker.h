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
  // `forSmall` serves small events. It may be `instances` again.
  Worker(const RunRequest& request, Instances& instances, Instances& forSmall, Interruption& interruption);

  // One job, or several small ones. A failure is an outcome too.
  void process(std::span<Job> jobs);

 private:
  // An event on its way.
  struct Loaded {
    Job& job;
    StoredResult& result;
    Event event{};
    Provenance provenance{};
    bool isTracked = false;
  };

  template <class Step>
  void unlessItEnded(Loaded& loaded, const Step& step);
  void load(Loaded& loaded);
  void trackTogether(std::span<Loaded* const> batch);
  void trackAlone(Loaded& loaded);
  Event readPinned(const Frame& frame, size_t eventIndex);
  Event restore(const Frame& frame, size_t eventIndex, Outcome& outcome);
  std::shared_ptr<std::byte[]> pinned(size_t bytes);
  int warmUps(const Outcome& outcome) const;
  Tracks timedRuns(Tracker& tracker, const Clusters& clusters, Outcome& outcome) const;
  Tracks refit(Tracker& tracker, const Clusters& clusters, const Tracks& tracks, const RefitOptions& options, Outcome& outcome);
  void keep(Loaded& loaded, Tracks tracks) const;
  std::filesystem::path folderOf(const Outcome& outcome) const;
  void write(const Loaded& loaded);

  const RunRequest& mRequest;
  Instances& mInstances;
  Instances& mForSmall;
  Interruption& mInterruption;

  // Reused from event to event.
  std::shared_ptr<std::byte[]> mPinned;
  size_t mPinnedBytes = 0;
  std::vector<StoredResult> mResults;
  std::vector<std::array<gputpc_track, 2>> mBeforeAndAfter;
};

} // namespace gputpc::program

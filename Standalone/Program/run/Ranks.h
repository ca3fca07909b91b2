// Shares a run's frames among the processes of an MPI job. A process on its own is a job of one rank.
// Rank 0 hands out the frames and collects the outcomes, beside its own share of the work.
// The tasks of a plain srun cannot talk: each takes every n-th frame, and collects its own outcomes.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/run/Messenger.h"
#include "Standalone/Program/run/Outcome.h"

namespace gputpc::program {

class Ranks {
 public:
  using Collector = std::function<void(const Outcome&)>;

  // Joins the MPI job, if there is one.
  Ranks(const std::vector<std::filesystem::path>& frames, const RankPlace& withoutMPI);

  const RankPlace& place() const { return mPlace; }
  bool collects() const { return !mMessenger || mPlace.rank == 0; }

  // Runs `work` on every rank. Rank 0 gives all outcomes to `collect`, and returns when all ranks have finished.
  void share(const std::function<void()>& work, const Collector& collect);

  // For the threads of `work`. No frame is given out twice.
  std::optional<size_t> nextFrame();
  void deliver(Outcome outcome);

 private:
  void serveOthers();

  std::unique_ptr<Messenger> mMessenger;
  RankPlace mPlace;
  size_t mFrames;
  std::atomic<size_t> mNextFrame; // on a rank that collects
  bool mHasStarted = false;
  std::mutex mAsking;
  Collector mCollect;
};

} // namespace gputpc::program

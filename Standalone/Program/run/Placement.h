// How the ranks of one node share its GPUs, cores and memory.
#pragma once

#include <vector>

#include "Standalone/Program/run/Messenger.h"
#include "gputpc/Tracker.h"

namespace gputpc::program {

struct Node {
  std::vector<BackendStatus> backends;
  int cores = 1;       // the job's, as is the memory
  int coresOfRank = 1; // those that the launcher lets this rank use
  size_t memoryBytes = 0;
};

struct Placement {
  Options options;
  bool sharesDevice = false; // with another rank
};

// Fills in the device, the number of threads and a CPU's share of the memory, where the user has left them open.
Placement placeOnNode(const Options& wanted, const RankPlace& place, const Node& node);

// The same, on this machine.
Placement placeHere(const Options& wanted, const RankPlace& place);

} // namespace gputpc::program

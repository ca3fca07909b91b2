// How the ranks of one node share its GPUs and cores.
#pragma once

#include <vector>

#include "Standalone/Program/run/Messenger.h"
#include "gputpc/Tracker.h"

namespace gputpc::program {

struct Node {
  std::vector<BackendStatus> backends;
  int cores = 1;
  int coresOfRank = 1; // those that the launcher lets this rank use
};

struct Placement {
  Options options;
  bool sharesDevice = false; // with another rank
};

// Fills in the device and the number of threads, where the user has left them open.
Placement placeOnNode(const Options& wanted, const RankPlace& place, const Node& node);

// The same, on this machine.
Placement placeHere(const Options& wanted, const RankPlace& place);

} // namespace gputpc::program

// Finds the first place at which runs of one event differ. It keeps hashes, and bytes only of the buffer that differs.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "Chain/GPUChainTracking.h"
#include "gputpc/Tracker.h"

namespace gputpc::program {

using StageObserver = std::function<void(const gpu::StageBuffer&)>;

struct Contender {
  std::string name;
  std::function<void(const StageObserver&)> run; // reconstructs the event, and shows each stage's buffers
};

struct StageComparison {
  size_t buffers = 0;                    // of the first contender
  std::optional<std::string> difference; // the stage, the buffer, the element and both values
};

// Compares each contender with the first.
StageComparison compareStages(std::span<const Contender> contenders);

// Shows the stages' buffers, and then all arrays of the tracks as the stage "output".
void runObserved(Tracker& tracker, const Clusters& clusters, const std::optional<RefitOptions>& refit, const StageObserver& observer);

} // namespace gputpc::program

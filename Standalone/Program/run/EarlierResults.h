// What an output folder holds from earlier runs: results that need not be made again, and results that are stale.
#pragma once

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/run/Outcome.h"
#include "gputpc/internal.h"

namespace gputpc::program {

inline constexpr const char* kRefitDebugFile = "refit.npy";

// The refit as result.json records it; empty for none.
std::string describe(const std::optional<RefitOptions>& refit);

// Whether a run that is described by `now` would only write the same result again.
bool isUpToDate(const internal::ResultRecord& earlier, const Provenance& now, bool needsRefitDebug);

// These set results aside that the present input cannot have made, and say so in the outcome's warnings.
// The first is for an event that failed. The second is for the events that a frame lacks: all, if it could not be opened.
void retireResultOfFailure(const RunRequest& request, const Frame& frame, size_t eventIndex, Outcome& outcome);
void retireResultsOfAbsentEvents(const RunRequest& request, const std::optional<Frame>& frame, Outcome& outcome);

} // namespace gputpc::program

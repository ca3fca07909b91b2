#pragma once

#include "Standalone/Program/Commands.h"
#include "gputpc/Frame.h"

namespace gputpc::program {

inline constexpr const char* kRefitDebugFile = "refit.npy";

// The refit as result.json records it; empty for none.
std::string describe(const std::optional<RefitOptions>& refit);

// Knows the results of a frame that a run would only write again. It reads no clusters.
class FinishedResults {
 public:
  FinishedResults(const Frame& frame, const RunRequest& request);

  bool contain(const std::filesystem::path& resultFolder) const;

 private:
  const Frame& mFrame;
  const RunRequest& mRequest;
  std::filesystem::file_time_type mLastChange = std::filesystem::file_time_type::min(); // of the frame's files
};

} // namespace gputpc::program

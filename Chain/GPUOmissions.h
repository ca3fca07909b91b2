// The counts of what a run has left out, in the form that users get.
#pragma once

#include <algorithm>

#include "Base/GPUSchedule.h"
#include "gputpc/Tracker.h"

namespace gputpc::gpu {

inline std::vector<Omission> omissionsOf(const Schedule& schedule, std::span<const uint32_t> counters, size_t event = 0)
{
  std::vector<Omission> omissions;
  for (const Schedule::Counter& omission : schedule.omissionCounters()) {
    if (const uint32_t count = counters[omission.index + event]; count > 0) {
      omissions.push_back({omission.name, omission.meaning, count});
    }
  }
  return omissions;
}

inline void addOmissions(std::vector<Omission>& sums, const std::vector<Omission>& more)
{
  for (const Omission& omission : more) {
    if (const auto known = std::ranges::find(sums, omission.name, &Omission::name); known != sums.end()) {
      known->count += omission.count;
    } else {
      sums.push_back(omission);
    }
  }
}

} // namespace gputpc::gpu

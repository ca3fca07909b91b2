// Chooses on the host between the two forms of a kernel that is compiled for each DetectorKind.
#pragma once

#include "Base/GPUSchedule.h"
#include "Detector/GPUParam.h"

namespace gputpc::gpu {

template <class Kernel>
void launchFor(const DetectorParam& detector, Schedule& schedule, LaunchGrid grid, const typename Kernel::Args& args)
{
  if (detector.isPlain()) {
    schedule.launch<Kernel, kPlainDetector>(grid, args);
  } else {
    schedule.launch<Kernel, kAnyDetector>(grid, args);
  }
}

template <class Kernel>
size_t workersFor(const DetectorParam& detector, const Schedule& schedule, LaunchGrid grid)
{
  return detector.isPlain() ? schedule.workers<Kernel, kPlainDetector>(grid) : schedule.workers<Kernel, kAnyDetector>(grid);
}

} // namespace gputpc::gpu

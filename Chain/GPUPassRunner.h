// Runs a schedule that serves one frame: writes it, gives it memory, and repeats it until all that it counts has found room.
#pragma once

#include <fmt/format.h>

#include <utility>

#include "Chain/GPUOmissions.h"
#include "Chain/GPUStages.h"
#include "Chain/GPUWorkspace.h"

namespace gputpc::gpu {

class PassRunner {
 public:
  GPUReconstruction& rec;
  Workspace& workspace;
  const GPUSettings& settings;
  GPUParam& param; // in pinned memory. It must describe the frame before each run
  const StageObserver& observer;

  PassRunner(GPUReconstruction& dispatcher, Workspace& memory, const GPUSettings& chosen, GPUParam& pinned, const StageObserver& watcher)
      : rec(dispatcher), workspace(memory), settings(chosen), param(pinned), observer(watcher)
  {
  }

  Stages stages() const { return {rec, settings, param.detector, workspace.maps()}; }

  // write(capacities) gives the work, which has a `schedule`. `prepare` and `fetch` get the work and its runner, before and after the run.
  // `capacities` ends as it sufficed.
  template <class Write, class Prepare, class Fetch>
  void run(Capacities& capacities, const Write& write, const Prepare& prepare, const Fetch& fetch)
  {
    // What a run without enough room leaves behind is not the same everywhere, so an observer gets a run of its own.
    for (bool hasRoom = false;;) {
      const auto work = write(capacities);
      if (!workspace.fits(work.schedule)) {
        constexpr size_t kHeadroom = 2; // the counts show only once it runs
        throw NotEnoughMemory(fmt::format("not enough memory: up to {} bytes are needed for the {}, but the limit is {}",
                                          kHeadroom * workspace.bytesFor(work.schedule), work.schedule.stages().back(), workspace.limit()));
      }
      ScheduleRunner runner = workspace.place(work.schedule);
      workspace.sendFrameParam(param);
      prepare(work, runner);
      runner.runOnce(hasRoom ? observer : StageObserver{});
      runner.fetch(std::span<uint32_t>(mCounters), work.schedule.allCounters());
      rec.synchronize();
      if (!work.schedule.grow(capacities, mCounters) && (std::exchange(hasRoom, true) || !observer)) {
        fetch(work, runner);
        rec.synchronize();
        return;
      }
    }
  }

  // These two are for `fetch`.
  uint32_t counted(Span<const uint32_t> counter) const { return counter.size > 0 ? mCounters[Schedule::indexOf(counter)] : 0; }
  std::vector<Omission> omissionsOf(const Schedule& schedule) const { return gpu::omissionsOf(schedule, mCounters); }

 private:
  std::array<uint32_t, Schedule::kMostCounters> mCounters{};
};

} // namespace gputpc::gpu

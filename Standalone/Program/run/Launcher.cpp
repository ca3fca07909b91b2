#include "Standalone/Program/run/Launcher.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "gputpc/internal.h"

namespace gputpc::program {

namespace {

// The number that the variable starts with.
int numberIn(const char* variable, int ifAbsent = 0)
{
  const char* value = std::getenv(variable);
  return value != nullptr ? static_cast<int>(std::strtol(value, nullptr, 10)) : ifAbsent;
}

// Not SLURM_NTASKS, which a batch script has too, although it runs only once.
int tasksOfStep() { return numberIn("SLURM_STEP_NUM_TASKS"); }

} // namespace

bool launchedWithMPI()
{
  return numberIn("OMPI_COMM_WORLD_SIZE") > 1 || numberIn("PMI_SIZE") > 1 || (std::getenv("PMIX_RANK") != nullptr && tasksOfStep() > 1);
}

RankPlace joinSrun(RunRequest& request, Console& console)
{
  const int task = numberIn("SLURM_PROCID", -1), tasks = tasksOfStep(), onNode = std::max(numberIn("SLURM_LOCALID"), 0);
  if (launchedWithMPI() || tasks < 2 || task < 0 || task >= tasks || request.shareFrames == false) {
    return {};
  }
  // Sharing leaves frames undone if each task was given its own, so it needs --shareFrames where that is likely.
  const bool isStartedByScript = numberIn("SLURM_TASK_PID", getpid()) != getpid();
  if (!request.shareFrames && (isStartedByScript || request.task.frames.size() == 1 || request.task.firstEvent)) {
    console.error(
        fmt::format("{}task {} of {} does all the frames that it was given; add --shareFrames 1 if all tasks got the same, else 0",
                    kWarningPrefix, task, tasks));
    return {};
  }
  console.print(fmt::format("Task {} of {} does its share of the frames; add --shareFrames 0 if each task got its own", task, tasks));
  if (task > 0 && !request.report.empty() && !internal::isStream(request.report)) {
    request.report.replace_extension(fmt::format("{}{}", task, request.report.extension().string()));
  }
  // The list of tasks per node, such as 8(x3),4, starts with the fullest node.
  return {task, tasks, onNode, std::max(numberIn("SLURM_STEP_TASKS_PER_NODE"), onNode + 1)};
}

} // namespace gputpc::program

#include "Standalone/Program/run/Launcher.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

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

std::optional<RankPlace> placeUnderSrun()
{
  const int task = numberIn("SLURM_PROCID", -1), onNode = std::max(numberIn("SLURM_LOCALID"), 0);
  if (launchedWithMPI() || tasksOfStep() < 2 || task < 0 || task >= tasksOfStep()) {
    return std::nullopt;
  }
  // The list of tasks per node, such as 8(x3),4, starts with the fullest node.
  return RankPlace{task, tasksOfStep(), onNode, std::max(numberIn("SLURM_STEP_TASKS_PER_NODE"), onNode + 1)};
}

bool sharesFramesUnderSrun(const RunRequest& request)
{
  const bool isStartedByScript = numberIn("SLURM_TASK_PID", getpid()) != getpid();
  return request.shareFrames.value_or(!isStartedByScript && request.task.frames.size() > 1 && !request.task.firstEvent);
}

} // namespace gputpc::program

// What the environment tells about the other processes of a job.
#pragma once

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/Console.h"
#include "Standalone/Program/run/Messenger.h"

namespace gputpc::program {

// By Open MPI's mpirun, by a launcher that speaks PMI, or by Slurm through PMIx.
bool launchedWithMPI();

// This process among the tasks of a plain srun that share their frames; else it is the only rank.
// The tasks cannot pool their reports, so all but the first get their numbers into the name of request.report.
RankPlace joinSrun(RunRequest& request, Console& console);

} // namespace gputpc::program

// What the environment tells about the other processes of a job.
#pragma once

#include <optional>

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/run/Messenger.h"

namespace gputpc::program {

// By Open MPI's mpirun, by a launcher that speaks PMI, or by Slurm through PMIx.
bool launchedWithMPI();

// This process among the tasks of a plain srun, which cannot talk to each other. None outside of one, or for its only task.
std::optional<RankPlace> placeUnderSrun();
// Sharing leaves frames undone if each task was given its own, so it needs --shareFrames where that is likely.
bool sharesFramesUnderSrun(const RunRequest& request);

} // namespace gputpc::program

// Outcomes as JSON.
#pragma once

#include "Standalone/Program/Commands.h"
#include "Standalone/Program/run/Outcome.h"

namespace gputpc::program {

// Throws unless the file is absent, empty, a stream or an earlier report.
void checkMayWriteReport(const std::filesystem::path& file);
// The file of --report, with the events in the order of the command line.
void writeReport(const RunRequest& request, const std::vector<Outcome>& outcomes, const Summary& summary);

// For the way from one rank to another.
std::string encode(const Outcome& outcome);
Outcome decodeOutcome(const std::string& bytes);

} // namespace gputpc::program

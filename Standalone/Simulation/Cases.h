// The named frames of `gputpc simulate`.
#pragma once

#include <string>
#include <vector>

#include "Standalone/Simulation/Simulation.h"

namespace gputpc::simulation {

// A named case, changed by arguments such as "seed=5". Throws gputpc::Error.
Recipe recipeOf(const std::string& caseName, const std::vector<std::string>& arguments = {});

// The cases and their arguments, as text for a help page.
std::string describeCases();

} // namespace gputpc::simulation

// Files whose every failure becomes an Error with the path and the system's reason.
#pragma once

#include <filesystem>
#include <string_view>

#include "gputpc/export.h"

namespace gputpc::internal {

// The file appears, or replaces an earlier one, whole or not at all.
GPUTPC_API void writeTextAtomically(const std::filesystem::path& file, std::string_view text);

} // namespace gputpc::internal

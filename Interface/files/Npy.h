// NumPy's .npy files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gputpc/export.h"

namespace gputpc::internal {

// `type` is as NumPy spells it in a header: "'<f4'", or "[('x', '<f4'), ('cov', '<f4', (15,))]" for records.
GPUTPC_API void writeNpy(const std::filesystem::path& file, std::string_view type, const std::vector<uint64_t>& shape,
                         std::span<const std::byte> data);

} // namespace gputpc::internal

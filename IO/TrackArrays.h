// tracks.npy and hits.npy.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "gputpc/records.h"

namespace gputpc::internal {

void writeTracks(const std::filesystem::path& file, std::span<const gputpc_track> tracks);
// Fields are found by name. Those after nHits may be absent, and unknown ones are skipped.
std::vector<gputpc_track> readTracks(const std::filesystem::path& file);

void writeHits(const std::filesystem::path& file, std::span<const uint32_t> hits);
std::vector<uint32_t> readHits(const std::filesystem::path& file);

} // namespace gputpc::internal

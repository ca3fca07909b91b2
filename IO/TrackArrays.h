// The arrays of a result: tracks.npy, hits.npy and those of the other records.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "IO/checks/RecordFields.h"

namespace gputpc::internal {

// As a .npy header spells it.
std::string npyType(std::span<const RecordField> fields);

// Fields are found by name, and unknown ones are skipped. Those that docs/formats.md calls optional may be absent.
std::vector<gputpc_track> readTracks(const std::filesystem::path& file);
std::vector<gputpc_track_extras> readExtras(const std::filesystem::path& file);
std::vector<gputpc_beam_track> readBeamTracks(const std::filesystem::path& file);
std::vector<gputpc_vertex> readVertices(const std::filesystem::path& file);
std::vector<gputpc_residual> readResiduals(const std::filesystem::path& file);

void writeTracks(const std::filesystem::path& file, std::span<const gputpc_track> tracks);
void writeHits(const std::filesystem::path& file, std::span<const uint32_t> hits);
std::vector<uint32_t> readHits(const std::filesystem::path& file);

} // namespace gputpc::internal

// A track's parameters lie at its first cluster, which a new calibration moves. To compare two, one goes to the other's plane.
#pragma once

#include <optional>
#include <span>

#include "gputpc/records.h"

namespace gputpc::program {

// The field in kG with which these tracks were fitted, from how they bend between their ends. A result does not record it.
float fieldOfTracks(std::span<const gputpc_track> tracks);

// `track` with its x, alpha, y, z and snp on the plane of `reference`. None if it begins far from there, or flies the other way.
std::optional<gputpc_track> onPlaneOf(const gputpc_track& reference, gputpc_track track, float bz);

} // namespace gputpc::program

#include "Standalone/Program/compare/CommonPlane.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "gputpc/TrackParCov.h"

namespace gputpc::program {

namespace {

constexpr double kCurvaturePerKilogauss = -2.99792458e-4; // 1/cm, at a q/pT of 1 c/GeV
constexpr double kLongestWay = 20; // cm; over more, the shift would show the extrapolation's error rather than the fit's

std::complex<double> inLab(float x, float y, float alpha) { return std::complex<double>(x, y) * std::polar(1., double{alpha}); }

} // namespace

float fieldOfTracks(std::span<const gputpc_track> tracks)
{
  std::vector<double> fields;
  for (const gputpc_track& track : tracks) {
    const std::complex<double> chord = inLab(track.outerX, track.outerY, track.outerAlpha) - inLab(track.x, track.y, track.alpha);
    // A circle's chord leaves its tangent at an angle whose sine is half the curvature times the chord's length.
    const double curvature = 2 * std::sin(std::arg(chord) - track.alpha - std::asin(track.snp)) / std::abs(chord);
    const double field = curvature / (kCurvaturePerKilogauss * track.qpt);
    const bool hasOuterEnd = track.outerX != 0 || track.outerY != 0; // another program's file may lack it
    if (hasOuterEnd && std::isfinite(field) && (track.flags & GPUTPC_TRACK_LOOPER) == 0) {
      fields.push_back(field);
    }
  }
  if (fields.empty()) {
    return 0;
  }
  const auto median = fields.begin() + std::ssize(fields) / 2;
  std::ranges::nth_element(fields, median);
  return static_cast<float>(*median);
}

std::optional<gputpc_track> onPlaneOf(const gputpc_track& reference, gputpc_track track, float bz)
{
  if (track.x == reference.x && track.alpha == reference.alpha) {
    return track;
  }
  TrackParCov moved = TrackParCov::innerOf(track);
  const double across = std::abs(inLab(track.x, track.y, track.alpha) - inLab(reference.x, reference.y, reference.alpha));
  const double way = std::hypot(across, track.z - reference.z);
  if (way > kLongestWay || !moved.rotate(reference.alpha, bz) || !moved.propagateTo(reference.x, bz)) {
    return std::nullopt;
  }
  track.x = moved.x, track.alpha = moved.alpha, track.y = moved.y, track.z = moved.z, track.snp = moved.snp;
  return track;
}

} // namespace gputpc::program

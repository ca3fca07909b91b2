// A track's parameters and covariance, to carry on to a vertex or another detector. Units: cm, kG, GeV/c, radians.
#pragma once

#include <array>

#include "gputpc/export.h"
#include "gputpc/records.h"

namespace gputpc {

// The refit's general track class. The particle flies towards larger x, and |snp| stays below 0.99.
// A step that cannot be made, or would leave a value that is not finite, returns false and changes nothing.
struct GPUTPC_API TrackParCov {
  // A position on the track's plane, with its covariance.
  struct Measurement {
    float y = 0, z = 0;
    float covYY = 0, covYZ = 0, covZZ = 0;
  };

  float x = 0, alpha = 0; // as in gputpc_track
  float y = 0, z = 0, snp = 0, tgl = 0, qpt = 0;
  std::array<float, 15> cov{};

  static TrackParCov innerOf(const gputpc_track& track);
  static TrackParCov outerOf(const gputpc_track& track);

  // The same point of the track, in the lab frame turned by `newAlpha`.
  [[nodiscard]] bool rotate(float newAlpha, float bz);
  // Forward or back to the plane `newX`, through vacuum in a uniform field along z.
  [[nodiscard]] bool propagateTo(float newX, float bz);
  // A thin layer: the variance of the scattering angle in a plane, and the relative gain in q/pT, which is negative on the way back.
  [[nodiscard]] bool correctForMaterial(float angleVariance, float loss);
  // The Kalman filter's step.
  [[nodiscard]] bool update(const Measurement& measurement);
  // What update() would add to the track's chi2.
  float chi2(const Measurement& measurement) const;

  bool operator==(const TrackParCov&) const = default;
};

} // namespace gputpc

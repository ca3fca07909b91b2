#include "IO/checks/TrackSample.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

namespace gputpc::internal {
namespace {

constexpr size_t kSampledTracks = 2048;
constexpr size_t kSearchedForSteep = 8192; // only one track in twenty leaves through a readout plane

void forEvenSample(size_t count, size_t most, const auto& visit)
{
  const size_t size = std::min(count, most);
  for (size_t i = 0; i < size; i++) {
    visit(size == count ? i : i * count / size);
  }
}

// A track's closest approach to the beam.
struct Approach {
  float dca, z;
  float path; // from there to its first cluster, across the beam
};

// Judges single tracks against the detector.
class TrackJudge {
 public:
  TrackJudge(const Detector& detector, const Calibration& calibration, const Settings& settings)
      : mDetector(detector),
        mInner(detector.rows.front().x),
        mOuter(detector.rows.back().x),
        mCurvaturePerQpt(-2.99792458e-4F * calibration.bz),
        mBeamX(static_cast<float>(settings.get("beamX"))),
        mBeamY(static_cast<float>(settings.get("beamY"))),
        mBeamZ(static_cast<float>(settings.get("beamZ")))
  {
  }

  float rowDistance() const { return (mOuter - mInner) / static_cast<float>(mDetector.rows.size() - 1); }

  bool isLong(const gputpc_track& track) const
  {
    return std::abs(mCurvaturePerQpt * track.qpt) * mOuter < 1 && size_t{4} * track.nHits >= mDetector.rows.size() &&
           (track.flags & GPUTPC_TRACK_LOOPER) == 0;
  }

  bool startsInside(const gputpc_track& track) const
  {
    const float limit = mInner + 0.15F * (mOuter - mInner);
    return track.x * track.x + track.y * track.y < limit * limit;
  }

  // Whether a straight track with this slope may leave through a readout plane.
  bool isSteep(const gputpc_track& track) const { return std::abs(track.tgl) * mOuter > 0.5F * mDetector.halfLength; }

  // With room for collisions that lie 15% of halfLength from beamZ.
  bool mustEndAtReadout(const gputpc_track& track, const Approach& approach, float side) const
  {
    const float slope = side * track.tgl, toReadout = mDetector.halfLength - side * mBeamZ;
    const float toLastRow = approach.path + mOuter - std::sqrt(track.x * track.x + track.y * track.y);
    return slope * toLastRow > toReadout + 0.15F * mDetector.halfLength && slope * approach.path < toReadout - 0.3F * mDetector.halfLength;
  }

  bool leavesGas(const gputpc_track& track, float side) const
  {
    const float margin = 0.01F * mDetector.halfLength;
    const bool mayCross = (track.flags & GPUTPC_TRACK_CROSSES_ELECTRODE) != 0;
    return std::max(std::abs(track.z), std::abs(track.outerZ)) > mDetector.halfLength + margin ||
           (!mayCross && std::min(side * track.z, side * track.outerZ) < -margin);
  }

  int32_t sectorOf(const gputpc_track& track, float side) const
  {
    const int32_t sectors = mDetector.sectorsPerSide;
    const double width = 2 * std::numbers::pi / sectors;
    const auto steps = static_cast<int32_t>(std::lround((track.alpha - mDetector.firstSectorAngle.value_or(width / 2)) / width));
    return (steps % sectors + sectors) % sectors + (side > 0 ? 0 : sectors);
  }

  // On a helix. None for a track that flies inward, or misses the beam by over 12% of the inner radius.
  std::optional<Approach> approachOf(const gputpc_track& track) const
  {
    const float cosAlpha = std::cos(track.alpha), sinAlpha = std::sin(track.alpha);
    const float x = track.x - (mBeamX * cosAlpha + mBeamY * sinAlpha), y = track.y - (mBeamY * cosAlpha - mBeamX * sinAlpha);
    const float csp = std::sqrt(std::max(1 - track.snp * track.snp, 0.F)), curvature = mCurvaturePerQpt * track.qpt;
    const float along = x * csp + y * track.snp, across = y * csp - x * track.snp;
    const float sinTurn = curvature * along, cosTurn = 1 + curvature * across; // both times the same factor
    const float dca = (2 * across + curvature * (x * x + y * y)) / (1 + std::sqrt(sinTurn * sinTurn + cosTurn * cosTurn));
    if (!(along > 0 && std::abs(dca) < 0.12F * mInner)) {
      return std::nullopt;
    }
    const float path = std::abs(sinTurn) < 1e-4F ? along : std::atan2(sinTurn, cosTurn) / curvature;
    return Approach{dca, track.z - track.tgl * path, path};
  }

 private:
  const Detector& mDetector;
  float mInner, mOuter; // the rows' radii
  float mCurvaturePerQpt;
  float mBeamX, mBeamY, mBeamZ;
};

} // namespace

TrackSample::TrackSample(const Tracks& tracks, const Detector& detector, const Calibration& calibration, const Settings& settings)
{
  const TrackJudge judge(detector, calibration, settings);
  forEvenSample(tracks.tracks.size(), kSampledTracks, [&](size_t index) {
    const gputpc_track& track = tracks.tracks[index];
    chi2PerNdf.push_back(track.chi2 / static_cast<float>(std::max(track.ndf, 1)));
    if (!judge.isLong(track)) {
      return;
    }
    const auto side = static_cast<float>(tracks.extras[index].side);
    longTracks.push_back({judge.sectorOf(track, side), (track.flags & GPUTPC_TRACK_KINK) != 0, judge.leavesGas(track, side)});
    if (judge.startsInside(track)) {
      startingInside++;
      if (const std::optional<Approach> approach = judge.approachOf(track)) {
        fromBeam[side > 0 ? 0 : 1].push_back({approach->dca, approach->z, track.qpt});
      }
    }
  });

  // The charge that arrives first is lost for collisions before the frame's start, and time0 is only known to the beam's length.
  // In a triggered event, a gate may cut off the charge of pile-up.
  const float earliest = 0.15F * detector.halfLength / calibration.driftPerBin;
  forEvenSample(tracks.tracks.size(), kSearchedForSteep, [&](size_t index) {
    const gputpc_track& track = tracks.tracks[index];
    if (!judge.isSteep(track) || !judge.startsInside(track) || !judge.isLong(track) || (track.flags & GPUTPC_TRACK_KINK) != 0 ||
        (calibration.continuous ? track.time0 < earliest : track.time0 != 0)) {
      return;
    }
    const float side = std::copysign(1.F, track.tgl);
    if (const std::optional<Approach> approach = judge.approachOf(track); approach && judge.mustEndAtReadout(track, *approach, side)) {
      const float step = judge.rowDistance() * std::abs(track.outerTgl); // the gas ends half of it beyond the last cluster, on average
      reach[side > 0 ? 0 : 1].push_back(side * (track.outerZ - (calibration.continuous ? approach->z : 0)) + step / 2);
      reachStep += step;
    }
  });
  reachStep /= static_cast<float>(std::max<size_t>(reach[0].size() + reach[1].size(), 1));
}

} // namespace gputpc::internal

#include "gputpc/TrackParCov.h"

#include <algorithm>
#include <cmath>

#include "TrackModel/GPUTrackParCov.h"

namespace gputpc {
namespace {

// The kernels' helix is a series for the short steps between rows, so a long way is cut into steps of this change in snp.
constexpr float kLargestSnpStep = 0.05F;

gpu::TrackParCov forKernels(const TrackParCov& track)
{
  gpu::Track<float> state{};
  state.x = track.x, state.y = track.y, state.z = track.z;
  state.snp = track.snp, state.tgl = track.tgl, state.qpt = track.qpt;
  std::copy(track.cov.begin(), track.cov.end(), state.cov.values);
  return {state, track.alpha};
}

gpu::Point<float> forKernels(const TrackParCov::Measurement& point) { return {point.y, point.z, point.covYY, point.covYZ, point.covZZ}; }

// Takes a step on a copy, and keeps it if it is sound.
template <class Step>
bool tryStep(TrackParCov& track, const Step& step)
{
  gpu::TrackParCov copy = forKernels(track);
  if (!step(copy) || !gpu::isSound(copy.state())) {
    return false;
  }
  const gpu::Track<float>& state = copy.state();
  track = {state.x, copy.alpha(), state.y, state.z, state.snp, state.tgl, state.qpt, std::to_array(state.cov.values)};
  return true;
}

} // namespace

TrackParCov TrackParCov::innerOf(const gputpc_track& track)
{
  return {track.x, track.alpha, track.y, track.z, track.snp, track.tgl, track.qpt, std::to_array(track.cov)};
}

TrackParCov TrackParCov::outerOf(const gputpc_track& track)
{
  return {track.outerX,   track.outerAlpha, track.outerY,   track.outerZ,
          track.outerSnp, track.outerTgl,   track.outerQpt, std::to_array(track.outerCov)};
}

bool TrackParCov::rotate(float newAlpha, float bz)
{
  constexpr float kLargestTurn = 100; // the kernels' sine is for a few revolutions
  return std::abs(newAlpha - alpha) < kLargestTurn && tryStep(*this, [&](gpu::TrackParCov& track) { return track.rotate(newAlpha, bz); });
}

bool TrackParCov::propagateTo(float newX, float bz)
{
  const float snpChange = std::abs(gpu::kCurvaturePerKilogauss * bz * qpt * (newX - x));
  return snpChange < 2 && tryStep(*this, [&](gpu::TrackParCov& track) {
           for (auto stepsLeft = static_cast<int32_t>(snpChange / kLargestSnpStep); stepsLeft > 0; stepsLeft--) {
             if (!track.propagateTo(track.state().x + (newX - track.state().x) / static_cast<float>(stepsLeft + 1), bz)) {
               return false;
             }
           }
           return track.propagateTo(newX, bz);
         });
}

bool TrackParCov::correctForMaterial(float angleVariance, float loss)
{
  return tryStep(*this, [&](gpu::TrackParCov& track) {
    track.correctForMaterial(angleVariance, loss);
    return angleVariance >= 0 && loss > -1;
  });
}

bool TrackParCov::update(const Measurement& measurement)
{
  return tryStep(*this, [&](gpu::TrackParCov& track) { return track.update(forKernels(measurement)); });
}

float TrackParCov::chi2(const Measurement& measurement) const { return forKernels(*this).chi2(forKernels(measurement)); }

} // namespace gputpc

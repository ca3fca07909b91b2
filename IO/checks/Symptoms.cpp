// Each limit is what physics may do in a well described TPC. A figure must pass it by four standard deviations.
#include "IO/checks/Symptoms.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "IO/checks/TrackSample.h"

namespace gputpc::internal {
namespace {

using Symptom = std::optional<std::string>;

constexpr double kStandardDeviations = 4;

// Whether `count` of `total` is more than the share `limit`, beyond the binomial scatter. That takes 17 tracks for a limit of a half.
bool exceedsShare(size_t count, size_t total, double limit)
{
  constexpr size_t kFewestTracks = 10;
  const double expected = limit * static_cast<double>(total);
  return count >= kFewestTracks && static_cast<double>(count) > expected + kStandardDeviations * std::sqrt(expected * (1 - limit));
}

float medianOf(std::vector<float> values)
{
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct Centre {
  double value, error;
};

// The mean of the middle half. Its error is 1.1 sigma / sqrt(n) for a Gaussian, whose quartiles lie 1.35 sigma apart.
Centre interquartileMean(std::vector<float> values)
{
  std::ranges::sort(values);
  const auto middle = std::span(values).subspan(values.size() / 4, values.size() - values.size() / 4 * 2);
  double sum = 0;
  for (const float value : middle) {
    sum += value;
  }
  return {sum / static_cast<double>(middle.size()), 1.1 * (middle.back() - middle.front()) / 1.35 / std::sqrt(values.size())};
}

// Decays and scattering put kinks on a few percent of stiff tracks. A step in the clusters' places cuts most tracks that cross it.
Symptom tooManyKinks(const TrackSample& sample, const Detector& detector)
{
  constexpr double kMostKinks = 0.2;
  std::vector<size_t> tracks(sectorCount(detector)), kinks(tracks.size());
  size_t allKinks = 0;
  for (const TrackSample::Long& track : sample.longTracks) {
    tracks[track.sector]++;
    kinks[track.sector] += track.hasKink ? 1 : 0;
    allKinks += track.hasKink ? 1 : 0;
  }
  const auto describe = [](size_t count, size_t total, const std::string& where) {
    return fmt::format(
        "{}% of the stiff tracks{} have a kink, where decays explain a few; modules may be misaligned, or a space-charge "
        "correction missing or wrong",
        100 * count / total, where);
  };
  if (exceedsShare(allKinks, sample.longTracks.size(), kMostKinks)) {
    return describe(allKinks, sample.longTracks.size(), "");
  }
  for (size_t sector = 0; sector < tracks.size(); sector++) {
    if (exceedsShare(kinks[sector], tracks[sector], kMostKinks)) {
      return describe(kinks[sector], tracks[sector], fmt::format(" in sector {}", sector));
    }
  }
  return std::nullopt;
}

// Right errors give a median below 1, as the fit gives outliers less weight. For the same reason it grows slowly with the residuals.
Symptom largeResiduals(const TrackSample& sample)
{
  constexpr float kMostChi2PerNdf = 1.2F;
  const size_t large = std::ranges::count_if(sample.chi2PerNdf, [](float value) { return value > kMostChi2PerNdf; });
  if (!exceedsShare(large, sample.chi2PerNdf.size(), 0.5)) {
    return std::nullopt;
  }
  return fmt::format(
      "the residuals exceed their errors, with a median chi2/ndf of {:.2f} in place of 1 or less; the gain, the readout's "
      "response or the clusters' errors may be wrong",
      medianOf(sample.chi2PerNdf));
}

// Scattering and a displaced beam spread the dca to both signs, while a distortion moves all tracks of one side and charge alike.
Symptom missedBeam(const TrackSample& sample, const Detector& detector)
{
  constexpr float kSoftestQpt = 3; // a slower track is bent by its energy loss in undeclared material
  const float limit = 0.0075F * detector.rows.front().x;
  if (3 * (sample.fromBeam[0].size() + sample.fromBeam[1].size()) < 2 * sample.startingInside) {
    return std::nullopt; // these tracks do not come from a beam
  }
  for (size_t side = 0; side < 2; side++) {
    for (const bool positive : {true, false}) {
      std::vector<float> dcas;
      for (const TrackSample::FromBeam& track : sample.fromBeam[side]) {
        if ((track.qpt >= 0) == positive && std::abs(track.qpt) < kSoftestQpt) {
          dcas.push_back(track.dca);
        }
      }
      const size_t left = std::ranges::count_if(dcas, [&](float dca) { return dca > limit; });
      const size_t right = std::ranges::count_if(dcas, [&](float dca) { return dca < -limit; });
      if (exceedsShare(std::max(left, right), dcas.size(), 0.5)) {
        return fmt::format(
            "the {} tracks of side {} miss the beam by a median of {:.2f} cm; a space-charge correction may be missing or "
            "wrong, or modules misaligned",
            positive ? "positive" : "negative", "AC"[side], medianOf(dcas));
      }
    }
  }
  return std::nullopt;
}

// Of a triggered event. Most tracks of each side must meet in one place, which those of piled-up collisions seldom do.
Symptom sidesMismatch(const TrackSample& sample, const Detector& detector)
{
  constexpr size_t kFewestPerSide = 8;
  const float window = 0.015F * detector.rows.front().x; // several times what scattering does on the way from the beam
  std::array<float, 2> vertex{};
  size_t tracks = 0, meeting = 0;
  for (size_t side = 0; side < 2; side++) {
    std::vector<float> zs(sample.fromBeam[side].size());
    if (zs.size() < kFewestPerSide) {
      return std::nullopt;
    }
    std::ranges::transform(sample.fromBeam[side], zs.begin(), &TrackSample::FromBeam::z);
    vertex[side] = medianOf(zs);
    const size_t near = std::ranges::count_if(zs, [&](float z) { return std::abs(z - vertex[side]) < window; });
    if (2 * near <= zs.size()) {
      return std::nullopt;
    }
    tracks += zs.size();
    meeting += near;
  }
  const float gap = std::abs(vertex[0] - vertex[1]);
  const bool isLikePileUp = gap > 0.2F * detector.halfLength; // whose gaps reach 2 halfLength
  if (gap < std::max(0.01F * detector.halfLength, 2 * window) || !exceedsShare(meeting, tracks, isLikePileUp ? 2. / 3 : 0.5)) {
    return std::nullopt;
  }
  return fmt::format(
      "the two sides' tracks meet the beam {:.1f} cm apart, at z = {:.1f} for A and {:.1f} for C; the drift velocity or the "
      "time offset may be wrong, unless this collision is not the triggered one",
      gap, vertex[0], vertex[1]);
}

// Of a triggered event, where pile-up puts some tracks there too.
Symptom tracksOutsideGas(const TrackSample& sample)
{
  const size_t outside = std::ranges::count_if(sample.longTracks, &TrackSample::Long::leavesGas);
  if (!exceedsShare(outside, sample.longTracks.size(), 1. / 3)) {
    return std::nullopt;
  }
  return fmt::format(
      "{}% of the stiff tracks reach outside the gas; the time offset or the drift velocity may be wrong, unless these are "
      "pile-up",
      100 * outside / sample.longTracks.size());
}

// Steep tracks end at a readout plane. In a continuous frame a collision's z adds to one side's reach what it takes from the other's.
Symptom wrongEndOfDrift(const TrackSample& sample, const Detector& detector, bool continuous)
{
  constexpr size_t kFewestSteep = 20;
  Centre reach{};
  if (continuous) {
    if (std::min(sample.reach[0].size(), sample.reach[1].size()) < kFewestSteep) {
      return std::nullopt;
    }
    const Centre a = interquartileMean(sample.reach[0]), c = interquartileMean(sample.reach[1]);
    reach = {(a.value + c.value) / 2, std::hypot(a.error, c.error) / 2};
  } else {
    std::vector<float> both = sample.reach[0];
    both.insert(both.end(), sample.reach[1].begin(), sample.reach[1].end());
    if (both.size() < kFewestSteep) {
      return std::nullopt;
    }
    reach = interquartileMean(both);
  }
  const double tolerance = 0.0075 * detector.halfLength + sample.reachStep / 2;
  if (std::abs(reach.value - detector.halfLength) < tolerance + kStandardDeviations * reach.error) {
    return std::nullopt;
  }
  return fmt::format("steep tracks end at |z| = {:.1f} cm, but the gas ends at {} cm; the {} or halfLength may be wrong", reach.value,
                     detector.halfLength, continuous ? "drift velocity" : "time offset");
}

} // namespace

std::vector<std::string> findSymptoms(const Tracks& tracks, const Detector& detector, const Calibration& calibration,
                                      const Settings& settings)
{
  const TrackSample sample(tracks, detector, calibration, settings);
  std::vector<std::string> found;
  const auto add = [&found](const Symptom& symptom) {
    if (symptom) {
      found.push_back(*symptom + "; see `gputpc calibrate`");
    }
  };
  add(tooManyKinks(sample, detector));
  add(largeResiduals(sample));
  if (found.empty()) { // else tracks end early for those reasons
    add(wrongEndOfDrift(sample, detector, calibration.continuous));
  }
  add(missedBeam(sample, detector));
  if (!calibration.continuous) {
    add(sidesMismatch(sample, detector));
    add(tracksOutsideGas(sample));
  }
  return found;
}

} // namespace gputpc::internal

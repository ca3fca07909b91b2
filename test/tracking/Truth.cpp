#include "test/tracking/Truth.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace gputpc::test {
namespace {

// The particle with the most clusters on a track, and their number.
std::pair<int, int> mainParticle(const SimulatedFrame& frame, std::span<const uint32_t> hits)
{
  std::map<int, int> counts{{-1, 0}};
  for (const uint32_t hit : hits) {
    for (const int particle : frame.labels[hit]) {
      counts[particle] += particle >= 0 ? 1 : 0;
    }
  }
  return *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
}

void compareParameters(Match& match, const Calibration& calibration, double side)
{
  const simulation::TrueParticle& particle = match.particle;
  const End end = innerEnd(match.track);
  const double pt = std::hypot(particle.px, particle.py), azimuth = std::atan2(particle.py, particle.px) - end.alpha;
  const double cosine = std::cos(end.alpha), sine = std::sin(end.alpha);
  const double z = particle.z + side * (match.track.time0 - particle.time0) * calibration.driftPerBin;
  const State atFirstRow{particle.x * cosine + particle.y * sine,
                         {particle.y * cosine - particle.x * sine, z, std::sin(azimuth), particle.pz / pt, particle.charge / pt}};
  const State truth = atFirstRow.at(end.x, calibration.bz);
  for (int i = 0; i < kParameters; i++) {
    match.error[i] = end.values[i] - truth.values[i];
    match.pull[i] = match.error[i] / end.sigma(i);
  }
}

} // namespace

// Just then are all pivots of Gauss's elimination positive.
bool End::isPositiveDefinite() const
{
  std::array<Values, kParameters> lower{};
  for (int i = 0; i < kParameters; i++) {
    std::copy_n(&cov[i * (i + 1) / 2], i + 1, lower[i].begin());
  }
  for (int k = 0; k < kParameters; k++) {
    if (!(lower[k][k] > 0)) {
      return false;
    }
    for (int i = k + 1; i < kParameters; i++) {
      for (int j = k + 1; j <= i; j++) {
        lower[i][j] -= lower[i][k] * lower[j][k] / lower[k][k];
      }
    }
  }
  return true;
}

End innerEnd(const gputpc_track& t) { return {{t.x, {t.y, t.z, t.snp, t.tgl, t.qpt}}, t.alpha, std::to_array(t.cov)}; }

End outerEnd(const gputpc_track& t)
{
  return {{t.outerX, {t.outerY, t.outerZ, t.outerSnp, t.outerTgl, t.outerQpt}}, t.outerAlpha, std::to_array(t.outerCov)};
}

Quality::Quality(const SimulatedFrame& frame, const Result& result)
{
  std::vector<Match> matches;
  for (const simulation::TrueParticle& particle : frame.particles) {
    matches.push_back({.particle = particle, .index = static_cast<int>(matches.size())});
  }
  for (const simulation::Label& label : frame.labels) {
    for (const int particle : label) {
      if (particle >= 0) {
        matches[particle].nClusters++;
      }
    }
  }
  const std::vector<PlacedCluster> clusters = clustersOf(frame);
  for (const gputpc_track& track : result.tracks) {
    const auto [particle, nOwn] = mainParticle(frame, result.hitsOf(track));
    if (nOwn < 0.9 * track.nHits) {
      fakes += 1. / static_cast<double>(result.tracks.size());
      continue;
    }
    Match& match = matches[particle];
    match.nTracks++;
    if (track.nHits > match.track.nHits) {
      match.track = track;
      match.trackIndex = static_cast<size_t>(&track - result.tracks.data());
      match.coverage = static_cast<double>(nOwn) / match.nClusters;
      const uint32_t first = result.hitsOf(track)[0];
      const int sector = frame.points.empty() ? clusters[first].sector : frame.points[first].sector;
      compareParameters(match, frame.calibration, sector < frame.detector.sectorsPerSide ? 1 : -1);
    }
  }
  std::erase_if(matches, [&](const Match& match) { return 3 * match.nClusters < std::ssize(frame.detector.rows); });
  std::ranges::copy_if(matches, std::back_inserter(found), [](const Match& match) { return match.nTracks > 0; });
  efficiency = static_cast<double>(found.size()) / static_cast<double>(matches.size());
  coverage = mean([](const Match& match) { return match.coverage; });
  clones = mean([](const Match& match) { return match.nTracks - 1; });
}

double Quality::mean(const std::function<double(const Match&)>& value) const
{
  double sum = 0;
  for (const Match& match : found) {
    sum += value(match);
  }
  return sum / static_cast<double>(found.size());
}

double Quality::rms(const std::function<double(const Match&)>& value) const
{
  return std::sqrt(mean([&](const Match& match) { return std::pow(value(match), 2); }));
}

double Quality::width(const std::function<double(const Match&)>& value) const
{
  std::vector<double> sizes;
  std::ranges::transform(found, std::back_inserter(sizes), [&](const Match& match) { return std::abs(value(match)); });
  std::ranges::sort(sizes);
  return sizes.at(sizes.size() * 683 / 1000);
}

double Quality::pullWidth(int parameter) const
{
  return width([&](const Match& match) { return match.pull[parameter]; });
}

double Quality::chi2PerNdf() const
{
  return mean([](const Match& match) { return match.track.chi2 / static_cast<double>(match.track.ndf); });
}

Quality expectFound(const SimulatedFrame& frame, const Result& result)
{
  Quality quality(frame, result);
  EXPECT_GT(quality.efficiency, 0.94);
  EXPECT_GT(quality.coverage, 0.9);
  EXPECT_LT(quality.clones, 0.12);
  EXPECT_LT(quality.fakes, 0.06);
  return quality;
}

} // namespace gputpc::test

#include "test/tracking/Events.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "test/tracking/Truth.h"

namespace gputpc::test {
namespace {

void checkEnd(const End& end)
{
  const auto isFinite = [](double value) { return std::isfinite(value); };
  ASSERT_TRUE(isFinite(end.x) && isFinite(end.alpha) && std::ranges::all_of(end.values, isFinite));
  ASSERT_TRUE(std::ranges::all_of(end.cov, isFinite));
  ASSERT_LT(std::abs(end.values[kSnp]), 1);
  ASSERT_TRUE(end.isPositiveDefinite()) << testing::PrintToString(end.cov);
}

void checkTrack(const gputpc_track& track, bool mayHaveGivenTime)
{
  checkEnd(innerEnd(track));
  checkEnd(outerEnd(track));
  ASSERT_TRUE(std::isfinite(track.chi2 + track.dEdx + track.time0Min + track.time0Max));
  ASSERT_GE(track.chi2, 0);
  ASSERT_GE(track.dEdx, 0);
  ASSERT_TRUE(mayHaveGivenTime || (track.time0Min <= track.time0 && track.time0 <= track.time0Max));
  ASSERT_GE(track.nHits, 3U);
  ASSERT_GT(track.ndf, 0);
}

void checkOutput(const Tracks& output, size_t nClusters)
{
  std::vector<const gputpc_track*> lastHolder(nClusters);
  size_t nHits = 0;
  ASSERT_EQ(output.extras.size(), output.tracks.size());
  for (const gputpc_track_extras& extras : output.extras) {
    ASSERT_TRUE(std::isfinite(std::accumulate(extras.nSigma, std::end(extras.nSigma), extras.time0Error + extras.dEdxError)));
  }
  for (const gputpc_beam_track& beam : output.beam) {
    ASSERT_TRUE(std::isfinite(std::accumulate(beam.cov, std::end(beam.cov), beam.dca + beam.z + beam.phi + beam.qpt)));
    ASSERT_LT(beam.vertex, static_cast<int32_t>(output.vertices.size()));
  }
  for (const gputpc_residual& residual : output.residuals) {
    ASSERT_TRUE(std::isfinite(residual.y / residual.sigmaY + residual.z / residual.sigmaZ + residual.labX + residual.labZ + residual.tgl));
  }
  for (const gputpc_track& track : output.tracks) {
    ASSERT_NO_FATAL_FAILURE(checkTrack(track, !output.beam.empty()));
    ASSERT_EQ(track.firstHit, nHits);
    ASSERT_LE(nHits += track.nHits, output.hits.size());
    for (const uint32_t hit : output.hitsOf(track)) {
      ASSERT_LT(hit, nClusters);
      ASSERT_NE(std::exchange(lastHolder[hit], &track), &track) << "a track holds cluster " << hit << " twice";
    }
  }
  ASSERT_EQ(nHits, output.hits.size());
}

} // namespace

std::vector<Particle> Spray::particles() const
{
  Random random(seed, 0);
  std::vector<Particle> all;
  for (int i = 0; i < count; i++) {
    const double drawnPt = random.logUniform(pt.low, pt.high);
    const double drawnPhi = random.uniform(phi.low, phi.high);
    all.push_back(primary(drawnPt, drawnPhi, random.uniform(eta.low, eta.high), i % 2 == 0 ? 1 : -1, mass, vertex));
  }
  return all;
}

Recipe triggered(const Spray& spray, const Chamber& chamber)
{
  Recipe recipe;
  recipe.chamber = chamber;
  recipe.processes.decays = false;
  recipe.given = {{0, spray.particles()}};
  return recipe;
}

Recipe continuous(const std::vector<Spray>& collisions, double binsApart, const Chamber& chamber)
{
  Recipe recipe = triggered({.count = 0}, chamber);
  double time0 = 0;
  for (Spray spray : collisions) {
    spray.seed += recipe.given.size();
    recipe.given.push_back({time0 += binsApart, spray.particles()});
  }
  recipe.microseconds = (time0 + chamber.driftBins() + 10) * chamber.microsecondsPerBin;
  return recipe;
}

gputpc_cluster clusterAt(double pad, double timeBin)
{
  return {static_cast<uint32_t>(timeBin * 64), static_cast<uint16_t>(pad * 64), 20, 16, 20, 80};
}

std::vector<PlacedCluster> clustersOf(const SimulatedFrame& frame)
{
  const auto nRows = static_cast<int>(frame.detector.rows.size());
  std::vector<PlacedCluster> all;
  for (int sectorRow = 0; sectorRow < static_cast<int>(frame.clustersInRow.size()); sectorRow++) {
    for (uint32_t left = frame.clustersInRow[sectorRow]; left > 0; left--) {
      all.push_back({sectorRow / nRows, sectorRow % nRows, frame.clusters[all.size()], frame.labels[all.size()]});
    }
  }
  return all;
}

SimulatedFrame withClusters(SimulatedFrame frame, const std::vector<PlacedCluster>& clusters)
{
  const size_t nRows = frame.detector.rows.size();
  frame.clustersInRow.assign(2 * nRows * frame.detector.sectorsPerSide, 0);
  for (const PlacedCluster& placed : clusters) {
    frame.clustersInRow.at(placed.sector * nRows + placed.row)++;
  }
  std::vector<uint32_t> next(frame.clustersInRow.size());
  std::exclusive_scan(frame.clustersInRow.begin(), frame.clustersInRow.end(), next.begin(), 0U);
  frame.clusters.resize(clusters.size());
  frame.labels.resize(clusters.size());
  for (const PlacedCluster& placed : clusters) {
    const uint32_t index = next[placed.sector * nRows + placed.row]++;
    frame.clusters[index] = placed.cluster;
    frame.labels[index] = placed.label;
  }
  return frame;
}

SimulatedFrame withEachCluster(const SimulatedFrame& frame, const std::function<void(PlacedCluster&)>& change)
{
  std::vector<PlacedCluster> clusters = clustersOf(frame);
  std::ranges::for_each(clusters, change);
  return withClusters(frame, clusters);
}

SimulatedFrame without(const SimulatedFrame& frame, const std::function<bool(const PlacedCluster&)>& isLost)
{
  std::vector<PlacedCluster> clusters = clustersOf(frame);
  std::erase_if(clusters, isLost);
  return withClusters(frame, clusters);
}

Result::Result(const Tracks& output, size_t nClusters)
    : tracks(output.tracks.begin(), output.tracks.end()),
      hits(output.hits.begin(), output.hits.end()),
      sliceBins(output.sliceBins),
      omissions(output.omissions),
      extras(output.extras.begin(), output.extras.end()),
      beam(output.beam.begin(), output.beam.end()),
      vertices(output.vertices.begin(), output.vertices.end()),
      residuals(output.residuals.begin(), output.residuals.end())
{
  checkOutput(output, nClusters);
}

bool Result::operator==(const Result& other) const
{
  const auto same = [&](auto member) {
    return std::ranges::equal(std::as_bytes(std::span(this->*member)), std::as_bytes(std::span(other.*member)));
  };
  return hits == other.hits && same(&Result::tracks) && same(&Result::extras) && same(&Result::beam) && same(&Result::vertices) &&
         same(&Result::residuals);
}

Tracker trackerFor(const SimulatedFrame& frame, const Settings& settings, size_t memoryLimit)
{
  Tracker tracker({.backend = Backend::CPU, .threads = 1, .memoryLimit = memoryLimit}, settings);
  tracker.configure(frame.detector, frame.calibration);
  return tracker;
}

Result process(Tracker& tracker, const Clusters& clusters) { return {tracker.process(clusters), clusters.size()}; }

Result reconstruct(const SimulatedFrame& frame, const Settings& settings)
{
  Tracker tracker = trackerFor(frame, settings);
  return process(tracker, frame.view());
}

Result reconstruct(const SimulatedFrame& frame, const std::vector<gputpc_space_point>& points, const Settings& settings)
{
  Tracker tracker = trackerFor(frame, settings);
  return process(tracker, {.points = points});
}

} // namespace gputpc::test

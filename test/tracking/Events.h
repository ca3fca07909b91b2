// Small simulated events, ways to change their clusters, and the chain run on them.
#pragma once

#include <functional>
#include <vector>

#include "Standalone/Simulation/Cases.h"
#include "gputpc/Tracker.h"

namespace gputpc::test {

using simulation::Chamber, simulation::Particle, simulation::Random, simulation::Recipe, simulation::SimulatedFrame, simulation::primary;

struct Range {
  double low, high;
};

// Particles from one vertex, of alternating charge.
struct Spray {
  int count = 60;
  Range pt{0.3, 2}, eta{-0.8, 0.8}, phi{0, 2 * simulation::kPi};
  simulation::Vector vertex{};
  double mass = simulation::kPion;
  uint64_t seed = 1;

  std::vector<Particle> particles() const;
};

// Both are without decays. The collisions of a continuous frame follow each other `binsApart`, from bin `binsApart` on.
Recipe triggered(const Spray& spray = {}, const Chamber& chamber = Chamber::alice());
Recipe continuous(const std::vector<Spray>& collisions, double binsApart = 100, const Chamber& chamber = Chamber::alice());

struct PlacedCluster {
  int sector, row;
  gputpc_cluster cluster;
  simulation::Label label{-1, -1};

  uint32_t tick() const { return cluster.timeAndFlags & 0xFFFFFF; }
};

gputpc_cluster clusterAt(double pad, double timeBin);
std::vector<PlacedCluster> clustersOf(const SimulatedFrame& frame);
// The clusters of a row keep their order.
SimulatedFrame withClusters(SimulatedFrame frame, const std::vector<PlacedCluster>& clusters);
SimulatedFrame withEachCluster(const SimulatedFrame& frame, const std::function<void(PlacedCluster&)>& change);
SimulatedFrame without(const SimulatedFrame& frame, const std::function<bool(const PlacedCluster&)>& isLost);

// A copy of a tracker's output. Making one checks all that holds for any output.
struct Result {
  Result(const Tracks& output, size_t nClusters);

  Tracks view() const { return {.tracks = tracks, .hits = hits, .extras = extras}; }
  std::span<const uint32_t> hitsOf(const gputpc_track& track) const { return view().hitsOf(track); }
  // Compares bytes.
  bool operator==(const Result& other) const;

  std::vector<gputpc_track> tracks;
  std::vector<uint32_t> hits;
  uint32_t sliceBins;
  std::vector<Omission> omissions;
  std::vector<gputpc_track_extras> extras;
  std::vector<gputpc_beam_track> beam;
  std::vector<gputpc_vertex> vertices;
  std::vector<gputpc_residual> residuals;
};

Tracker trackerFor(const SimulatedFrame& frame, const Settings& settings = {}, size_t memoryLimit = 0);
Result process(Tracker& tracker, const Clusters& clusters);
Result reconstruct(const SimulatedFrame& frame, const Settings& settings = {});
// With the frame's detector and calibration, and these points in place of its clusters.
Result reconstruct(const SimulatedFrame& frame, const std::vector<gputpc_space_point>& points, const Settings& settings = {});

} // namespace gputpc::test

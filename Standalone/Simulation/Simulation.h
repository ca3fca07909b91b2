// Makes a frame with its truth, in memory:
//
//   Recipe recipe = recipeOf("tiny");             // from Cases.h; a plain Recipe is ALICE's TPC with nothing in it
//   recipe.chamber = Chamber::uneven();           // or compact(), collider(), load("ild"), Chamber(anyDetector)
//   recipe.chamber.bz = -2;
//   recipe.given = {{.time0 = 0, .particles = {primary(1.5, 0.3, -0.2)}}};
//   const SimulatedFrame frame = simulate(recipe);
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "Standalone/Simulation/Pages.h"
#include "Standalone/Simulation/Readout.h"
#include "gputpc/Clusters.h"

namespace gputpc::simulation {

struct GivenCollision {
  double time0 = 0; // time bins
  std::vector<Particle> particles;
};

struct Recipe {
  enum class Source { None, Collisions, CosmicMuons };

  Chamber chamber = Chamber::alice();
  uint64_t seed = 1;
  double microseconds = 0; // the length of a continuous frame; 0 for one triggered event

  Source source = Source::None;
  double kHz = 50;          // collisions or muons, in a continuous frame
  double dNdEta = 0;        // primaries per unit of pseudorapidity, on average in a continuous frame; 0: minimum-bias Pb-Pb
  int jets = 0;             // in each collision
  bool randomTimes = false; // else a continuous frame's collisions are spread evenly
  Beam beam;
  // Beside the source's. These come first in the truth and in this order, each followed by its decay's muon, if a pad row sees them.
  std::vector<GivenCollision> given;

  Processes processes;
  double distortion = 0;         // the strength of the space charge; 1 shifts clusters by up to 3 cm
  bool deadCards = false;        // kills random blocks of pads, and two whole stacks
  std::vector<uint8_t> deadPads; // [sectors, rows, most pads in a row], 1 where dead; empty for none

  // What the frame's calibration gets wrong.
  double driftError = 0; // its drift velocity is too high by this share
  double delay = 0;      // time bins by which all charge is late

  bool points = false; // asks for space points in place of native clusters
  bool digits = false; // or for digits
  int pages = 0;       // or for raw pages of this version

  int timeBins() const;
  bool givesRawData() const { return digits || pages > 0; }
  bool givesPoints() const { return points || chamber.mostPads() > limits::kPadsInRow; }
};

struct SimulatedFrame {
  Detector detector;
  Calibration calibration;
  std::vector<gputpc_cluster> clusters;            // by sector, row and time
  std::vector<uint32_t> clustersInRow;             // [sectors, rows]
  std::vector<gputpc_space_point> points;          // in place of those two, and in the same order
  std::optional<std::vector<gputpc_digit>> digits; // likewise; by sector, row, time and pad
  std::optional<Pages> pages;                      // likewise
  std::vector<Label> labels;                       // one for each cluster or digit; none for pages
  std::vector<TrueParticle> particles;
  size_t collisions = 0;

  Clusters view() const
  {
    const auto raw = pages ? std::optional(pages->view()) : digits ? std::optional(RawData{.digits = *digits}) : std::nullopt;
    return {.native = clusters, .nativeInRow = clustersInRow, .points = points, .raw = raw};
  }
};

// Is told the share of the work that is done, by one thread at a time.
using ProgressCallback = std::function<void(double)>;

// The same frame at any number of OpenMP threads.
SimulatedFrame simulate(const Recipe& recipe, const ProgressCallback& progress = {});

// The clusters in the lab frame, in the same order, for a collision at time 0 and without the correction.
std::vector<gputpc_space_point> spacePoints(const SimulatedFrame& frame);

} // namespace gputpc::simulation

// One pad row's electronics and cluster finder: ionisation, diffusion, noise, threshold, peaks, centres of gravity.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "Standalone/Simulation/Transport.h"
#include "gputpc/records.h"

namespace gputpc::simulation {

// The two particles that gave most of a cluster's charge; -1 for none.
using Label = std::array<int32_t, 2>;

struct LabelledCluster {
  gputpc_cluster cluster;
  uint32_t pad; // x 64, also where the cluster's own field is too short for it
  Label label;
};

// What a row gives: its clusters or, if they are asked for, its digits by time and pad. Those have no sector and row yet.
struct RowOutput {
  std::vector<LabelledCluster> clusters;
  std::vector<gputpc_digit> digits;
  std::vector<Label> digitLabels;
};

// Holds one row's pads and time bins, and serves one row after another.
class Readout {
 public:
  Readout(const Chamber& chamber, int timeBins);

  // The memory that one holds.
  static size_t bytesFor(const Chamber& chamber, int timeBins);

  // Adds one blob of charge for every twelve segments.
  void addNoise(const Chamber::Row& row, std::vector<Segment>& segments, Random& random) const;

  // The clusters are in the order of time.
  RowOutput read(const Chamber::Row& row, std::span<const uint8_t> deadPads, std::vector<Segment> segments, Random& random, bool asDigits);

 private:
  static constexpr int kMargin = 5; // empty cells on all sides, so that no search leaves the array
  static constexpr int kStepsPerSigma = 256, kSigmasInTable = 4;

  struct Shares {
    Label particle{-1, -1};
    std::array<float, 2> charge{};
    void add(int32_t giver, float given);
    Label label(double total) const { return {particle[0], charge[1] > 0.1 * total ? particle[1] : -1}; }
  };
  struct Cell {
    float adc = 0;
    int summit = -1;
    Shares shares;
  };
  // A normal distribution over pads or time bins.
  struct Cloud {
    double centre, sigma;
  };
  struct Profile {
    int first;
    std::array<float, 5> share;
  };

  int beside(int cell, int bins, int pads) const;
  void ionise(const Chamber::Row& row, const Segment& segment, Random& random);
  Profile profileOf(Cloud cloud) const;
  void spread(int pads, int32_t particle, double adc, Cloud inPad, Cloud inTime);
  void digitise(std::span<const uint8_t> deadPads, Random& random);
  void listDigits(RowOutput& output);
  std::vector<LabelledCluster> findClusters(int pads);
  int highestNeighbour(int cell, int reach) const;
  int summit(int cell);
  std::optional<LabelledCluster> gather(int pads, int peak);

  const Chamber& mChamber;
  int mTimeBins, mStride;
  int mPadsInRing = 0;      // of the present row; 0 where it has ends
  std::vector<Cell> mCells; // [time bin, pad]
  std::vector<int> mTouched;
  std::array<float, size_t{2} * kSigmasInTable * kStepsPerSigma> mNormalIntegral{};
};

} // namespace gputpc::simulation

// Matches the tracks of two results of one event by their clusters.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "gputpc/Tracker.h"

namespace gputpc::program {

// Of one quantity over matched tracks: the second result's value less the first's.
using Shifts = std::vector<float>;

struct TrackComparison {
  size_t identical = 0;
  // Indices in the first result, but for those of gained tracks.
  std::vector<uint32_t> otherClusters, otherParameters, lost, gained;
  std::array<size_t, 2> vertices{}; // their number in each result
  bool verticesDiffer = false;
  std::vector<std::string> uncompared; // the arrays that only one result has

  bool differs() const { return verticesDiffer || !(otherClusters.empty() && otherParameters.empty() && lost.empty() && gained.empty()); }
};

// Pools the shifts of any number of events.
class TrackComparer {
 public:
  // Two tracks match if they share more than half of the shorter one's clusters. Each has one partner at most,
  // and the pairs that share most are made first.
  TrackComparison compare(const Tracks& first, const Tracks& second);

  std::string describeShifts() const;

 private:
  void addShifts(const gputpc_track& first, const gputpc_track& second, float secondBz);
  void addShifts(const gputpc_beam_track& first, const gputpc_beam_track& second);

  std::array<Shifts, 9> mShifts;
  std::array<Shifts, 3> mShiftsAtBeam;
};

std::string describe(const TrackComparison& comparison);

} // namespace gputpc::program

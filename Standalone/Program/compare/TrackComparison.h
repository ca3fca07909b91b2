// Matches the tracks of two results of one event by their clusters.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "gputpc/Tracker.h"

namespace gputpc::program {

// Of one quantity over matched tracks: the second result's value less the first's.
struct Shift {
  size_t count = 0;
  double sum = 0, sumOfSquares = 0, largest = 0;

  void add(double shift);
};

struct TrackComparison {
  size_t identical = 0;
  // Indices in the first result, but for those of gained tracks.
  std::vector<uint32_t> otherClusters, otherParameters, lost, gained;

  bool differs() const { return !(otherClusters.empty() && otherParameters.empty() && lost.empty() && gained.empty()); }
};

// Pools the shifts of any number of events.
class TrackComparer {
 public:
  // Two tracks match if they share more than half of the shorter one's clusters. Each has one partner at most,
  // and the pairs that share most are made first.
  TrackComparison compare(const Tracks& first, const Tracks& second);

  std::string describeShifts() const;

 private:
  void addShifts(const gputpc_track& first, const gputpc_track& second);

  std::array<Shift, 9> mShifts;
};

std::string describe(const TrackComparison& comparison);

} // namespace gputpc::program

// Compares tracks with the particles that made them.
#pragma once

#include "test/tracking/Events.h"
#include "test/tracking/MadeUp.h"

namespace gputpc::test {

// One end of a track.
struct End : State {
  double alpha;
  std::array<float, 15> cov;

  double variance(int parameter) const { return cov[parameter * (parameter + 3) / 2]; }
  double sigma(int parameter) const { return std::sqrt(variance(parameter)); }
  bool isPositiveDefinite() const;
};

End innerEnd(const gputpc_track& track);
End outerEnd(const gputpc_track& track);

// A particle and its longest track. A track is a particle's if nine tenths of its clusters are.
struct Match {
  simulation::TrueParticle particle;
  int index = 0; // of the particle
  int nClusters = 0, nTracks = 0;
  gputpc_track track{};
  size_t trackIndex = 0;
  double coverage = 0; // the share of the particle's clusters that is on that track
  Values error{}, pull{};
};

// Of the particles that left clusters in a third of the rows.
struct Quality {
  Quality(const SimulatedFrame& frame, const Result& result);

  double mean(const std::function<double(const Match&)>& value) const;
  double rms(const std::function<double(const Match&)>& value) const;
  // Of a normal distribution with the same share within one sigma, so that a few stray tracks do not decide.
  double width(const std::function<double(const Match&)>& value) const;
  double pullWidth(int parameter) const;
  double chi2PerNdf() const;

  std::vector<Match> found;
  double efficiency = 0, coverage = 0;
  double clones = 0; // further tracks, for each particle that is found
  double fakes = 0;  // the share of all tracks that are no particle's
};

// Expects nearly every particle to have one track, with most of its clusters.
Quality expectFound(const SimulatedFrame& frame, const Result& result);

} // namespace gputpc::test

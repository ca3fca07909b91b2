// Fits finished tracks again:  find their legs -> fit these -> choose each track's mass -> fit those whose mass has changed.
#pragma once

#include "Base/GPUSchedule.h"
#include "Refit/GPUTPCRefitPlanner.h"

namespace gputpc::gpu {

// Finished tracks and their hits, in buffers of the present stage.
struct TracksToFit {
  Chamber chamber;
  Span<int32_t> pool;
  TrackTable table;
  Span<FitRequest> requests;
};

// Gives slow tracks their likeliest mass, and all tracks their distances from each species. Returns the histogram of the scale.
Span<const uint32_t> queueIdentity(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, bool choosesMass,
                                   const TracksToFit& tracks);

struct RefitMode {
  bool trackParCov = false; // the general track class, in place of the fit's own model
  bool outward = false;     // renews the outer parameters in place of the inner ones
  bool resetCovariance = true;
  bool bothEnds = false;
  bool choosesMass = false;
  bool keepsFailed = false;   // a track whose fit fails stays OK
  bool onlyResiduals = false; // of the tracks as they are
};

struct RefitInput {
  Chamber chamber;                    // a hit for each of `clusters`
  Span<const uint32_t> clusters;      // of the tracks to fit, whose firstHit counts in it
  Span<const uint32_t> clustersOfAll; // of all tracks that may share some
  uint32_t nClustersInFrame;
  GivenTracks given;
};

struct RefitOutput {
  TrackTable table;
  Span<const gputpc_residual> residuals;
  Span<const uint32_t> dEdxHistogram;
};

RefitOutput queueRefit(Schedule& schedule, const DetectorParam& detector, const FitSettings& settings, const RefitMode& mode,
                       const RefitInput& input);

// The scratch memory of a kernel that fits.
Span<float> rowNotesFor(Schedule& schedule, const DetectorParam& detector, size_t workers);

} // namespace gputpc::gpu

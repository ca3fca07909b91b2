// Finds where a particle decayed or scattered hard, from the two filters' chi2.
//
// Beyond a kink the forward filter fits worse than the backward one, and before it the backward one does.
// Summed from the last hit to the first, the difference of their chi2 peaks at the kink, at what a second helix would gain.
#pragma once

#include "Refit/GPUTPCFitter.h"

namespace gputpc::gpu {

template <class F>
struct KinkSearch {
  F sum, peak;
  Int<F> entry; // the first one beyond the kink

  GPUdi() void add(const SmoothedHit<F>& hit, float mostPerHit)
  {
    sum += select(hit.seenByBoth, min(hit.forwardChi2, F(mostPerHit)) - min(hit.backwardChi2, F(mostPerHit)), F(0));
    assignIf(sum > peak, entry, hit.row.firstEntry);
    peak = max(sum, peak);
  }
  // The smaller of the gains on its two sides.
  GPUdi() F gain() const { return min(peak, peak - sum); }
};

} // namespace gputpc::gpu

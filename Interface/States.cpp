// Tracks in the form that Tracker::carry() takes.
#include <algorithm>

#include "gputpc/Tracker.h"

namespace gputpc {

std::vector<gputpc_state> Tracks::states(bool outer) const
{
  std::vector<gputpc_state> result;
  result.reserve(tracks.size());
  for (const gputpc_track& t : tracks) {
    const gputpc_track_extras fitted = extras.size() == tracks.size() ? extras[result.size()] : gputpc_track_extras{};
    gputpc_state state = outer ? gputpc_state{t.outerX, t.outerAlpha, t.outerY, t.outerZ, t.outerSnp, t.outerTgl, t.outerQpt, {}, 0, 0, 0}
                               : gputpc_state{t.x, t.alpha, t.y, t.z, t.snp, t.tgl, t.qpt, {}, 0, 0, 0};
    std::ranges::copy(outer ? t.outerCov : t.cov, state.cov);
    state.mass = fitted.mass, state.charge = fitted.charge, state.ok = t.flags & GPUTPC_TRACK_OK;
    result.push_back(state);
  }
  return result;
}

} // namespace gputpc

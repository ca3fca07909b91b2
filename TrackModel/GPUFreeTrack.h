// A track that is tied to no wedge.
#pragma once

#include "TrackModel/GPUMedium.h"

namespace gputpc::gpu {

// A track in a frame of any angle, in which it flies towards larger x.
template <class F>
struct FreeTrack {
  Track<F> track;
  Turn<F> fromLab;

  GPUdi() void turnRound()
  {
    reverse(track);
    fromLab = {-fromLab.cosine, -fromLab.sine};
  }
  GPUdi() Mask<F> turnBy(const Turn<F> turn, F bend, Mask<F> active)
  {
    fromLab = fromLab.then(turn);
    return rotate(track, turn, bend, active);
  }
  // Into its own frame, in which it flies along x.
  GPUdi() Mask<F> faceAhead(F bend, Mask<F> active) { return turnBy({cosineOf(track.snp), track.snp}, bend, active); }
  // From its own frame along a signed path, as seen along z. That takes it ahead by  sin(turn) / curvature.
  GPUdi() Mask<F> fly(F path, const Medium<F>& medium, Mask<F> active)
  {
    const F turn2 = square(medium.bend * track.qpt * path);
    return propagate(track, track.x + path * (1 - turn2 * (1.F / 6 - turn2 * (1.F / 120))), medium, active);
  }
};

} // namespace gputpc::gpu

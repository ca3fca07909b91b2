// Steps of a track through the chamber: into another wedge, on to a hit, to another collision time.
#pragma once

#include "Detector/GPUClusterErrors.h"
#include "TrackModel/GPUMedium.h"

namespace gputpc::gpu {

template <class F>
GPUdi() Mask<F> enterWedge(Param param, Track<F>& track, Int<F> wedge, const Medium<F>& medium, Mask<F> active)
{
  const Mask<F> changes = active && wedge != track.wedge;
  if (!any(changes)) {
    return active;
  }
  const Mask<F> turned = rotate(track, turnBetween<F>(param, track.wedge, wedge), medium.bend, changes);
  assignIf(turned, track.wedge, wedge);
  return turned || (active && !changes);
}

// A hit as a measurement on a track's plane.
template <class F>
struct Measurement {
  Point<F> point;
  Slopes<F> slopes; // the track's, against the row
};

// The hit lies `at` a place near the track's plane, and is carried to it along the track.
template <class F>
GPUdi() Measurement<F> measure(Param param, const Track<F>& track, const Hit<F>& hit, const RowSurface<F>& surface, const Vector<F>& at,
                               const HitUse<F>& use)
{
  const Slopes<F> inWedge = slopesOf(track), againstRow = surface.slopesAt(at.x, at.y, inWedge);
  Point<F> point = surface.onPlane(at.x, clusterPoint(param, hit, surface.row, at, againstRow, use), inWedge);
  point.y = fma(inWedge.y, track.x - at.x, point.y);
  point.z = fma(inWedge.z, track.x - at.x, point.z);
  return {point, againstRow};
}

// A track on a hit's plane, before it takes the hit in.
template <class F>
struct Arrival {
  Mask<F> reached;
  Measurement<F> measured;
};

template <class F>
GPUdi() Arrival<F> moveToHit(Param param, const Maps& maps, Track<F>& track, const UsedHit<F>& used, const Medium<F>& medium,
                             Mask<F> active)
{
  const RowSurface<F> surface{param, used.pads};
  const Position<F> position = positionOf(param, maps, used.hit, surface, track.time0);
  const Mask<F> reached = propagate(track, position.at.x, medium, enterWedge(param, track, position.wedge, medium, active));
  return {reached, measure(param, track, used.hit, surface, position.at, used.use)};
}

template <class F>
struct Filtered {
  Mask<F> taken;
  F chi2;
};

// Moves to a hit and takes it in.
template <class F>
GPUdi() Filtered<F> filterHit(Param param, const Maps& maps, Track<F>& track, const UsedHit<F>& used, const Medium<F>& medium,
                              Mask<F> active)
{
  const Arrival<F> arrival = moveToHit(param, maps, track, used, medium, active);
  const Residual<F> residual = residualOf(arrival.measured.point, positionOf(track));
  const F chi2 = residual.chi2();
  return {update(track, residual.weighted(robustWeight(param, chi2)), arrival.reached), chi2};
}

// Moves a track that ends at `hit` as that hit moves when the collision time changes.
GPUdi() void changeTime0(Param param, const Maps& maps, Track<float>& track, const Hit<float>& hit, int32_t time0)
{
  const Vector<float> before = positionOf(param, maps, hit, track.time0).inFrameOf(param, track.wedge);
  const Vector<float> after = positionOf(param, maps, hit, time0).inFrameOf(param, track.wedge);
  track.x += after.x - before.x;
  track.y += after.y - before.y;
  track.z += after.z - before.z;
  track.time0 = time0;
}

} // namespace gputpc::gpu

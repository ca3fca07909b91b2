// The steps of the Kalman filter on a helix: propagate, rotate, update.
// Each changes only the lanes in `active`, and returns those in which it succeeded.
#pragma once

#include "Definitions/GPUTrackRecords.h"

namespace gputpc::gpu {

constexpr float kMostSnp = 0.99F; // beyond it, planes of constant x describe a track badly

// Any linear map of the parameters is a sequence of these two. This one: parameter i gains `factor` times parameter j.
template <class F>
GPUdi() void shear(Covariance<F>& cov, int32_t i, int32_t j, F factor)
{
  cov(i, i) = fma(factor, cov(i, j), cov(i, i));
  GPUunroll() for (int32_t k = 0; k < kParameters; k++)
  {
    if (k != i) {
      cov(i, k) = fma(factor, cov(j, k), cov(i, k));
    }
  }
  cov(i, i) = fma(factor, cov(i, j), cov(i, i));
}

template <class F>
GPUdi() void scale(Covariance<F>& cov, int32_t i, F factor)
{
  GPUunroll() for (int32_t k = 0; k < kParameters; k++) { cov(i, k) *= k == i ? factor * factor : factor; }
}

template <class F>
GPUdi() void assignIf(Mask<F> mask, Track<F>& track, const Track<F>& next)
{
  assignIf(mask, track.x, next.x);
  assignIf(mask, track.y, next.y);
  assignIf(mask, track.z, next.z);
  assignIf(mask, track.snp, next.snp);
  assignIf(mask, track.tgl, next.tgl);
  assignIf(mask, track.qpt, next.qpt);
  GPUunroll() for (int32_t i = 0; i < 15; i++) { assignIf(mask, track.cov.values[i], next.cov.values[i]); }
  assignIf(mask, track.sector, next.sector);
  assignIf(mask, track.time0, next.time0);
}

// What field and gas do to a track, per cm of its path as seen along z. It changes slowly, so it serves for several rows.
template <class F>
struct Medium {
  F bend;       // curvature over q/pT
  F tilt;       // the part of the field across the track turns it out of the plane: d(dip angle) over q/pT
  F scattering; // variance of the azimuth
  F loss;       // relative loss of momentum
  F straggling; // its variance
};

// A track's direction on its plane.
template <class F>
struct Slopes {
  F y, z; // dy/dx, dz/dx
};

template <class F>
GPUdi() Slopes<F> slopesOf(const Track<F>& track)
{
  const F secant = 1 / cosineOf(track.snp);
  return {track.snp * secant, track.tgl * secant};
}

// Scattering, spread evenly along a signed `path` that has just ended, and the loss of energy there.
template <class F>
GPUdi() void crossGas(Track<F>& track, const Medium<F>& medium, F path, F csp, F secant)
{
  const F dip = fma(track.tgl, track.tgl, F(1));
  const F inAzimuth = medium.scattering * abs(path), inTgl = inAzimuth * dip;
  const F halfway = 0.5F * path, third = path * path * (1.F / 3);
  Covariance<F>& cov = track.cov;
  cov(kY, kY) = fma(inAzimuth * third, secant * secant, cov(kY, kY));
  cov(kY, kSnp) = fma(inAzimuth, halfway, cov(kY, kSnp));
  cov(kSnp, kSnp) = fma(inAzimuth, csp * csp, cov(kSnp, kSnp));
  cov(kZ, kZ) = fma(inTgl, third, cov(kZ, kZ));
  cov(kZ, kTgl) = fma(inTgl, halfway, cov(kZ, kTgl));
  cov(kTgl, kTgl) += inTgl;
  const F qptTgl = track.qpt * track.tgl; // a change of the dip at constant p changes pT
  cov(kTgl, kQpt) = fma(inAzimuth, qptTgl, cov(kTgl, kQpt));
  cov(kQpt, kQpt) += fma(inAzimuth * qptTgl, qptTgl / dip, medium.straggling * abs(path) * square(track.qpt));

  const F tilt = medium.tilt * path * track.qpt;
  track.qpt = fma(track.qpt, fma(tilt, track.tgl, medium.loss * path), track.qpt);
  track.tgl = fma(tilt, dip, track.tgl);
}

// Along the helix to the plane x. It fails where the track turns back before that.
template <class F>
GPUdi() Mask<F> propagate(Track<F>& track, F x, const Medium<F>& medium, Mask<F> active)
{
  Track<F> next = track;
  const F dx = x - track.x, curvature = medium.bend * track.qpt;
  next.x = x;
  next.snp = fma(curvature, dx, track.snp);
  const F csp = cosineOf(track.snp), nextCsp = cosineOf(next.snp);
  const F inverse = 1 / (csp * nextCsp * (csp + nextCsp)); // one division serves for all three
  const F chordSlope = (track.snp + next.snp) * csp * nextCsp * inverse;
  const F ahead = dx * fma(track.snp, chordSlope, csp); // the step along the old direction: sin(turn) / curvature
  const F turn2 = square(ahead * curvature);
  const F path = ahead * fma(turn2, fma(turn2, fma(turn2, F(0.06F), F(3.F / 40)), F(1.F / 6)), F(1));
  next.y = fma(chordSlope, dx, track.y);
  next.z = fma(track.tgl, path, track.z);

  const F secants = (csp + nextCsp) * inverse, yByQpt = medium.bend * dx * ahead * csp * inverse;
  shear(next.cov, kY, kSnp, ahead * secants);
  shear(next.cov, kY, kQpt, yByQpt);
  shear(next.cov, kZ, kSnp, track.tgl * dx * chordSlope * secants);
  shear(next.cov, kZ, kTgl, path);
  shear(next.cov, kZ, kQpt, track.tgl * yByQpt * fma(F(2), next.snp, track.snp) * (1.F / 3));
  shear(next.cov, kSnp, kQpt, medium.bend * dx);
  crossGas(next, medium, path, nextCsp, csp * secants);

  const Mask<F> done = active && abs(next.snp) < kMostSnp;
  assignIf(done, track, next);
  return done;
}

// Into a frame that is turned by an angle about z. It fails where the track would not run outward in that frame.
template <class F>
GPUdi() Mask<F> rotate(Track<F>& track, F cosine, F sine, F bend, Mask<F> active)
{
  Track<F> next = track;
  const F csp = cosineOf(track.snp), nextCsp = fma(csp, cosine, track.snp * sine);
  next.x = fma(track.x, cosine, track.y * sine);
  next.y = fma(track.y, cosine, -track.x * sine);
  next.snp = fma(track.snp, cosine, -csp * sine);

  // A track that is displaced in y has to slide along itself to reach the new plane.
  scale(next.cov, kSnp, nextCsp / csp);
  shear(next.cov, kSnp, kY, -bend * track.qpt * sine);
  shear(next.cov, kZ, kY, -track.tgl * sine / nextCsp);
  scale(next.cov, kY, csp / nextCsp);

  const Mask<F> done = active && nextCsp > 0 && abs(next.snp) < kMostSnp;
  assignIf(done, track, next);
  return done;
}

// A position on a plane of constant x, with its covariance.
template <class F>
struct Point {
  F y, z;
  F yy, yz, zz;
};

template <class F>
GPUdi() Point<F> positionOf(const Track<F>& track)
{
  return {track.y, track.z, track.cov(kY, kY), track.cov(kY, kZ), track.cov(kZ, kZ)};
}

// The difference of two independent points, with the inverse of its covariance.
template <class F>
struct Residual {
  F y, z;
  F yy, yz, zz;

  GPUdi() F chi2() const { return fma(y, fma(yy, y, yz * z), z * fma(yz, y, zz * z)); }
  GPUdi() Residual weighted(F weight) const { return {y, z, yy * weight, yz * weight, zz * weight}; }
};

template <class F>
GPUdi() Residual<F> residualOf(const Point<F>& measured, const Point<F>& expected)
{
  const F yy = measured.yy + expected.yy, yz = measured.yz + expected.yz, zz = measured.zz + expected.zz;
  const F inverse = 1 / fma(yy, zz, -yz * yz);
  return {measured.y - expected.y, measured.z - expected.z, zz * inverse, -yz * inverse, yy * inverse};
}

// Takes in a measurement, given as its residual against the track.
template <class F>
GPUdi() Mask<F> update(Track<F>& track, const Residual<F>& residual, Mask<F> active)
{
  Track<F> next = track;
  F change[kParameters];
  GPUunroll() for (int32_t i = 0; i < kParameters; i++)
  {
    const F gainY = fma(track.cov(i, kY), residual.yy, track.cov(i, kZ) * residual.yz);
    const F gainZ = fma(track.cov(i, kY), residual.yz, track.cov(i, kZ) * residual.zz);
    change[i] = fma(gainY, residual.y, gainZ * residual.z);
    GPUunroll() for (int32_t j = 0; j <= i; j++)
    {
      next.cov(i, j) = fma(-gainY, track.cov(j, kY), fma(-gainZ, track.cov(j, kZ), track.cov(i, j)));
    }
  }
  next.y += change[kY];
  next.z += change[kZ];
  next.snp += change[kSnp];
  next.tgl += change[kTgl];
  next.qpt += change[kQpt];

  const Mask<F> done = active && abs(next.snp) < kMostSnp;
  assignIf(done, track, next);
  return done;
}

// Rounding can spoil a covariance whose errors differ by many orders, and the chi2 then comes out negative or NaN.
template <class F>
GPUdi() Mask<F> isChi2(F chi2)
{
  return chi2 >= 0 && chi2 < 1e9F;
}

// All values are finite and all variances positive. A NaN fails every comparison.
template <class F>
GPUdi() Mask<F> isSound(const Track<F>& track)
{
  F sum = abs(track.x) + abs(track.y) + abs(track.z) + abs(track.tgl) + abs(track.qpt);
  GPUunroll() for (int32_t i = 0; i < 15; i++) { sum += abs(track.cov.values[i]); }
  Mask<F> sound = sum < 1e12F && abs(track.snp) < 1;
  GPUunroll() for (int32_t i = 0; i < kParameters; i++) { sound = sound && track.cov(i, i) > 0; }
  return sound;
}

} // namespace gputpc::gpu

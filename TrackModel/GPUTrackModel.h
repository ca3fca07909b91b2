// The steps of the Kalman filter on a helix: propagate, rotate, update. docs/algorithm.md derives them.
// Each changes only the lanes in `active`, and returns those in which it succeeded.
#pragma once

#include "Definitions/GPUTrackRecords.h"

namespace gputpc::gpu {

constexpr float kMostSnp = 0.99F; // beyond it, planes of constant x describe a track badly

// C <- J C J^T, for a Jacobian J that is the unit matrix but for one element: d(parameter i) / d(parameter j) = derivative.
// A sparse Jacobian is a product of a few of these, which costs far less than a full matrix.
template <class F>
GPUdi() void applyDerivative(Covariance<F>& cov, int32_t i, int32_t j, F derivative)
{
  cov(i, i) = fma(derivative, cov(i, j), cov(i, i));
  GPUunroll() for (int32_t k = 0; k < kParameters; k++)
  {
    if (k != i) {
      cov(i, k) = fma(derivative, cov(j, k), cov(i, k));
    }
  }
  cov(i, i) = fma(derivative, cov(i, j), cov(i, i));
}

// The same for an element on the diagonal.
template <class F>
GPUdi() void applyScale(Covariance<F>& cov, int32_t i, F factor)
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
  GPUunroll() for (int32_t i = 0; i < Covariance<F>::kValues; i++) { assignIf(mask, track.cov.values[i], next.cov.values[i]); }
  assignIf(mask, track.wedge, next.wedge);
  assignIf(mask, track.time0, next.time0);
}

// What field and gas do to a track, per cm of its path as seen along z. It changes slowly, so it serves for several rows.
template <class F>
struct Medium {
  F bend;       // curvature over q/pT
  F tilt;       // the part of the field across the track turns it out of the plane: d(lambda) over q/pT
  F scattering; // variance of the azimuth
  F loss;       // relative loss of momentum
  F straggling; // its variance
};

// 1 / cos^2(lambda), which is (p / pT)^2.
template <class F>
GPUdi() F secLambda2(F tgl)
{
  return fma(tgl, tgl, F(1));
}

template <class F>
GPUdi() Slopes<F> slopesOf(const Track<F>& track)
{
  const F secPhi = 1 / cosineOf(track.snp);
  return {track.snp * secPhi, track.tgl * secPhi};
}

// The process noise and the energy loss along a signed path s that has just ended. Kicks that are spread evenly along it,
// with a variance V of the angle in all, give  var(offset) = V s^2 / 3  and  cov(offset, angle) = V s / 2.
template <class F>
GPUdi() void crossGas(Track<F>& track, const Medium<F>& medium, F path, F csp, F secPhi)
{
  const F sec2 = secLambda2(track.tgl), halfway = 0.5F * path, third = path * path * (1.F / 3);
  const F varPhi = medium.scattering * abs(path), varTgl = varPhi * sec2;
  Covariance<F>& cov = track.cov;
  cov(kY, kY) = fma(varPhi * third, secPhi * secPhi, cov(kY, kY));
  cov(kY, kSnp) = fma(varPhi, halfway, cov(kY, kSnp));
  cov(kSnp, kSnp) = fma(varPhi, csp * csp, cov(kSnp, kSnp));
  cov(kZ, kZ) = fma(varTgl, third, cov(kZ, kZ));
  cov(kZ, kTgl) = fma(varTgl, halfway, cov(kZ, kTgl));
  cov(kTgl, kTgl) += varTgl;

  // A kick in lambda keeps p, and so changes pT:  d(qpt) = qpt tgl d(lambda).
  const F qptTgl = track.qpt * track.tgl, covTglQpt = varPhi * qptTgl;
  cov(kZ, kQpt) = fma(covTglQpt, halfway, cov(kZ, kQpt));
  cov(kTgl, kQpt) += covTglQpt;
  cov(kQpt, kQpt) += fma(covTglQpt, qptTgl / sec2, medium.straggling * abs(path) * square(track.qpt));

  const F dLambda = medium.tilt * path * track.qpt;
  track.qpt = fma(track.qpt, fma(dLambda, track.tgl, medium.loss * path), track.qpt);
  track.tgl = fma(dLambda, sec2, track.tgl);
}

// A thin layer: the variance of the scattering angle in a plane, and the relative gain in q/pT, which is negative on the way back.
GPUdi() void crossThinLayer(Track<float>& track, float angleVariance, float gain)
{
  const float sec2 = secLambda2(track.tgl), qptTgl = track.qpt * track.tgl;
  track.cov(kSnp, kSnp) += angleVariance * sec2 * (1 - square(track.snp));
  track.cov(kTgl, kTgl) += angleVariance * sec2 * sec2;
  track.cov(kTgl, kQpt) += angleVariance * sec2 * qptTgl;
  track.cov(kQpt, kQpt) += angleVariance * square(qptTgl);
  track.qpt *= 1 + gain;
}

// Along the helix to the plane x. It fails where the track turns back before that. With the curvature k, the sines and cosines
// s, c before and s', c' after the step, and the angle psi through which the track turns:
//   s' = s + k dx      y' = y + dx (s + s') / (c + c')      z' = z + tgl psi / k
template <class F>
GPUdi() Mask<F> propagate(Track<F>& track, F x, const Medium<F>& medium, Mask<F> active)
{
  Track<F> next = track;
  const F dx = x - track.x, curvature = medium.bend * track.qpt;
  next.x = x;
  next.snp = fma(curvature, dx, track.snp);
  const Mask<F> done = active && abs(next.snp) < kMostSnp;
  if (!any(done)) {
    return done;
  }
  const F csp = cosineOf(track.snp), nextCsp = cosineOf(next.snp);
  const F inverse = 1 / (csp * nextCsp * (csp + nextCsp)); // one division serves for all three
  const F secants = (csp + nextCsp) * inverse;             // 1 / (c c')
  const F chordSlope = (track.snp + next.snp) * csp * nextCsp * inverse;
  const F ahead = dx * fma(track.snp, chordSlope, csp); // the step along the old direction: sin(psi) / k
  const F sin2 = square(ahead * curvature);
  constexpr float kRestOfSeries = 0.06F; // of the arcsine: its next term, 15/336, with room for all later ones
  const F path = ahead * fma(sin2, fma(sin2, fma(sin2, F(kRestOfSeries), F(3.F / 40)), F(1.F / 6)), F(1));
  next.y = fma(chordSlope, dx, track.y);
  next.z = fma(track.tgl, path, track.z);

  // The derivatives of those three formulas. The one of z by q/pT is to first order in psi.
  const F yBySnp = ahead * secants;
  const F yByQpt = medium.bend * dx * ahead * csp * inverse;
  const F zBySnp = track.tgl * dx * chordSlope * secants;
  const F zByQpt = track.tgl * yByQpt * (2 * next.snp + track.snp) * (1.F / 3);
  applyDerivative(next.cov, kY, kSnp, yBySnp);
  applyDerivative(next.cov, kY, kQpt, yByQpt);
  applyDerivative(next.cov, kZ, kSnp, zBySnp);
  applyDerivative(next.cov, kZ, kTgl, path);
  applyDerivative(next.cov, kZ, kQpt, zByQpt);
  applyDerivative(next.cov, kSnp, kQpt, medium.bend * dx); // last, as the others refer to the old snp
  crossGas(next, medium, path, nextCsp, csp * secants);
  assignIf(done, track, next);
  return done;
}

// Into a frame that is turned about z. It fails where the track would not run outward in that frame.
template <class F>
GPUdi() Mask<F> rotate(Track<F>& track, const Turn<F>& turn, F bend, Mask<F> active)
{
  Track<F> next = track;
  const F csp = cosineOf(track.snp);
  const Vector<F> position = turn({track.x, track.y, 0}), direction = turn({csp, track.snp, 0});
  const F nextCsp = direction.x;
  next.x = position.x, next.y = position.y, next.snp = direction.y;

  // A track that is displaced in y has to slide along itself to reach the new plane.
  applyScale(next.cov, kSnp, nextCsp / csp);
  applyDerivative(next.cov, kSnp, kY, -bend * track.qpt * turn.sine);
  applyDerivative(next.cov, kZ, kY, -track.tgl * turn.sine / nextCsp);
  applyScale(next.cov, kY, csp / nextCsp);

  const Mask<F> done = active && nextCsp > 0 && abs(next.snp) < kMostSnp;
  assignIf(done, track, next);
  return done;
}

// The same helix, flown the other way and seen from the opposite frame.
template <class F>
GPUdi() void reverse(Track<F>& track)
{
  track.x = -track.x, track.y = -track.y, track.tgl = -track.tgl, track.qpt = -track.qpt;
  applyScale(track.cov, kY, F(-1)), applyScale(track.cov, kTgl, F(-1)), applyScale(track.cov, kQpt, F(-1));
}

template <class F>
GPUdi() Point<F> positionOf(const Track<F>& track)
{
  return {track.y, track.z, track.cov(kY, kY), track.cov(kY, kZ), track.cov(kZ, kZ)};
}

// The difference r of two independent points, with the inverse W of its covariance.
template <class F>
struct Residual {
  F y, z;
  F yy, yz, zz;

  // r^T W r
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

// Takes in a measurement, given as its residual against the track. H picks y and z from the state p:
//   K = C H^T W      p' = p + K r      C' = C - K H C
template <class F>
GPUdi() Mask<F> update(Track<F>& track, const Residual<F>& residual, Mask<F> active)
{
  F gainY[kParameters], gainZ[kParameters], change[kParameters];
  GPUunroll() for (int32_t i = 0; i < kParameters; i++)
  {
    gainY[i] = fma(track.cov(i, kY), residual.yy, track.cov(i, kZ) * residual.yz);
    gainZ[i] = fma(track.cov(i, kY), residual.yz, track.cov(i, kZ) * residual.zz);
    change[i] = fma(gainY[i], residual.y, gainZ[i] * residual.z);
  }
  const Mask<F> done = active && abs(track.snp + change[kSnp]) < kMostSnp;
  if (!any(done)) {
    return done;
  }

  Track<F> next = track;
  GPUunroll() for (int32_t i = 0; i < kParameters; i++)
  {
    GPUunroll() for (int32_t j = 0; j <= i; j++)
    {
      next.cov(i, j) = fma(-gainY[i], track.cov(j, kY), fma(-gainZ[i], track.cov(j, kZ), track.cov(i, j)));
    }
  }
  next.y += change[kY];
  next.z += change[kZ];
  next.snp += change[kSnp];
  next.tgl += change[kTgl];
  next.qpt += change[kQpt];
  assignIf(done, track, next);
  return done;
}

constexpr float kNoChi2 = 1e9F; // stands for a comparison that failed

// Rounding can spoil a covariance whose errors differ by many orders, and the chi2 then comes out negative or NaN.
template <class F>
GPUdi() Mask<F> isChi2(F chi2)
{
  return chi2 >= 0 && chi2 < kNoChi2;
}

// d^T C^-1 d, by Gauss's elimination of one parameter after the other. It is kNoChi2 or more unless C is positive definite.
template <class F>
GPUdi() F chi2Of(F* difference, Covariance<F> cov)
{
  F chi2 = 0;
  GPUunroll() for (int32_t i = 0; i < kParameters; i++)
  {
    const F inverse = 1 / cov(i, i);
    chi2 += select(cov(i, i) > 0, square(difference[i]) * inverse, F(kNoChi2));
    GPUunroll() for (int32_t j = i + 1; j < kParameters; j++)
    {
      const F factor = -cov(i, j) * inverse;
      difference[j] = fma(factor, difference[i], difference[j]);
      applyDerivative(cov, j, i, factor);
    }
  }
  return chi2;
}

// The chi2 of the difference of two independent tracks on one plane, with further errors in position and in angle.
template <class F>
GPUdi() F chi2Between(const Track<F>& a, const Track<F>& b, float errorY, float errorZ, float errorAngle)
{
  F difference[kParameters] = {a.y - b.y, a.z - b.z, a.snp - b.snp, a.tgl - b.tgl, a.qpt - b.qpt};
  Covariance<F> cov;
  GPUunroll() for (int32_t i = 0; i < Covariance<float>::kValues; i++) { cov.values[i] = a.cov.values[i] + b.cov.values[i]; }
  cov(kY, kY) += square(errorY), cov(kZ, kZ) += square(errorZ);
  cov(kSnp, kSnp) += square(errorAngle), cov(kTgl, kTgl) += square(errorAngle);
  return chi2Of<F>(difference, cov);
}

// All values are finite and all variances positive. A NaN fails every comparison.
template <class F>
GPUdi() Mask<F> isSound(const Track<F>& track)
{
  constexpr float kFinite = 1e12F;
  F sum = abs(track.x) + abs(track.y) + abs(track.z) + abs(track.tgl) + abs(track.qpt);
  GPUunroll() for (int32_t i = 0; i < Covariance<F>::kValues; i++) { sum += abs(track.cov.values[i]); }
  Mask<F> sound = sum < kFinite && abs(track.snp) < 1;
  GPUunroll() for (int32_t i = 0; i < kParameters; i++) { sound = sound && track.cov(i, i) > 0; }
  return sound;
}

template <class F>
GPUdi() Mask<F> isPositiveDefinite(const Covariance<F>& cov)
{
  F none[kParameters] = {0, 0, 0, 0, 0};
  return isChi2(chi2Of<F>(none, cov));
}

// Where two parameters are nearly fully correlated, rounding can leave a covariance that is not positive definite, or only just.
// Its variances then grow a little. Returns the lanes that hold a sound track with a margin against further rounding.
template <class F>
GPUdi() Mask<F> makePositiveDefinite(Track<F>& track, Mask<F> active)
{
  constexpr float kMargin = 1e-4F, kMostGrowth = 0.2F;
  Mask<F> spoilt = active;
  for (float growth = 4 * kMargin; any(spoilt) && growth < kMostGrowth; growth *= 4) {
    Covariance<F> narrower = track.cov;
    GPUunroll() for (int32_t i = 0; i < kParameters; i++) { narrower(i, i) *= 1 - kMargin; }
    spoilt = spoilt && !isPositiveDefinite(narrower);
    GPUunroll() for (int32_t i = 0; i < kParameters; i++) { track.cov(i, i) *= select(spoilt, F(1 + growth), F(1)); }
  }
  return active && !spoilt && isSound(track);
}

} // namespace gputpc::gpu

// Frozen. Tells where a track's next cluster lies: a small Kalman filter in integers, which knows neither the field nor the tracker.
//
// Across the rows the track is a circle, and along the drift a line over the path s:
//
//   sine' = sine + curvature dx,     ds = dx / mean cosine,     y' = y + mean sine ds,     z' = z + dip ds
//
// Variances count in that of one cluster. Their constants only shape the gains: the file's own tables tell the residuals' sizes.
#pragma once

#include "Compression/GPUArchiveRecords.h"

namespace gputpc::gpu::archive {

class TrackPredictor {
 public:
  GPUdi() void start(Fixed x, Fixed y)
  {
    mY = y, mSine = (y * x.inverse()).within(Fixed::ratio(1, 2));
    mCurvature = mZ = mDip = {0};
    loosen(Fixed::ratio(16));
  }

  GPUdi() Fixed y() const { return mY; }
  GPUdi() Fixed z() const { return mZ; } // from the last cluster
  GPUdi() Fixed sine() const { return mSine; }
  GPUdi() Fixed dip() const { return mDip; }
  GPUdi() Fixed slope() const { return mSine * cosineOf(mSine).inverse(); }
  GPUdi() Fixed sineAfter(Fixed dx) const { return (mSine + mCurvature * dx).within(Fixed::ratio(15, 16)); }
  // Of a cluster's residuals. An inclined track's clusters scatter more along the row.
  GPUdi() Fixed varianceY() const { return mYY + Fixed::ratio(1) + slope() * slope().halved(); }
  GPUdi() Fixed varianceZ() const { return mZZ + Fixed::ratio(1); }

  GPUdi() void advance(Fixed dx)
  {
    const Fixed sine = sineAfter(dx), cosine = (cosineOf(mSine) + cosineOf(sine)).halved(), secant = cosine.inverse(), ds = dx * secant;
    mY += (mSine + sine).halved() * ds, mZ += mDip * ds, mSine = sine;

    // C' = J C J^T + Q, where dy/dsine = a, dy/dcurvature = b and dsine/dcurvature = dx. Scattering grows with the curvature.
    const Fixed a = ds * secant * secant, b = (a * dx).halved();
    const Fixed yy = mYY + a * mYS + b * mYC, ys = mYS + a * mSS + b * mSC, yc = mYC + a * mSC + b * mCC, sc = mSC + dx * mCC;
    const Fixed bending = mCurvature * mCurvature * ds.size(), scattering = bending * 85 + ds.size() * Fixed::ratio(1, 100);
    mSS += dx * (mSC + sc) + scattering * cosine * cosine;
    mYY = yy + a * ys + b * yc, mYS = ys + dx * yc, mYC = yc, mSC = sc, mCC += bending * 246;
    mZZ += ds * (mZD * 2 + ds * mDD), mZD += ds * mDD, mDD += scattering * (Fixed::ratio(1, 4) + mDip * mDip);
    constexpr int32_t kLoosest = 1024;
    if (static_cast<uint32_t>(mYY.raw | mZZ.raw) >= kLoosest * 65536U) {
      loosen(Fixed::ratio(kLoosest));
    }
  }

  // Where the track has turned round between two clusters, and now goes the way `direction` through the rows.
  GPUdi() void turn(Fixed dx, int32_t direction)
  {
    const Fixed sine = sineAfter(dx);
    const Fixed chord = (cosineOf(mSine) + cosineOf(sine)) * Fixed{max(mCurvature.size().raw, Fixed::ratio(1, 6).raw)}.inverse();
    mY += chord * (mSine.raw > 0 ? -direction : direction), mZ += mDip * chord * -direction;
    mSine = -sine, mCurvature = -mCurvature, mDip = -mDip;
    loosen(Fixed::ratio(256));
  }

  // The second cluster gives the direction. `dx` and `dy` lead to it from the first.
  GPUdi() void aim(Fixed dx, Fixed dy, Fixed y, Fixed dz)
  {
    const Fixed perPath = lengthOf(dx, dy).inverse().within(Fixed::ratio(64)) * (dx.raw < 0 ? -1 : 1);
    mY = y, mSine = (dy * perPath).within(Fixed::ratio(15, 16)), mZ = {0}, mDip = (dz * perPath).within(Fixed::ratio(kSteepest));
    const Fixed cosine = cosineOf(mSine);
    mYY = mZZ = Fixed::ratio(1), mYS = cosine * cosine * perPath, mSS = mYS * perPath * 2, mYC = {0}, mSC = (mCC * dx).halved();
    mZD = perPath, mDD = perPath * perPath * 2;
  }

  // x += K r and C -= K H C, with the gain K = C H^T / variance.
  GPUdi() void update(Fixed y, Fixed dz)
  {
    const Fixed perY = varianceY().inverse(), gainY = mYY * perY, gainS = mYS * perY, gainC = mYC * perY, missY = y - mY;
    mY += gainY * missY;
    mSine = (mSine + gainS * missY).within(Fixed::ratio(15, 16)), mCurvature = (mCurvature + gainC * missY).within(Fixed::ratio(4));
    mCC -= gainC * mYC, mSC -= gainC * mYS, mSS -= gainS * mYS, mYC -= gainC * mYY, mYS -= gainS * mYY, mYY -= gainY * mYY;

    const Fixed perZ = varianceZ().inverse(), gainZ = mZZ * perZ, gainD = mZD * perZ, missZ = dz - mZ;
    mZ = gainZ * missZ - missZ, mDip = (mDip + gainD * missZ).within(Fixed::ratio(kSteepest));
    mDD -= gainD * mZD, mZD -= gainD * mZZ, mZZ -= gainZ * mZZ;
  }

  // For a further cluster of the same row, which tells nothing new.
  GPUdi() void skip(Fixed dz) { mZ -= dz; }

 private:
  static constexpr int32_t kCurvatureAtStart = 1750, kSteepest = 32;

  GPUdi() void loosen(Fixed ofPlace)
  {
    mYY = mZZ = ofPlace, mSS = mDD = Fixed::ratio(1024), mCC = Fixed::ratio(kCurvatureAtStart);
    mYS = mYC = mSC = mZD = {0};
  }

  Fixed mY{}, mSine{}, mCurvature{}, mZ{}, mDip{};
  Fixed mYY{}, mYS{}, mSS{}, mYC{}, mSC{}, mCC{}, mZZ{}, mZD{}, mDD{}; // their covariance
};

} // namespace gputpc::gpu::archive

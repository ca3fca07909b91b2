// The field and the gas, as a track feels them.
#pragma once

#include "Detector/GPUGeometry.h"
#include "TrackModel/GPUTrackModel.h"

namespace gputpc::gpu {

// How many rows one Medium serves for.
constexpr int32_t kRowsPerMedium = 4;

// One component of the field at a point of the lab frame.
template <class F>
GPUdi() F fieldAt(Param param, int32_t component, F x, F y, F z)
{
  GPUconstantref() const float* c = param.field[component];
  const F byX = fma(F(c[4]), x, fma(F(c[5]), y, fma(F(c[6]), z, F(c[1]))));
  const F byY = fma(F(c[7]), y, fma(F(c[8]), z, F(c[2])));
  return fma(byX, x, fma(byY, y, fma(fma(F(c[9]), z, F(c[3])), z, F(c[0]))));
}

// Bethe's formula in GeV/cm, restricted to the energy that stays on the track.
template <class F>
GPUdi() F energyLoss(Param param, F betaGamma2)
{
  constexpr float kTwoElectronMasses = 1.022e6F, kExcitation = 130, kMostTransfer = 1e5F; // eV
  constexpr float kPlateau = 1e4F;                                                        // where the density effect ends the rise
  const F transfer = min(kTwoElectronMasses * betaGamma2, F(kMostTransfer));
  const F logarithm = log(min(betaGamma2, F(kPlateau)) * transfer * (kTwoElectronMasses / (kExcitation * kExcitation)));
  return param.lossPerCm * fma(1 + 1 / betaGamma2, logarithm, F(-1));
}

// The relative loss of momentum per cm of path, for the fit's mass.
template <class F>
GPUdi() F momentumLoss(Param param, F p2)
{
  const float mass2 = square(param.settings.mass);
  const F inverse = 1 / p2, betaGamma2 = max(p2 * (1 / mass2), F(square(param.settings.minBetaGamma)));
  return min(energyLoss(param, betaGamma2) * sqrt(inverse * fma(inverse, F(mass2), F(1))), F(param.settings.maxLossPerCm));
}

// The scattering is that of a particle of `mass`. A heavy one leaves room for slow protons while hits are collected.
template <class F>
GPUdi() Medium<F> mediumAt(Param param, const Track<F>& track, float mass)
{
  const Sector<F> sector = sectorAt(param, track.sector);
  const F cosine = sector.cosAlpha, sine = sector.sinAlpha, csp = cosineOf(track.snp);
  const F x = fma(track.x, cosine, -track.y * sine), y = fma(track.x, sine, track.y * cosine);
  const F z = clamp(track.z, -param.halfLength, param.halfLength);
  const F towardX = fma(csp, cosine, -track.snp * sine), towardY = fma(csp, sine, track.snp * cosine);
  const F bx = fieldAt(param, 0, x, y, z), by = fieldAt(param, 1, x, y, z), bz = fieldAt(param, 2, x, y, z);

  const F dip = fma(track.tgl, track.tgl, F(1)), stretch = sqrt(dip); // p over pT
  const F p2 = param.measuresMomentum ? dip / max(square(track.qpt), F(1e-6F)) : F(square(param.settings.momentumWithoutField));
  const F inverseP2 = 1 / p2;
  const F inverseBeta2 = 1 + min(inverseP2 * square(mass), F(1 / square(param.settings.minBetaGamma)));

  Medium<F> medium;
  medium.bend = kCurvaturePerKilogauss * fma(-track.tgl, fma(bx, towardX, by * towardY), bz);
  medium.tilt = kCurvaturePerKilogauss * fma(bx, towardY, -by * towardX);
  medium.scattering = param.scatteringPerCm * stretch * dip * inverseBeta2 * inverseP2;
  medium.loss = stretch * momentumLoss(param, p2);
  medium.straggling = square(medium.loss) * param.settings.stragglingLength;
  return medium;
}

// The nominal field and no gas.
template <class F>
GPUdi() Medium<F> vacuum(Param param)
{
  return {kCurvaturePerKilogauss * param.bz, 0, 0, 0, 0};
}

} // namespace gputpc::gpu

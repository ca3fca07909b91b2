// What the gas takes from a particle.
#pragma once

#include "Detector/GPUParam.h"

namespace gputpc::gpu {

// Bethe's formula in GeV/cm, restricted to the energy that stays on the track:
//   dE/dx = K (Z/A) rho [ ln(2 m_e (beta gamma)^2 T_max / I^2) / beta^2 - 1 ]
template <class F>
GPUdi() F energyLoss(Param param, F betaGamma2)
{
  constexpr float kTwoElectronMasses = 1.022e6F; // eV
  constexpr float kMostTransfer = 1e5F;          // eV; a faster electron leaves a track of its own
  constexpr float kPlateau = 1e4F;               // the (beta gamma)^2 at which the density effect ends the rise in a gas
  const F transfer = min(kTwoElectronMasses * betaGamma2, F(kMostTransfer));
  const F logarithm = log(min(betaGamma2, F(kPlateau)) * transfer * (kTwoElectronMasses / square(param.detector.gas.excitationEnergy)));
  return param.detector.gas.lossPerCm * ((1 + 1 / betaGamma2) * logarithm - 1);
}

// The relative loss of momentum per cm of path, for the fit's mass:  dp/p = dE E / p^2.
template <class F>
GPUdi() F momentumLoss(Param param, F p2)
{
  const float mass2 = square(param.settings.mass);
  const F inverse = 1 / p2, betaGamma2 = max(p2 * (1 / mass2), F(square(param.settings.minBetaGamma)));
  return min(energyLoss(param, betaGamma2) * sqrt(inverse * (1 + inverse * mass2)), F(param.settings.maxLossPerCm));
}

// The variance of the scattering angle in a plane, per cm of path:  (12.5 MeV / (beta p))^2 / X0.
template <class F>
GPUdi() F scatteringAngle2(Param param, F p2, float mass)
{
  const F inverseP2 = 1 / p2, inverseBeta2 = 1 + min(inverseP2 * square(mass), F(1 / square(param.settings.minBetaGamma)));
  return param.detector.gas.scatteringPerCm * inverseBeta2 * inverseP2;
}

} // namespace gputpc::gpu

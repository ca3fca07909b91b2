// What the gas and the walls take from a particle. Its momentum is given per charge, as a track measures it.
#pragma once

#include "Detector/GPUParam.h"

namespace gputpc::gpu {

constexpr float kPionMass = 0.13957F;
constexpr float kLeastIonising = 13; // the (beta gamma)^2 at which a particle loses least

// Both masses are per charge.
template <class F>
struct Particle {
  F mass, charge;
  F scatteringMass;
};

template <class F>
GPUdi() Particle<F> particleOf(F mass, F charge)
{
  return {mass / charge, charge, mass / charge};
}

// Of a track whose identity is not known.
GPUdi() float assumedMass(Param param) { return param.settings.mass.at(kPionMass); }
GPUdi() Particle<float> assumedParticle(Param param) { return {assumedMass(param), 1, assumedMass(param)}; }
// While hits are collected, more scattering leaves room for slow protons.
GPUdi() Particle<float> followedParticle(Param param) { return {assumedMass(param), 1, param.settings.followMass}; }

// Bethe's formula, restricted to the energy that stays on the track, is  dE/dx = K (Z/A) rho q^2  times this:
//   ln(2 m_e (beta gamma)^2 T_max / I^2) / beta^2 - 1
template <class F>
GPUdi() F betheTerm(F betaGamma2, float excitationEnergy)
{
  constexpr float kTwoElectronMasses = 1.022e6F; // eV
  constexpr float kMostTransfer = 1e5F;          // eV; a faster electron leaves a track of its own
  constexpr float kPlateau = 1e4F;               // the (beta gamma)^2 at which the density effect ends the rise in a gas
  const F transfer = min(kTwoElectronMasses * betaGamma2, F(kMostTransfer));
  const F logarithm = log(min(betaGamma2, F(kPlateau)) * transfer * (kTwoElectronMasses / square(excitationEnergy)));
  return (1 + 1 / betaGamma2) * logarithm - 1;
}

template <class F, class P>
GPUdi() F betaGamma2Of(Param param, F p2, const Particle<P>& particle)
{
  return max(p2 * (1 / square(particle.mass)), F(square(param.settings.minBetaGamma)));
}

// The relative loss of momentum for a loss of energy `perCharge2` times the squared charge:  dp/p = dE E / p^2.
template <class F, class P>
GPUdi() F relativeLoss(F perCharge2, F p2, const Particle<P>& particle)
{
  const F inverse = 1 / p2;
  return perCharge2 * sqrt(inverse * (1 + inverse * square(particle.mass))) * particle.charge;
}

// Relative, per cm of path in the gas.
template <class F, class P>
GPUdi() F momentumLoss(Param param, F p2, const Particle<P>& particle)
{
  const F energy = param.detector.gas.lossPerCm * betheTerm(betaGamma2Of(param, p2, particle), param.detector.gas.excitationEnergy);
  return min(relativeLoss(energy, p2, particle), F(param.settings.maxLossPerCm));
}

// The variance of the scattering angle in a plane is  (12.5 MeV / (beta p))^2  per radiation length. `strength` has all but beta p.
template <class F, class P>
GPUdi() F scatteringAngle2(Param param, float strength, F p2, const Particle<P>& particle)
{
  const F inverseP2 = 1 / p2;
  const F inverseBeta2 = 1 + min(inverseP2 * square(particle.scatteringMass), F(1 / square(param.settings.minBetaGamma)));
  return strength * inverseBeta2 * inverseP2;
}

} // namespace gputpc::gpu

#include "Standalone/Simulation/Generator.h"

namespace gputpc::simulation {

namespace {

constexpr double kEtaRange = 1.8;

Vector momentumOf(double pt, double phi, double eta) { return Vector{std::cos(phi), std::sin(phi), std::sinh(eta)} * pt; }

// Each method adds the particles from one source.
class Collision {
 public:
  Collision(const Chamber& chamber, Vector vertex, Random& random, std::vector<Particle>& particles)
      : mChamber(chamber), mVertex(vertex), mRandom(random), mParticles(particles)
  {
  }

  void addPrimary()
  {
    const double species = mRandom.uniform();
    double mass = kProton, pt = 0;
    if (species < 0.82) {
      mass = kPion;
      pt = mRandom.gamma(2, 0.52);
    } else if (species < 0.95) {
      mass = kKaon;
      pt = mRandom.gamma(3, 0.9);
    } else {
      pt = mRandom.gamma(4, 1.35);
    }
    const Vector momentum = anyDirection(mRandom.chance(0.03) ? mRandom.logUniform(2, 30) : pt);
    mParticles.push_back({mVertex, momentum, mass, mRandom.sign(), true});
  }

  void addNeutralDecay()
  {
    struct Neutral {
      double mass, cTau, meanPt, firstDaughter;
    };
    constexpr Neutral kK0Short{0.497611, 2.68, 0.9, kPion}, kLambda{1.115683, 7.89, 1.5, kProton};
    const Neutral mother = mRandom.chance(0.65) ? kK0Short : kLambda;
    const Vector momentum = anyDirection(mRandom.gamma(3, mother.meanPt));
    const Vector position = mVertex + momentum * (mother.cTau / mother.mass * mRandom.exponential());
    const Vector first = decayDaughter(momentum, mother.mass, mother.firstDaughter, kPion, mRandom);
    const int charge = mRandom.sign();
    mParticles.push_back({position, first, mother.firstDaughter, charge, false});
    mParticles.push_back({position, momentum - first, kPion, -charge, false});
  }

  void addConversion()
  {
    const Vector photon = anyDirection(0.01 + mRandom.gamma(1, 0.25));
    const double radius = mRandom.chance(0.05) ? mRandom.uniform(mChamber.innerWall, mChamber.outerWall) : innerMaterialRadius();
    const double share = mRandom.uniform(0.03, 0.97);
    mParticles.push_back({atRadius(photon, radius), photon * share, kElectron, 1, false});
    mParticles.push_back({atRadius(photon, radius), photon * (1 - share), kElectron, -1, false});
  }

  // Out of the inner material or the outer wall.
  void addKnockedOutHadron()
  {
    const Vector projectile = anyDirection(1);
    const bool outer = mRandom.chance(0.4);
    const bool proton = mRandom.chance(0.4);
    const double momentum = mRandom.gamma(3, proton ? 0.45 : 0.25);
    const Vector direction = (mRandom.direction() + projectile.unit() * (outer ? 0 : 0.8)).unit();
    const Vector position = atRadius(projectile, outer ? mChamber.outerWall - 0.1 : innerMaterialRadius());
    mParticles.push_back({position, direction * momentum, proton ? kProton : kPion, proton ? 1 : mRandom.sign(), false});
  }

  // A delta or Compton electron, which spirals along the field.
  void addSoftElectron()
  {
    const double radius = mRandom.logUniform(mChamber.innerWall, mChamber.outerWall);
    const double phi = mRandom.uniform(0, 2 * kPi);
    const Vector position{radius * std::cos(phi), radius * std::sin(phi), mRandom.uniform(-1, 1) * mChamber.halfLength};
    const double momentum = mRandom.logUniform(0.0005, 0.05);
    mParticles.push_back({position, mRandom.direction() * momentum, kElectron, -1, false});
  }

  // A dozen hadrons, the harder the nearer to their common axis.
  void addJet()
  {
    constexpr int kHadrons = 12, kPions = 10;
    const double phi = mRandom.uniform(0, 2 * kPi);
    const Vector axis = momentumOf(1, phi, mRandom.uniform(-0.8, 0.8));
    for (int hadron = 0; hadron < kHadrons; hadron++) {
      const Vector along = axis * mRandom.logUniform(0.8, 40);
      const double kick = mRandom.gamma(2, 0.45);
      const Vector momentum = along + mRandom.direction() * kick;
      mParticles.push_back({mVertex, momentum, hadron < kPions ? kPion : kKaon, mRandom.sign(), true});
    }
  }

 private:
  Vector anyDirection(double pt)
  {
    const double phi = mRandom.uniform(0, 2 * kPi);
    return momentumOf(pt, phi, mRandom.uniform(-kEtaRange, kEtaRange));
  }
  Vector atRadius(Vector direction, double radius) const { return mVertex + direction * (radius / direction.perp()); }
  double innerMaterialRadius()
  {
    return mChamber.innerWall * (mRandom.chance(0.5) ? mRandom.uniform(0.03, 0.55) : mRandom.uniform(0.78, 0.99));
  }

  const Chamber& mChamber;
  Vector mVertex;
  Random& mRandom;
  std::vector<Particle>& mParticles;
};

} // namespace

Particle primary(double pt, double phi, double eta, int charge, double mass, Vector vertex)
{
  return {vertex, momentumOf(pt, phi, eta), mass, charge, true};
}

std::vector<Particle> collide(const Chamber& chamber, const Beam& beam, double dNdEta, int jets, Random& random)
{
  Vector vertex = beam.centre;
  vertex.x += beam.spread.x * random.normal();
  vertex.y += beam.spread.y * random.normal();
  vertex.z += beam.spread.z * random.normal();

  std::vector<Particle> particles;
  Collision collision(chamber, vertex, random, particles);
  const double primaries = 2 * kEtaRange * dNdEta;
  const auto repeat = [&](double perPrimary, void (Collision::*add)()) {
    for (int left = random.poisson(perPrimary * primaries); left > 0; left--) {
      (collision.*add)();
    }
  };
  repeat(1, &Collision::addPrimary);
  repeat(0.07, &Collision::addNeutralDecay);
  repeat(0.13, &Collision::addConversion);
  repeat(0.7, &Collision::addKnockedOutHadron);
  repeat(0.75, &Collision::addSoftElectron);
  for (int jet = 0; jet < jets; jet++) {
    collision.addJet();
  }
  return particles;
}

Particle cosmicMuon(const Chamber& chamber, Random& random)
{
  Vector down{0.4 * random.normal(), -1, 0};
  down.z = 0.4 * random.normal();
  down = down.unit();
  Vector position{random.uniform(-0.9, 0.9) * chamber.outerWall, 0, 0};
  position.z = random.uniform(-0.9, 0.9) * chamber.halfLength;
  while (position.perp() < chamber.outerWall - 1 && std::abs(position.z) < chamber.halfLength - 1) {
    position = position - down * 0.5;
  }
  const double momentum = random.logUniform(1, 100);
  return {position, down * momentum, kMuon, random.sign(), false};
}

Vector decayDaughter(Vector momentum, double mass, double firstMass, double secondMass, Random& random)
{
  const double restEnergy = (mass * mass + firstMass * firstMass - secondMass * secondMass) / (2 * mass);
  const Vector restMomentum = random.direction() * std::sqrt(restEnergy * restEnergy - firstMass * firstMass);
  const double energy = std::hypot(momentum.norm(), mass);
  return restMomentum + momentum * ((restMomentum.dot(momentum) / (energy + mass) + restEnergy) / mass);
}

} // namespace gputpc::simulation

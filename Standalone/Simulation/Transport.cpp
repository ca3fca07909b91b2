#include "Standalone/Simulation/Transport.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace gputpc::simulation {

namespace {

constexpr double kCurvaturePerField = 2.99792458e-4; // 1/cm, at 1 kG and 1 GeV/c
constexpr double kLongestPath = 1500;                // cm
constexpr double kLargestSideShift = 3;              // cm; a generous bound on the azimuthal distortion of strength 1

float narrow(double value) { return static_cast<float>(value); }

// Mean energy loss in GeV per g/cm2 (Bethe, restricted to what stays on the track).
double stoppingPower(const Chamber& gas, double momentum, double mass)
{
  const double betaGamma2 = std::max(momentum * momentum / (mass * mass), 1e-3);
  const double beta2 = betaGamma2 / (1 + betaGamma2);
  const double logarithm =
      std::log(1.022e6 * std::min(betaGamma2, 1e4) * std::min(1.022e6 * betaGamma2, 1e5) / (gas.excitationEnergy * gas.excitationEnergy));
  return 0.1535e-3 * gas.zOverA / beta2 * (logarithm - beta2);
}

double cTau(double mass)
{
  if (mass == kPion) {
    return 780.4;
  }
  return mass == kKaon ? 371.1 : 1e30;
}

// One particle on its way.
class Flight {
 public:
  Flight(const Chamber& chamber, const TransportOptions& options, const Particle& particle, Random& random, Trails& trails)
      : mChamber(chamber),
        mOptions(options),
        mAtBirth(particle),
        mParticle(particle),
        mLeastStoppingPower(stoppingPower(chamber, 3.6, 1)),
        mRandom(random),
        mTrails(trails)
  {
  }

  // Until it leaves, stops or decays. Returns the decay's muon.
  std::optional<Particle> run()
  {
    const double decayPath = cTau(mParticle.mass) * mParticle.momentum.norm() / mParticle.mass * mRandom.exponential();
    double path = 0;
    while (path < kLongestPath && isInside() && !hasStopped()) {
      if (path > decayPath && mOptions.processes.decays) {
        const Vector momentum = decayDaughter(mParticle.momentum, mParticle.mass, kMuon, 0, mRandom);
        return Particle{mParticle.position, momentum, kMuon, mParticle.charge, false};
      }
      path += step();
    }
    return std::nullopt;
  }

 private:
  struct Turn {
    int sector = -1;
    double cosAlpha = 0, sinAlpha = 0;
  };
  struct StepEnd {
    int sector = -1;
    Vector end; // as that sector reads it
  };

  bool isInside() const { return mParticle.position.perp() < mChamber.outerWall && std::abs(mParticle.position.z) < mChamber.halfLength; }
  bool isInGas() const { return mParticle.position.perp() > mChamber.innerWall; }
  bool hasStopped() const { return mParticle.momentum.norm() < std::max(0.03 * mParticle.mass, 2e-4); }

  // A Boris rotation, then the matter. Returns the step's length.
  double step()
  {
    const bool wasInGas = isInGas();
    const double momentum = mParticle.momentum.norm();
    const Vector before = mParticle.momentum * (1 / momentum);
    const Vector turn = mChamber.fieldAt(mParticle.position + before * 0.5) * (-kCurvaturePerField * mParticle.charge / momentum);
    const double length = std::min({(wasInGas ? 1 : 3) * mChamber.stepInGas, 0.3 / (turn.norm() + 1e-9), wayThroughNextLayer(before)});
    const Vector halfTurn = turn * (length / 2);
    const Vector after = before + halfTurn.cross(before + halfTurn.cross(before)) * (2 / (1 + halfTurn.dot(halfTurn)));
    const Vector nextPosition = mParticle.position + (before + after) * (length / 2);
    if (wasInGas) {
      deposit(beforePadPlane(nextPosition), after * momentum);
    } else {
      mLastStep = {};
    }
    const Vector lastPosition = std::exchange(mParticle.position, nextPosition);
    mParticle.momentum = after * momentum;
    if (mOptions.processes.matter) {
      const bool wall = mChamber.material.empty() && wasInGas != isInGas();
      crossMatter(wall ? Chamber::kWallRadiationLengths : length / mChamber.radiationLength,
                  wall ? Chamber::kWallGrams : length * mChamber.density);
      crossLayersSince(lastPosition);
    }
    return length;
  }

  // A step ends just behind a layer, so that the particle scatters at the layer's radius. The way is taken to be straight.
  double wayThroughNextLayer(Vector direction) const
  {
    constexpr double kBehind = 0.01; // cm
    const Vector at = mParticle.position;
    const double speed2 = direction.x * direction.x + direction.y * direction.y, outward = direction.x * at.x + direction.y * at.y;
    double nearest = kLongestPath;
    for (const MaterialLayer& layer : mChamber.material) {
      const double discriminant = outward * outward + speed2 * (std::pow(layer.radius, 2) - at.x * at.x - at.y * at.y);
      for (const double root : {-1, 1}) {
        const double way = discriminant > 0 ? (root * std::sqrt(discriminant) - outward) / speed2 : 0;
        nearest = way > 0 ? std::min(nearest, way + kBehind) : nearest;
      }
    }
    return nearest;
  }

  void crossLayersSince(Vector lastPosition)
  {
    constexpr double kLeastCosine = 0.1; // a grazing track leaves a curved layer after a finite way
    const Vector at = mParticle.position;
    for (const MaterialLayer& layer : mChamber.material) {
      if ((lastPosition.perp() < layer.radius) != (at.perp() < layer.radius) && !hasStopped()) {
        const double cosine = std::abs(mParticle.momentum.unit().dot(Vector{at.x, at.y, 0}.unit()));
        const double slant = 1 / std::max(cosine, kLeastCosine);
        crossMatter(slant * layer.radiationLengths, slant * layer.gramsPerCm2);
      }
    }
  }

  Vector beforePadPlane(Vector next) const
  {
    const Vector now = mParticle.position;
    if (!mChamber.cutsLastStep || std::abs(next.z) <= mChamber.halfLength) {
      return next;
    }
    return now + (next - now) * ((mChamber.halfLength - std::abs(now.z)) / (std::abs(next.z) - std::abs(now.z)));
  }

  void crossMatter(double radiationLengths, double grams)
  {
    const double mass = mParticle.mass, momentum = mParticle.momentum.norm();
    const double energy = std::hypot(momentum, mass);
    const double energyLeft = energy - grams * stoppingPower(mChamber, momentum, mass);
    const double angle = 0.0125 * energy / (momentum * momentum) * std::sqrt(radiationLengths);
    const Vector along = mParticle.momentum * (1 / momentum);
    const Vector across = along.cross(std::abs(along.z) < 0.9 ? Vector{0, 0, 1} : Vector{1, 0, 0}).unit();
    const Vector kickUp = along.cross(across) * (angle * mRandom.normal());
    const Vector kickAcross = across * (angle * mRandom.normal());
    mParticle.momentum = (along + kickAcross + kickUp).unit() * (energyLeft > mass ? std::sqrt(energyLeft * energyLeft - mass * mass) : 0);
  }

  Vector toSector(Vector lab, int sector)
  {
    if (sector != mTurn.sector) {
      mTurn = {sector, std::cos(mChamber.alpha(sector)), std::sin(mChamber.alpha(sector))};
    }
    return {mTurn.cosAlpha * lab.x + mTurn.sinAlpha * lab.y, mTurn.cosAlpha * lab.y - mTurn.sinAlpha * lab.x, lab.z};
  }

  // A lab point as the sector reads it: x and y in the sector's frame, z the drift length.
  Vector measured(Vector lab, int sector)
  {
    const auto drift = [&](Vector point) { return mChamber.halfLength - mChamber.side(sector) * point.z; };
    const Vector local = toSector(lab, sector);
    Vector seen = local;
    for (int iteration = 0; mOptions.distortion != 0 && iteration < 4; iteration++) {
      seen = local - mChamber.correction(sector, seen.x, seen.y, drift(seen), mOptions.distortion);
    }
    return {seen.x, seen.y, drift(seen)};
  }

  // The same, but for arcs x is the radius and y the azimuth from the sector's axis.
  Vector acrossAndAlongRows(Vector lab, int sector)
  {
    const Vector seen = measured(lab, sector);
    return mChamber.hasArcs() ? Vector{seen.perp(), std::atan2(seen.y, seen.x), seen.z} : seen;
  }

  int sectorThatReads(Vector lab)
  {
    const double phi = std::atan2(lab.y, lab.x);
    const int sector = mChamber.sectorAt(phi, lab.z);
    if (mOptions.distortion == 0) {
      return sector;
    }
    const double toBorder = lab.perp() * (mChamber.sectorAngle() / 2 - std::abs(std::remainder(phi - mChamber.alpha(sector), 2 * kPi)));
    if (toBorder > kLargestSideShift * std::abs(mOptions.distortion)) {
      return sector;
    }
    const Vector seen = measured(lab, sector);
    return mChamber.sectorAt(mChamber.alpha(sector) + std::atan2(seen.y, seen.x), lab.z);
  }

  // Shares the step to `nextPosition` among the rows above it.
  void deposit(Vector nextPosition, Vector nextMomentum)
  {
    const Vector step = nextPosition - mParticle.position;
    const int sector = sectorThatReads((mParticle.position + nextPosition) * 0.5);
    if (!mChamber.hasSector(sector)) {
      mLastStep = {};
      return;
    }
    const Vector first = sector == mLastStep.sector ? mLastStep.end : acrossAndAlongRows(mParticle.position, sector);
    mLastStep = {sector, acrossAndAlongRows(nextPosition, sector)};
    Vector span = mLastStep.end - first;
    if (mChamber.hasArcs()) {
      span.y = std::remainder(span.y, 2 * kPi); // the short way across a ring's seam
    }
    const double ionisations = mChamber.amplification.ionisationsPerCm * step.norm() *
                               stoppingPower(mChamber, mParticle.momentum.norm(), mParticle.mass) / mLeastStoppingPower;
    const double lowX = std::min(first.x, first.x + span.x), highX = std::max(first.x, first.x + span.x);
    const auto fractionAt = [&](double x) { return std::clamp((x - first.x) / span.x, 0., 1.); };

    auto row = std::ranges::partition_point(mChamber.rows, [&](const Chamber::Row& below) { return below.x + below.height / 2 <= lowX; });
    for (; row != mChamber.rows.end() && row->x - row->height / 2 < highX; ++row) {
      const double atInnerEdge = fractionAt(row->x - row->height / 2), atOuterEdge = fractionAt(row->x + row->height / 2);
      const double from = std::min(atInnerEdge, atOuterEdge), share = std::abs(atOuterEdge - atInnerEdge);
      const double padsPerY = mChamber.side(sector) * (mChamber.hasArcs() ? row->x : 1) / row->padWidth;
      const Vector start = first + span * from;
      const double pad = start.y * padsPerY + 0.5 * (row->pads - 1);
      if (!(share > 0) || ((pad < -2 || pad > row->pads + 1) && !mChamber.isClosedRing(*row))) {
        continue;
      }
      if (mIndex < 0) {
        const Vector direction = (mParticle.momentum + (nextMomentum - mParticle.momentum) * from).unit();
        recordTruth(mParticle.position + step * from, direction * mParticle.momentum.norm());
      }
      append({.pad = narrow(pad),
              .padExtent = narrow(span.y * share * padsPerY),
              .time = narrow(mOptions.time0 + start.z / mChamber.driftPerBin),
              .timeExtent = narrow(span.z * share / mChamber.driftPerBin),
              .drift = narrow(std::max(start.z, 0.)),
              .ionisations = narrow(ionisations * share),
              .particle = mIndex,
              .sectorRow = static_cast<uint32_t>(sector * mChamber.rowCount() + static_cast<int>(row - mChamber.rows.begin()))});
    }
  }

  void recordTruth(Vector position, Vector momentum)
  {
    const double eta = std::asinh(mAtBirth.momentum.z / mAtBirth.momentum.perp());
    mIndex = static_cast<int32_t>(mTrails.particles.size());
    mTrails.particles.push_back({narrow(position.x), narrow(position.y), narrow(position.z), narrow(momentum.x), narrow(momentum.y),
                                 narrow(momentum.z), narrow(mParticle.mass), narrow(mOptions.time0), narrow(eta), mParticle.charge,
                                 mParticle.primary ? 1 : 0, narrow(mAtBirth.position.z), narrow(mAtBirth.momentum.perp())});
  }

  // Joins a piece to the one before it where both lie under one row, to save memory.
  void append(const Segment& piece)
  {
    std::vector<Segment>& all = mTrails.segments;
    for (size_t back = 1; back <= std::min<size_t>(3, all.size()); back++) {
      Segment& last = all[all.size() - back];
      const bool continues = last.sectorRow == piece.sectorRow && last.particle == piece.particle &&
                             std::abs(last.pad + last.padExtent - piece.pad) < 0.01 &&
                             std::abs(last.time + last.timeExtent - piece.time) < 0.01;
      if (continues && std::abs(last.padExtent) + std::abs(last.timeExtent) < 3) {
        last.padExtent += piece.padExtent;
        last.timeExtent += piece.timeExtent;
        last.ionisations += piece.ionisations;
        return;
      }
    }
    all.push_back(piece);
  }

  const Chamber& mChamber;
  const TransportOptions& mOptions;
  Particle mAtBirth, mParticle;
  double mLeastStoppingPower;
  int32_t mIndex = -1; // in the trails' particles, once a row has seen it
  Turn mTurn;          // kept from step to step, for speed
  StepEnd mLastStep;   // likewise
  Random& mRandom;
  Trails& mTrails;
};

} // namespace

Trails transport(const Chamber& chamber, const TransportOptions& options, std::vector<Particle> particles, Random& random)
{
  Trails trails;
  while (!particles.empty()) {
    const std::optional<Particle> daughter = Flight(chamber, options, particles.back(), random, trails).run();
    particles.pop_back();
    if (daughter) {
      particles.push_back(*daughter);
    }
  }
  return trails;
}

} // namespace gputpc::simulation

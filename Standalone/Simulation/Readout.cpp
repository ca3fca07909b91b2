#include "Standalone/Simulation/Readout.h"

#include <algorithm>

namespace gputpc::simulation {

namespace {

constexpr float kLargestAdc = 1023, kZeroSuppression = 2.5F, kLeastPeak = 4, kLeastCharge = 6;

// Most ionisations free one electron; the rest have a long tail.
double electronsFrom(int ionisations, Random& random)
{
  int electrons = 0;
  for (int i = 0; i < ionisations; i++) {
    electrons += static_cast<int>(std::min(1 / random.oneOrUniform(0.6), 300.));
  }
  return electrons;
}

double collected(double electrons, double share, Random& random)
{
  if (share >= 1) {
    return electrons;
  }
  int arrived = 0;
  for (int i = 0; i < electrons; i++) {
    arrived += random.chance(share) ? 1 : 0;
  }
  return arrived;
}

// The centre of gravity and the width along pads or time.
struct Moments {
  double first = 0, second = 0;
  void add(float adc, int offset)
  {
    const auto distance = static_cast<float>(offset);
    first += adc * distance;
    second += adc * distance * distance;
  }
  double mean(double charge) const { return first / charge; }
  double sigma(double charge) const { return std::sqrt(std::max(second / charge - mean(charge) * mean(charge), 0.)); }
};

template <class Integer>
Integer rounded(double value)
{
  return static_cast<Integer>(std::lround(value));
}

} // namespace

void Readout::Shares::add(int32_t giver, float given)
{
  if (particle[0] == giver) {
    charge[0] += given;
  } else if (particle[1] == giver) {
    charge[1] += given;
  } else if (given > charge[1]) {
    particle[1] = giver;
    charge[1] = given;
  }
  if (charge[1] > charge[0]) {
    std::swap(particle[0], particle[1]);
    std::swap(charge[0], charge[1]);
  }
}

Readout::Readout(const Chamber& chamber, int timeBins)
    : mChamber(chamber),
      mTimeBins(timeBins),
      mStride(chamber.mostPads() + 2 * kMargin),
      mCells(static_cast<size_t>(timeBins + 2 * kMargin) * mStride)
{
  for (size_t i = 0; i < mNormalIntegral.size(); i++) {
    const double sigmas = (static_cast<double>(i) + 0.5) / kStepsPerSigma - kSigmasInTable;
    mNormalIntegral[i] = static_cast<float>(0.5 * std::erfc(-sigmas / std::numbers::sqrt2));
  }
}

size_t Readout::bytesFor(const Chamber& chamber, int timeBins)
{
  return sizeof(Cell) * (timeBins + 2 * kMargin) * (chamber.mostPads() + 2 * kMargin);
}

void Readout::addNoise(const Chamber::Row& row, std::vector<Segment>& segments, Random& random) const
{
  for (size_t left = segments.size() / 12; left > 0; left--) {
    Segment& blob = segments.emplace_back();
    blob.pad = static_cast<float>(random.uniform(0, row.pads));
    blob.time = static_cast<float>(random.uniform(0, mTimeBins));
    blob.drift = static_cast<float>(random.uniform(0, mChamber.halfLength));
    blob.ionisations = 12;
    blob.particle = -1;
  }
}

RowOutput Readout::read(const Chamber::Row& row, std::span<const uint8_t> deadPads, std::vector<Segment> segments, Random& random,
                        bool asDigits)
{
  mPadsInRing = mChamber.isClosedRing(row) ? row.pads : 0;
  std::ranges::stable_sort(segments, {}, &Segment::time);
  for (const Segment& segment : segments) {
    ionise(row, segment, random);
  }
  digitise(deadPads, random);
  RowOutput output;
  if (asDigits) {
    listDigits(output);
  } else {
    output.clusters = findClusters(row.pads);
  }
  for (const int cell : mTouched) {
    mCells[cell] = {};
  }
  mTouched.clear();
  return output;
}

void Readout::listDigits(RowOutput& output)
{
  std::ranges::sort(mTouched);
  for (const int index : mTouched) {
    if (const Cell& cell = mCells[index]; cell.adc > 0) {
      output.digits.push_back({static_cast<uint32_t>(index / mStride - kMargin), 0, 0, static_cast<uint16_t>(index % mStride - kMargin),
                               rounded<uint16_t>(cell.adc)});
      output.digitLabels.push_back(cell.shares.label(cell.adc));
    }
  }
}

std::vector<LabelledCluster> Readout::findClusters(int pads)
{
  std::vector<LabelledCluster> clusters;
  for (const int cell : mTouched) {
    if (mCells[cell].adc > kLeastPeak && summit(cell) == cell) {
      if (const auto cluster = gather(pads, cell)) {
        clusters.push_back(*cluster);
      }
    }
  }
  std::ranges::stable_sort(clusters, {}, [](const LabelledCluster& found) { return found.cluster.timeAndFlags & 0xFFFFFF; });
  return clusters;
}

int Readout::beside(int cell, int bins, int pads) const
{
  if (mPadsInRing > 0) {
    const int pad = cell % mStride - kMargin;
    pads = (pad + pads + mPadsInRing) % mPadsInRing - pad;
  }
  return cell + bins * mStride + pads;
}

// Cuts the segment into parts of less than a cell, and lets the electrons of each drift as one cloud.
void Readout::ionise(const Chamber::Row& row, const Segment& segment, Random& random)
{
  const Amplification& amplification = mChamber.amplification;
  const int parts = 3 + static_cast<int>(std::abs(segment.padExtent) + std::abs(segment.timeExtent));
  const double diffusionInPads = mChamber.diffusionT * std::sqrt(segment.drift + 2) / row.padWidth;
  const double diffusionInBins = mChamber.diffusionL * std::sqrt(segment.drift + 2) / mChamber.driftPerBin;
  const double mean = segment.ionisations / static_cast<float>(parts), chanceOfZero = std::exp(-mean);
  for (int part = 0; part < parts; part++) {
    const int ionisations = random.poisson(mean, chanceOfZero);
    const double electrons = collected(electronsFrom(ionisations, random), amplification.collection, random);
    if (electrons == 0) {
      continue;
    }
    const double along = (part + 0.5 + random.uniform(-0.5, 0.5) / std::sqrt(ionisations)) / parts;
    const auto cloud = [&](double centre, double diffusion, double responseVariance) {
      return Cloud{centre + diffusion * (1.25 / std::sqrt(electrons)) * random.normal(),
                   std::sqrt((1 - 1 / electrons) * diffusion * diffusion + responseVariance)};
    };
    const Cloud inTime = cloud(segment.time + along * segment.timeExtent, diffusionInBins, amplification.timeVariance);
    const Cloud inPad = cloud(segment.pad + along * segment.padExtent, diffusionInPads, amplification.padVariance);
    const double gain = std::max(0.05, 1 + 0.75 * random.normal() / std::sqrt(electrons));
    spread(row.pads, segment.particle, amplification.adcPerElectron * electrons * gain, inPad, inTime);
  }
}

Readout::Profile Readout::profileOf(Cloud cloud) const
{
  Profile profile{static_cast<int>(std::floor(cloud.centre + 0.5)) - 2, {}};
  const auto stepsPerCell = static_cast<float>(kStepsPerSigma / cloud.sigma);
  const float firstEdge = static_cast<float>(profile.first - 0.5 - cloud.centre) * stepsPerCell + kSigmasInTable * kStepsPerSigma;
  const auto below = [&](size_t edge) {
    const auto step = static_cast<int>(firstEdge + static_cast<float>(edge) * stepsPerCell);
    return mNormalIntegral[std::clamp(step, 0, static_cast<int>(mNormalIntegral.size()) - 1)];
  };
  for (size_t cell = 0; cell < profile.share.size(); cell++) {
    profile.share[cell] = below(cell + 1) - below(cell);
  }
  return profile;
}

void Readout::spread(int pads, int32_t particle, double adc, Cloud inPad, Cloud inTime)
{
  const Profile overPads = profileOf(inPad), overBins = profileOf(inTime);
  const bool isRing = mPadsInRing > 0;
  const int firstPad = isRing ? overPads.first : std::max(overPads.first, 0),
            endPad = isRing ? overPads.first + 5 : std::min(overPads.first + 5, pads);
  for (int bin = std::max(overBins.first, 0); bin < std::min(overBins.first + 5, mTimeBins); bin++) {
    const float inBin = static_cast<float>(adc) * overBins.share[bin - overBins.first];
    for (int pad = firstPad; pad < endPad; pad++) {
      const float charge = inBin * overPads.share[pad - overPads.first];
      if (charge <= 0.15F) {
        continue;
      }
      const int cell = (bin + kMargin) * mStride + (isRing ? (pad % pads + pads) % pads : pad) + kMargin;
      if (mCells[cell].adc == 0) {
        mTouched.push_back(cell);
      }
      mCells[cell].adc += charge;
      mCells[cell].shares.add(particle, charge);
    }
  }
}

void Readout::digitise(std::span<const uint8_t> deadPads, Random& random)
{
  for (const int cell : mTouched) {
    float& adc = mCells[cell].adc;
    adc = std::min(adc + (adc > 0.5F ? static_cast<float>(random.normal()) : 0), kLargestAdc);
    if (adc <= kZeroSuppression || deadPads[cell % mStride - kMargin] != 0) {
      adc = 0;
    }
  }
}

// Beyond the direct neighbours, only across a dip too shallow to part two clusters.
int Readout::highestNeighbour(int cell, int reach) const
{
  int best = cell;
  for (int bin = -reach; bin <= reach; bin++) {
    for (int pad = -reach; pad <= reach; pad++) {
      const int other = beside(cell, bin, pad);
      const bool higher = mCells[other].adc > mCells[best].adc || (mCells[other].adc == mCells[best].adc && other > best);
      if (higher && (reach == 1 || mCells[beside(cell, bin / 2, pad / 2)].adc > 0.75F * mCells[cell].adc)) {
        best = other;
      }
    }
  }
  return best;
}

// The peak that a cell belongs to, found by walking uphill.
int Readout::summit(int cell)
{
  int top = cell;
  while (mCells[top].summit < 0) {
    const int adjacent = highestNeighbour(top, 1);
    mCells[top].summit = adjacent != top ? adjacent : highestNeighbour(top, 2);
    top = mCells[top].summit;
  }
  while (mCells[top].summit != top) {
    top = mCells[top].summit;
  }
  return top;
}

std::optional<LabelledCluster> Readout::gather(int pads, int peak)
{
  double charge = 0;
  Moments inPad, inTime;
  Shares shares;
  uint32_t flags = 0;
  for (int bin = -2; bin <= 2; bin++) {
    for (int pad = -2; pad <= 2; pad++) {
      const int index = beside(peak, bin, pad);
      const Cell& cell = mCells[index];
      if (cell.adc > 0 && summit(index) == peak) {
        charge += cell.adc;
        inPad.add(cell.adc, pad);
        inTime.add(cell.adc, bin);
        shares.add(cell.shares.particle[0], cell.shares.charge[0]);
        shares.add(cell.shares.particle[1], cell.shares.charge[1]);
      } else if (cell.adc >= 0.25F * mCells[peak].adc) {
        flags |= std::abs(pad) >= std::abs(bin) ? GPUTPC_CLUSTER_SPLIT_PAD : GPUTPC_CLUSTER_SPLIT_TIME;
      }
    }
  }
  if (charge <= kLeastCharge) {
    return std::nullopt;
  }
  const int peakPad = peak % mStride - kMargin, peakBin = peak / mStride - kMargin;
  flags |= mPadsInRing == 0 && (peakPad < 2 || peakPad >= pads - 2) ? GPUTPC_CLUSTER_EDGE : 0;
  flags |= std::min(inPad.sigma(charge), inTime.sigma(charge)) < 0.01 ? GPUTPC_CLUSTER_SINGLE : 0;
  const double centre = peakPad + inPad.mean(charge);
  const auto pad = rounded<uint32_t>((mPadsInRing > 0 && centre < 0 ? centre + pads : centre) * 64);
  const gputpc_cluster cluster{.timeAndFlags = rounded<uint32_t>((peakBin + inTime.mean(charge)) * 64) | flags << 24,
                               .pad = static_cast<uint16_t>(pad),
                               .sigmaTime = rounded<uint8_t>(inTime.sigma(charge) * 32),
                               .sigmaPad = rounded<uint8_t>(inPad.sigma(charge) * 32),
                               .qMax = rounded<uint16_t>(mCells[peak].adc),
                               .qTot = rounded<uint16_t>(charge)};
  return LabelledCluster{cluster, pad, shares.label(charge)};
}

} // namespace gputpc::simulation

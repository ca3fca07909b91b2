#include "Standalone/Simulation/Simulation.h"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <exception>
#include <numeric>

#include "gputpc/Error.h"

namespace gputpc::simulation {

namespace {

// Each collision and each row draws from a stream of its own.
constexpr uint64_t kFirstRowStream = 1ULL << 32, kDeadCardStream = 1ULL << 40, kFirstGivenStream = 1ULL << 41;
constexpr int kDriftKnots = 13;
constexpr size_t kReadoutBytes = size_t{8} << 30; // for the pads and time bins that all threads hold
constexpr double kTransportShare = 0.3;           // of the time; the rest goes into the readout

// A part of the whole work, between two shares of it.
struct Phase {
  const ProgressCallback& progress;
  double begin, end;
};

// No exception may leave an OpenMP region, and memory may well run out in one.
template <class Work>
void inParallel(int count, int threads, const Phase& phase, const Work& work)
{
  std::exception_ptr failure;
  int done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (int i = 0; i < count; i++) {
    try {
      work(i);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
#pragma omp critical
    if (phase.progress) {
      phase.progress(std::lerp(phase.begin, phase.end, static_cast<double>(++done) / count));
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

CorrectionMap correctionMap(const Chamber& chamber, double strength)
{
  const int padKnots = 1 + 8 * (chamber.hasArcs() ? std::max(12 / chamber.sectorsPerSide, 1) : 1); // more, where an arc is long
  CorrectionMap map{padKnots, kDriftKnots, {}};
  for (int sector = 0; sector < chamber.sectors(); sector++) {
    for (const Chamber::Row& row : chamber.rows) {
      for (int padKnot = 0; padKnot < padKnots; padKnot++) {
        const Vector at = chamber.onRow(row, chamber.side(sector) * (padKnot / (padKnots - 1.) - 0.5) * (row.pads - 1) * row.padWidth);
        for (int driftKnot = 0; driftKnot < kDriftKnots; driftKnot++) {
          const Vector shift = chamber.correction(sector, at.x, at.y, chamber.halfLength * driftKnot / (kDriftKnots - 1), strength);
          map.shifts.insert(map.shifts.end(), {static_cast<float>(shift.x), static_cast<float>(shift.y), static_cast<float>(shift.z)});
        }
      }
    }
  }
  return map;
}

// Blocks of pads as failed front-end cards leave them, and two stacks that are off across their whole width.
void killCards(const Chamber& chamber, std::vector<uint8_t>& deadPads, Random random)
{
  const int mostPads = chamber.mostPads();
  for (int block = 0; block < 3 * chamber.sectors(); block++) {
    const bool stack = block < 2;
    const int sector = random.integer(0, chamber.sectors());
    const int rows = std::min(stack ? chamber.rowCount() / 5 : random.integer(5, 16), chamber.rowCount());
    const int pads = std::min(stack ? mostPads : random.integer(6, 25), mostPads);
    const int firstRow = random.integer(0, chamber.rowCount() - rows);
    const int firstPad = stack ? 0 : random.integer(0, std::max(chamber.rows[firstRow].pads - pads, 0));
    for (int row = firstRow; row < firstRow + rows; row++) {
      std::fill_n(&deadPads[static_cast<size_t>(sector * chamber.rowCount() + row) * mostPads + firstPad], pads, 1);
    }
  }
}

std::vector<uint8_t> deadPadsOf(const Recipe& recipe)
{
  const Chamber& chamber = recipe.chamber;
  const size_t size = static_cast<size_t>(chamber.sectors()) * chamber.rowCount() * chamber.mostPads();
  if (!recipe.deadPads.empty() && recipe.deadPads.size() != size) {
    throw Error("the recipe's dead pads do not have the shape [sectors, rows, most pads in a row]");
  }
  std::vector<uint8_t> deadPads = recipe.deadPads;
  deadPads.resize(size);
  if (recipe.deadCards) {
    killCards(chamber, deadPads, Random(recipe.seed, kDeadCardStream));
  }
  return deadPads;
}

// A continuous frame's collisions start one drift time early, so that it is full from its first bin.
int collisionCount(const Recipe& recipe)
{
  if (recipe.source == Recipe::Source::None) {
    return 0;
  }
  const double microseconds = (recipe.timeBins() + recipe.chamber.driftBins()) * recipe.chamber.microsecondsPerBin;
  return recipe.microseconds > 0 ? static_cast<int>(std::lround(microseconds * recipe.kHz * 1e-3)) : 1;
}

// Centralities, and by default times, are spread evenly, so that a frame's load hardly depends on the seed.
Trails generatedTrails(const Recipe& recipe, int index, int count)
{
  const Chamber& chamber = recipe.chamber;
  Random random(recipe.seed, index);
  TransportOptions options{recipe.delay, recipe.distortion, recipe.processes};
  double dNdEta = recipe.dNdEta;
  if (recipe.microseconds > 0) {
    const double share = recipe.randomTimes ? random.uniform() : (index + random.uniform()) / count;
    options.time0 += -chamber.driftBins() + share * (recipe.timeBins() + chamber.driftBins());
  }
  if (recipe.dNdEta == 0) {
    const double centrality = std::fmod(0.618034 * static_cast<double>(index + recipe.seed), 1);
    dNdEta = 2150 * std::exp(-3.9 * centrality - 2.2 * std::pow(centrality, 3));
  } else if (recipe.microseconds > 0) {
    dNdEta = random.gamma(2, recipe.dNdEta);
  }
  const bool cosmic = recipe.source == Recipe::Source::CosmicMuons;
  return transport(chamber, options,
                   cosmic ? std::vector{cosmicMuon(chamber, random)} : collide(chamber, recipe.beam, dNdEta, recipe.jets, random), random);
}

Trails givenTrails(const Recipe& recipe, int index)
{
  const GivenCollision& given = recipe.given[index];
  Random random(recipe.seed, kFirstGivenStream + index);
  return transport(recipe.chamber, {given.time0 + recipe.delay, recipe.distortion, recipe.processes},
                   {given.particles.rbegin(), given.particles.rend()}, random);
}

// Each collision's segments are sorted by sector and row, and count their particles as `particles` does.
std::vector<Trails> allTrails(const Recipe& recipe, std::vector<TrueParticle>& particles, const ProgressCallback& progress)
{
  const int given = static_cast<int>(recipe.given.size()), generated = collisionCount(recipe);
  std::vector<Trails> collisions(given + generated);
  inParallel(given + generated, omp_get_max_threads(), {progress, 0, kTransportShare}, [&](int i) {
    collisions[i] = i < given ? givenTrails(recipe, i) : generatedTrails(recipe, i - given, generated);
    std::ranges::stable_sort(collisions[i].segments, {}, &Segment::sectorRow);
    collisions[i].segments.shrink_to_fit();
  });
  for (Trails& collision : collisions) {
    for (Segment& segment : collision.segments) {
      segment.particle += static_cast<int32_t>(particles.size());
    }
    particles.insert(particles.end(), collision.particles.begin(), collision.particles.end());
  }
  for (TrueParticle& particle : particles) {
    particle.time0 -= static_cast<float>(recipe.delay);
  }
  return collisions;
}

int readoutThreads(const Recipe& recipe)
{
  const size_t bytes = Readout::bytesFor(recipe.chamber, recipe.timeBins());
  if (bytes > kReadoutBytes) {
    throw Error(
        fmt::format("a row of {} pads and {} time bins needs {} GiB in the simulation, but the limit is {}; shorten the frame, or "
                    "give the detector more sectors",
                    recipe.chamber.mostPads(), recipe.timeBins(), (bytes >> 30) + 1, kReadoutBytes >> 30));
  }
  return static_cast<int>(std::min<size_t>(kReadoutBytes / bytes, omp_get_max_threads()));
}

std::vector<RowOutput> readRows(const Recipe& recipe, const std::vector<Trails>& collisions, std::span<const uint8_t> deadPads, int threads,
                                const ProgressCallback& progress)
{
  const Chamber& chamber = recipe.chamber;
  const size_t mostPads = chamber.mostPads();
  std::vector<RowOutput> rows(static_cast<size_t>(chamber.sectors()) * chamber.rowCount());
  std::vector<std::optional<Readout>> readoutOfThread(threads);
  inParallel(static_cast<int>(rows.size()), threads, {progress, kTransportShare, 1}, [&](int sectorRow) {
    std::vector<Segment> segments;
    for (const Trails& collision : collisions) {
      const auto startOf = [&](uint32_t index) { return std::ranges::lower_bound(collision.segments, index, {}, &Segment::sectorRow); };
      segments.insert(segments.end(), startOf(sectorRow), startOf(sectorRow + 1));
    }
    std::optional<Readout>& kept = readoutOfThread[omp_get_thread_num()];
    Readout& readout = kept ? *kept : kept.emplace(chamber, recipe.timeBins());
    const Chamber::Row& row = chamber.rows[sectorRow % chamber.rowCount()];
    Random random(recipe.seed, kFirstRowStream + sectorRow);
    if (recipe.processes.noise) {
      readout.addNoise(row, segments, random);
    }
    rows[sectorRow] =
        readout.read(row, deadPads.subspan(sectorRow * mostPads, mostPads), std::move(segments), random, recipe.givesRawData());
    if (recipe.pages > 0) {
      rows[sectorRow].digitLabels = std::vector<Label>();
    }
  });
  return rows;
}

// `pad` counts in 1/64.
gputpc_space_point pointOf(const Chamber& chamber, double driftPerBin, int sectorRow, const gputpc_cluster& cluster, uint32_t pad)
{
  const int sector = sectorRow / chamber.rowCount(), rowIndex = sectorRow % chamber.rowCount();
  const Chamber::Row& row = chamber.rows[rowIndex];
  const double cosAlpha = std::cos(chamber.alpha(sector)), sinAlpha = std::sin(chamber.alpha(sector));
  const Vector at = chamber.onRow(row, chamber.side(sector) * (pad / 64. - (row.pads - 1) / 2.) * row.padWidth);
  const auto x = static_cast<float>(cosAlpha * at.x - sinAlpha * at.y), y = static_cast<float>(sinAlpha * at.x + cosAlpha * at.y);
  const double z = chamber.side(sector) * (chamber.halfLength - (cluster.timeAndFlags & 0xFFFFFF) / 64. * driftPerBin);
  return {x, y, static_cast<float>(z), sector, rowIndex, static_cast<float>(cluster.qTot), 0, 0};
}

void store(const Recipe& recipe, const std::vector<RowOutput>& rows, SimulatedFrame& frame)
{
  const bool asPoints = recipe.givesPoints();
  const size_t clusters =
      std::transform_reduce(rows.begin(), rows.end(), size_t{0}, std::plus(), [](const auto& row) { return row.clusters.size(); });
  frame.clusters.reserve(asPoints ? 0 : clusters);
  frame.points.reserve(asPoints ? clusters : 0);
  frame.labels.reserve(clusters);
  for (int sectorRow = 0; sectorRow < static_cast<int>(rows.size()); sectorRow++) {
    for (const auto& [cluster, pad, label] : rows[sectorRow].clusters) {
      if (asPoints) {
        frame.points.push_back(pointOf(recipe.chamber, frame.calibration.driftPerBin, sectorRow, cluster, pad));
      } else {
        frame.clusters.push_back(cluster);
      }
      frame.labels.push_back(label);
    }
    if (!asPoints) {
      frame.clustersInRow.push_back(static_cast<uint32_t>(rows[sectorRow].clusters.size()));
    }
  }
}

// It frees the rows as it goes, as a time frame's digits take 11 GB.
void storeRawData(const Recipe& recipe, std::vector<RowOutput>& rows, SimulatedFrame& frame)
{
  std::vector<gputpc_digit> digits;
  digits.reserve(
      std::transform_reduce(rows.begin(), rows.end(), size_t{0}, std::plus(), [](const auto& row) { return row.digits.size(); }));
  for (size_t sectorRow = 0; sectorRow < rows.size(); sectorRow++) {
    const RowOutput row = std::move(rows[sectorRow]);
    for (gputpc_digit digit : row.digits) {
      digit.sector = static_cast<uint16_t>(sectorRow / recipe.chamber.rows.size());
      digit.row = static_cast<uint16_t>(sectorRow % recipe.chamber.rows.size());
      digits.push_back(digit);
    }
    frame.labels.insert(frame.labels.end(), row.digitLabels.begin(), row.digitLabels.end());
  }
  if (recipe.pages > 0) {
    frame.pages = packPages(frame.detector, digits, frame.calibration.timeBins, recipe.pages);
  } else {
    frame.digits = std::move(digits);
  }
}

} // namespace

int Recipe::timeBins() const
{
  return static_cast<int>(microseconds > 0 ? microseconds / chamber.microsecondsPerBin : chamber.driftBins() + 10 + 2 * delay);
}

SimulatedFrame simulate(const Recipe& recipe, const ProgressCallback& progress)
{
  const Chamber& chamber = recipe.chamber;
  const int threads = readoutThreads(recipe);
  SimulatedFrame frame;
  frame.detector = chamber.description();
  if (chamber.material.empty() && recipe.processes.matter) {
    frame.detector.material = {chamber.wall()};
  }
  frame.calibration.bz = static_cast<float>(chamber.bz);
  frame.calibration.continuous = recipe.microseconds > 0;
  frame.calibration.timeBins = recipe.timeBins();
  frame.calibration.driftPerBin = static_cast<float>(chamber.driftPerBin * (1 + recipe.driftError));
  if (recipe.distortion != 0) {
    frame.calibration.correction = correctionMap(chamber, recipe.distortion);
  }
  const std::vector<uint8_t> deadPads = deadPadsOf(recipe);
  if (recipe.deadCards || !recipe.deadPads.empty()) {
    frame.calibration.deadPads = deadPads;
  }

  frame.collisions = recipe.given.size() + collisionCount(recipe);
  auto rows = readRows(recipe, allTrails(recipe, frame.particles, progress), deadPads, threads, progress);
  recipe.givesRawData() ? storeRawData(recipe, rows, frame) : store(recipe, rows, frame);
  return frame;
}

std::vector<gputpc_space_point> spacePoints(const SimulatedFrame& frame)
{
  const Chamber chamber(frame.detector);
  std::vector<gputpc_space_point> points = frame.points;
  for (int sectorRow = 0; sectorRow < static_cast<int>(frame.clustersInRow.size()); sectorRow++) {
    for (const gputpc_cluster& cluster : std::span(frame.clusters).subspan(points.size(), frame.clustersInRow[sectorRow])) {
      points.push_back(pointOf(chamber, frame.calibration.driftPerBin, sectorRow, cluster, cluster.pad));
    }
  }
  return points;
}

} // namespace gputpc::simulation

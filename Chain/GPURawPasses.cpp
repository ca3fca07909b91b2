#include "Chain/GPURawPasses.h"

#include <fmt/format.h>

#include <numeric>

namespace gputpc::gpu {
namespace {

uint32_t atMost(double count, uint32_t limit) { return static_cast<uint32_t>(std::min<double>(count, limit)); }

void refuseRepeatedDigits(const std::vector<Omission>& omissions)
{
  if (const auto repeated = std::ranges::find(omissions, kRepeatedDigits, &Omission::name); repeated != omissions.end()) {
    throw Error(fmt::format("{} {}; add them up, or keep several events apart", repeated->count, repeated->meaning));
  }
}

void appendDigits(const SortedRawData& raw, Piece piece, std::vector<uint32_t>& words, std::vector<gputpc_digit>& digits)
{
  const PadImage image{
      {words.data(), static_cast<uint32_t>(words.size()), 0}, {}, {raw.rows.data(), static_cast<uint32_t>(raw.rows.size()), 0}, {}};
  for (uint32_t row = 0; row < image.rows.size; row++) {
    const RowImage<float> cells(image, piece, piece.firstSector, static_cast<int32_t>(row));
    for (int32_t bin = piece.firstStrip * kStripBins; piece.owns(bin); bin++) {
      for (int32_t pad = 0; pad < cells.pads; pad++) {
        if (const int32_t adc = (cells.at(pad, bin) + kStepsPerCount / 2) / kStepsPerCount; adc > 0) {
          digits.push_back({static_cast<uint32_t>(bin), static_cast<uint16_t>(piece.firstSector), static_cast<uint16_t>(row),
                            static_cast<uint16_t>(pad), static_cast<uint16_t>(adc)});
        }
      }
    }
  }
}

} // namespace

// A GPU needs a large piece to be busy, and a CPU one that stays in its cache. The lists of peaks take about as much again.
size_t RawPasses::mostImageBytes() const
{
  constexpr size_t kForGPU = size_t{1536} << 20, kForCPU = size_t{96} << 20, kShareOfMemory = 8;
  return std::min(mPasses.rec.device().isGPU ? kForGPU : kForCPU, mPasses.workspace.limit() / kShareOfMemory);
}

// As the last frame had them for its size, so that a stream of frames rarely runs one twice.
Capacities RawPasses::likelyCapacities(double samples) const
{
  constexpr double kSamplesPerCluster = 9, kFewest = 1024, kMostGrowth = 4;
  const double growth = samples / std::max(mLastSamples, 1.);
  if (growth > kMostGrowth || growth < 1 / kMostGrowth) {
    return {.clusters = atMost(samples / kSamplesPerCluster + kFewest, limits::kClusters), .known{}};
  }
  Capacities capacities = mLastCapacities;
  capacities.clusters = atMost(growth * capacities.clusters + 1, limits::kClusters);
  for (auto& [name, capacity] : capacities.known) {
    capacity = atMost(growth * capacity + 1, INT32_MAX);
  }
  return capacities;
}

TrackingOutput RawPasses::run(const SortedRawData& raw, SectorRange sectors, const WhileResident& next)
{
  const bool tracks = next != nullptr;
  constexpr int32_t kFewestGroups = 4; // so that most copies run beside the work
  const ClusterTask task{raw, sectors, raw.largestPiece((sectors.count + kFewestGroups - 1) / kFewestGroups, mostImageBytes())};
  const double samples = raw.samplesIn(sectors);
  Capacities capacities = likelyCapacities(samples);
  TrackingOutput output;
  std::span<uint32_t> starts;
  const auto prepare = [&](const Stages::FromRawData& work, ScheduleRunner& runner) {
    const FoundClusters& found = work.found;
    output = {};
    ResultBlock block =
        mClusterBlocks.take(mPasses.rec, found.clusters.size * sizeof(gputpc_cluster) + found.rowStarts.size * sizeof(uint32_t));
    starts = block.next<uint32_t>(found.rowStarts.size);
    const std::span<gputpc_cluster> clusters = block.next<gputpc_cluster>(found.clusters.size);
    runner.receive(clusters, found.clusters);
    output.clusters = clusters, output.storage.clusters = block.storage;
  };
  const auto fetch = [&](const Stages::FromRawData& work, ScheduleRunner& runner) {
    output.omissions = mPasses.omissionsOf(work.schedule);
    refuseRepeatedDigits(output.omissions);
    output.clusters = output.clusters.first(mPasses.counted(work.found.counter));
    runner.fetch(starts, work.found.rowStarts);
    mPasses.rec.synchronize();
    std::adjacent_difference(starts.begin(), starts.end(), starts.begin());
    output.clustersInRow = starts.subspan(1);
    if (tracks) {
      Resident resident = fetchTracks(mPasses.rec, runner, work.output, mPasses.counted(work.output.trackCounter),
                                      mPasses.counted(work.output.clusterCounter), mTrackBlocks, output);
      resident.clusters = runner.resident(work.found.clusters, mPasses.counted(work.found.counter));
      next(resident, output);
    }
  };
  mPasses.run(
      capacities, [&](const Capacities& room) { return mPasses.stages().scheduleFromRawData(room, task, tracks); }, prepare, fetch);
  mLastCapacities = capacities, mLastSamples = samples;
  return output;
}

TrackingOutput RawPasses::findTracks(const SortedRawData& raw, const WhileResident& next)
{
  return run(raw, {0, 2 * mPasses.param.detector.sectorsPerSide}, next);
}

TrackingOutput RawPasses::findClusters(const SortedRawData& raw)
{
  struct Kept {
    std::vector<gputpc_cluster> clusters;
    std::vector<uint32_t> inRow;
  };
  const auto kept = std::make_shared<Kept>();
  std::vector<Omission> omissions;
  const int32_t nSectors = 2 * mPasses.param.detector.sectorsPerSide;
  for (int32_t first = 0, together = nSectors; first < nSectors;) {
    try {
      TrackingOutput found = run(raw, {first, std::min(together, nSectors - first)}, nullptr);
      if (together == nSectors) {
        return found;
      }
      if (kept->clusters.size() + found.clusters.size() > limits::kClusters) {
        throw Error(fmt::format("the raw data hold more than the limit of {} clusters", limits::kClusters));
      }
      kept->clusters.insert(kept->clusters.end(), found.clusters.begin(), found.clusters.end());
      kept->inRow.insert(kept->inRow.end(), found.clustersInRow.begin(), found.clustersInRow.end());
      addOmissions(omissions, found.omissions);
      first += together;
    } catch (const NotEnoughMemory&) {
      if (together == 1) {
        throw;
      }
      together /= 2;
    }
  }
  return {.storage{{}, {}, {}, kept}, .omissions = omissions, .clusters = kept->clusters, .clustersInRow = kept->inRow};
}

std::vector<gputpc_digit> RawPasses::decode(const SortedRawData& raw, int32_t sector)
{
  const int32_t strips = raw.strips(), together = raw.largestPiece(1, mostImageBytes()).nStrips;
  std::vector<gputpc_digit> digits;
  std::vector<uint32_t> words;
  Capacities capacities;
  for (int32_t strip = 0; strip < strips; strip += together) {
    const Piece piece{sector, 1, strip, std::min(together, strips - strip)};
    mPasses.run(
        capacities, [&](const Capacities& room) { return mPasses.stages().scheduleDecoding(room, raw, piece); },
        [](const Stages::Decoding& /*work*/, ScheduleRunner& /*runner*/) {},
        [&](const Stages::Decoding& work, ScheduleRunner& runner) {
          refuseRepeatedDigits(mPasses.omissionsOf(work.schedule));
          words.resize(work.image.size);
          runner.fetch(std::span(words), work.image);
        });
    appendDigits(raw, piece, words, digits);
  }
  if (together < strips) {
    std::ranges::stable_sort(digits, {}, &gputpc_digit::row);
  }
  return digits;
}

} // namespace gputpc::gpu

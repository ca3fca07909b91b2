#include "Chain/GPURawPasses.h"

#include <fmt/format.h>

#include <numeric>

#include "Chain/GPUOmissions.h"

namespace gputpc::gpu {
namespace {

constexpr double kSpare = 1.06;

uint32_t atMost(double count, uint32_t limit) { return static_cast<uint32_t>(std::min<double>(count, limit)); }

void refuseRepeatedDigits(const std::vector<Omission>& omissions)
{
  if (const auto repeated = std::ranges::find(omissions, kRepeatedDigits, &Omission::name); repeated != omissions.end()) {
    throw Error(fmt::format("{} {}; add them up, or keep several events apart", repeated->count, repeated->meaning));
  }
}

} // namespace

size_t RawPasses::mostImageBytes() const
{
  constexpr size_t kEnough = size_t{512} << 20, kShareOfMemory = 4;
  return std::min(kEnough, mWorkspace.limit() / kShareOfMemory);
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

ScheduleRunner RawPasses::place(const Schedule& schedule)
{
  if (!mWorkspace.fits(schedule)) {
    constexpr size_t kHeadroom = 2; // the counts of a frame show only once it runs
    throw NotEnoughMemory(
        fmt::format("not enough memory: up to {} bytes are needed for the raw data of one sector, but the limit is {}; tracking needs more",
                    kHeadroom * mWorkspace.bytesFor(schedule), mWorkspace.limit()));
  }
  ScheduleRunner runner = mWorkspace.place(schedule);
  mWorkspace.sendFrameParam(mParam);
  return runner;
}

TrackingOutput RawPasses::run(const SortedRawData& raw, SectorRange sectors, bool tracks)
{
  const double samples = raw.samplesIn(sectors);
  Capacities capacities = likelyCapacities(samples);
  // What a run without enough room leaves behind is not the same everywhere, so an observer gets a run of its own.
  for (bool hasRoom = false;;) {
    const Stages::FromRawData work = stages().scheduleFromRawData(capacities, {raw, sectors, mostImageBytes()}, tracks);
    ScheduleRunner runner = place(work.schedule);
    runner.runOnce(hasRoom ? mObserver : StageObserver{});
    runner.fetch(std::span<uint32_t>(mCounters), work.schedule.allCounters());
    mRec.synchronize();
    const auto counted = [&](Span<const uint32_t> counter) -> size_t {
      return counter.size > 0 ? mCounters[Schedule::indexOf(counter)] : 0;
    };
    const size_t nClusters = counted(work.found.counter), nTracks = counted(work.output.trackCounter);
    const size_t nHits = counted(work.output.clusterCounter);
    if (nClusters > limits::kClusters) {
      throw Error(fmt::format("the raw data hold {} clusters, but the limit is {}", nClusters, limits::kClusters));
    }
    const bool hasGrown = work.schedule.grow(capacities, mCounters), overflows = nClusters > capacities.clusters;
    const uint32_t roomy = atMost(kSpare * static_cast<double>(nClusters) + 1, limits::kClusters);
    capacities.clusters = overflows ? roomy : capacities.clusters;
    if (hasGrown || overflows || (!std::exchange(hasRoom, true) && mObserver)) {
      continue;
    }
    mLastCapacities = capacities, mLastSamples = samples;

    ResultBlock block = mBlocks.take(mRec, nClusters * sizeof(gputpc_cluster) + (work.found.rowStarts.size + nHits) * sizeof(uint32_t) +
                                               nTracks * (sizeof(gputpc_track) + sizeof(gputpc_track_extras)));
    TrackingOutput output{.storage{block.storage, block.storage, {}, block.storage}, .omissions = omissionsOf(work.schedule, mCounters)};
    refuseRepeatedDigits(output.omissions);
    if (tracks) {
      output.tracks = block.fetch(runner, work.output.tracks, nTracks);
      output.extras = block.fetch(runner, work.output.extras, nTracks);
      output.hits = block.fetch(runner, work.output.clusters, nHits);
    }
    output.clusters = block.fetch(runner, work.found.clusters, nClusters);
    const std::span<uint32_t> starts = block.next<uint32_t>(work.found.rowStarts.size);
    runner.fetch(starts, work.found.rowStarts);
    mRec.synchronize();
    std::adjacent_difference(starts.begin(), starts.end(), starts.begin());
    output.clustersInRow = starts.subspan(1);
    return output;
  }
}

TrackingOutput RawPasses::findTracks(const SortedRawData& raw) { return run(raw, {0, 2 * mParam.detector.sectorsPerSide}, true); }

TrackingOutput RawPasses::findClusters(const SortedRawData& raw)
{
  struct Kept {
    std::vector<gputpc_cluster> clusters;
    std::vector<uint32_t> inRow;
  };
  const auto kept = std::make_shared<Kept>();
  std::vector<Omission> omissions;
  const int32_t nSectors = 2 * mParam.detector.sectorsPerSide;
  for (int32_t first = 0, together = nSectors; first < nSectors;) {
    try {
      TrackingOutput found = run(raw, {first, std::min(together, nSectors - first)}, false);
      if (together == nSectors) {
        return found;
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
  const int32_t strips = (raw.timeBins + kCoreBins - 1) / kCoreBins;
  const int32_t together = std::max(static_cast<int32_t>(mostImageBytes() / (raw.imageBytesPerBin() * kCoreBins)) - 2, 1);
  std::vector<gputpc_digit> digits;
  for (int32_t strip = 0; strip < strips; strip += together) {
    const Piece piece{sector, 1, strip, std::min(together, strips - strip)};
    const Stages::Decoding work = stages().scheduleDecoding(raw, piece);
    ScheduleRunner runner = place(work.schedule);
    runner.runOnce({});
    std::vector<uint32_t> words(work.image.size);
    runner.fetch(std::span(words), work.image);
    runner.fetch(std::span<uint32_t>(mCounters), work.schedule.allCounters());
    mRec.synchronize();
    refuseRepeatedDigits(omissionsOf(work.schedule, mCounters));
    const PadImage image{{words.data(), work.image.size, 0}, {}, {raw.rows.data(), static_cast<uint32_t>(raw.rows.size()), 0}};
    for (uint32_t row = 0; row < image.rows.size; row++) {
      const RowImage cells(image, piece, sector, static_cast<int32_t>(row));
      for (int32_t bin = strip * kCoreBins; piece.owns(bin); bin++) {
        for (int32_t pad = 0; pad < cells.pads; pad++) {
          if (const int32_t adc = (cells.at(pad, bin) + kStepsPerCount / 2) / kStepsPerCount; adc > 0) {
            digits.push_back({static_cast<uint32_t>(bin), static_cast<uint16_t>(sector), static_cast<uint16_t>(row),
                              static_cast<uint16_t>(pad), static_cast<uint16_t>(adc)});
          }
        }
      }
    }
  }
  if (together < strips) {
    std::ranges::stable_sort(digits, {}, &gputpc_digit::row);
  }
  return digits;
}

} // namespace gputpc::gpu

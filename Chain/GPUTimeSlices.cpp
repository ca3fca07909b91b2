#include "Chain/GPUTimeSlices.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "Base/HostThreads.h"
#include "Chain/GPUOmissions.h"
#include "Detector/GPUGeometry.h"
#include "Detector/GPUParamBuilder.h"

namespace gputpc::gpu {
namespace {

// To within a tick of what the conversion finds.
int32_t roughTickOf(const GPUParam& param, const gputpc_space_point& point)
{
  const DetectorParam& detector = param.detector;
  const bool onSideA = point.sector >= 0        ? point.sector < detector.sectorsPerSide
                       : detector.onlySide != 0 ? detector.onlySide > 0
                                                : point.z >= 0;
  return ticksIn(param, detector.halfLength - (onSideA ? point.z : -point.z));
}

template <class T>
std::span<T> stretchOf(std::vector<T>& values, size_t first, size_t count)
{
  values.resize(std::max(values.size(), first + count));
  return std::span(values).subspan(first, count);
}

} // namespace

TickRange ticksOfNative(const GPUParam& param, uint32_t timeBins)
{
  return {0, static_cast<int32_t>(std::lround((timeBins + 1.) / param.frame.binsPerTick))};
}

TickRange ticksOf(const TrackingInput& frame, const GPUParam& param, uint32_t timeBins)
{
  if (frame.points.empty()) {
    return ticksOfNative(param, timeBins);
  }
  TickRange ticks{0, ticksIn(param, param.detector.halfLength) + 1};
  if (param.calibration.continuous == 0) {
    return ticks; // the few that lie outside the gas are not worth a pass
  }
  for (const gputpc_space_point& point : frame.points) {
    const int32_t tick = roughTickOf(param, point);
    ticks = {std::min(ticks.first, tick), std::max(ticks.end, tick + 1)};
  }
  return ticks;
}

// Where a slice's clusters lie in the frame. Most come in long runs, of which one number for each stride tells enough.
class PlacesInFrame {
 public:
  // The caller writes those into `room` that are of no run.
  void reset(std::span<uint32_t> room)
  {
    mSingle = room;
    mShifts.assign(room.size() / kStride + 1, kNoRun);
  }
  void noteRun(uint32_t inSlice, uint32_t inFrame, uint32_t count)
  {
    for (const uint32_t shift = inFrame - inSlice, end = inSlice + count; inSlice < end;) {
      if (inSlice % kStride == 0 && inSlice + kStride <= end) {
        mShifts[inSlice / kStride] = shift, inSlice += kStride;
      } else {
        mSingle[inSlice] = inSlice + shift, inSlice++;
      }
    }
  }
  uint32_t operator[](uint32_t inSlice) const
  {
    const uint32_t shift = mShifts[inSlice / kStride];
    return shift == kNoRun ? mSingle[inSlice] : inSlice + shift;
  }

 private:
  static constexpr uint32_t kStride = 128, kNoRun = UINT32_MAX;
  std::span<uint32_t> mSingle;   // by cluster
  std::vector<uint32_t> mShifts; // by stride
};

struct TimeSlices::Slice {
  std::shared_ptr<std::byte[]> memory;
  TrackingInput input{};
  PlacesInFrame places{};
  std::vector<uint32_t> clustersInRow{};
  TrackingOutput found{};
};

TimeSlices::TimeSlices(GPUReconstruction& rec, Memory& memory, const TrackingInput& frame, const GPUParam& param, TickRange ticks)
    : mRec(rec), mMemory(memory), mFrame(frame), mParam(param), mFirstTick(ticks.first)
{
  constexpr double kDriftsOfOverlap = 1.1, kMostBins = 1e7; // the second bounds the memory for space points far apart
  mTicksPerBin = std::max(1. / param.frame.binsPerTick, (ticks.end - ticks.first) / kMostBins);
  mBinsPerTick = 1 / mTicksPerBin;
  mOverlap = static_cast<uint32_t>(kDriftsOfOverlap * ticksIn(param, param.detector.halfLength) / mTicksPerBin) + 1;
  const auto clustersPerBin = static_cast<size_t>(frame.size() / ((ticks.end - ticks.first) * mBinsPerTick + 1));
  divide(std::min(threadsFor(frame.size(), rec.hostThreads()), clustersPerBin + 1));

  forEachOnHost(mParts.size(), mParts.size(),
                [&](size_t index) { frame.points.empty() ? survey(frame.clusters, mParts[index]) : survey(frame.points, mParts[index]); });
  const size_t length = std::ranges::max_element(mParts, {}, [](const Part& part) { return part.before.size(); })->before.size();
  for (Part& part : mParts) {
    part.before.resize(length);
    std::partial_sum(part.before.begin(), part.before.end(), part.before.begin());
  }
}

void TimeSlices::divide(size_t nParts)
{
  Part part{0, 0, 0, 0};
  for (size_t i = 1; i <= nParts; i++) {
    const auto wantedEnd = static_cast<uint32_t>(mFrame.size() * i / nParts);
    part = {part.end, mFrame.points.empty() ? part.end : wantedEnd, part.endRow, part.endRow};
    while (part.end < wantedEnd) {
      part.end += mFrame.clustersInRow[part.endRow++];
    }
    mParts.push_back(part);
  }
}

int32_t TimeSlices::binOf(const gputpc_cluster& cluster)
{
  return static_cast<int32_t>((cluster.timeAndFlags & 0xFFFFFF) / kNativeTicksPerBin);
}

int32_t TimeSlices::binOf(const gputpc_space_point& point) const
{
  return static_cast<int32_t>((roughTickOf(mParam, point) - mFirstTick) * mBinsPerTick);
}

// Notes each bundle's bins, and counts each cluster in the entry of `before` that follows its bin.
template <class Cluster>
void TimeSlices::survey(std::span<const Cluster> all, Part& part) const
{
  std::span<uint32_t> counts;
  for (uint32_t first = part.first; first < part.end; first += Bundle::kClusters) {
    const size_t ahead = first + 4 * Bundle::kClusters < part.end ? 3 * Bundle::kClusters : 0;
    Bundle bundle{INT32_MAX, 0};
    for (const Cluster& cluster : all.subspan(first, std::min(Bundle::kClusters, part.end - first))) {
      __builtin_prefetch(&cluster + ahead);
      const int32_t bin = binOf(cluster);
      bundle = {std::min(bundle.earliestBin, bin), std::max(bundle.latestBin, bin)};
      if (static_cast<size_t>(bin) >= counts.size()) {
        counts = stretchOf(part.before, 1, bin + 1);
      }
      counts[bin]++;
    }
    part.bundles.push_back(bundle);
  }
}

uint32_t TimeSlices::clustersBetween(const Part& part, int64_t firstBin, int64_t endBin) const
{
  return part.before[std::min<int64_t>(endBin, frameBins())] - part.before[std::max<int64_t>(firstBin, 0)];
}

uint32_t TimeSlices::clustersBetween(int64_t firstBin, int64_t endBin) const
{
  return std::transform_reduce(mParts.begin(), mParts.end(), 0U, std::plus(),
                               [&](const Part& part) { return clustersBetween(part, firstBin, endBin); });
}

int32_t TimeSlices::tickAt(int64_t bin) const
{
  return mFirstTick + static_cast<int32_t>(static_cast<double>(std::clamp<int64_t>(bin, 0, frameBins())) * mTicksPerBin);
}

uint32_t TimeSlices::mostClustersInSlice(uint32_t sliceBins) const
{
  uint32_t most = 0;
  for (int64_t core = 0; core < frameBins(); core += sliceBins) {
    most = std::max(most, clustersBetween(core - mOverlap, core + sliceBins + mOverlap));
  }
  return most;
}

template <class Cluster>
std::span<const Cluster> TimeSlices::cut(std::span<const Cluster> all, int64_t firstBin, int64_t endBin, Slice& slice) const
{
  ResultBlock block{slice.memory};
  const std::span<Cluster> clusters = block.next<Cluster>(clustersBetween(firstBin, endBin));
  const std::span<uint32_t> places = block.next<uint32_t>(clusters.size());
  slice.places.reset(places);
  slice.clustersInRow.assign(mFrame.clustersInRow.size(), 0);
  std::vector<uint32_t> starts{0};
  for (const Part& part : mParts) {
    starts.push_back(starts.back() + clustersBetween(part, firstBin, endBin));
  }
  // Each is written, and only a wanted one is not overwritten: a branch would be mispredicted where they come in no order of time.
  const auto sift = [=, this](uint32_t from, uint32_t end, uint32_t to, uint32_t last) {
    for (; from < end && to < last; from++) {
      const int64_t bin = binOf(all[from]);
      clusters[to] = all[from], places[to] = from;
      to += static_cast<uint64_t>(bin - firstBin) < static_cast<uint64_t>(endBin - firstBin) ? 1 : 0;
    }
    return to;
  };
  forEachOnHost(mParts.size(), mParts.size(), [&](size_t index) {
    const Part& part = mParts[index];
    uint32_t from = part.first, to = starts[index];
    const auto takeUpTo = [&, last = starts[index + 1]](uint32_t end) {
      const uint32_t before = to;
      for (uint32_t stop = 0; from < end; from = stop) {
        const auto isInside = [&](Bundle bundle) { return bundle.earliestBin >= firstBin && bundle.latestBin < endBin; };
        const Bundle bundle = part.bundleOf(from);
        stop = std::min(end, part.endOfBundle(from));
        if (isInside(bundle)) {
          while (stop < end && isInside(part.bundleOf(stop))) {
            stop = std::min(end, part.endOfBundle(stop));
          }
          std::ranges::copy(all.subspan(from, stop - from), &clusters[to]);
          slice.places.noteRun(to, from, stop - from);
          to += stop - from;
        } else if (bundle.latestBin >= firstBin && bundle.earliestBin < endBin) {
          to = sift(from, stop, to, last);
        }
      }
      return to - before;
    };
    for (size_t row = part.firstRow; row < part.endRow; row++) {
      slice.clustersInRow[row] = takeUpTo(from + mFrame.clustersInRow[row]);
    }
    takeUpTo(part.end); // space points
  });
  return clusters;
}

void TimeSlices::cut(int64_t firstBin, int64_t endBin, Slice& slice) const
{
  if (mFrame.points.empty()) {
    slice.input = {cut(mFrame.clusters, firstBin, endBin, slice), slice.clustersInRow, {}};
  } else {
    slice.input = {{}, {}, cut(mFrame.points, firstBin, endBin, slice)};
  }
}

void TimeSlices::join(Slice& slice, TrackingOutput& output) const
{
  const TrackingOutput found = std::exchange(slice.found, {});
  Joined& joined = *mMemory.joined;
  const size_t tracksBefore = output.tracks.size(), hitsBefore = output.hits.size(), nParts = mParts.size();
  const auto tracks = stretchOf(joined.tracks, tracksBefore, found.tracks.size());
  const auto extras = stretchOf(joined.extras, tracksBefore, found.tracks.size());
  const auto hits = stretchOf(joined.hits, hitsBefore, found.hits.size());
  forEachOnHost(nParts, threadsFor(hits.size(), mRec.hostThreads()), [&](size_t part) {
    for (size_t i = tracks.size() * part / nParts; i < tracks.size() * (part + 1) / nParts; i++) {
      tracks[i] = found.tracks[i], extras[i] = found.extras[i];
      tracks[i].firstHit += static_cast<uint32_t>(hitsBefore);
    }
    for (size_t i = hits.size() * part / nParts, end = hits.size() * (part + 1) / nParts; i < end; i++) {
      hits[i] = slice.places[found.hits[i]];
    }
  });
  output.tracks = std::span(joined.tracks).first(tracksBefore + tracks.size());
  output.extras = std::span(joined.extras).first(tracksBefore + tracks.size());
  output.hits = std::span(joined.hits).first(hitsBefore + hits.size());
  addOmissions(output.omissions, found.omissions);
}

TrackingOutput TimeSlices::process(uint32_t sliceBins, const Process& processSlice) const
{
  std::vector<int64_t> cores;
  for (int64_t core = 0; core < frameBins(); core += sliceBins) {
    // A track has clusters before its middle and after it.
    if (clustersBetween(core - mOverlap, core + sliceBins) > 0 && clustersBetween(core, core + sliceBins + mOverlap) > 0) {
      cores.push_back(core);
    }
  }
  if (mMemory.joined.use_count() != 1) {
    mMemory.joined = std::make_shared<Joined>();
  }
  TrackingOutput output{.sliceBins = sliceBins, .storage{mMemory.joined, mMemory.joined, {}}};

  // Two slices take turns. A CPU has no threads to spare while it tracks, so there one is enough.
  const bool worksBeside = !mRec.sharesHostMemory();
  const size_t bytes = mostClustersInSlice(sliceBins) * ((mFrame.points.empty() ? sizeof(gputpc_cluster) : sizeof(gputpc_space_point)) + 4);
  std::array<Slice, 2> slices{{{mMemory.slices.take(mRec, bytes).storage}}};
  slices[1].memory = worksBeside ? mMemory.slices.take(mRec, bytes).storage : slices[0].memory;
  const auto cutSlice = [&](size_t index) {
    if (index < cores.size()) {
      cut(cores[index] - mOverlap, cores[index] + sliceBins + mOverlap, slices[index % 2]);
    }
  };
  cutSlice(0);
  for (size_t index = 0; index < cores.size(); index++) {
    Slice &slice = slices[index % 2], &other = slices[1 - index % 2];
    std::future<void> beside = worksBeside ? std::async([&] { join(other, output), cutSlice(index + 1); }) : std::future<void>();
    const int64_t core = cores[index], end = core + sliceBins;
    const TickRange wanted{core == 0 ? INT32_MIN : tickAt(core), end >= frameBins() ? INT32_MAX : tickAt(end)};
    slice.found = processSlice(slice.input, {tickAt(core - mOverlap), tickAt(end + mOverlap) + 1}, wanted);
    worksBeside ? beside.get() : (join(slice, output), cutSlice(index + 1));
  }
  std::ranges::for_each(slices, [&](Slice& slice) { join(slice, output); });
  return output;
}

} // namespace gputpc::gpu

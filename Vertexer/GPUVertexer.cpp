#include "Vertexer/GPUVertexer.h"

#include <algorithm>
#include <tuple>

#include "Vertexer/GPUTrackCarrier.h"

namespace gputpc::gpu {
namespace {

SortedBins sortedBins(Schedule& schedule, const std::string& name, size_t nBins, size_t nItems)
{
  return {schedule.bins(name, nBins, nItems), schedule.scratch<int32_t>(name + " keys", nItems),
          schedule.scratch<int32_t>(name + " in order", nItems)};
}

void queueSort(Schedule& schedule, const SortedBins& bins)
{
  schedule.listBins(bins.bins);
  schedule.launch<GPUBinSorter>(threadPerItem(bins.sorted.size), bins);
}

// They cover the apparent times of all tracks that come from the beam.
TimeCells cellsFor(Param param, const VertexSettings& settings, std::span<const gputpc_track> tracks)
{
  constexpr float kCellsInSeparation = 8;
  constexpr int32_t kMostCells = 1 << 23;
  const auto [earliest, latest] = std::ranges::minmax_element(tracks, {}, &gputpc_track::time0);
  const int32_t margin = ticksIn(param, 2 * param.detector.halfLength);
  const int32_t first = tickOfBin(param, earliest->time0) - margin, length = tickOfBin(param, latest->time0) + margin - first;
  const int32_t size = std::max(ticksIn(param, sizeOf(param, settings.vertexSeparation).z / kCellsInSeparation), length / kMostCells + 1);
  return {(first / size - 1) * size, size, length / size + 3};
}

} // namespace

VertexSearch::VertexSearch(const GPUParam& param, const VertexSettings& settings, std::span<const gputpc_track> tracks,
                           std::span<const gputpc_collision> collisions)
    : cells(cellsFor(param, settings, tracks)), widestListed(0)
{
  for (const gputpc_collision& collision : collisions) {
    const float error = std::min(collision.sigmaTime0 * driftPerBin(param), param.detector.halfLength);
    listed.push_back(
        {tickOfBin(param, collision.time0), square(error), collision.z, square(collision.sigmaZ), static_cast<int32_t>(listed.size())});
    widestListed = std::max(widestListed, error);
  }
  if (listed.empty() && param.calibration.continuous == 0) {
    listed.push_back({0, 0, 0, 0, -1}); // the trigger
  }
  std::ranges::sort(listed, {}, [](const ListedCollision& of) { return std::tie(of.tick, of.z, of.index); });
}

VertexedTracks queueVertexer(Schedule& schedule, const VertexSettings& settings, const VertexSearch& search, const Maps& maps,
                             const VertexerInput& input)
{
  schedule.beginStage("vertexer");
  const uint32_t nTracks = input.tracks.size;
  const LaunchGrid perTrack = threadPerItem(nTracks);
  const TimeCells cells = search.cells;
  const Growing nPeaks = schedule.growing("peaks", 1. / 16);
  const VertexedTracks out{schedule.result<gputpc_track>("tracks with times", nTracks),
                           schedule.result<gputpc_track_extras>("extras with times", nTracks),
                           schedule.result<gputpc_beam_track>("tracks at the beam", nTracks),
                           schedule.result<gputpc_vertex>("vertices", nPeaks.capacity), schedule.counter()};
  schedule.launch<GPUBeamCarrier>(perTrack, {maps, input.tracks, input.extras, out.beam});

  const GPUPeakFinder::Args finder{.tracks = input.tracks,
                                   .extras = input.extras,
                                   .beam = out.beam,
                                   .sightings = schedule.scratch<Sighting>("sightings", nTracks),
                                   .density = schedule.fill(schedule.scratch<uint32_t>("density", size_t{2} * cells.perSide), 0),
                                   .strays = schedule.fill(schedule.scratch<uint32_t>("strays", size_t{2} * cells.perSide + 1), 0),
                                   .found = schedule.scratch<Peak>("peaks by track", nTracks),
                                   .peaks = {sortedBins(schedule, "tracks by apparent time", size_t{2} * cells.perSide, nTracks),
                                             schedule.fill(schedule.scratch<uint32_t>("peaks before track", size_t{nTracks} + 1), 0),
                                             schedule.scratch<Peak>("peaks", nPeaks.capacity)},
                                   .peakCounter = nPeaks.counter,
                                   .cells = cells,
                                   .settings = settings};
  schedule.launch<GPUPeakFinder, GPUPeakFinder::kEnlist>(perTrack, finder);
  schedule.exclusiveScan(finder.strays);
  queueSort(schedule, finder.peaks.tracks);
  schedule.launch<GPUPeakFinder, GPUPeakFinder::kFind>(perTrack, finder);
  schedule.launch<GPUPeakFinder, GPUPeakFinder::kJudge>(perTrack, finder);
  schedule.exclusiveScan(finder.peaks.before);
  schedule.launch<GPUPeakFinder, GPUPeakFinder::kList>(perTrack, finder);
  schedule.show(finder.peaks.records, nPeaks.counter);

  const LaunchGrid perPeak = threadPerItem(nPeaks.capacity);
  GPUPeakPairer::Args pairer{.peaks = finder.peaks,
                             .listed = input.listed,
                             .choices = {},
                             .nextChoices = {},
                             .vertices = schedule.scratch<FoundVertex>("vertices by peak", nPeaks.capacity),
                             .byTime = sortedBins(schedule, "vertices by time", cells.perSide, nPeaks.capacity),
                             .cells = cells,
                             .widestListed = search.widestListed,
                             .settings = settings};
  constexpr int32_t kRounds = 4; // each settles one more link in a chain of rivals
  for (int32_t round = 0; round < kRounds; round++) {
    pairer.nextChoices = schedule.scratch<PartnerChoice>("partners", nPeaks.capacity);
    schedule.launch<GPUPeakPairer, GPUPeakPairer::kChoose>(perPeak, pairer);
    pairer.choices = pairer.nextChoices;
  }
  schedule.launch<GPUPeakPairer, GPUPeakPairer::kFit>(perPeak, pairer);
  queueSort(schedule, pairer.byTime);

  const GPUVertexAssigner::Args assigner{
      .tracks = input.tracks,
      .extras = input.extras,
      .sightings = finder.sightings,
      .found = pairer.vertices,
      .byTime = pairer.byTime,
      .tallies = schedule.fill(schedule.scratch<VertexTally>("vertex tallies", nPeaks.capacity), 0),
      .keptBefore = schedule.fill(schedule.scratch<uint32_t>("vertices kept before", size_t{nPeaks.capacity} + 1), 0),
      .assignments = schedule.scratch<Assignment>("assignments", nTracks),
      .out = out,
      .cells = cells,
      .settings = settings};
  schedule.launch<GPUVertexAssigner, GPUVertexAssigner::kAssign>(perTrack, assigner);
  schedule.launch<GPUVertexAssigner, GPUVertexAssigner::kJudge>(perPeak, assigner);
  schedule.exclusiveScan(assigner.keptBefore);
  schedule.launch<GPUVertexAssigner, GPUVertexAssigner::kWrite>(perTrack, assigner);
  schedule.show(out.vertices, out.vertexCounter);
  return out;
}

Span<const gputpc_state> queueCarrier(Schedule& schedule, const Maps& maps, Span<const gputpc_state> states,
                                      Span<const gputpc_target> targets)
{
  schedule.beginStage("carrier");
  const GPUTrackCarrier::Args args{maps, states, targets, schedule.result<gputpc_state>("carried tracks", states.size)};
  schedule.launch<GPUTrackCarrier>(threadPerItem(states.size), args);
  return args.carried;
}

} // namespace gputpc::gpu

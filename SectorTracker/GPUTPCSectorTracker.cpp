#include "SectorTracker/GPUTPCSectorTracker.h"

#include <algorithm>
#include <cmath>

#include "SectorTracker/GPUTPCConversion.h"
#include "SectorTracker/GPUTPCTrackletSelector.h"

namespace gputpc::gpu {
namespace {

constexpr double kReferenceRows = 152; // what "hits of 152" refer to

int32_t scaledHits(int32_t hits, int32_t nRows)
{
  constexpr int32_t kFewest = 7; // fewer hits line up by chance
  return std::max(static_cast<int32_t>(std::lround(hits * nRows / kReferenceRows)), std::min({hits, nRows, kFewest}));
}

MinHits minHitsOf(const SectorTrackerSettings& settings, int32_t nRows)
{
  const auto limit = [&](int32_t hits) {
    return settings.minNClustersTrackSeed < 0 ? scaledHits(hits, nRows) : std::max(settings.minNClustersTrackSeed, 3);
  };
  return {limit(settings.minHitsStiff), limit(settings.minHitsSoft), limit(settings.minHitsSoftest)};
}

// Nearly every long track crosses one of a few bands of rows, and has only one chain there. So the bands find each such
// track once, and the later rounds have fewer hits left. The outer bands come first, as they are the cleaner ones.
// A detector of few rows is one band, with the bands' narrow windows.
std::vector<SeedingRound> planRounds(const DetectorParam& detector, const SectorTrackerSettings& settings, SectorRange sectors,
                                     uint32_t nHits)
{
  constexpr int32_t kHitsPerStretch = 512; // a few per thread of a block
  constexpr int32_t kSpansForBands = 4;    // with fewer rows, bands would spare little
  constexpr float kLeastForwardSlope = 3;  // in a short TPC, secondaries are steeper than any primary
  const int32_t nRows = detector.nRows, span = settings.seedBandRows / 2 * 2,
                bands = nRows >= kSpansForBands * span ? settings.seedBands : std::min(settings.seedBands, 1);
  const MinHits minHits = minHitsOf(settings, nRows);
  SeedingRound everywhere{.sectors = sectors,
                          .firstRow = 0,
                          .lastRow = nRows - 1,
                          .rowStep = 1,
                          .minChain = std::max(settings.seedLongChain, settings.seedMinChain),
                          .minHits = std::min({minHits.stiff, minHits.soft, minHits.softest}),
                          .followedChain = 0,
                          .maxSlopeY = settings.seedSlopeY,
                          .maxSlopeZ = settings.seedSlopeZ.at(std::max(detector.halfLength / detector.innerRadius, kLeastForwardSlope)),
                          .meanSlopeZ = 0,
                          .stretchesPerRow = static_cast<int32_t>(nHits / detector.sectorRows() / kHitsPerStretch + 1)};
  std::vector<SeedingRound> rounds(bands + 1, everywhere);
  for (int32_t i = 0; i < bands; i++) {
    SeedingRound& band = rounds[i];
    if (nRows >= kSpansForBands * span) {
      // Evenly spaced, a little inside the middle of their shares of the rows, as more tracks end early than start late.
      band.firstRow = (nRows - span) * (2 * (bands - i) - 1) * 2 / (4 * bands + 1);
      band.lastRow = band.firstRow + span;
      band.rowStep = 2;
      band.minChain = settings.seedBandMinChain;
    }
    band.minHits = scaledHits(settings.seedBandMinHits, nRows);
    band.maxSlopeY = settings.seedBandSlopeY;
    band.maxSlopeZ = settings.seedBandSlopeZ;
  }
  if (settings.seedMinChain < everywhere.minChain) {
    everywhere.followedChain = std::exchange(everywhere.minChain, settings.seedMinChain);
    rounds.push_back(everywhere);
  }
  // Under long pads a wide window holds too many pieces of streaks. The forward tracks get a narrow one of their own.
  if (detector.hitsPerRow > 1) {
    SeedingRound forward = everywhere;
    forward.followedChain = 0;
    forward.maxSlopeY = settings.seedBandSlopeY;
    forward.maxSlopeZ = forward.meanSlopeZ = everywhere.maxSlopeZ / 2;
    rounds.insert(rounds.begin() + bands, forward);
  }
  return rounds;
}

// The buffers that the rounds share, and the steps on them.
class Rounds {
 public:
  Rounds(Schedule& schedule, const DetectorParam& detector, const SectorTrackerSettings& settings, const FollowSettings& followSettings,
         const SortedHits& hits, uint32_t mostHitsOfRound)
      : mSchedule(schedule), mDetector(detector), mSettings(settings), mFollowSettings(followSettings), mHits(hits)
  {
    const uint32_t nHits = schedule.capacities().clusters, words = Bitmap::wordsFor(nHits);
    mSeedCount = schedule.growing("seeds", shortness() / 24);
    mPoolCount = schedule.growing("tracklet hits", 1.3);
    mNarrowed = schedule.omission(kNarrowedWindows, "searches for a hit's neighbours met too many and kept the most radial ones");
    mTaken = schedule.fill(schedule.scratch<uint32_t>("taken hits", words + 1), 0);
    mNeighbours = {
        schedule.scratch<int32_t>("neighbours above", mostHitsOfRound), schedule.scratch<int32_t>("neighbours below", mostHitsOfRound), {}};
    mStarts = {{schedule.scratch<uint32_t>("start hits", words)}, schedule.scratch<uint32_t>("start hits before", words + 1)};
    mSeeds = schedule.scratch<Seed>("seeds", mSeedCount.capacity);
    mTrails = schedule.scratch<int32_t>(
        "trails", schedule.workersOfForm<GPUTPCTrackletConstructor>(kindOf(detector, mHits.chamber.maps), threadPerItem(mSeeds.size)) *
                      detector.mostHitsOfLeg());
    mTracklets = {schedule.scratch<Tracklet>("tracklets", mSeeds.size), schedule.scratch<int32_t>("first hit of tracklet", mSeeds.size),
                  schedule.output<int32_t>("tracklet hits", mPoolCount.capacity), schedule.scratch<uint8_t>("gaps", mPoolCount.capacity)};
    mZero = mSeedsSoFar = schedule.counter();
  }

  void queueRound(const SeedingRound& round, bool isFirstOfItsSectors, bool isLastOfItsSectors)
  {
    const bool isLast = isLastOfItsSectors && round.sectors.first + round.sectors.count == 2 * mDetector.sectorsPerSide;
    mNeighbours.firstHit = mHits.grid.rowStarts.slice(round.sectors.first * mDetector.nRows, 1);
    const RoundCounters counters{mSeedsSoFar, isLast ? mSeedCount.counter : mSchedule.counter()};
    mSeedsSoFar = counters.after;
    queueSeeding(round, counters);
    mSchedule.launchForm<GPUTPCTrackletConstructor>(kindOf(mDetector, mHits.chamber.maps), threadPerItem(mSeeds.size),
                                                    {mHits.chamber,
                                                     mHits.grid,
                                                     {mTaken.slice(0, isFirstOfItsSectors ? 0 : mTaken.size)},
                                                     mSeeds,
                                                     counters,
                                                     mTrails,
                                                     mTracklets,
                                                     mPoolCount.counter,
                                                     mSchedule.counter(),
                                                     round.minHits,
                                                     mSettings.trackFollowingMaxRowGap,
                                                     mSettings.seedRows,
                                                     mFollowSettings});
    if (!isLastOfItsSectors) {
      queueClaimer<GPUTPCHitClaimer::kMarkTaken>(counters, mTaken);
    }
    mSchedule.show(mTracklets.records, counters.after);
  }

  Segments queueSelection()
  {
    const Growing count = mSchedule.growing("segments", shortness() / 56);
    const Span<uint8_t> owned = mSchedule.scratch<uint8_t>("owned", mTracklets.pool.size);
    const Span<uint32_t> owners = mSchedule.fill(mSchedule.scratch<uint32_t>("owners", mSchedule.capacities().clusters), 0);
    queueClaimer<GPUTPCHitClaimer::kClaim>({mZero, mSeedCount.counter}, owners);
    mSchedule.show(owners, mHits.counter());
    queueClaimer<GPUTPCHitClaimer::kNoteOwned>({mZero, mSeedCount.counter}, owners, owned);
    const GPUTPCTrackletSelector::Args args{.hits = mHits.chamber.hits,
                                            .tracklets = mTracklets,
                                            .owned = owned,
                                            .trackletCounter = mSeedCount.counter,
                                            .firstSegment = mSchedule.scratch<uint32_t>("first segment", mSeeds.size + 1),
                                            .segments = mSchedule.output<Segment>("segments", count.capacity),
                                            .firstHit = mSchedule.output<int32_t>("first hit of segment", count.capacity),
                                            .segmentCounter = count.counter,
                                            .minHits = minHitsOf(mSettings, mDetector.nRows),
                                            .settings = mSettings};
    mSchedule.launch<GPUTPCTrackletSelector, GPUTPCTrackletSelector::kCount>(threadPerItem(mSeeds.size), args);
    mSchedule.exclusiveScan(args.firstSegment);
    mSchedule.launch<GPUTPCTrackletSelector, GPUTPCTrackletSelector::kWrite>(threadPerItem(mSeeds.size), args);
    mSchedule.show(args.segments, count.counter);
    return {args.segments, args.firstHit, mTracklets.pool, count.counter};
  }

 private:
  // Fewer rows give more tracks per cluster.
  double shortness() const { return std::clamp(kReferenceRows / mDetector.nRows, 1., 8.); }

  template <int iKernel>
  void queueClaimer(const RoundCounters& tracklets, Span<uint32_t> byHit, Span<uint8_t> owned = {})
  {
    mSchedule.launch<GPUTPCHitClaimer, iKernel>(teamPerItem(mSeeds.size),
                                                {mTracklets.records, mTracklets.firstHit, mTracklets.pool, tracklets, byHit, owned});
  }

  void queueSeeding(const SeedingRound& round, const RoundCounters& counters)
  {
    const LaunchGrid stretches = blockPerItem(round.nStretches());
    const Span<const uint32_t> rowStarts = mHits.grid.rowStarts;
    if (round.followedChain == 0) {
      mSchedule.launch<GPUTPCNeighboursFinder>(stretches,
                                               {{mHits.chamber.hits, mHits.grid, {mTaken}, mNarrowed}, mNeighbours, round, mSettings});
      mSchedule.launch<GPUTPCNeighboursCleaner>(stretches,
                                                {mHits.chamber.hits, rowStarts, mNeighbours, round, mFollowSettings.followPieceReach});
      mSchedule.show(mNeighbours.above, mHits.counter());
    }
    mSchedule.fill(mStarts.marks.words, 0);
    mSchedule.fill(mStarts.before, 0);
    mSchedule.launch<GPUTPCStartHitsFinder>(stretches, {mNeighbours, rowStarts, {mTaken}, mStarts, round});
    mSchedule.exclusiveScan(mStarts.before);
    const int32_t longest = std::max(mSettings.seedRows / round.rowStep + 1, 3);
    mSchedule.launch<GPUTPCStartHitsSorter>(threadPerItem(mStarts.marks.words.size), {mNeighbours, mStarts, mSeeds, counters, longest});
    mSchedule.show(mSeeds, counters.after);
  }

  Schedule& mSchedule;
  const DetectorParam& mDetector;
  const SectorTrackerSettings& mSettings;
  const FollowSettings& mFollowSettings;
  SortedHits mHits;
  Growing mSeedCount{}, mPoolCount{};
  Span<uint32_t> mTaken{}, mNarrowed{};
  Span<const uint32_t> mZero{}, mSeedsSoFar{};
  Neighbours mNeighbours{};
  StartHits mStarts{};
  Span<Seed> mSeeds{};
  Span<int32_t> mTrails{};
  Tracklets mTracklets{};
};

} // namespace

float seedingReach(const DetectorParam& detector, const SectorTrackerSettings& settings)
{
  float reach = 0;
  for (const SeedingRound& round : planRounds(detector, settings, {}, 0)) {
    for (int32_t row = round.firstRow; row + round.rowStep <= round.lastRow; row++) {
      reach = std::max(reach, (round.meanSlopeZ + round.maxSlopeZ) * (detector.rows[row + round.rowStep].x - detector.rows[row].x));
    }
  }
  return reach;
}

SectorTrackerOutput queueSectorTracker(Schedule& schedule, const DetectorParam& detector, const SectorTrackerSettings& settings,
                                       const FollowSettings& followSettings, const ClusterInput& input, const SideAfterSide& sides)
{
  schedule.beginStage("sector tracker");
  const Conversion conversion(schedule, detector, input);
  const bool sideAfterSide = sides.mostInSide > 0;
  Rounds rounds(schedule, detector, settings, followSettings, conversion.hits(),
                sideAfterSide ? sides.mostInSide : schedule.capacities().clusters);
  const int32_t nSectors = 2 * detector.sectorsPerSide, together = sideAfterSide ? detector.sectorsPerSide : nSectors;
  for (int32_t first = 0; first < nSectors; first += together) {
    const int32_t early = sideAfterSide && first == 0 ? SideAfterSide::earlySectors(detector) : 0;
    if (early > 0) {
      conversion.queue({0, early}, {});
    }
    if (sideAfterSide) {
      schedule.awaitAside();
    }
    conversion.queue({first + early, together - early}, first > 0 ? sides.secondSide : Span<const gputpc_cluster>{});
    const std::vector<SeedingRound> plan = planRounds(detector, settings, {first, together}, schedule.capacities().clusters);
    for (const SeedingRound& round : plan) {
      rounds.queueRound(round, &round == &plan.front(), &round == &plan.back());
    }
  }
  return {conversion.hits(), rounds.queueSelection()};
}

} // namespace gputpc::gpu

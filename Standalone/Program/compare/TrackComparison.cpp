#include "Standalone/Program/compare/TrackComparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>

namespace gputpc::program {

namespace {

struct Quantity {
  const char* name;
  double (*of)(const gputpc_track&);
  bool needsSamePlane;
};

template <auto kField>
double field(const gputpc_track& track)
{
  return track.*kField;
}

constexpr std::array<Quantity, 9> kQuantities{{{"y (cm)", field<&gputpc_track::y>, true},
                                               {"z (cm)", field<&gputpc_track::z>, true},
                                               {"snp", field<&gputpc_track::snp>, true},
                                               {"tgl", field<&gputpc_track::tgl>, false},
                                               {"qpt (c/GeV)", field<&gputpc_track::qpt>, false},
                                               {"time0 (bins)", field<&gputpc_track::time0>, false},
                                               {"chi2", field<&gputpc_track::chi2>, false},
                                               {"dEdx", field<&gputpc_track::dEdx>, false},
                                               {"nHits", field<&gputpc_track::nHits>, false}}};

struct Candidate {
  uint32_t shared, unshared, first, second;
  auto rank() const { return std::tuple(~shared, unshared, first, second); }
};

struct Use {
  uint32_t cluster, track;
};

std::vector<Use> usesByCluster(const Tracks& result)
{
  std::vector<Use> uses;
  uses.reserve(result.hits.size());
  for (uint32_t track = 0; track < result.tracks.size(); track++) {
    for (const uint32_t cluster : result.hitsOf(result.tracks[track])) {
      uses.push_back({cluster, track});
    }
  }
  std::ranges::sort(uses, {}, &Use::cluster);
  return uses;
}

std::vector<Candidate> candidatesOf(const Tracks& first, const Tracks& second)
{
  const std::vector<Use> uses = usesByCluster(second);
  std::vector<Candidate> candidates;
  for (uint32_t track = 0; track < first.tracks.size(); track++) {
    std::map<uint32_t, uint32_t> sharedWith;
    for (const uint32_t cluster : first.hitsOf(first.tracks[track])) {
      for (auto use = std::ranges::lower_bound(uses, cluster, {}, &Use::cluster); use != uses.end() && use->cluster == cluster; ++use) {
        sharedWith[use->track]++;
      }
    }
    for (const auto& [other, shared] : sharedWith) {
      const auto [shorter, longer] = std::minmax(first.tracks[track].nHits, second.tracks[other].nHits);
      if (2 * shared > shorter) {
        candidates.push_back({shared, longer - std::min(shared, longer), track, other});
      }
    }
  }
  std::ranges::sort(candidates, {}, &Candidate::rank);
  return candidates;
}

// Apart from where their hits are stored.
bool haveSameBytes(gputpc_track first, const gputpc_track& second)
{
  using Bytes = std::array<std::byte, sizeof(gputpc_track)>;
  first.firstHit = second.firstHit;
  return std::bit_cast<Bytes>(first) == std::bit_cast<Bytes>(second);
}

std::string listed(std::string_view label, std::span<const uint32_t> tracks)
{
  constexpr size_t kShown = 10;
  if (tracks.empty()) {
    return "";
  }
  return fmt::format("\n  {}: {}{}", label, fmt::join(tracks.first(std::min(tracks.size(), kShown)), " "),
                     tracks.size() > kShown ? " ..." : "");
}

} // namespace

void Shift::add(double shift)
{
  count++;
  sum += shift;
  sumOfSquares += shift * shift;
  largest = std::abs(shift) > std::abs(largest) ? shift : largest;
}

TrackComparison TrackComparer::compare(const Tracks& first, const Tracks& second)
{
  std::vector<std::optional<uint32_t>> partners(first.tracks.size());
  std::vector<bool> isTaken(second.tracks.size());
  for (const Candidate& candidate : candidatesOf(first, second)) {
    if (!partners[candidate.first] && !isTaken[candidate.second]) {
      partners[candidate.first] = candidate.second;
      isTaken[candidate.second] = true;
    }
  }

  TrackComparison comparison;
  for (uint32_t track = 0; track < partners.size(); track++) {
    const std::optional<uint32_t> partner = partners[track];
    if (!partner) {
      comparison.lost.push_back(track);
      continue;
    }
    const gputpc_track &before = first.tracks[track], &after = second.tracks[*partner];
    addShifts(before, after);
    if (!std::ranges::equal(first.hitsOf(before), second.hitsOf(after))) {
      comparison.otherClusters.push_back(track);
    } else if (!haveSameBytes(before, after)) {
      comparison.otherParameters.push_back(track);
    } else {
      comparison.identical++;
    }
  }
  for (uint32_t track = 0; track < isTaken.size(); track++) {
    if (!isTaken[track]) {
      comparison.gained.push_back(track);
    }
  }
  return comparison;
}

void TrackComparer::addShifts(const gputpc_track& first, const gputpc_track& second)
{
  constexpr float kSameX = 0.01F, kSameAlpha = 1e-5F;
  const bool samePlane = std::abs(first.x - second.x) < kSameX && std::abs(first.alpha - second.alpha) < kSameAlpha;
  for (size_t i = 0; i < kQuantities.size(); i++) {
    if (samePlane || !kQuantities[i].needsSamePlane) {
      mShifts[i].add(kQuantities[i].of(second) - kQuantities[i].of(first));
    }
  }
}

std::string TrackComparer::describeShifts() const
{
  std::string table = "Shifts of matched tracks, second less first (y, z and snp where both are given on one plane):\n";
  table += fmt::format("  {:<14}{:>9}{:>12}{:>12}{:>12}", "", "tracks", "mean", "rms", "largest");
  for (size_t i = 0; i < kQuantities.size(); i++) {
    const Shift& shift = mShifts[i];
    const auto count = static_cast<double>(std::max<size_t>(shift.count, 1));
    table += fmt::format("\n  {:<14}{:9}{:12.3g}{:12.3g}{:12.3g}", kQuantities[i].name, shift.count, shift.sum / count,
                         std::sqrt(shift.sumOfSquares / count), shift.largest);
  }
  return table;
}

std::string describe(const TrackComparison& comparison)
{
  return fmt::format("{} identical, {} changed, {} lost, {} gained", comparison.identical,
                     comparison.otherClusters.size() + comparison.otherParameters.size(), comparison.lost.size(),
                     comparison.gained.size()) +
         listed(fmt::format("{} with other clusters", comparison.otherClusters.size()), comparison.otherClusters) +
         listed(fmt::format("{} with other parameters only", comparison.otherParameters.size()), comparison.otherParameters) +
         listed("lost", comparison.lost) + listed("gained", comparison.gained);
}

} // namespace gputpc::program

#include "Standalone/Program/compare/TrackComparison.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>

#include "Standalone/Program/compare/CommonPlane.h"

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

constexpr std::array<std::pair<const char*, float gputpc_beam_track::*>, 3> kQuantitiesAtBeam{
    {{"beam dca (cm)", &gputpc_beam_track::dca}, {"beam z (cm)", &gputpc_beam_track::z}, {"beam qpt", &gputpc_beam_track::qpt}}};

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

template <class Record>
bool haveSameBytes(std::span<const Record> first, std::span<const Record> second)
{
  return std::ranges::equal(std::as_bytes(first), std::as_bytes(second));
}

// Of two tracks with the same clusters, in all arrays that both results have, and apart from where their hits are stored.
bool haveSameValues(const Tracks& first, uint32_t inFirst, const Tracks& second, uint32_t inSecond)
{
  const auto agree = [](auto one, size_t oneStart, auto other, size_t otherStart, size_t count) {
    return one.empty() || other.empty() || haveSameBytes(one.subspan(oneStart, count), other.subspan(otherStart, count));
  };
  const gputpc_track &before = first.tracks[inFirst], &after = second.tracks[inSecond];
  gputpc_track moved = before;
  moved.firstHit = after.firstHit;
  return haveSameBytes<gputpc_track>({&moved, 1}, {&after, 1}) && agree(first.extras, inFirst, second.extras, inSecond, 1) &&
         agree(first.beam, inFirst, second.beam, inSecond, 1) &&
         agree(first.residuals, before.firstHit, second.residuals, after.firstHit, after.nHits);
}

TrackComparison compareWholeArrays(const Tracks& first, const Tracks& second)
{
  TrackComparison comparison;
  const auto noteIfOneLacks = [&](const char* name, auto one, auto other) {
    if (one.empty() != other.empty() && !first.tracks.empty() && !second.tracks.empty()) {
      comparison.uncompared.emplace_back(name);
    }
  };
  noteIfOneLacks("extras", first.extras, second.extras);
  noteIfOneLacks("beam, vertices", first.beam, second.beam);
  noteIfOneLacks("residuals", first.residuals, second.residuals);
  comparison.vertices = {first.vertices.size(), second.vertices.size()};
  comparison.verticesDiffer = !first.beam.empty() && !second.beam.empty() && !haveSameBytes(first.vertices, second.vertices);
  return comparison;
}

// A few soft spirals can rule the mean and the rms, so the median and the size that 68% stay within come first.
std::string tableRow(const char* name, Shifts shifts)
{
  std::string start = fmt::format("\n  {:<14}{:9}", name, shifts.size());
  if (shifts.empty()) {
    return start;
  }
  const auto count = static_cast<double>(shifts.size());
  const auto quantile = [&](double share, auto of) {
    const auto place = shifts.begin() + std::lround(share * (count - 1));
    std::ranges::nth_element(shifts, place, {}, of);
    return *place;
  };
  const auto size = [](float shift) { return std::abs(shift); };
  double sum = 0, sumOfSquares = 0;
  for (const double shift : shifts) {
    sum += shift;
    sumOfSquares += shift * shift;
  }
  return start + fmt::format("{:12.3g}{:12.3g}{:12.3g}{:12.3g}{:12.3g}", quantile(0.5, std::identity()), size(quantile(0.68, size)),
                             sum / count, std::sqrt(sumOfSquares / count), quantile(1, size));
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

  TrackComparison comparison = compareWholeArrays(first, second);
  const float secondBz = fieldOfTracks(second.tracks);
  for (uint32_t track = 0; track < partners.size(); track++) {
    const std::optional<uint32_t> partner = partners[track];
    if (!partner) {
      comparison.lost.push_back(track);
      continue;
    }
    const gputpc_track &before = first.tracks[track], &after = second.tracks[*partner];
    addShifts(before, after, secondBz);
    if (!first.beam.empty() && !second.beam.empty()) {
      addShifts(first.beam[track], second.beam[*partner]);
    }
    if (!std::ranges::equal(first.hitsOf(before), second.hitsOf(after))) {
      comparison.otherClusters.push_back(track);
    } else if (!haveSameValues(first, track, second, *partner)) {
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

void TrackComparer::addShifts(const gputpc_track& first, const gputpc_track& second, float secondBz)
{
  const std::optional<gputpc_track> moved = onPlaneOf(first, second, secondBz);
  for (size_t i = 0; i < kQuantities.size(); i++) {
    if (moved || !kQuantities[i].needsSamePlane) {
      mShifts[i].push_back(static_cast<float>(kQuantities[i].of(moved.value_or(second)) - kQuantities[i].of(first)));
    }
  }
}

void TrackComparer::addShifts(const gputpc_beam_track& first, const gputpc_beam_track& second)
{
  for (size_t i = 0; first.ok != 0 && second.ok != 0 && i < kQuantitiesAtBeam.size(); i++) {
    mShiftsAtBeam[i].push_back(second.*kQuantitiesAtBeam[i].second - first.*kQuantitiesAtBeam[i].second);
  }
}

std::string TrackComparer::describeShifts() const
{
  std::string table = "Shifts of matched tracks, second less first (y, z and snp on the first's plane, where the second begins near it):\n";
  table += fmt::format("  {:<14}{:>9}{:>12}{:>12}{:>12}{:>12}{:>12}", "", "tracks", "median", "68% within", "mean", "rms", "largest");
  for (size_t i = 0; i < kQuantities.size(); i++) {
    table += tableRow(kQuantities[i].name, mShifts[i]);
  }
  for (size_t i = 0; i < kQuantitiesAtBeam.size() && !mShiftsAtBeam[i].empty(); i++) {
    table += tableRow(kQuantitiesAtBeam[i].first, mShiftsAtBeam[i]);
  }
  return table;
}

std::string describe(const TrackComparison& comparison)
{
  std::string text =
      fmt::format("{} identical, {} changed, {} lost, {} gained", comparison.identical,
                  comparison.otherClusters.size() + comparison.otherParameters.size(), comparison.lost.size(), comparison.gained.size()) +
      listed(fmt::format("{} with other clusters", comparison.otherClusters.size()), comparison.otherClusters) +
      listed(fmt::format("{} with other parameters only", comparison.otherParameters.size()), comparison.otherParameters) +
      listed("lost", comparison.lost) + listed("gained", comparison.gained);
  if (comparison.verticesDiffer) {
    text += fmt::format("\n  the vertices differ: {} and {}", comparison.vertices[0], comparison.vertices[1]);
  }
  if (!comparison.uncompared.empty()) {
    text += fmt::format("\n  in one result only, and not compared: {}", fmt::join(comparison.uncompared, ", "));
  }
  return text;
}

} // namespace gputpc::program

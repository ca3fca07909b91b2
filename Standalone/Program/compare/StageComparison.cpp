#include "Standalone/Program/compare/StageComparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "Interface/TrackerAccess.h"

namespace gputpc::program {

namespace {

struct Snapshot {
  std::string place;
  size_t elementBytes = 1;
  size_t hash = 0;
  std::vector<std::byte> bytes; // kept only where they are needed

  explicit Snapshot(const gpu::StageBuffer& buffer)
      : place(fmt::format("stage {}, buffer {}", buffer.stage, buffer.name)),
        elementBytes(buffer.elementBytes),
        hash(std::hash<std::string_view>()({reinterpret_cast<const char*>(buffer.bytes.data()), buffer.bytes.size()}))
  {
  }
  bool matches(const Snapshot& other) const { return place == other.place && hash == other.hash; }
};

// The snapshots of a run, up to the first that `isWanted`, which has its bytes too.
std::vector<Snapshot> record(const Contender& contender, const std::function<bool(size_t, const Snapshot&)>& isWanted)
{
  std::vector<Snapshot> snapshots;
  bool found = false;
  contender.run([&](const gpu::StageBuffer& buffer) {
    if (found) {
      return;
    }
    Snapshot& snapshot = snapshots.emplace_back(buffer);
    found = isWanted(snapshots.size() - 1, snapshot);
    if (found) {
      snapshot.bytes.assign(buffer.bytes.begin(), buffer.bytes.end());
    }
  });
  return snapshots;
}

// Buffers carry no types, so a word is shown in every reading.
std::string valueAt(const Snapshot& snapshot, size_t offset, size_t width)
{
  if (offset + width > snapshot.bytes.size()) {
    return "nothing";
  }
  uint32_t word = 0;
  std::memcpy(&word, &snapshot.bytes[offset], width);
  if (width < sizeof(word)) {
    return fmt::format("{:#x} ({})", word, word);
  }
  return fmt::format("{:#010x} (integer {}, float {})", word, std::bit_cast<int32_t>(word), std::bit_cast<float>(word));
}

std::string describeElement(const Snapshot& first, const Snapshot& second, const std::string& firstName, const std::string& secondName)
{
  const size_t byte = std::ranges::mismatch(first.bytes, second.bytes).in1 - first.bytes.begin();
  const size_t size = first.elementBytes, width = std::gcd(size, sizeof(uint32_t)), offset = byte / width * width;
  std::string text = fmt::format("{}, element {}, at byte {} of {}:", first.place, offset / size, offset % size, size);
  for (const auto& [snapshot, name] : {std::pair{&first, &firstName}, std::pair{&second, &secondName}}) {
    text += fmt::format("\n  {} has {}, in {} elements", *name, valueAt(*snapshot, offset, width), snapshot->bytes.size() / size);
  }
  return text;
}

std::optional<std::string> firstDifference(const Contender& first, const std::vector<Snapshot>& expected, const Contender& second)
{
  const std::vector<Snapshot> seen = record(
      second, [&](size_t index, const Snapshot& snapshot) { return index >= expected.size() || !snapshot.matches(expected[index]); });
  const auto [inFirst, inSecond] = std::ranges::mismatch(expected, seen, &Snapshot::matches);
  if (inFirst == expected.end() && inSecond == seen.end()) {
    return std::nullopt;
  }
  if (inFirst == expected.end() || inSecond == seen.end() || inFirst->place != inSecond->place) {
    return fmt::format("the order of the stages:\n  {} goes on to {}\n  {} goes on to {}", first.name,
                       inFirst == expected.end() ? "its end" : inFirst->place, second.name,
                       inSecond == seen.end() ? "its end" : inSecond->place);
  }
  const size_t wanted = inFirst - expected.begin();
  const std::vector<Snapshot> again = record(first, [&](size_t index, const Snapshot&) { return index == wanted; });
  if (again.size() <= wanted || !again[wanted].matches(*inFirst)) {
    return fmt::format("{}, where {} does not repeat its own bytes", inFirst->place, first.name);
  }
  return describeElement(again[wanted], *inSecond, first.name, second.name);
}

void showTracks(std::string_view stage, const Tracks& tracks, const StageObserver& observer)
{
  observer({stage, "tracks", sizeof(gputpc_track), std::as_bytes(tracks.tracks)});
  observer({stage, "hits", sizeof(uint32_t), std::as_bytes(tracks.hits)});
  observer({stage, "extras", sizeof(gputpc_track_extras), std::as_bytes(tracks.extras)});
  observer({stage, "beam", sizeof(gputpc_beam_track), std::as_bytes(tracks.beam)});
  observer({stage, "vertices", sizeof(gputpc_vertex), std::as_bytes(tracks.vertices)});
  observer({stage, "residuals", sizeof(gputpc_residual), std::as_bytes(tracks.residuals)});
}

} // namespace

StageComparison compareStages(std::span<const Contender> contenders)
{
  const std::vector<Snapshot> expected = record(contenders.front(), [](size_t, const Snapshot&) { return false; });
  for (const Contender& other : contenders.subspan(1)) {
    if (auto difference = firstDifference(contenders.front(), expected, other)) {
      return {expected.size(), std::move(difference)};
    }
  }
  return {expected.size(), std::nullopt};
}

void runObserved(Tracker& tracker, const Clusters& clusters, const std::optional<RefitOptions>& refit, const StageObserver& observer)
{
  const auto stopObserving = [](Tracker* observed) { internal::TrackerAccess::observeStages(*observed, {}); };
  const std::unique_ptr<Tracker, decltype(stopObserving)> observing(&tracker, stopObserving);
  internal::TrackerAccess::observeStages(tracker, observer);
  const Tracks tracks = tracker.process(clusters);
  showTracks("output", tracks, observer);
  if (refit) {
    showTracks("refit output", tracker.refit(clusters, tracks, *refit), observer);
  }
}

} // namespace gputpc::program

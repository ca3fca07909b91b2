#include <gmock/gmock.h>

#include <numeric>

#include "Standalone/Program/compare/CommonPlane.h"
#include "Standalone/Program/compare/StageComparison.h"
#include "Standalone/Program/compare/TrackComparison.h"
#include "Standalone/Simulation/Cases.h"
#include "gputpc/Results.h"
#include "gputpc/TrackParCov.h"

namespace gputpc::program {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

// Its stages have one buffer each, of pairs of floats.
Contender showing(const std::string& name, const std::vector<std::vector<float>>& stages)
{
  return {name, [=](const StageObserver& observer) {
            for (size_t i = 0; i < stages.size(); i++) {
              observer({std::to_string(i), "pairs", 2 * sizeof(float), std::as_bytes(std::span(stages[i]))});
            }
          }};
}

std::optional<std::string> differenceOf(const std::vector<Contender>& contenders) { return compareStages(contenders).difference; }

TEST(CompareStages, NamesTheFirstElementThatDiffersWithBothValues)
{
  const Contender a = showing("A", {{1, 2}, {3, 4, 5, 6}, {7, 8}}), c = showing("C", {{1, 2}, {3, 4, 5, 6.5}, {0, 0}});
  EXPECT_EQ(differenceOf({a, a}), std::nullopt);
  EXPECT_THAT(differenceOf({a, a, c}),
              Optional(AllOf(HasSubstr("stage 1, buffer pairs, element 1, at byte 4 of 8"), HasSubstr("A has 0x40c00000"),
                             HasSubstr("C has 0x40d00000"), HasSubstr("float 6.5"))));
}

TEST(CompareStages, NoticesMissingElementsAndStages)
{
  const Contender whole = showing("A", {{1, 2, 3, 4}, {5, 6}}), fewerStages = showing("B", {{1, 2, 3, 4}});
  EXPECT_THAT(differenceOf({whole, showing("B", {{1, 2}, {5, 6}})}), Optional(AllOf(HasSubstr("element 1"), HasSubstr("B has nothing"))));
  EXPECT_THAT(differenceOf({whole, fewerStages}), Optional(HasSubstr("B goes on to its end")));
  EXPECT_THAT(differenceOf({fewerStages, whole}), Optional(HasSubstr("A goes on to stage 1")));
}

TEST(CompareStages, TellsWhenTheFirstDoesNotRepeatItself)
{
  float runs = 0;
  const Contender racy{"A", [&](const StageObserver& observer) { showing("", {{runs++, 0}}).run(observer); }};
  EXPECT_THAT(differenceOf({racy, showing("B", {{1, 0}})}), Optional(HasSubstr("A does not repeat")));
}

TEST(CompareStages, CatchesOneBitPlantedInTheMiddleOfTheRealChain)
{
  const simulation::SimulatedFrame frame = simulate(simulation::recipeOf("tiny", {"dNdEta=5"}));
  Tracker tracker({.backend = Backend::CPU});
  tracker.configure(frame.detector, frame.calibration);
  const Contender sound{"sound", [&](const StageObserver& observer) { runObserved(tracker, frame.view(), std::nullopt, observer); }};
  const StageComparison withItself = compareStages(std::array{sound, sound});
  EXPECT_EQ(withItself.difference, std::nullopt);
  EXPECT_GT(withItself.buffers, 4);

  std::string planted;
  const auto runFaulty = [&](const StageObserver& observer) {
    size_t index = 0;
    sound.run([&](gpu::StageBuffer buffer) {
      std::vector<std::byte> bytes(buffer.bytes.begin(), buffer.bytes.end());
      if (++index >= withItself.buffers / 2 && planted.empty() && bytes.size() > 3 * buffer.elementBytes) {
        bytes[3 * buffer.elementBytes] ^= std::byte{1};
        planted = "stage " + std::string(buffer.stage) + ", buffer " + std::string(buffer.name) + ", element 3,";
      }
      buffer.bytes = bytes;
      observer(buffer);
    });
  };
  const std::optional<std::string> found = differenceOf({sound, {"faulty", runFaulty}});
  EXPECT_THAT(found, Optional(HasSubstr(planted)));
}

struct MadeUpResult {
  std::vector<gputpc_track> tracks;
  std::vector<uint32_t> hits;

  // Each track holds the clusters from the first number up to the second.
  explicit MadeUpResult(const std::vector<std::pair<uint32_t, uint32_t>>& ranges)
  {
    for (const auto& [begin, end] : ranges) {
      gputpc_track& track = tracks.emplace_back();
      track.firstHit = hits.size();
      track.nHits = end - begin;
      hits.resize(hits.size() + track.nHits);
      std::iota(hits.begin() + track.firstHit, hits.end(), begin);
    }
  }
};

TEST(CompareTracks, MatchesByClustersWhateverTheOrder)
{
  const MadeUpResult before({{0, 50}, {100, 200}, {300, 340}, {400, 440}});
  MadeUpResult after({{100, 130}, {130, 200}, {0, 50}, {400, 440}, {330, 380}}); // split; the same; shifted; mostly other clusters
  after.tracks[3].qpt = 0.5;
  const TrackComparison comparison = TrackComparer().compare({before.tracks, before.hits}, {after.tracks, after.hits});
  EXPECT_EQ(comparison.identical, 1);
  EXPECT_THAT(comparison.otherClusters, ElementsAre(1));
  EXPECT_THAT(comparison.otherParameters, ElementsAre(3));
  EXPECT_THAT(comparison.lost, ElementsAre(2));
  EXPECT_THAT(comparison.gained, ElementsAre(0, 4));
}

TEST(CompareTracks, SeesEveryArrayThatBothResultsHave)
{
  const MadeUpResult madeUp({{0, 5}, {10, 15}, {20, 25}, {30, 35}});
  StoredResult before;
  before.tracks = madeUp.tracks, before.hits = madeUp.hits;
  before.extras.resize(4), before.beam.resize(4), before.vertices.resize(1), before.residuals.resize(20);
  StoredResult after = before;
  after.vertices[0].z = 1;
  EXPECT_TRUE(TrackComparer().compare(before.view(), after.view()).differs());
  after.extras[0].nSigma[5] = after.beam[1].cov[14] = after.residuals[19].y = 1;
  EXPECT_THAT(TrackComparer().compare(before.view(), after.view()).otherParameters, ElementsAre(0, 1, 3));

  const TrackComparison withBare = TrackComparer().compare({madeUp.tracks, madeUp.hits}, after.view());
  EXPECT_FALSE(withBare.differs());
  EXPECT_THAT(describe(withBare), HasSubstr("not compared: extras, beam, vertices, residuals"));
}

TEST(CompareTracks, MovesATrackAlongItsHelixToTheOthersPlane)
{
  const simulation::SimulatedFrame frame = simulate(simulation::recipeOf("tiny", {"dNdEta=10"}));
  Tracker tracker({.backend = Backend::CPU});
  tracker.configure(frame.detector, frame.calibration);
  const Tracks found = tracker.process(frame.view());
  const float bz = fieldOfTracks(found.tracks);
  EXPECT_NEAR(bz, frame.calibration.bz, 0.1);

  gputpc_track reference =
      *std::ranges::find_if(found.tracks, [](const auto& t) { return std::abs(std::abs(t.qpt) - 3) < 1 && std::abs(t.snp) < 0.5; });
  TrackParCov further = TrackParCov::innerOf(reference);
  ASSERT_TRUE(further.rotate(reference.alpha + 0.2F, frame.calibration.bz) && further.propagateTo(further.x + 5, frame.calibration.bz));
  gputpc_track track = reference;
  track.x = further.x, track.alpha = further.alpha, track.y = further.y, track.z = further.z, track.snp = further.snp;
  const gputpc_track back = onPlaneOf(reference, track, bz).value();
  EXPECT_NEAR(back.y, reference.y, 0.003);
  EXPECT_NEAR(back.z, reference.z, 0.003);
  EXPECT_NEAR(back.snp, reference.snp, 0.001);
  track.z += 50;
  EXPECT_FALSE(onPlaneOf(reference, track, bz));
}

} // namespace
} // namespace gputpc::program

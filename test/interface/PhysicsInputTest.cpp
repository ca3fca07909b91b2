// Collisions in files and in memory, and what a refit and a carry are given.
#include <cmath>

#include "Fixtures.h"

namespace gputpc::test {
namespace {

class CollisionFile : public InScratchFolder {
 protected:
  std::string loaded(const std::string& text, std::optional<int64_t> event = {}) const
  {
    return rawBytes<gputpc_collision>(loadCollisions(write("collisions.csv", text), event));
  }
  static std::string bytes(const std::vector<gputpc_collision>& collisions) { return rawBytes<gputpc_collision>(collisions); }
};

TEST_F(CollisionFile, IsReadAsPeopleSaveIt)
{
  const std::string expected = bytes({{-12.5F, 0.25F, 3, 0.5F}, {700, 1, 0, 0}});
  EXPECT_EQ(loaded("time0,sigmaTime0,z,sigmaZ\n-12.5,0.25,3,0.5\n700,1,,\n"), expected);
  EXPECT_EQ(loaded("\xEF\xBB\xBFRun 7\r\nSigma Z;Z [cm];Time 0 (time bins);sigma_time0 [bin];note\r\n0,5;3;-12,5;0,25;a\r\n\r\n;;700;1;b"),
            expected);
  EXPECT_EQ(loaded("# time0 sigmaTime0\n7e2 1\n", 3), bytes({{700, 1, 0, 0}}));
  EXPECT_EQ(loaded("time0,sigmaTime0\n"), "");
}

TEST_F(CollisionFile, IsPartedByItsEvents)
{
  const std::string text = "event,time0,sigmaTime0\n4,1,1\n2,2,1\n4,3,1\n";
  EXPECT_EQ(loaded(text, 4), bytes({{1, 1, 0, 0}, {3, 1, 0, 0}}));
  EXPECT_EQ(loaded(text, 3), "");
  EXPECT_REFUSED(loaded(text), "collisions.csv", "which event");
}

TEST_F(CollisionFile, RefusesWhatItWouldMisread)
{
  EXPECT_REFUSED(loaded("time0,z\n1,2\n"), "collisions.csv", R"(no column "sigmaTime0")");
  EXPECT_REFUSED(loaded("time0 [ns],sigmaTime0\n1,2\n"), "must be in time bins");
  EXPECT_REFUSED(loaded("time0,sigmaTime0,z [mm],sigmaZ\n1,2,3,4\n"), "must be in cm");
  EXPECT_REFUSED(loaded("time0,sigmaTime0,z\n1,2,3\n"), "line 2", "without its error sigmaZ");
  EXPECT_REFUSED(loaded("time0,sigmaTime0,z,sigmaZ\n1,2,3,0\n"), "line 2", "sigmaZ is 0");
  EXPECT_REFUSED(loaded("time0,sigmaTime0\n1,2\n3,-1\n"), "line 3", "sigmaTime0 is -1");
  EXPECT_REFUSED(loaded("time0,sigmaTime0\nnan,2\n"), "line 2", "finite");
}

class PhysicsInput : public testing::Test {
 protected:
  Tracker tracker = smallTracker(Settings().set("atBeam", 1));
  HelixEvent event;
  Tracks found = tracker.process(event.asPoints());
  Tracks first{.tracks = found.tracks.first(1), .hits = found.hits.first(found.tracks[0].nHits)};
};

TEST_F(PhysicsInput, CollisionsInMemoryAreChecked)
{
  const auto check = [&](const std::vector<gputpc_collision>& collisions) { tracker.process({.collisions = collisions}); };
  check({{-5, 0, 0, 0}});
  EXPECT_REFUSED(check({{}, {NAN, 1, 0, 0}}), "collision 1: time0 is nan");
  EXPECT_REFUSED(check({{0, 1, 0, -1}}), "sigmaZ is -1");
  EXPECT_REFUSED(check(std::vector<gputpc_collision>(1'000'001)), "limit is 1000000");
}

TEST_F(PhysicsInput, ARefitChecksOnlyThePointsThatItUses)
{
  event.points[found.hits.back()].x = NAN;
  EXPECT_EQ(tracker.refit(event.asPoints(), first).tracks[0].flags, GPUTPC_TRACK_OK);
  EXPECT_REFUSED(tracker.refit(event.asPoints(), found), "point " + std::to_string(found.hits.back()) + ": x is nan");
}

TEST_F(PhysicsInput, ExtrasAndHypothesesAreChecked)
{
  std::vector<gputpc_track_extras> extras(found.extras.begin(), found.extras.end());
  extras.at(1).time0Error = NAN;
  EXPECT_REFUSED(tracker.refit(event.asPoints(), {.tracks = found.tracks, .hits = found.hits, .extras = extras}),
                 "track 1: time0Error is nan");
  Tracks narrowed = found;
  narrowed.tracks = found.tracks.first(1);
  EXPECT_EQ(tracker.refit(event.asPoints(), narrowed).tracks.size(), 1U) << "as a program does that knows no extras";

  const auto check = [&](const gputpc_hypothesis& hypothesis) { tracker.refit(event.asPoints(), first, {.hypotheses = {&hypothesis, 1}}); };
  check({NAN, NAN, 0, 0});
  check({-3, 0, 0.000511F, 2});
  EXPECT_REFUSED(check({INFINITY, 0, 0, 0}), "hypothesis 0: time0 is inf");
  EXPECT_REFUSED(check({0, -1, 0, 0}), "time0Error is -1");
  EXPECT_REFUSED(check({0, 0, 938, 0}), "mass is 938", "GeV/c2");
  EXPECT_REFUSED(check({0, 0, 0, -1}), "charge is -1", "no sign");
}

TEST_F(PhysicsInput, StatesAndTargetsAreChecked)
{
  std::vector<gputpc_state> states(3);
  const auto check = [&](const std::vector<gputpc_target>& targets) { tracker.carry(states, targets); };
  const gputpc_target line{GPUTPC_TO_LINE, 0, {}, {}};
  states[1].snp = 1, states[2].cov[4] = NAN;
  check({line});
  check({line, {GPUTPC_TO_RADIUS, 1, {}, {}}, {GPUTPC_TO_PLANE, 0, {}, {0, 0, -2}}});
  EXPECT_REFUSED(check({line, line}), "2 targets for 3 states");
  EXPECT_REFUSED(check({{4, 0, {}, {}}}), "target 0: kind is 4");
  EXPECT_REFUSED(check({{GPUTPC_TO_RADIUS, 0, {}, {}}}), "radius is 0");
  EXPECT_REFUSED(check({{GPUTPC_TO_PLANE, 0, {}, {}}}), "normal is (0, 0, 0)");
  EXPECT_REFUSED(check({{GPUTPC_TO_POINT, 0, {0, NAN, 0}, {}}}), "point is nan");
  states[2].ok = 1;
  EXPECT_REFUSED(check({line}), "state 2: cov is nan");
  states[1].ok = 1;
  EXPECT_REFUSED(check({line}), "state 1: snp is 1");
}

} // namespace
} // namespace gputpc::test

// CSV files as people save them.
#include "Fixtures.h"
#include "IO/FrameFiles.h"

namespace gputpc::test {
namespace {

const std::string kClean = "x,y,z,row,sigmaY\n60.5,-1.25,30,0,0.5\n-61.5,2,1e1,1,0.25\n";

class SpacePoints : public InScratchFolder {
 protected:
  SpacePoints() { save({}); }
  void save(const std::vector<gputpc_space_point>& points) const
  {
    internal::writeFrame(folder, smallDetector(), smallCalibration(), {.points = points});
  }
  Frame open(const std::string& csv) const
  {
    write("clusters.csv", csv);
    return Frame(folder);
  }
  // A helix event's table, whose points have passed through `change`.
  static std::string tableOf(const std::function<void(gputpc_space_point&)>& change)
  {
    std::string csv = "x,y,z,sector,row\n";
    for (gputpc_space_point point : HelixEvent().points) {
      change(point);
      for (const float value : {point.x, point.y, point.z, static_cast<float>(point.sector), static_cast<float>(point.row)}) {
        csv += std::to_string(value) + ",";
      }
      csv += "\n";
    }
    return csv;
  }
};

TEST_F(SpacePoints, OtherSpellingsOfEventPartTheFile)
{
  for (const std::string heading : {"event_id", "EventID", "evt", "iEvent", "Event Number"}) {
    const Frame frame = open("x,y,z," + heading + "\n60,0,1,7\n60,0,2,4\n60,0,3,7\n");
    ASSERT_EQ(frame.eventCount(), 2U) << heading;
    EXPECT_EQ(frame.eventNumber(1), 7);
    EXPECT_EQ(frame.read(1).clusters.size(), 2U);
    EXPECT_TRUE(frame.warnings().empty());
  }
  EXPECT_EQ(open("x,y,z,event_id\n60,0,1,7\n60,0,2,7\n").eventNumber(0), std::nullopt);
}

TEST_F(SpacePoints, AColumnThatMayPartEventsButCannotIsNamed)
{
  for (const auto& [csv, column] : {std::pair{"x,y,z,event_id\n60,0,1,a\n60,0,2,b\n", "event_id"},
                                    std::pair{"x,y,z,event,run\n60,0,1,1,10\n60,0,2,1,11\n", "\"run\""}}) {
    const Frame frame = open(csv);
    EXPECT_EQ(frame.eventCount(), 1U);
    ASSERT_EQ(frame.warnings().size(), 1U) << csv;
    EXPECT_NE(frame.warnings()[0].find(column), std::string::npos);
  }
  EXPECT_TRUE(open("x,y,z,event,run,event_time\n60,0,1,1,10,5\n60,0,2,1,10,6\n60,0,2,2,11,7\n").warnings().empty());
}

TEST_F(SpacePoints, EveryUsualFormGivesTheSamePoints)
{
  const std::vector<gputpc_space_point> expected{{60.5F, -1.25F, 30, -1, 0, 0, 0.5F, 0}, {-61.5F, 2, 10, -1, 1, 0, 0.25F, 0}};
  const std::string semicolons = replaced(kClean, ",", ";");
  for (const std::string& csv : {
           kClean,
           semicolons,
           replaced(semicolons, ".", ","),
           replaced(kClean, ",", "\t"),
           replaced(kClean, ",", " , "),
           "# " + replaced(kClean, ",", "  "),
           replaced(kClean, "\n", "\r\n"),
           replaced(kClean, "\n", "\r"),
           replaced(kClean, "\n", "\n\n,,,,\n# a note\n"),
           replaced(kClean, "\n", ",\"a note, \"\"quoted\"\"\"\n"),
           replaced(replaced(kClean, "sigmaY", "sigmaY,note"), "5\n", "5,\"two\nlines\"\n"),
           kClean.substr(0, kClean.size() - 1),
           "\xEF\xBB\xBF" + kClean,
           "Positions x y z of run \"7\n\nsep=;\n" + semicolons,
           replaced(kClean, "x,y,z,row,sigmaY", "\"X\",Y [cm],z (cm),ROW,Sigma_Y"),
           replaced(kClean, "30,0,", "+30,0.0,"),
           std::string("row,sigmaY,z,charge,y,x\n0,0.5,30,,-1.25,60.5\n1,0.25,10,,2,-61.5\n"),
       }) {
    EXPECT_EQ(rawBytes(open(csv).read().clusters.points), rawBytes<gputpc_space_point>(expected)) << csv;
  }
}

TEST_F(SpacePoints, WhatIsWrongOrAmbiguousIsNamed)
{
  const std::vector<std::array<std::string, 3>> cases{
      {kClean, "", "no header names the columns x, y, z"},
      {"z,", "t,", "line 1: the header has no column \"z\""},
      {"row", "X", "two columns are named \"x\""},
      {"sigmaY", "sigmaY [mm]", "must be in cm"},
      {"60.5", "60,5", "line 2: it has 6 cells, but the header has 5"},
      {",0.25", "", "line 3: it has 4 cells"},
      {"1e1", "\"1,000\"", "line 3: z is \"1,000\", but earlier numbers have a '.'"},
      {"1e1", "nan", "line 3: z is \"nan\""},
      {"1e1", "", "z is empty"},
      {"1e1", "10 cm", "must be a finite number"},
      {"1e1", "1e40", "z is inf"},
      {"1e1", "\"10", "line 3: a quote is never closed"},
      {"1e1", "1\"0", "line 3: a quote stands inside"},
      {"30,0,", "30,60,", "line 2: row is 60, but must be from 0 to 59"},
      {"30,0,", "30,4294967296,", "out of range"},
      {"30,0,", "30,0.5,", "whole number"},
      {"0.25", "-0.25", "sigmaY is -0.25"},
      {"row,sigmaY\n60.5,-1.25,30,0", "sector,sigmaY\n60.5,-1.25,30,24", "sector is 24"},
      {"row,sigmaY\n60.5,-1.25,30,0", "event,sigmaY\n60.5,-1.25,30,1.23457E+11", "all its digits"},
  };
  for (const std::array<std::string, 3>& change : cases) {
    EXPECT_REFUSED(open(replaced(kClean, change[0], change[1])), "clusters.csv", change[2]);
  }
}

TEST_F(SpacePoints, EventColumnPartsTheFile)
{
  const Frame frame = open("event,x,y,z\n9007199254740993,60,0,1\n-2,60,0,2\n9007199254740993,60,0,3\n");
  ASSERT_EQ(frame.eventCount(), 2U);
  EXPECT_EQ(frame.eventNumber(0), -2);
  EXPECT_EQ(frame.eventNumber(1), 9007199254740993);
  const Event event = frame.read(1);
  ASSERT_EQ(event.clusters.size(), 2U);
  EXPECT_EQ(event.clusters.points[1].z, 3);
  EXPECT_EQ(event.placesInFile[1], 2U);
  EXPECT_EQ(open("event,x,y,z\n").read().clusters.size(), 0U);
}

TEST_F(SpacePoints, ComeBackAsWritten)
{
  const HelixEvent event;
  save(event.points);
  EXPECT_EQ(rawBytes(Frame(folder).read().clusters.points), rawBytes(event.asPoints().points));
}

TEST_F(SpacePoints, AnotherNumberingIsRefused)
{
  using Point = gputpc_space_point;
  EXPECT_REFUSED(open(tableOf([](Point& point) { point.sector++; })), "clusters.csv", "far from their stated sector");
  EXPECT_REFUSED(open(tableOf([](Point& point) { point.sector = 11 - point.sector; })), "far from their stated sector");
  EXPECT_REFUSED(open(tableOf([](Point& point) { point.sector += 12; })), "far from their stated sector");
  EXPECT_REFUSED(open(tableOf([](Point& point) { point.row = std::min(point.row + 1, 59); })), "far from their stated row");
  EXPECT_REFUSED(open(tableOf([](Point& point) { point.row %= 30, point.sector = -1; })), "far from their stated row");
  EXPECT_REFUSED(open(tableOf([](Point& point) { point = {point.x * 10, point.y * 10, point.z, -1, -1, 0, 0, 0}; })), "must be in cm");
}

TEST_F(SpacePoints, CalibrationAndAFewMisfitsAreAccepted)
{
  const auto disturb = [](gputpc_space_point& point) {
    point.x += 0.5F;
    point.z -= 45; // some cross the electrode
    point.row = point.sector == 3 ? 0 : point.row;
  };
  EXPECT_EQ(open(tableOf(disturb)).read().clusters.size(), 720U);
}

} // namespace
} // namespace gputpc::test

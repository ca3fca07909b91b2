// Arcs, rings, one side, field maps, the gas and the response in files, and the detectors that are built in.
#include <cmath>
#include <numbers>
#include <set>

#include "Fixtures.h"
#include "IO/FrameFiles.h"
#include "gputpc/Results.h"

namespace gputpc::test {
namespace {

class DetectorInFile : public InScratchFolder {
 protected:
  // Side C of a small TPC with whole rings, and with every other field away from its default too.
  static Detector rings()
  {
    Detector detector;
    detector.rowShape = RowShape::Arc;
    detector.sides = Sides::C;
    detector.sectorsPerSide = 1;
    detector.halfLength = 100;
    detector.rows = {{40, 1, 0.25F, 1005}, {42, 1, 0.25F, 1000}, {50, 1, 0.25F, 1000}};
    detector.zOverA = 0.45F;
    detector.excitationEnergy = 188;
    detector.response = {.chargePerElectron = 3.5F,
                         .electronsPerCm = {},
                         .padWidth2 = 0.25F,
                         .timeWidth2 = 0,
                         .threshold = 2.5F,
                         .dEdxOfMip = 51,
                         .dEdxPlateau = 1.6F,
                         .dEdxExponent = 0.9F};
    detector.material = {{70, 0.125F, 4}, {7.5F, 0.01F, 0.3F}};
    detector.fieldMap = {{2, 3, 4}, {-60, -55, -100}, {60, 55, 0}, {}};
    for (int knot = 0; knot < 2 * 3 * 4; knot++) {
      detector.fieldMap.values.insert(detector.fieldMap.values.end(), {knot / 256.F, 0, 1});
    }
    return detector;
  }

  // Twenty points around the middle row.
  static std::vector<gputpc_space_point> circle(int32_t sector, int32_t row, float z = -30)
  {
    std::vector<gputpc_space_point> points(20);
    for (size_t i = 0; i < points.size(); i++) {
      const float azimuth = 0.314F * static_cast<float>(i) + 0.1F;
      points[i] = {42 * std::cos(azimuth), 42 * std::sin(azimuth), z, sector, row, 0, 0, 0};
    }
    return points;
  }

  Frame written(const Detector& detector, const Clusters& clusters = {}, const Calibration& calibration = smallCalibration()) const
  {
    internal::writeFrame(folder, detector, calibration, clusters);
    return Frame(folder);
  }

  void expectRefusals(const char* file, const std::vector<std::array<std::string, 3>>& cases) const
  {
    const std::string original = contentOf(folder / file);
    for (const auto& [from, to, cause] : cases) {
      write(file, replaced(original, from, to));
      EXPECT_REFUSED(Frame{folder}, file, cause);
    }
    write(file, original);
  }
};

TEST_F(DetectorInFile, ComesBackAsWritten) { EXPECT_EQ(written(rings()).detector(), rings()); }

TEST_F(DetectorInFile, HasNoKeyThatTheFirstReleaseRefusesUnlessItIsNeeded)
{
  written(smallDetector());
  for (const char* key : {"rowShape", "sides", "zOverA", "excitationEnergy", "response", "fieldMap", "material"}) {
    EXPECT_EQ(contentOf(folder / "frame.json").find(key), std::string::npos) << key;
  }
}

TEST(InputHash, SeesMaterialAndResponse)
{
  std::set<std::string> hashes{hashInput(smallDetector(), smallCalibration(), {})};
  for (const auto key : {&Response::threshold, &Response::dEdxOfMip, &Response::dEdxPlateau, &Response::dEdxExponent}) {
    Detector detector = smallDetector();
    detector.response.*key = 1.5F;
    hashes.insert(hashInput(detector, smallCalibration(), {}));
  }
  for (const float value : {1.F, 2.F}) {
    Detector detector = smallDetector();
    detector.material = {{10, 0.01F, value}};
    hashes.insert(hashInput(detector, smallCalibration(), {}));
  }
  EXPECT_EQ(hashes.size(), 7);
}

TEST(AliceRun3, HasSomeEightPercentOfARadiationLengthBeforeItsGas)
{
  float radiationLengths = 0;
  for (const MaterialLayer& layer : loadDetector("alice-run3").material) {
    EXPECT_LT(layer.radius, 80);
    EXPECT_NEAR(layer.gramsPerCm2 / layer.radiationLengths, 45, 25) << "g/cm2 per radiation length, between silicon's and beryllium's";
    radiationLengths += layer.radiationLengths;
  }
  EXPECT_NEAR(radiationLengths, 0.08, 0.01);
}

TEST_F(DetectorInFile, FindsItsFieldMapBesideItself)
{
  written(rings());
  write("tpc/tpc.json", R"({"sectorsPerSide": 2, "halfLength": 100, "rowShape": "arc", "sides": "C",
    "fieldMap": {"file": "coil.npy", "min": [-60, -55, -100], "max": [60, 55, 0]}, "rows": [{"x": 40, "height": 1}, {"x": 41, "height": 1}]})");
  fs::rename(folder / "field.npy", folder / "tpc/coil.npy");
  write("frame.json", R"({"format": 1, "clusters": "clusters.csv", "bz": 5, "detector": "tpc/tpc.json"})");
  EXPECT_EQ(Frame(folder).detector().fieldMap, rings().fieldMap);
  EXPECT_EQ(loadDetector(folder / "tpc/tpc.json"), Frame(folder).detector());
}

TEST_F(DetectorInFile, RefusesBadValues)
{
  written(rings());
  expectRefusals("frame.json", {{R"("arc")", R"("round")", R"(rowShape is "round", but must be "straight" or "arc")"},
                                {R"("arc")", R"("straight")", "straight rows need at least 3"},
                                {R"("C")", R"("B")", R"(must be "both" or "A" or "C")"},
                                {R"("C")", R"("both")", "runs from -100 to 0 cm in z, but must cover the gas, from -100 to 100"},
                                {"1005", "1100", "1100 pads of 0.25 cm do not fit a sector that is 251.3 cm wide"},
                                {"0.45", "18", "zOverA is 18"},
                                {"188", "1.88e-7", "from 10 to 1000 eV"},
                                {"3.5", "0", "response.chargePerElectron is 0"},
                                {R"("threshold": 2.5)", R"("threshold": -1)", "response.threshold is -1"},
                                {R"("dEdxOfMip": 51)", R"("dEdxOfMip": 0)", "response.dEdxOfMip is 0"},
                                {R"("dEdxPlateau": 1.6)", R"("dEdxPlateau": 80)", "response.dEdxPlateau is 80"},
                                {R"("dEdxExponent": 0.9)", R"("dEdxExponent": -1)", "response.dEdxExponent is -1"},
                                {"7.5", "45", "material[1]: radius is 45, but material must lie outside the rows"},
                                {"0.125", "12.5", "material[0]: radiationLengths is 12.5"},
                                {R"(, "gramsPerCm2": 4)", "", "material[0].gramsPerCm2"},
                                {"timeWidth2", "timeWidth", R"(did you mean "timeWidth2"?)"},
                                {"[-60, -55, -100]", "[-0.6, -0.55, -1]", "must cover the gas"},
                                {"[-60, -55, -100]", "[-60, -55]", "fieldMap.min is a list of 2"},
                                {"field.npy", "absent.npy", "absent.npy"},
                                {R"("fieldMap")", R"("fieldShape": [], "fieldMap")", "not both"}});
  const auto bytes = [](float value) { return rawBytes<float>({&value, 1}); };
  expectRefusals("field.npy", {{"<f4", "<i4", "must be float32"},
                               {"(2, 3, 4, 3)", "(3, 2, 3, 4)", "a field map needs (x knots, y knots, z knots, 3)"},
                               {"(2, 3, 4, 3)", "(6, 1, 4, 3)", "knots in y is 1"}});
  const std::string map = contentOf(folder / "field.npy");
  write("field.npy", replaced(map, bytes(23 / 256.F), bytes(NAN)));
  EXPECT_REFUSED(Frame{folder}, "knot (1, 2, 3) is nan");
  write("field.npy", replaced(map, bytes(1), bytes(14)));
  EXPECT_REFUSED(Frame{folder}, "z component is 14", "divided by the frame's bz");

  Detector detector = rings();
  detector.fieldMap.values.pop_back();
  EXPECT_REFUSED(written(detector), "fieldMap: it has 71 values, but needs 2 x 3 x 4 knots x 3");
  detector.fieldShape[0][0] = 0.01F;
  EXPECT_REFUSED(written(detector), "not both");
}

TEST_F(DetectorInFile, TakesManyRows)
{
  Detector detector = rings();
  detector.rows.clear();
  for (int i = 0; i < 4096; i++) {
    detector.rows.push_back({10 + 0.01F * static_cast<float>(i), 0.01F});
  }
  EXPECT_EQ(written(detector).detector(), detector);
  detector.rows.push_back({51, 0.01F});
  EXPECT_REFUSED(written(detector), "the number of rows is 4097");
}

TEST_F(DetectorInFile, TakesOnlySpacePointsInRowsOfTooManyPads)
{
  Detector detector = rings();
  detector.rows[1] = {42, 1, 0.1F, 2600};
  EXPECT_EQ(written(detector, {.points = circle(1, 1)}).read().clusters.size(), 20U);
  expectRefusals("frame.json", {{"clusters.csv", "event.0.dump", "rows of up to 2600; give space points, or declare 3 sectors per side"}});
  EXPECT_REFUSED(written(detector, {.nativeInRow = std::vector<uint32_t>(6)}), "native clusters can count 1023 pads");
}

TEST_F(DetectorInFile, RefusesDataOnTheAbsentSide)
{
  EXPECT_REFUSED(written(rings(), {.points = circle(0, 1)}), "sector is 0, but the detector has only side C, whose sectors are 1 to 1");
  EXPECT_EQ(written(rings(), {.points = circle(-1, 1, 30)}).read().clusters.size(), 20U);
  const std::vector<gputpc_cluster> cluster(1);
  EXPECT_REFUSED(written(rings(), {cluster, std::vector<uint32_t>{0, 0, 1, 0, 0, 0}}), "sector 0 has clusters", "only side C");
  EXPECT_EQ(written(rings(), {cluster, std::vector<uint32_t>{0, 0, 0, 1, 0, 0}}).read().clusters.size(), 1U);
}

TEST_F(DetectorInFile, JudgesPointsByTheirRadiusAndAzimuthOnArcs)
{
  EXPECT_REFUSED(written(rings(), {.points = circle(1, 0)}), "20 of 20", "far from their stated row");
  Detector halves = rings();
  halves.sectorsPerSide = 2;
  halves.rows = {{40, 1}, {42, 1}};
  std::vector<gputpc_space_point> points = circle(2, 1);
  EXPECT_REFUSED(written(halves, {.points = points}), "10 of 20", "far from their stated sector");
  for (gputpc_space_point& point : points) {
    point.sector = point.y > 0 ? 2 : 3;
  }
  EXPECT_NO_THROW(written(halves, {.points = points}));
  halves.rows = {{20, 1}, {30, 1}};
  EXPECT_REFUSED(written(halves, {.points = circle(-1, -1)}), "outside the detector's rows");
}

TEST_F(DetectorInFile, TakesACorrectionForSpacePointsInRowsWithoutPads)
{
  Detector detector = rings();
  detector.rows = {{40, 1}, {42, 1}};
  Calibration calibration = smallCalibration();
  calibration.correction = {3, 2, std::vector<float>(2 * 2 * 3 * 2 * 3, 0.25F)};
  EXPECT_EQ(written(detector, {.points = circle(1, 1)}, calibration).calibration().correction, calibration.correction);
}

TEST_F(DetectorInFile, HashFollowsEveryField)
{
  const std::vector<void (*)(Detector&)> changes{[](Detector& detector) { detector.rowShape = RowShape::Straight; },
                                                 [](Detector& detector) { detector.sides = Sides::A; },
                                                 [](Detector& detector) { detector.zOverA = 0.46F; },
                                                 [](Detector& detector) { detector.excitationEnergy = 180; },
                                                 [](Detector& detector) { detector.response.chargePerElectron = 3; },
                                                 [](Detector& detector) { detector.response.electronsPerCm = 30; },
                                                 [](Detector& detector) { detector.response.padWidth2 = 0.3F; },
                                                 [](Detector& detector) { detector.response.timeWidth2.reset(); },
                                                 [](Detector& detector) { detector.fieldMap.min[1] = -56; },
                                                 [](Detector& detector) { detector.fieldMap.max[2] = 1; },
                                                 [](Detector& detector) {
                                                   detector.fieldMap.knots = {4, 3, 2};
                                                 },
                                                 [](Detector& detector) { detector.fieldMap.values.back() = 1.01F; }};
  for (size_t i = 0; i < changes.size(); i++) {
    Detector changed = rings();
    changes[i](changed);
    EXPECT_NE(hashInput(changed, {}, {}), hashInput(rings(), {}, {})) << i;
  }
}

TEST_F(DetectorInFile, HashIsThatOfTheFirstReleaseWhereItCanDescribeTheDetector)
{
  const Frame frame(GPUTPC_TEST_DATA "/frame");
  EXPECT_EQ(hashInput(frame.detector(), frame.calibration(), frame.read().clusters), "xxh128:cad25126ad9df7880a2ad8cf957d5737");
}

TEST_F(DetectorInFile, BuiltInOnesPassTheChecksAndSayThatTheyAreApproximate)
{
  const std::vector<std::tuple<std::string, size_t, float, double>> expected{
      {"sphenix", 48, 75.369F, 0.5097}, {"ild", 220, 168.91F, 2 * std::numbers::pi}, {"cepc", 222, 171.3F, 2 * std::numbers::pi}};
  for (const auto& [name, rows, lastRadius, angleOfPads] : expected) {
    const Detector detector = written(loadDetector(name)).detector();
    const PadRow& last = detector.rows.back();
    EXPECT_EQ(detector.name, name + " (approximate)");
    EXPECT_EQ(detector.rowShape, RowShape::Arc);
    EXPECT_EQ(detector.rows.size(), rows);
    EXPECT_FLOAT_EQ(last.x, lastRadius);
    EXPECT_NEAR(last.padWidth * static_cast<float>(last.pads) / last.x, angleOfPads, 1e-5);
  }
  EXPECT_REFUSED(loadDetector("sPHENIX"), "no such built-in detector; those are alice-run3, sphenix, ild, cepc");
}

TEST_F(DetectorInFile, IsNotHiddenByABuiltInOneOfItsName)
{
  write("clusters.csv", "x,y,z\n");
  write("frame.json", R"({"format": 1, "clusters": "clusters.csv", "bz": 35, "detector": "ild"})");
  EXPECT_EQ(Frame(folder).detector().rows.size(), 220U);
  write("ild", R"({"sectorsPerSide": 8, "halfLength": 100, "rows": [{"x": 40, "height": 1}, {"x": 41, "height": 1}]})");
  EXPECT_EQ(Frame(folder).detector().rows.size(), 2U);
}

} // namespace
} // namespace gputpc::test

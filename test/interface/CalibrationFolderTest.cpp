// Calibration folders, and corrections that a frame scales.
#include "Fixtures.h"
#include "IO/FrameFiles.h"
#include "gputpc/gputpc.h"

namespace gputpc::test {
namespace {

// Its dy grows evenly along the row, from 0 to `atLastPad`.
CorrectionMap rampAlongRow(int32_t padKnots, float atLastPad)
{
  const Detector detector = smallDetector();
  CorrectionMap map;
  map.padKnots = padKnots, map.driftKnots = 2;
  for (size_t row = 0; row < size_t{2} * detector.sectorsPerSide * detector.rows.size(); row++) {
    for (int32_t knot = 0; knot < padKnots; knot++) {
      const float shift = atLastPad * static_cast<float>(knot) / static_cast<float>(padKnots - 1);
      map.shifts.insert(map.shifts.end(), {0, shift, 0, 0, shift, 0});
    }
  }
  return map;
}

class CalibrationFolder : public InScratchFolder {
 protected:
  // Its maps are those of a frame.
  CalibrationFolder()
  {
    Calibration withMaps = smallCalibration();
    withMaps.correction = rampAlongRow(3, 0.5F);
    withMaps.rowGain.assign(event.nativeInRow.size(), 2);
    internal::writeFrame(calibration, smallDetector(), withMaps, event.asNative());
    state(R"("madeFor": {"rows": 60}, "timeOffset": 1.5, "correction": "correction.npy", "rowGain": "row_gain.npy",
             "detector": {"diffusionT": 0.03, "response": {"dEdxOfMip": 40}}, "settings": {"errorTails": 2})");
    internal::writeFrame(frame, smallDetector(), smallCalibration(), event.asNative());
  }
  void state(const std::string& keys) const { write("calibration/calibration.json", R"({"format": 1, )" + keys + "}"); }

  const HelixEvent event;
  const fs::path frame = folder / "frame", calibration = folder / "calibration";
};

TEST_F(CalibrationFolder, ReplacesWhatItStatesAndKeepsTheRest)
{
  const Frame calibrated(frame, calibration);
  EXPECT_EQ(calibrated.calibration().timeOffset, 1.5F);
  EXPECT_EQ(calibrated.calibration().driftPerBin, smallCalibration().driftPerBin);
  EXPECT_EQ(calibrated.calibration().correction.shifts, rampAlongRow(3, 0.5F).shifts);
  EXPECT_EQ(calibrated.calibration().rowGain.at(7), 2);
  EXPECT_EQ(calibrated.detector().diffusionT, 0.03F);
  EXPECT_EQ(calibrated.detector().diffusionL, smallDetector().diffusionL);
  EXPECT_EQ(Settings().load(calibration).get("errorTails"), 2);
}

TEST_F(CalibrationFolder, GivesTheSameTracksInCAndInCxx)
{
  const Frame calibrated(frame, calibration);
  Tracker tracker = smallTracker(Settings().load(calibration));
  const std::string plain = rawBytes(tracker.process(event.asNative()));
  tracker.configure(calibrated.detector(), calibrated.calibration());
  const std::string expected = rawBytes(tracker.process(event.asNative()));
  EXPECT_NE(expected, plain);

  const gputpc_api& api = *gputpc_get_api(GPUTPC_API_VERSION);
  gputpc_options options = api.default_options();
  options.settingsFile = calibration.c_str();
  gputpc_tracker* inC = nullptr;
  gputpc_frame* opened = nullptr;
  gputpc_loaded_calibration* loaded = nullptr;
  gputpc_frame_info_v2 info{};
  gputpc_event read{};
  gputpc_tracks found{};
  ASSERT_EQ(api.create(&options, &inC), GPUTPC_OK);
  ASSERT_EQ(api.open_frame_v2(frame.c_str(), nullptr, &opened, &info), GPUTPC_OK);
  ASSERT_EQ(api.apply_calibration(calibration.c_str(), &loaded, &info.detector, &info.calibration), GPUTPC_OK);
  ASSERT_EQ(api.configure_v2(inC, &info.detector, &info.calibration), GPUTPC_OK);
  ASSERT_EQ(api.read_event(opened, 0, &read), GPUTPC_OK);
  ASSERT_EQ(api.process(inC, &read.clusters, &found), GPUTPC_OK);
  EXPECT_EQ(rawBytes({{found.tracks, found.nTracks}, {found.hits, found.nHits}}), expected);
  api.release_calibration(loaded);
  api.close_frame(opened);
  api.destroy(inC);
}

TEST_F(CalibrationFolder, ThatDoesNotSuitIsRefusedAndChangesNothing)
{
  Detector detector = smallDetector();
  Calibration values = smallCalibration();
  for (const auto& [keys, cause] :
       {std::pair(R"("madeFor": {"rows": 61})", "another detector"), std::pair(R"("timeOfset": 2)", "timeOffset"),
        std::pair(R"("timeOffset": 2, "rowGain": "correction.npy")", "correction.npy"),
        std::pair(R"("timeOffset": 2, "driftPerBin": -1)", "driftPerBin")}) {
    state(keys);
    const std::string part = cause;
    EXPECT_REFUSED(applyCalibration(calibration, detector, values), part);
    EXPECT_EQ(values.timeOffset, smallCalibration().timeOffset);
  }
  EXPECT_REFUSED(applyCalibration(frame, detector, values), "calibration.json");
}

TEST_F(CalibrationFolder, HasItsMapScaledByTheFrameWhichMayAddASecond)
{
  write("frame/frame.json", replaced(contentOf(frame / "frame.json"), R"("format")", R"("correctionScale": 3,
        "secondCorrection": "../calibration/correction.npy", "secondCorrectionScale": -1, "format")"));
  EXPECT_TRUE(Frame(frame).scalesCorrection());
  EXPECT_EQ(Frame(frame).calibration().correction.shifts, rampAlongRow(3, -0.5F).shifts);
  EXPECT_EQ(Frame(frame, calibration).calibration().correction.shifts, rampAlongRow(3, 1).shifts);
}

TEST(CombinedCorrections, LieOnTheFinerKnots)
{
  EXPECT_EQ(combineCorrections(rampAlongRow(2, 1), 0.5F, rampAlongRow(5, 2), 2).shifts, rampAlongRow(5, 4.5F).shifts);
}

} // namespace
} // namespace gputpc::test

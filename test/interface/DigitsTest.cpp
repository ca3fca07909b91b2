// Digits in files, in results and through the C API.
#include "Fixtures.h"
#include "IO/FrameFiles.h"
#include "gputpc/Results.h"
#include "gputpc/gputpc.h"

namespace gputpc::test {
namespace {

class DigitFrame : public InScratchFolder {
 protected:
  // Four digits for each cluster of the helices.
  DigitFrame()
  {
    const HelixEvent helices;
    const size_t nRows = smallDetector().rows.size();
    for (size_t sectorRow = 0, next = 0; sectorRow < helices.nativeInRow.size(); sectorRow++) {
      for (const gputpc_cluster& cluster :
           std::span(helices.native).subspan(std::exchange(next, next + helices.nativeInRow[sectorRow]), helices.nativeInRow[sectorRow])) {
        const int time = static_cast<int>(cluster.timeAndFlags & 0xFFFFFF), pad = cluster.pad;
        for (int corner = 0; corner < 4; corner++) {
          const int inTime = corner / 2 != 0 ? time % 64 : 64 - time % 64, inPad = corner % 2 != 0 ? pad % 64 : 64 - pad % 64;
          digits.push_back({static_cast<uint32_t>(time / 64 + corner / 2), static_cast<uint16_t>(sectorRow / nRows),
                            static_cast<uint16_t>(sectorRow % nRows), static_cast<uint16_t>(pad / 64 + corner % 2),
                            static_cast<uint16_t>(inTime * inPad / 16)});
        }
      }
    }
    internal::writeFrame(folder, smallDetector(), smallCalibration(), view());
  }
  Clusters view() const { return {.raw = RawData{.digits = digits}}; }
  void describeAs(const std::string& from, const std::string& to) const
  {
    write("frame.json", replaced(contentOf(folder / "frame.json"), from, to));
  }
  std::string digitsOf(size_t index = 0) const { return rawBytes(Frame(folder).read(index).clusters.raw.value_or(RawData{}).digits); }

  std::vector<gputpc_digit> digits;
};

TEST_F(DigitFrame, GivesTracksAndAResultWithItsClusters)
{
  const Frame frame(folder);
  const Event event = frame.read();
  Tracker tracker = smallTracker();
  const Tracks tracks = tracker.process(event.clusters);
  ASSERT_EQ(tracks.tracks.size(), HelixEvent::kTracks);
  EXPECT_EQ(tracks.found.size(), HelixEvent().native.size());
  EXPECT_EQ(rawBytes(tracker.process(tracks.found)), rawBytes(tracks));
  EXPECT_EQ(rawBytes(tracker.refit(event.clusters, tracks).found.native), rawBytes(tracks.found.native));
  EXPECT_REFUSED(tracker.refit(event.clusters, {tracks.tracks, tracks.hits}), "needs clusters");

  writeResult(folder / "result", tracks, describeRun(tracker, frame, event.clusters));
  const StoredResult stored = readResult(folder / "result");
  EXPECT_EQ(rawBytes(stored.view().found.native) + rawBytes(stored.view().found.nativeInRow),
            rawBytes(tracks.found.native) + rawBytes(tracks.found.nativeInRow));
  const std::string dump = contentOf(folder / "result/clusters.dump");
  write("result/clusters.dump", dump.substr(0, dump.size() / 4 * 2));
  EXPECT_REFUSED(readResult(folder / "result"), "clusters.dump");

  const std::string hash = hashInput(smallDetector(), smallCalibration(), view());
  digits[5].adc++;
  EXPECT_NE(hashInput(smallDetector(), smallCalibration(), view()), hash);
}

TEST_F(DigitFrame, TakesATableOfSeveralEvents)
{
  describeAs("digits.npy", "digits.csv");
  write("digits.csv", "Event_ID;ADC;Pad;Row;Sector;Time\r\n4;7,6;3;2;1;50\r\n2;-1;0;0;0;0\r\n4;9;4;2;1;50\r\n");
  EXPECT_EQ(Frame(folder).eventNumber(1), 4);
  EXPECT_EQ(digitsOf(0), rawBytes<gputpc_digit>(std::vector<gputpc_digit>{{0, 0, 0, 0, 0}}));
  EXPECT_EQ(digitsOf(1), rawBytes<gputpc_digit>(std::vector<gputpc_digit>{{50, 1, 2, 3, 8}, {50, 1, 2, 4, 9}}));
  write("digits.csv", "time,sector,row,pad,adc\n1,0,0,0,5\n1.5,0,0,0,5\n");
  EXPECT_REFUSED(Frame{folder}, "digits.csv", "line 3", "time is 1.5");
}

TEST_F(DigitFrame, RefusesWhatTheDetectorCannotHaveMeasured)
{
  Tracker tracker = smallTracker();
  const auto with = [&](gputpc_digit digit) {
    digits.back() = digit;
    tracker.process(view());
  };
  const std::string last = "digit " + std::to_string(digits.size() - 1);
  EXPECT_REFUSED(with({0, 24, 0, 0, 5}), last, "sector is 24");
  EXPECT_REFUSED(with({0, 0, 60, 0, 5}), last, "row is 60");
  EXPECT_REFUSED(with({0, 0, 0, 999, 5}), last, "pad is 999");
  EXPECT_REFUSED(with({99999, 0, 0, 0, 5}), last, "time is 99999", "timeBins");
  EXPECT_REFUSED(with({0, 0, 0, 0, 20000}), last, "adc");
  EXPECT_REFUSED(with(*std::ranges::max_element(digits.begin(), digits.end() - 1, {}, &gputpc_digit::adc)), "1 digits", "has one already");
  const std::vector<uint32_t> none(720);
  EXPECT_REFUSED(tracker.process({.raw = RawData{.pagesInEndpoint = none}}), "ALICE");
  EXPECT_REFUSED(smallTracker(Settings().set("clustersOnly", 1)).process(HelixEvent().asNative()), "clusters already");
  describeAs(R"("digits")", R"("clusters": "a.dump", "digits")");
  EXPECT_REFUSED(Frame{folder}, "both clusters and digits");
}

TEST_F(DigitFrame, GoesThroughTheCApi)
{
  Calibration calibration = smallCalibration();
  calibration.padGain.assign(size_t{24} * 60 * smallDetector().rows.back().pads, 2);
  internal::writeFrame(folder, smallDetector(), calibration, view());
  Tracker reference = smallTracker();
  reference.setCalibration(calibration);
  const Tracks expected = reference.process(view());

  const gputpc_api& api = *gputpc_get_api(GPUTPC_API_VERSION);
  gputpc_frame* frame = nullptr;
  gputpc_tracker* tracker = nullptr;
  gputpc_frame_info_v2 info{};
  gputpc_event old{};
  gputpc_event_v2 event{};
  gputpc_tracks_v2 tracks{};
  ASSERT_EQ(api.open_frame_v2(folder.c_str(), nullptr, &frame, &info), GPUTPC_OK);
  EXPECT_EQ(api.read_event(frame, 0, &old), GPUTPC_ERROR);
  EXPECT_EQ(api.read_event_v2(frame, 0, &event), GPUTPC_OK);
  EXPECT_EQ(api.create(nullptr, &tracker), GPUTPC_OK);
  EXPECT_EQ(api.configure_v2(tracker, &info.detector, &info.calibration), GPUTPC_OK);
  EXPECT_EQ(api.process_v2(tracker, &event.clusters, &tracks), GPUTPC_OK);
  EXPECT_EQ(rawBytes<gputpc_track>({tracks.base.tracks, tracks.base.nTracks}), rawBytes(expected.tracks));
  EXPECT_EQ(api.refit_v2(tracker, &event.clusters, 0, nullptr, 0, &tracks), GPUTPC_OK);
  EXPECT_EQ(rawBytes<gputpc_cluster>({tracks.found.native, tracks.found.nNative}), rawBytes(expected.found.native));
  api.destroy(tracker);
  api.close_frame(frame);
}

} // namespace
} // namespace gputpc::test

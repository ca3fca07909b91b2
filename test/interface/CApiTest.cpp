#include <thread>

#include "Fixtures.h"
#include "IO/FrameWriter.h"
#include "gputpc/gputpc.h"

namespace gputpc::test {
namespace {

class CApi : public InScratchFolder {
 protected:
  ~CApi() override
  {
    api.destroy(tracker);
    api.close_frame(frame);
  }
  // Throws what a call has reported.
  void check(gputpc_status status) const
  {
    if (status != GPUTPC_OK) {
      throw Error(api.last_error());
    }
  }
  void open(const Detector& detector, const Calibration& calibration, const Clusters& clusters)
  {
    internal::writeFrame(folder, detector, calibration, clusters);
    check(api.open_frame(folder.c_str(), &frame, &info));
    check(api.read_event(frame, 0, &event));
    check(api.create(&options, &tracker));
    check(api.configure(tracker, &info.detector, &info.calibration));
  }
  std::string foundBytes() const { return rawBytes({{found.tracks, found.nTracks}, {found.hits, found.nHits}}); }

  const gputpc_api& api = *gputpc_get_api(1);
  gputpc_options options = api.default_options();
  gputpc_tracker* tracker = nullptr;
  gputpc_frame* frame = nullptr;
  gputpc_frame_info info{};
  gputpc_event event{};
  gputpc_tracks found{};
};

TEST_F(CApi, ServesOnlyKnownVersions)
{
  EXPECT_EQ(gputpc_get_api(0), nullptr);
  EXPECT_EQ(gputpc_get_api(GPUTPC_API_VERSION + 1), nullptr);
  EXPECT_STREQ(api.version(), version());
  EXPECT_EQ(api.default_detector().fieldShape[2][0], 1);
  EXPECT_EQ(api.default_calibration().driftPerBin, 1);
}

TEST_F(CApi, GivesTheBytesOfTheCppApi)
{
  const HelixEvent helices;
  Detector detector = smallDetector();
  detector.firstSectorAngle = 0.1;
  detector.fieldShape[2][3] = 1e-4F;
  detector.density *= 2;
  Calibration calibration = smallCalibration();
  calibration.timeOffset = 2;
  calibration.correction = {2, 3, std::vector<float>(helices.nativeInRow.size() * 2 * 3 * 3, 0.1F)};
  const gputpc_setting mass{"mass", 0.938};
  options.settings = &mass;
  options.nSettings = 1;
  open(detector, calibration, helices.asNative());
  gputpc_pin* pin = nullptr;
  check(api.pin(tracker, event.clusters.native, event.clusters.nNative * sizeof(gputpc_cluster), &pin));
  check(api.process(tracker, &event.clusters, &found));
  api.unpin(pin);

  Tracker cpp = smallTracker(Settings().set("mass", 0.938));
  cpp.configure(detector, calibration);
  const Tracks expected = cpp.process(helices.asNative());
  EXPECT_EQ(found.nTracks, HelixEvent::kTracks);
  EXPECT_EQ(foundBytes(), rawBytes(expected));

  info.calibration.bz = calibration.bz = 5.5F;
  check(api.set_calibration(tracker, &info.calibration));
  cpp.setCalibration(calibration);
  check(api.refit(tracker, &event.clusters, GPUTPC_REFIT_OUTWARD, &found));
  EXPECT_EQ(foundBytes(), rawBytes(cpp.refit(helices.asNative(), expected, {.outward = true})));
}

TEST_F(CApi, ListsTheDeviceThatItUses)
{
  std::string names;
  check(api.list_devices([](void* list, const gputpc_device* device) { *static_cast<std::string*>(list) += device->name; }, &names));
  gputpc_device device{};
  check(api.create(nullptr, &tracker));
  check(api.get_device(tracker, &device));
  EXPECT_STRNE(device.name, "");
  EXPECT_NE(names.find(device.name), std::string::npos);
}

TEST_F(CApi, RefusesBadArgumentsAndGoesOn)
{
  options.backend = "Metal";
  EXPECT_REFUSED(check(api.create(&options, &tracker)), "no back end");
  EXPECT_REFUSED(check(api.open_frame(nullptr, &frame, &info)), "folder is null");
  EXPECT_REFUSED(check(api.process(nullptr, &event.clusters, &found)), "tracker is null");
  options.backend = "CPU";
  open(smallDetector(), smallCalibration(), HelixEvent().asPoints());

  gputpc_clusters bad = event.clusters;
  bad.nPoints = SIZE_MAX;
  EXPECT_REFUSED(check(api.process(tracker, &bad, &found)), "points has", "limit");
  bad = {nullptr, 5, nullptr, 0, nullptr, 0};
  EXPECT_REFUSED(check(api.process(tracker, &bad, &found)), "native is null");
  EXPECT_REFUSED(check(api.refit(tracker, &event.clusters, 8, &found)), "flags is 8");
  info.detector.halfLength = -1;
  EXPECT_REFUSED(check(api.configure(tracker, &info.detector, &info.calibration)), "halfLength is -1");
  std::thread([this] { EXPECT_STREQ(api.last_error(), "") << "each thread has its own"; }).join();

  check(api.process(tracker, &event.clusters, &found));
  EXPECT_EQ(found.nTracks, HelixEvent::kTracks);
}

} // namespace
} // namespace gputpc::test

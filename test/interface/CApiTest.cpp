#include <bit>
#include <cmath>
#include <cstddef>
#include <thread>

#include "Fixtures.h"
#include "IO/FrameFiles.h"
#include "gputpc/gputpc.h"

namespace gputpc::test {
namespace {

// A field that falls by 2% towards +z, over the small detector.
FieldMap slopedField()
{
  FieldMap map{{2, 3, 2}, {-300, -310, -320}, {300, 310, 320}, {}};
  for (int column = 0; column < 2 * 3; column++) {
    map.values.insert(map.values.end(), {0, 0, 1.02F, 0, 0, 0.98F});
  }
  return map;
}

class CApi : public InScratchFolder {
 protected:
  ~CApi() override
  {
    api.destroy(tracker);
    api.close_frame(frame);
    api.release_detector(loaded);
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

  const gputpc_api& api = *gputpc_get_api(GPUTPC_API_VERSION);
  gputpc_options options = api.default_options();
  gputpc_tracker* tracker = nullptr;
  gputpc_frame* frame = nullptr;
  gputpc_loaded_detector* loaded = nullptr;
  gputpc_frame_info info{};
  gputpc_frame_info_v2 infoV2{};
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

// What hosts that were compiled against version 1 rely on, on 64-bit machines.
TEST_F(CApi, KeepsTheLayoutOfVersion1)
{
  EXPECT_EQ(gputpc_get_api(1)->close_frame, api.close_frame);
  EXPECT_EQ(offsetof(gputpc_api, close_frame), 17 * sizeof(void*));
  const std::vector sizes{sizeof(gputpc_options),  sizeof(gputpc_device),      sizeof(gputpc_pad_row),
                          sizeof(gputpc_detector), sizeof(gputpc_calibration), sizeof(gputpc_clusters),
                          sizeof(gputpc_tracks),   sizeof(gputpc_frame_info),  sizeof(gputpc_event)};
  EXPECT_EQ(sizes, (std::vector<size_t>{72, 40, 16, 184, 64, 48, 48, 256, 64}));
}

TEST_F(CApi, SubmitsAndWaits)
{
  open(smallDetector(), smallCalibration(), HelixEvent().asNative());
  check(api.process(tracker, &event.clusters, &found));
  const std::string alone = foundBytes();
  const gputpc_clusters_v2 clusters{event.clusters, nullptr, 0, nullptr};
  check(api.set_concurrency(tracker, 2, 0));
  uint64_t first = 0, second = 0;
  check(api.submit(tracker, &clusters, nullptr, &first));
  check(api.submit(tracker, &clusters, nullptr, &second));
  int32_t isFinished = -1;
  check(api.is_finished(tracker, second, &isFinished));
  EXPECT_NE(isFinished, -1);
  gputpc_tracks_v2 tracks{};
  for (const uint64_t ticket : {second, first}) {
    check(api.wait(tracker, ticket, &tracks));
    found = tracks.base;
    EXPECT_EQ(foundBytes(), alone);
  }
  EXPECT_REFUSED(check(api.wait(tracker, first, &tracks)), "in flight");
}

TEST_F(CApi, TakesBatchesAndBuffers)
{
  const HelixEvent other(-0.5F);
  open(smallDetector(), smallCalibration(), HelixEvent().asNative());
  const std::array<gputpc_clusters_v2, 2> events{
      {{event.clusters, nullptr, 0, nullptr},
       {{other.native.data(), other.native.size(), other.nativeInRow.data(), other.nativeInRow.size(), nullptr, 0}, nullptr, 0, nullptr}}};
  std::array<gputpc_tracks_v2, 2> tracks{};
  std::array<gputpc_remarks, 2> remarks{{{}, {nullptr, 9, nullptr, 9}}};
  check(api.process_batch(tracker, events.data(), events.size(), tracks.data(), remarks.data()));
  EXPECT_EQ(remarks[1].nOmissions, 0U);
  found = tracks[1].base;
  const std::string inBatch = foundBytes();

  std::vector<gputpc_track> own(HelixEvent::kTracks);
  gputpc_buffers buffers{};
  buffers.tracks = own.data(), buffers.nTracks = own.size();
  check(api.process_into(tracker, &events[1], &buffers, tracks.data()));
  found = tracks[0].base;
  EXPECT_EQ(found.tracks, own.data());
  EXPECT_EQ(foundBytes(), inBatch);
  EXPECT_REFUSED(check(api.process_batch(tracker, events.data(), 2, nullptr, nullptr)), "tracks is null");
}

TEST_F(CApi, CompressesAndRestores)
{
  const HelixEvent helices;
  const gputpc_setting compress{"compress", 1};
  options.settings = &compress, options.nSettings = 1;
  open(smallDetector(), smallCalibration(), helices.asNative());
  const gputpc_clusters_v2 clusters{event.clusters, nullptr, 0, nullptr};
  gputpc_tracks_v2 tracks{};
  check(api.process_v2(tracker, &clusters, &tracks));
  const fs::path file = write("a.gtpc", {static_cast<const char*>(tracks.compressed.bytes), tracks.compressed.nBytes});

  api.close_frame(frame);
  check(api.open_frame_v2(file.c_str(), nullptr, &frame, &infoV2));
  EXPECT_EQ(infoV2.isCompressed, 1);
  gputpc_compressed stored{};
  gputpc_restored restored{};
  check(api.read_compressed(frame, 0, &stored));
  check(api.decompress(tracker, &stored, &restored));
  EXPECT_EQ(rawBytes(std::span(restored.clusters.native, restored.clusters.nNative)), rawBytes(std::span(helices.native)));
  EXPECT_EQ(restored.nDamage, 0);

  stored.nBytes--;
  check(api.decompress(tracker, &stored, &restored));
  ASSERT_EQ(restored.nDamage, 1);
  EXPECT_STREQ(restored.damage[0], "the block of sector 11 is missing, and its 60 clusters are lost");
  stored.nBytes = 3;
  EXPECT_REFUSED(check(api.decompress(tracker, &stored, &restored)), "no compressed clusters");
}

TEST_F(CApi, Version1RefusesAFrameThatItWouldMisread)
{
  const std::vector<void (*)(Detector&)> changes{
      [](Detector& detector) { detector.rowShape = RowShape::Arc; }, [](Detector& detector) { detector.sides = Sides::A; },
      [](Detector& detector) { detector.fieldMap = slopedField(); }, [](Detector& detector) { detector.zOverA = 0.45F; },
      [](Detector& detector) { detector.excitationEnergy = 188; },   [](Detector& detector) { detector.response.padWidth2 = 0; }};
  for (size_t i = 0; i < changes.size(); i++) {
    Detector detector = smallDetector();
    changes[i](detector);
    const fs::path itsFolder = folder / std::to_string(i);
    internal::writeFrame(itsFolder, detector, smallCalibration(), {});
    EXPECT_REFUSED(check(api.open_frame(itsFolder.c_str(), &frame, &info)), itsFolder.string(), "open_frame_v2");
    EXPECT_EQ(frame, nullptr);
  }
  write("clusters.csv", "x,y,z\n");
  write("frame.json", R"({"format": 1, "clusters": "clusters.csv", "bz": 5, "detector": "alice-run3"})");
  check(api.open_frame(folder.c_str(), &frame, &info));
  EXPECT_EQ(info.detector.nRows, 152);
}

TEST_F(CApi, Version2CarriesTheWholeDetector)
{
  Detector detector = smallDetector();
  detector.rowShape = RowShape::Arc;
  detector.sides = Sides::A;
  detector.fieldMap = slopedField();
  detector.zOverA = 0.45F;
  detector.excitationEnergy = 188;
  detector.response = {.chargePerElectron = 4,
                       .electronsPerCm = {},
                       .padWidth2 = 0,
                       .timeWidth2 = 0.5F,
                       .threshold = 2,
                       .dEdxPlateau = 1.5F,
                       .dEdxExponent = 0.75F,
                       .noise = 1.25F};
  detector.material = {{20, 0.02F, 0.5F}};
  const HelixEvent helices;
  internal::writeFrame(folder, detector, smallCalibration(), helices.asNative());
  check(api.open_frame_v2(folder.c_str(), nullptr, &frame, &infoV2));
  const gputpc_detector_v2& seen = infoV2.detector;
  EXPECT_EQ(std::tuple(seen.rowShape, seen.sides, seen.zOverA, seen.excitationEnergy),
            std::tuple(GPUTPC_ROWS_ARC, GPUTPC_SIDE_A, 0.45F, 188));
  EXPECT_EQ((std::bit_cast<std::array<float, 10>>(seen.response)),
            (std::array<float, 10>{4, GPUTPC_UNSTATED, 0, 0.5F, 2, GPUTPC_UNSTATED, 1.5F, 0.75F, 1.25F, GPUTPC_UNSTATED}));
  ASSERT_EQ(seen.nMaterial, 1);
  EXPECT_EQ((MaterialLayer{seen.material->radius, seen.material->radiationLengths, seen.material->gramsPerCm2}), detector.material[0]);
  const gputpc_field_map& map = seen.fieldMap;
  EXPECT_EQ((FieldMap{std::to_array(map.knots), std::to_array(map.min), std::to_array(map.max), {map.values, map.values + map.nValues}}),
            detector.fieldMap);

  check(api.read_event(frame, 0, &event));
  check(api.create(&options, &tracker));
  check(api.configure_v2(tracker, &seen, &infoV2.calibration));
  check(api.process(tracker, &event.clusters, &found));
  Tracker cpp = smallTracker();
  cpp.configure(detector, smallCalibration());
  EXPECT_GE(found.nTracks, HelixEvent::kTracks);
  EXPECT_EQ(foundBytes(), rawBytes(cpp.process(helices.asNative())));
}

TEST_F(CApi, TheDefaultsOfVersion2AddNothing)
{
  open(smallDetector(), smallCalibration(), HelixEvent().asNative());
  check(api.process(tracker, &event.clusters, &found));
  const std::string expected = foundBytes();
  gputpc_detector_v2 detector = api.default_detector_v2();
  detector.base = info.detector;
  gputpc_calibration_v2 calibration = api.default_calibration_v2();
  calibration.base = info.calibration;
  check(api.configure_v2(tracker, &detector, &calibration));
  check(api.process(tracker, &event.clusters, &found));
  EXPECT_EQ(foundBytes(), expected);

  gputpc_remarks remarks{nullptr, 1, nullptr, 1};
  check(api.get_remarks(tracker, &remarks));
  EXPECT_EQ(remarks.nOmissions + remarks.nWarnings, 0);
}

TEST_F(CApi, HandsOnWarningsUntilTheNextFrame)
{
  open(smallDetector(), smallCalibration(), HelixEvent().asNative());
  gputpc_remarks remarks{};
  for (const float timeOffset : {10'000.F, 0.F}) {
    info.calibration.timeOffset = timeOffset;
    check(api.set_calibration(tracker, &info.calibration));
    check(api.process(tracker, &event.clusters, &found));
    check(api.get_remarks(tracker, &remarks));
    ASSERT_EQ(remarks.nWarnings, timeOffset != 0 ? 1 : 0);
    EXPECT_TRUE(timeOffset == 0 || std::string(remarks.warnings[0]).find("timeOffset") != std::string::npos);
  }

  api.close_frame(frame);
  write("clusters.csv", "x,y,z,run\n90,0,1,10\n90,0,2,11\n");
  write("frame.json", R"({"format": 1, "clusters": "clusters.csv", "bz": 5, "detector": "alice-run3"})");
  check(api.open_frame_v2(folder.c_str(), nullptr, &frame, &infoV2));
  ASSERT_EQ(infoV2.nWarnings, 1);
  EXPECT_EQ(infoV2.warnings[0], Frame(folder).warnings().at(0));
}

TEST_F(CApi, HandsOnOmissions)
{
  const HelixEvent helices;
  std::vector<gputpc_space_point> hotSpot; // 400 points per row, within 1 cm
  for (const gputpc_space_point& point : std::span(helices.points).first(12)) {
    for (int i = 0; i < 400; i++) {
      hotSpot.push_back(point);
      hotSpot.back().y += 0.05F * static_cast<float>(i % 20);
      hotSpot.back().z += 0.0025F * static_cast<float>(i);
    }
  }
  open(smallDetector(), smallCalibration(), {.points = hotSpot});
  check(api.process(tracker, &event.clusters, &found));
  gputpc_remarks remarks{};
  check(api.get_remarks(tracker, &remarks));
  std::vector<Omission> omissions;
  for (const gputpc_omission& omission : std::span(remarks.omissions, remarks.nOmissions)) {
    omissions.push_back({omission.name, omission.meaning, omission.count});
  }
  EXPECT_FALSE(omissions.empty());
  EXPECT_EQ(omissions, smallTracker().process({.points = hotSpot}).omissions);
}

TEST_F(CApi, LoadsDetectorsAndRefusesBadOnes)
{
  gputpc_detector_v2 good{};
  EXPECT_REFUSED(check(api.load_detector("star", &loaded, &good)), "no such built-in detector");
  check(api.load_detector("ild", &loaded, &good));
  EXPECT_STREQ(good.base.name, "ild (approximate)");
  EXPECT_EQ(std::tuple(good.rowShape, good.base.sectorsPerSide, good.base.nRows), std::tuple(GPUTPC_ROWS_ARC, 1, 220));
  EXPECT_FLOAT_EQ(good.base.rows[219].x, 168.91F);

  check(api.create(&options, &tracker));
  const gputpc_calibration_v2 calibration = api.default_calibration_v2();
  const auto configureWith = [&](const auto& change) {
    gputpc_detector_v2 detector = good;
    change(detector);
    check(api.configure_v2(tracker, &detector, &calibration));
  };
  EXPECT_REFUSED(configureWith([](auto& detector) { detector.rowShape = 2; }), "rowShape is 2");
  EXPECT_REFUSED(configureWith([](auto& detector) { detector.sides = -1; }), "sides is -1");
  EXPECT_REFUSED(configureWith([](auto& detector) { detector.response.padWidth2 = -2; }), "response.padWidth2 is -2");
  EXPECT_REFUSED(configureWith([](auto& detector) { detector.fieldMap.nValues = 24; }), "fieldMap.values is null");
  EXPECT_REFUSED(configureWith([](auto& detector) { detector.nMaterial = 65; }), "material has 65");
  EXPECT_REFUSED(check(api.get_remarks(tracker, nullptr)), "remarks is null");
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

// The same event and detector, with material, in a C and a C++ tracker that are asked for everything.
class CApiWithAllArrays : public CApi {
 protected:
  CApiWithAllArrays()
  {
    Detector detector = smallDetector();
    detector.material = {{20, 0.02F, 0.5F}};
    cpp.configure(detector, smallCalibration());
    const std::array<gputpc_setting, 2> settings{{{"atBeam", 1}, {"residuals", 1}}};
    options.settings = settings.data();
    options.nSettings = settings.size();
    check(api.create(&options, &tracker));
    internal::writeFrame(folder, detector, smallCalibration(), helices.asNative());
    check(api.open_frame_v2(folder.c_str(), nullptr, &frame, &infoV2));
    check(api.configure_v2(tracker, &infoV2.detector, &infoV2.calibration));
    check(api.read_event(frame, 0, &event));
    clusters.base = event.clusters;
    check(api.process_v2(tracker, &clusters, &all));
    expected = cpp.process(helices.asNative());
  }
  std::string bytesOfAll() const
  {
    return allBytes({.tracks = {all.base.tracks, all.base.nTracks},
                     .hits = {all.base.hits, all.base.nHits},
                     .extras = {all.extras, all.nExtras},
                     .beam = {all.beam, all.nBeam},
                     .vertices = {all.vertices, all.nVertices},
                     .residuals = {all.residuals, all.nResiduals}});
  }

  const HelixEvent helices;
  Tracker cpp = smallTracker(Settings().set("atBeam", 1).set("residuals", 1));
  Tracks expected;
  gputpc_clusters_v2 clusters{};
  gputpc_tracks_v2 all{};
};

TEST_F(CApiWithAllArrays, GivesThemWithTheCollisionsOfAFile)
{
  EXPECT_EQ(std::tuple(all.nExtras, all.nBeam, all.nVertices, all.nResiduals), std::tuple(12, 12, 1, all.base.nHits));
  EXPECT_EQ(bytesOfAll(), allBytes(expected));

  const fs::path file = write("collisions.csv", "event,time0,sigmaTime0\n6,9,1\n7,500,1\n7,0,0.1\n");
  gputpc_loaded_collisions* collisions = nullptr;
  EXPECT_REFUSED(check(api.load_collisions(file.c_str(), nullptr, &collisions, &clusters)), "which event");
  const int64_t number = 7;
  check(api.load_collisions(file.c_str(), &number, &collisions, &clusters));
  check(api.process_v2(tracker, &clusters, &all));
  api.release_collisions(collisions);
  ASSERT_EQ(all.nVertices, 1);
  EXPECT_EQ(all.vertices[0].collision, 1);
}

TEST_F(CApiWithAllArrays, RefitsWithHypotheses)
{
  const std::vector<gputpc_hypothesis> protons(HelixEvent::kTracks, {NAN, 0, 0.938F, 1});
  EXPECT_REFUSED(check(api.refit_v2(tracker, &clusters, 0, protons.data(), 3, &all)), "hypotheses has 3");
  check(api.refit_v2(tracker, &clusters, GPUTPC_REFIT_BOTH_ENDS, protons.data(), protons.size(), &all));
  ASSERT_EQ(all.nExtras, HelixEvent::kTracks);
  EXPECT_EQ(all.extras[0].mass, 0.938F);
  expected = cpp.refit(helices.asNative(), expected, {.bothEnds = true, .hypotheses = protons});
  EXPECT_EQ(bytesOfAll(), allBytes(expected));
}

// On this scale of dE/dx the tracks are not pions, and only their extras tell it.
TEST_F(CApiWithAllArrays, Version1RefitsAPartOfTheLastTracksWithTheirExtras)
{
  std::vector<gputpc_track_extras> extras(all.extras, all.extras + all.nExtras);
  for (gputpc_track_extras& one : extras) {
    one.dEdxOfMip = all.base.tracks[0].dEdx / 2.7F;
  }
  all.extras = extras.data(), expected.extras = extras;
  check(api.refit_v2(tracker, &clusters, 0, nullptr, 0, &all));
  expected = cpp.refit(helices.asNative(), expected);

  found = all.base;
  found.tracks += 2, found.nTracks = 3;
  check(api.refit(tracker, &event.clusters, 0, &found));
  Tracks part{.tracks = expected.tracks.subspan(2, 3), .hits = expected.hits};
  EXPECT_NE(foundBytes(), rawBytes(cpp.refit(helices.asNative(), part)));
  part.extras = expected.extras.subspan(2, 3);
  EXPECT_EQ(foundBytes(), rawBytes(cpp.refit(helices.asNative(), part)));
}

TEST_F(CApiWithAllArrays, CarriesStatesInPlace)
{
  std::vector<gputpc_state> states(HelixEvent::kTracks);
  EXPECT_REFUSED(check(api.get_states(&all, 1, states.data(), 5)), "room for 5 states");
  check(api.get_states(&all, 1, states.data(), states.size()));
  const gputpc_target target{GPUTPC_TO_RADIUS, 10, {}, {}};
  EXPECT_REFUSED(check(api.carry(tracker, states.data(), states.size(), nullptr, 1)), "targets is null");
  check(api.carry(tracker, states.data(), states.size(), &target, 1));
  EXPECT_NEAR(std::hypot(states[0].x, states[0].y), 10, 1e-3);
  EXPECT_EQ(rawBytes<gputpc_state>(states), rawBytes<gputpc_state>(cpp.carry(expected.states(true), {&target, 1})));
  EXPECT_EQ(bytesOfAll(), allBytes(expected));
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
  EXPECT_REFUSED(check(api.refit(tracker, &event.clusters, 16, &found)), "flags is 16");
  info.detector.halfLength = -1;
  EXPECT_REFUSED(check(api.configure(tracker, &info.detector, &info.calibration)), "halfLength is -1");
  std::thread([this] { EXPECT_STREQ(api.last_error(), "") << "each thread has its own"; }).join();

  check(api.process(tracker, &event.clusters, &found));
  EXPECT_EQ(found.nTracks, HelixEvent::kTracks);
}

} // namespace
} // namespace gputpc::test

#include "gputpc/Results.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <set>

#include "Fixtures.h"
#include "gputpc/internal.h"

namespace gputpc::test {
namespace {
using namespace internal;
using Names = std::set<std::string>;

const fs::path kFormat1 = GPUTPC_TEST_DATA "/result-format-1";

class Results : public InScratchFolder {
 protected:
  void writeStored(const fs::path& to) const { writeResult(to, stored.view(), *stored.provenance); }
  void writeLarger() const { writeResult(result, {std::vector<gputpc_track>(100), std::vector<uint32_t>(100)}, *stored.provenance); }
  void expectStoredResult() const
  {
    EXPECT_TRUE(finishedResult(result));
    EXPECT_EQ(rawBytes(readResult(result).view()), rawBytes(stored.view()));
  }
  // Each value is another, so that none can pass for its neighbour.
  void addAllArrays()
  {
    stored.extras = {{1, -1, 0.14F, 1, 2, 3, 4, {5, 6, 7, 8, 9, 10}, {11, 12, 13, 14, 15, 16}}, {17, 1, 2.8F, 2, 18, 19, 20, {21}, {22}}};
    stored.beam = {{23, 24, 2.5F, 26, 27, {28, 29}, -1, 0}, {30, 31, -3, 33, 34, {35}, 0, 1}};
    stored.vertices = {{36, 37, 38, 39, {40, 41}, 42, 43, 21, 5}};
    stored.residuals.assign(stored.hits.size(), {44, 45, 46, 47, 48, 49, 50, 0.5F, 52, 53, 54, 1, 0});
  }
  static Names namesIn(const fs::path& parent)
  {
    Names names;
    for (const auto& entry : fs::directory_iterator(parent)) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  StoredResult stored = readResult(kFormat1);
  fs::path result = folder / "result";
};
using ResultsDeathTest = Results;

// A write beyond the limit fails, as on a full disk, and raises SIGXFSZ, which goes to `handler`.
class FileSizeLimit {
 public:
  FileSizeLimit(rlim_t bytes, sighandler_t handler) : mHandler(std::signal(SIGXFSZ, handler))
  {
    getrlimit(RLIMIT_FSIZE, &mLimit);
    const rlimit lower{bytes, mLimit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FileSizeLimit()
  {
    setrlimit(RLIMIT_FSIZE, &mLimit);
    std::signal(SIGXFSZ, mHandler);
  }

 private:
  sighandler_t mHandler;
  rlimit mLimit{};
};

TEST_F(Results, Format1KeepsOpening)
{
  ASSERT_EQ(stored.tracks.size(), 2U);
  const gputpc_track& track = stored.tracks[1];
  EXPECT_EQ(std::tie(track.x, track.qpt, track.cov[14], track.dEdx, track.outerQpt, track.time0Max),
            std::make_tuple(100.F, 106.F, 121.F, 124.F, 133.F, 150.F));
  EXPECT_EQ(std::tie(track.ndf, track.flags), std::make_tuple(1, 3U));
  EXPECT_EQ(stored.view().hitsOf(track)[0], 7U);
  EXPECT_EQ(stored.sliceBins, 2000U);
  EXPECT_EQ(stored.provenance->backend, "CUDA");
  EXPECT_EQ(Settings().load(kFormat1 / "result.json"), Settings().set("dEdx", 0).set("mass", 0.938).set("sliceBins", 2000));
}

TEST_F(Results, AreTheBytesThatNumPyWrites)
{
  writeStored(result);
  EXPECT_EQ(namesIn(folder), Names{"result"});
  for (const char* file : {"tracks.npy", "hits.npy"}) {
    EXPECT_EQ(contentOf(result / file), contentOf(kFormat1 / file)) << file;
  }
  const std::string laterKeys = "  \"omissions\": [],\n  \"warnings\": [],\n  \"moreArrays\": [],\n";
  EXPECT_EQ(replaced(contentOf(result / "result.json"), laterKeys, ""), contentOf(kFormat1 / "result.json"));
}

TEST_F(Results, RecordHowTheyWereMade)
{
  const Settings settings = Settings().set("mass", 0.493).set("atBeam", 1).set("residuals", 1);
  Tracker tracker = smallTracker(settings);
  const HelixEvent event;
  const Tracks tracks = tracker.process(event.asNative());
  writeResult(result, tracks, describeRun(tracker, smallDetector(), smallCalibration(), event.asNative()));
  const StoredResult back = readResult(result);
  EXPECT_EQ(allBytes(back.view()), allBytes(tracks));
  EXPECT_EQ(back.provenance->version, version());
  EXPECT_EQ(back.provenance->backend, "CPU");
  EXPECT_EQ(back.provenance->inputHash, hashInput(smallDetector(), smallCalibration(), event.asNative()));
  EXPECT_EQ(Settings().load(result / "result.json"), settings);
}

TEST_F(Results, EmptyInputGivesValidFiles)
{
  Tracker tracker = smallTracker();
  const HelixEvent event;
  std::vector<uint32_t> none(event.nativeInRow.size()), one = none;
  one[0] = 1;
  for (const Clusters& clusters : {Clusters{}, Clusters{.nativeInRow = none}, Clusters{event.asNative().native.first(1), one},
                                   Clusters{.points = event.asPoints().points.first(1)}}) {
    writeResult(result, tracker.process(clusters), describeRun(tracker, smallDetector(), smallCalibration(), clusters));
    EXPECT_EQ(finishedResult(result).value().provenance.clusters, clusters.size());
    EXPECT_EQ(rawBytes(readResult(result).view()), "");
  }
}

TEST_F(Results, FullDiskLeavesEarlierFilesIntact)
{
  writeStored(result);
  const fs::path report = write("report.json", "{}");
  {
    const FileSizeLimit limit(5000, SIG_IGN);
    EXPECT_REFUSED(writeLarger(), "tracks.npy", "cannot write it");
    EXPECT_REFUSED(writeTextAtomically(report, std::string(6000, ' ')), "report.json", "cannot write it");
  }
  expectStoredResult();
  EXPECT_EQ(contentOf(report), "{}");
  EXPECT_EQ(namesIn(folder), (Names{"report.json", "result"}));
}

TEST_F(ResultsDeathTest, KillLeavesNoHalfResult)
{
  const auto dieWhileWriting = [this] {
    const FileSizeLimit limit(5000, [](int) { std::raise(SIGKILL); });
    writeLarger();
  };
  EXPECT_EXIT(dieWhileWriting(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_FALSE(fs::exists(result));
  writeStored(result);
  EXPECT_EXIT(dieWhileWriting(), testing::KilledBySignal(SIGKILL), "");
  expectStoredResult();
  writeLarger();
  EXPECT_EQ(readResult(result).tracks.size(), 100U);
  EXPECT_EQ(namesIn(folder), Names{"result"});
  EXPECT_EQ(namesIn(result), (Names{"hits.npy", "result.json", "tracks.npy"}));
}

TEST_F(Results, KeepOmissionsAndWarnings)
{
  stored.omissions = {{"crowdedSearches", "searches that met \"too many\" hits", 5'000'000'000}};
  stored.warnings = {"one", "two"};
  writeStored(result);
  const StoredResult back = readResult(result);
  ASSERT_EQ(back.omissions.size(), 1U);
  EXPECT_EQ(back.omissions[0].name, "crowdedSearches");
  EXPECT_EQ(back.omissions[0].meaning, stored.omissions[0].meaning);
  EXPECT_EQ(back.omissions[0].count, 5'000'000'000U);
  EXPECT_EQ(back.warnings, stored.warnings);
}

TEST_F(Results, ServeAsSettingsUnderAnyPath)
{
  stored.provenance->frame = "/data/M\xE4rz \"1\"\\\n";
  stored.sliceBins = 10'000'001; // space points in fine time bins
  const fs::path latin1 = folder / "r\xE9sultat";
  writeStored(latin1);
  EXPECT_EQ(readResult(latin1).provenance->frame, stored.provenance->frame);
  const Settings settings = Settings().load(latin1);
  EXPECT_EQ(settings, Settings().load(latin1 / "result.json"));
  EXPECT_EQ(settings.get("mass"), 0.938);
  EXPECT_EQ(settings.get("sliceBins"), stored.sliceBins);
}

TEST_F(Results, ReplacingKeepsPermissions)
{
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  writeLarger();
  const fs::path report = write("report.json", "{}");
  fs::permissions(result, fs::perms::owner_all);
  fs::permissions(result / "tracks.npy", kPrivate);
  fs::permissions(report, kPrivate);
  writeStored(result);
  writeTextAtomically(report, "[]");
  expectStoredResult();
  EXPECT_EQ(fs::status(result).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(result / "tracks.npy").permissions(), kPrivate);
  EXPECT_EQ(fs::status(report).permissions(), kPrivate);
}

TEST_F(Results, NeverReplaceAUsersFileOfTheSameName)
{
  for (const char* name : {"tracks.npy", "hits.npy", "result.json"}) {
    const fs::path mine = write(result / name, R"({"mine": 1})");
    EXPECT_REFUSED(writeStored(result), name, "in the way");
    EXPECT_EQ(namesIn(result), Names{name});
    EXPECT_EQ(contentOf(mine), R"({"mine": 1})");
    fs::remove(mine);
  }
}

TEST_F(Results, MoreArraysAreCheckedAndLeaveWithTheirResult)
{
  const std::vector<float> values{1, 2};
  const auto writeWith = [&](const char* file, uint64_t length) {
    const NamedArray array{file, "'<f4'", {length}, std::as_bytes(std::span(values))};
    writeResult(result, stored.view(), *stored.provenance, {&array, 1});
  };
  for (const char* file : {"../up.npy", "hits.npy", "weights.txt"}) {
    EXPECT_REFUSED(writeWith(file, 2), "a file name of its own");
  }
  EXPECT_REFUSED(writeWith("weights.npy", 3), "weights.npy");
  EXPECT_EQ(namesIn(folder), Names{});
  writeWith("weights.npy", 2);
  EXPECT_EQ(finishedResult(result).value().moreArrays, std::vector<std::string>{"weights.npy"});
  write("result/refit.npy", "mine");
  writeStored(result);
  EXPECT_EQ(namesIn(result), (Names{"hits.npy", "refit.npy", "result.json", "tracks.npy"}));
}

TEST_F(Results, AllArraysComeBackAndLeaveWithTheirResult)
{
  addAllArrays();
  writeStored(result);
  EXPECT_EQ(namesIn(result), (Names{"beam.npy", "extras.npy", "hits.npy", "residuals.npy", "result.json", "tracks.npy", "vertices.npy"}));
  EXPECT_EQ(allBytes(readResult(result).view()), allBytes(stored.view()));
  writeLarger();
  EXPECT_EQ(namesIn(result), (Names{"hits.npy", "result.json", "tracks.npy"}));

  writeStored(result);
  EXPECT_TRUE(setResultAside(result, folder));
  EXPECT_EQ(namesIn(result), Names{".stale"});
  writeStored(result);
  fs::resize_file(result / "result.json", 20);
  fs::resize_file(result / "beam.npy", 0);
  fs::resize_file(result / "extras.npy", 40);
  writeStored(result);
  EXPECT_EQ(allBytes(readResult(result).view()), allBytes(stored.view()));
  fs::resize_file(result / "result.json", 20);
  write("result/vertices.npy", contentOf(result / "hits.npy"));
  EXPECT_REFUSED(writeStored(result), "vertices.npy is in the way");
}

TEST_F(Results, ArraysThatWereAskedForAreThereWhenEmpty)
{
  addAllArrays();
  stored.beam[1].vertex = -1;
  stored.vertices.clear();
  writeStored(result);
  EXPECT_EQ(finishedResult(result).value().arrays.at("vertices.npy"), 0);

  stored.provenance->settings = {{"atBeam", 1}, {"residuals", 0}};
  writeResult(result, {}, *stored.provenance);
  EXPECT_EQ(namesIn(result), (Names{"beam.npy", "extras.npy", "hits.npy", "result.json", "tracks.npy", "vertices.npy"}));
  stored.provenance->settings = {{"atBeam", 0}, {"residuals", 1}};
  writeResult(result, {}, *stored.provenance);
  EXPECT_EQ(namesIn(result), (Names{"extras.npy", "hits.npy", "residuals.npy", "result.json", "tracks.npy"}));
}

TEST_F(Results, AProgramThatKnowsOnlyTracksAndHitsKeepsItsWays)
{
  addAllArrays();
  Tracks tracks{.tracks = stored.tracks, .hits = stored.hits, .extras = stored.extras};
  const std::vector<float> values{1, 2, 3};
  const NamedArray extras{"extras.npy", "'<f4'", {3}, std::as_bytes(std::span(values))};
  writeResult(result, tracks, *stored.provenance, {&extras, 1});
  write("result/vertices.npy", "mine");
  EXPECT_TRUE(contentOf(result / "extras.npy").ends_with(rawBytes<float>(values)));
  EXPECT_EQ(allBytes(readResult(result).view()), rawBytes(tracks));
  EXPECT_REFUSED(writeStored(result), "vertices.npy is in the way");

  tracks.tracks = tracks.tracks.last(1);
  writeResult(result, tracks, *stored.provenance);
  EXPECT_EQ(allBytes(readResult(result).view()), rawBytes(tracks));
}

TEST_F(Results, DamageToTheOtherArraysIsNamed)
{
  addAllArrays();
  writeStored(result);
  fs::resize_file(result / "residuals.npy", 400);
  EXPECT_FALSE(finishedResult(result));
  EXPECT_REFUSED(readResult(result), "residuals.npy", "truncated");
  writeStored(result);
  write("result/beam.npy", replaced(contentOf(result / "beam.npy"), "'dca'", "'DCA'"));
  EXPECT_REFUSED(readResult(result), "beam.npy", "\"dca\" is missing");

  stored.vertices[0].cov[9] = INFINITY;
  writeStored(result);
  EXPECT_REFUSED(readResult(result), "vertex 0: cov is inf");
  fs::remove(result / "result.json");
  fs::remove(result / "vertices.npy");
  EXPECT_REFUSED(readResult(result), "beam track 1: it names vertex 0, but there are 0");
  stored.residuals.pop_back();
  EXPECT_REFUSED(writeStored(folder / "other"), "residuals has 5 entries, but there are 6 hits");
}

TEST_F(Results, OptionalFieldsOfTheOtherArraysHaveDefaults)
{
  addAllArrays();
  writeStored(result);
  write("result/beam.npy", replaced(contentOf(result / "beam.npy"), "'ok'", "'no'"));
  write("result/vertices.npy", replaced(contentOf(result / "vertices.npy"), "'collision'", "'something'"));
  const StoredResult back = readResult(result);
  EXPECT_EQ(std::tuple(back.beam.at(0).ok, back.beam.at(0).qpt, back.vertices.at(0).collision), std::tuple(1U, 27.F, -1));
}

TEST(RecordType, IsSpeltAsNumPyDoes)
{
  EXPECT_EQ(recordType("target"), "[('kind', '<i4'), ('radius', '<f4'), ('point', '<f4', (3,)), ('normal', '<f4', (3,))]");
  EXPECT_REFUSED(recordType("cluster"), "no record");
}

TEST_F(Results, ReplacingKeepsTheUsersFiles)
{
  writeLarger();
  const fs::path notes = write("result/plots/notes.txt", "mine");
  writeStored(result / "");
  expectStoredResult();
  EXPECT_EQ(contentOf(notes), "mine");
}

TEST_F(Results, NeverReplaceAFrameOrAnotherFramesResult)
{
  stored.provenance->frame = write("a/run/frame.json", "{}").parent_path();
  EXPECT_REFUSED(writeStored(folder / "a/run"), "it is a frame");
  EXPECT_REFUSED(writeStored(folder / "a/run/frame.json"), "it is a file");
  writeStored(result);
  stored.provenance->inputHash = "after a new calibration";
  writeStored(result);
  stored.provenance->frame = folder / "b/run";
  stored.provenance->inputHash = "another";
  EXPECT_REFUSED(writeLarger(), "result of another frame", "a/run");
  expectStoredResult();
}

TEST_F(Results, SecondWriterIsRefused)
{
  const fs::path underWay = write(".result.unfinished/hits.npy", "half");
  const int stage = open(underWay.parent_path().c_str(), O_RDONLY);
  ASSERT_EQ(flock(stage, LOCK_EX), 0);
  EXPECT_REFUSED(writeStored(result), "another run is writing it");
  EXPECT_EQ(contentOf(underWay), "half");
  close(stage);
}

TEST_F(Results, DamageIsNamed)
{
  const auto editCopy = [this](const char* file, const std::string& from, const std::string& to) {
    writeStored(result);
    write(result / file, replaced(contentOf(kFormat1 / file), from, to));
  };
  editCopy("result.json", "\"format\": 1", "\"format\": 2");
  EXPECT_REFUSED(readResult(result), "result.json", "format is 2");
  editCopy("result.json", "\"hits\": 6", "\"hits\": 5");
  EXPECT_FALSE(finishedResult(result));
  editCopy("tracks.npy", "'qpt'", "'qPt'");
  EXPECT_REFUSED(readResult(result), "tracks.npy", "\"qpt\" is missing");
  fs::resize_file(result / "tracks.npy", 900);
  EXPECT_FALSE(finishedResult(result));

  stored.tracks[1].nHits++;
  writeStored(result);
  EXPECT_REFUSED(readResult(result), "track 1", "reach beyond");
  stored.tracks[0].outerCov[3] = NAN;
  writeStored(result);
  EXPECT_REFUSED(readResult(result), "track 0: outerCov is nan");
}

TEST_F(Results, ArraysAloneOpenWithOtherFields)
{
  write("result/tracks.npy", replaced(contentOf(kFormat1 / "tracks.npy"), "'flags'", "'other'"));
  fs::copy(kFormat1 / "hits.npy", result);
  const StoredResult arrays = readResult(result);
  EXPECT_FALSE(arrays.provenance);
  EXPECT_EQ(arrays.tracks.at(1).qpt, 106);
  EXPECT_EQ(arrays.tracks.at(1).flags, GPUTPC_TRACK_OK);
}

TEST(ResultNames, DifferForFramesOfOneName)
{
  const std::vector<fs::path> frames{"/d/a/run/", "/d/b/run/frame.json", "/d/./other", "/e/a-run", "/a/b-c/x", "/a-b/c/x", "/z/c/x",
                                     "/z/b-c/x"};
  EXPECT_EQ(resultNames(frames),
            (std::vector<std::string>{"d-a-run", "b-run", "other", "e-a-run", "a-b-c-x", "a-b-c-x_", "z-c-x", "z-b-c-x"}));
  EXPECT_REFUSED(resultNames(std::vector<fs::path>{"/d/run", "/d/x/../run/"}), "named twice");
  EXPECT_EQ(resultFolder("out", "run", 7), "out/run/7");
}

} // namespace
} // namespace gputpc::test

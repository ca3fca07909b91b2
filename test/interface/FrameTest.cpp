// frame.json, the detector, the maps and the dumps.
#include <cmath>

#include "Fixtures.h"
#include "IO/FrameFiles.h"
#include "gputpc/Results.h"

namespace gputpc::test {
namespace {
using internal::writeFrame;

using Cases = std::vector<std::array<std::string, 3>>; // a text, what replaces it, and a part of the error

// The dump and the maps in this frame were written by NumPy; see data/make.py.
class StoredFrame : public InScratchFolder {
 protected:
  StoredFrame() { fs::copy(GPUTPC_TEST_DATA "/frame", folder); }
  void edit(const char* file, const std::string& from, const std::string& to) const { write(file, replaced(original(file), from, to)); }
  static std::string original(const char* file) { return contentOf(fs::path(GPUTPC_TEST_DATA "/frame") / file); }
  void expectRefusals(const char* file, const Cases& cases) const
  {
    for (const auto& [from, to, cause] : cases) {
      edit(file, from, to);
      EXPECT_TRUE(refuses([this] { Frame(folder).read(); }, {file, cause}));
    }
    write(file, original(file));
  }
  std::string hash() const
  {
    const Frame frame(folder);
    return hashInput(frame.detector(), frame.calibration(), frame.read().clusters);
  }
};

std::string word(uint32_t value) { return rawBytes<uint32_t>({&value, 1}); }

TEST_F(StoredFrame, GivesEveryValue)
{
  const Frame frame(folder / "frame.json");
  EXPECT_EQ(frame.folder(), folder);
  EXPECT_EQ(frame.detector().rows, (std::vector<PadRow>{{50, 1, 0.5F, 4}, {52, 1.5F, 0.75F, 6}}));
  EXPECT_EQ(frame.detector().firstSectorAngle, 0.25);
  EXPECT_EQ(frame.detector().density, 0.002F);
  EXPECT_EQ(frame.detector().diffusionT, Detector().diffusionT);
  const Calibration& calibration = frame.calibration();
  EXPECT_EQ(std::tie(calibration.bz, calibration.continuous, calibration.timeBins, calibration.driftPerBin, calibration.timeOffset),
            std::make_tuple(-5.F, true, 1000U, 0.5F, 3.F));
  EXPECT_EQ(std::tie(calibration.correction.padKnots, calibration.correction.driftKnots), std::make_tuple(2, 3));
  EXPECT_EQ(calibration.correction.shifts.at(200), 200 / 64.F);
  EXPECT_EQ(calibration.deadPads.at((4 * 2 + 1) * 6 + 5), 1);

  const Event event = frame.read();
  EXPECT_EQ(frame.eventNumber(0), std::nullopt);
  ASSERT_EQ(event.clusters.size(), 3U);
  EXPECT_EQ(event.clusters.nativeInRow[11], 2U);
  const gputpc_cluster& last = event.clusters.native[2];
  EXPECT_EQ(std::tie(last.timeAndFlags, last.pad, last.sigmaTime, last.sigmaPad, last.qMax, last.qTot),
            std::make_tuple(GPUTPC_CLUSTER_EDGE << 24 | 999U * 64, 5 * 64, 11, 12, 13, 14));
}

TEST_F(StoredFrame, ComesBackAsWritten)
{
  const Frame frame(folder);
  writeFrame(folder / "copy", frame.detector(), frame.calibration(), frame.read().clusters);
  const Frame copy(folder / "copy");
  EXPECT_EQ(copy.detector(), frame.detector());
  EXPECT_EQ(copy.calibration(), frame.calibration());
  for (const char* file : {"event.0.dump", "correction.npy", "dead_pads.npy"}) {
    EXPECT_EQ(contentOf(folder / "copy" / file), original(file)) << file;
  }
}

TEST_F(StoredFrame, HashFollowsTheContentAndNotItsSpelling)
{
  const std::string clean = hash();
  edit("frame.json", "\n", " // a comment\r\n");
  write("frame.json", "\xEF\xBB\xBF" + replaced(contentOf(folder / "frame.json"), "1000", R"(1e3, "user": {"run": [1]})"));
  EXPECT_EQ(hash(), clean);
  edit("frame.json", "-5", "5");
  EXPECT_NE(hash(), clean);
  write("frame.json", original("frame.json"));
  edit("event.0.dump", "\x0b\x0c", "\x0b\x0d");
  EXPECT_NE(hash(), clean);
}

TEST_F(StoredFrame, RefusesBadDescriptions)
{
  expectRefusals("frame.json", {{R"("format": 1)", R"("format": 2)", "format is 2"},
                                {R"("bz": -5,)", "", "bz is missing"},
                                {R"("bz")", R"("Bz")", R"(unknown key "Bz"; did you mean "bz"?)"},
                                {"-5,", R"(-5, "bz": 2,)", "appears twice"},
                                {"-5,", R"("-5",)", "bz is the text"},
                                {"-5,", "NaN,", "line 8"},
                                {"-5,", "1e999,", "overflow"},
                                {"-5,", "5000,", "bz is 5000, but must be from -200 to 200 kG"},
                                {"-5,", std::string(100, '['), "nested"},
                                {"1000", "262144", "timeBins is 262144"},
                                {"1000", "10.5", "whole number"},
                                {R"("timeBins": 1000,)", "", "timeBins is missing"},
                                {R"("driftPerBin": 0.5)", R"("driftPerBin": 0)", "driftPerBin is 0"},
                                {"true", "1", "true or false"},
                                {"event.0.dump", "event.root", "a .dump or a .csv"},
                                {"{", std::string("{\0", 2), "UTF-8"}});
  expectRefusals("detector.json", {{R"("sectorsPerSide": 3)", R"("sectorsPerSide": 61)", "sectorsPerSide is 61"},
                                   {R"("x": 52)", R"("x": 49)", "rows[1]: x is 49 after 50"},
                                   {R"("height": 1.5)", R"("height": 15)", "overlaps"},
                                   {R"("height": 1.5)", R"("hieght": 1.5)", "rows[1].hieght"},
                                   {"0.75", "75", "do not fit"},
                                   {R"(, "pads": 6)", "", "rows[1].pads is missing"},
                                   {"0.25", "10", "radians"},
                                   {R"("density")", R"("fieldShape": [[1], [], []], "density")", "fieldShape[0] is a list of 1"}});
  EXPECT_REFUSED(Frame(folder / "absent"), "absent", "No such file");
  EXPECT_REFUSED(Frame(folder / "event.0.dump"), "a frame is a folder");
}

TEST_F(StoredFrame, RefusesBadMaps)
{
  const float knot = 200 / 64.F, nan = NAN;
  expectRefusals("correction.npy", {{"<f4", ">f4", "must be float32"},
                                    {"(6, 2, 2, 3, 3)", "(2, 6, 2, 3, 3)", "this detector needs (6, 2,"},
                                    {"(6, 2, 2, 3, 3)", "(6, 2, 1, 6, 3)", "pad knots is 1"},
                                    {"(6, 2, 2, 3, 3)", "(6, 2, 2, 9, 3)", "truncated"},
                                    {"(6, 2, 2, 3, 3)", "(6, 2, 2, 2, 3)", "too long"},
                                    {"(6, 2, 2, 3, 3)", "(9e9, 9e9, 9e9)", "beyond the limit"},
                                    {"False", "True ", "Fortran order"},
                                    {"NUMPY", "NUMPZ", "not a .npy file"},
                                    {rawBytes<float>({&knot, 1}), rawBytes<float>({&nan, 1}), "sector 5, row 1 is nan"}});
  expectRefusals("dead_pads.npy", {{"|u1", "|i1", "uint8 or bool"},
                                   {"(6, 2, 6)", "(6, 6, 2)", "needs (6, 2, 6)"},
                                   {std::string("\0\1", 2), std::string("\0\2", 2), "holds 2 in sector 4, row 1"}});
}

TEST_F(StoredFrame, RefusesBadDumps)
{
  expectRefusals("event.0.dump", {{"CAv1", "CAv2", "byte 0"},
                                  {"1" + word(2), "1" + word(1), "geometry tag is 1"},
                                  {word(10), word(13), "holds digits"},
                                  {word(10) + word(3), word(10) + word(4'000'000'000), "the limit is 1000000000"},
                                  {word(10) + word(3), word(10) + word(999'999'999), "truncated"},
                                  {word(0) + word(2), word(0) + word(3), "add up to 4, but there are 3"},
                                  {"\x40\x01\x0b", "\x40\x02\x0b", "cluster 2 (sector 5, row 1) lies at pad 9"},
                                  {std::string("\xf9\0\4", 3), "\xf9\1\4", "time 2023"}});
  const std::string dump = original("event.0.dump");
  for (size_t length = 0; length < dump.size(); length += length == 7 ? 2 : 1) { // 8 bytes are an empty event
    write("event.0.dump", dump.substr(0, length));
    EXPECT_REFUSED(Frame(folder).read(), "event.0.dump", "truncated");
  }
}

TEST_F(StoredFrame, RefusesOversizedFilesUnread)
{
  for (const char* file : {"event.0.dump", "correction.npy", "frame.json"}) {
    fs::resize_file(folder / file, uint64_t{65} << 30); // a hole, which takes no space
    EXPECT_REFUSED(Frame(folder).read(), file, "the limit is");
  }
}

TEST_F(StoredFrame, FindsNumberedDumps)
{
  edit("frame.json", "event.0.dump", "event.{}.dump");
  write("event.10.dump", original("event.0.dump") + word(11) + "a later section");
  write("event.9.dump", original("event.0.dump").substr(0, 8));
  write("event.old.dump", "");
  const Frame frame(folder);
  ASSERT_EQ(frame.eventCount(), 3U);
  EXPECT_EQ(frame.eventNumber(1), 9);
  EXPECT_EQ(frame.read(1).clusters.size(), 0U);
  EXPECT_EQ(frame.eventNumber(2), 10);
  EXPECT_EQ(frame.read(2).clusters.size(), 3U);
  EXPECT_REFUSED(frame.read(3), "no event at index 3");

  write("event.09.dump", "");
  EXPECT_REFUSED(Frame{folder}, "both event 9");
  edit("frame.json", "event.0.dump", "run{}.dump");
  EXPECT_REFUSED(Frame{folder}, "run{}.dump", "no file");
}

TEST_F(StoredFrame, ReadsLargeDumpIntoTheCallersMemory)
{
  const Frame frame(folder);
  const std::vector<uint32_t> inRow(12, 340'000); // enough for several threads
  std::vector<gputpc_cluster> clusters(12 * inRow[0]);
  for (size_t i = 0; i < clusters.size(); i++) {
    clusters[i].qTot = i % 65521;
  }
  writeFrame(folder, frame.detector(), frame.calibration(), {clusters, inRow});
  std::shared_ptr<std::byte[]> memory;
  const Event event = frame.read(0, [&](size_t bytes) { return memory = std::shared_ptr<std::byte[]>(new std::byte[bytes]); });
  EXPECT_EQ(static_cast<const void*>(event.clusters.native.data()), memory.get());
  EXPECT_TRUE(rawBytes(event.clusters.native) == rawBytes<gputpc_cluster>(clusters));
  EXPECT_REFUSED(frame.read(0, [](size_t) { return nullptr; }), "48960000 bytes");
}

TEST_F(StoredFrame, NeedsFewKeys)
{
  write("frame.json", R"({"format": 1, "clusters": "event.0.dump", "bz": 0, "driftPerBin": 0.5, "detector": "alice-run3"})");
  const Frame frame(folder);
  EXPECT_FALSE(frame.calibration().continuous);
  EXPECT_EQ(frame.calibration().timeBins, 625U);
  EXPECT_EQ(frame.detector().rows.size(), 152U);
  EXPECT_EQ(frame.detector().rows.back(), (PadRow{245.65F, 1.5F, 0.607F, 138}));
  EXPECT_REFUSED(frame.read(), "of another detector");
}

} // namespace
} // namespace gputpc::test

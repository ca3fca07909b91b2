// What the tests of the interface share: a scratch folder, a small TPC, and helices in it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "gputpc/Frame.h"
#include "gputpc/Tracker.h"

namespace gputpc::test {
namespace fs = std::filesystem;

// Passes if `work` throws an Error of one line that holds all the parts.
testing::AssertionResult refuses(const std::function<void()>& work, const std::vector<std::string>& parts);
#define EXPECT_REFUSED(statement, ...) EXPECT_TRUE(refuses([&] { statement; }, {__VA_ARGS__}))

std::string contentOf(const fs::path& file);
std::string replaced(std::string text, const std::string& from, const std::string& to);

template <class T>
std::string rawBytes(std::span<const T> values)
{
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}
inline std::string rawBytes(const Tracks& tracks) { return rawBytes(tracks.tracks) + rawBytes(tracks.hits); }
inline std::string allBytes(const Tracks& tracks)
{
  return rawBytes(tracks) + rawBytes(tracks.extras) + rawBytes(tracks.beam) + rawBytes(tracks.vertices) + rawBytes(tracks.residuals);
}

class InScratchFolder : public testing::Test {
 protected:
  InScratchFolder();
  ~InScratchFolder() override;
  // Returns the file's path.
  fs::path write(const fs::path& name, const std::string& content) const;

  fs::path folder;
};

// 2 x 12 sectors of 60 rows in a uniform field.
Detector smallDetector();
Calibration smallCalibration();

// One track from the origin in each sector of side A, with a cluster in every row.
struct HelixEvent {
  static constexpr size_t kTracks = 12;
  static constexpr float kTgl = 0.5F;

  explicit HelixEvent(float qpt = 1);
  Clusters asNative() const { return {.native = native, .nativeInRow = nativeInRow}; }
  Clusters asPoints() const { return {.points = points}; }

  std::vector<gputpc_cluster> native;
  std::vector<uint32_t> nativeInRow;
  std::vector<gputpc_space_point> points; // by sector, then row
};

// On the CPU, with the small detector.
Tracker smallTracker(const Settings& settings = {});

} // namespace gputpc::test

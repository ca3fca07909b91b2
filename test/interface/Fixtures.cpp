#include "Fixtures.h"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numbers>
#include <sstream>

namespace gputpc::test {

testing::AssertionResult refuses(const std::function<void()>& work, const std::vector<std::string>& parts)
{
  try {
    work();
  } catch (const Error& error) {
    const std::string message = error.what();
    for (const std::string& part : parts) {
      if (message.find(part) == std::string::npos || message.find('\n') != std::string::npos) {
        return testing::AssertionFailure() << "expected one line with <" << part << ">, but got: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it was accepted, in place of an error with <" << parts.back() << ">";
}

std::string contentOf(const fs::path& file)
{
  std::ostringstream content;
  content << std::ifstream(file, std::ios::binary).rdbuf();
  return content.str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to)
{
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

InScratchFolder::InScratchFolder()
{
  std::string name = fs::canonical(fs::temp_directory_path()) / "gputpc-XXXXXX";
  folder = mkdtemp(name.data());
}

InScratchFolder::~InScratchFolder() { fs::remove_all(folder); }

fs::path InScratchFolder::write(const fs::path& name, const std::string& content) const
{
  fs::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << content;
  return folder / name;
}

Detector smallDetector()
{
  Detector detector;
  detector.name = "small";
  detector.sectorsPerSide = 12;
  detector.halfLength = 200;
  for (int i = 0; i < 60; i++) {
    detector.rows.push_back({.x = 60 + 1.5F * i, .height = 1.5F, .padWidth = 0.5F, .pads = 60 + 3 * i / 2});
  }
  return detector;
}

Calibration smallCalibration()
{
  Calibration calibration;
  calibration.bz = 5;
  calibration.timeBins = 420;
  calibration.driftPerBin = 0.5F;
  return calibration;
}

HelixEvent::HelixEvent(float qpt)
{
  const Detector detector = smallDetector();
  const Calibration calibration = smallCalibration();
  const double curvature = -2.99792458e-4 * calibration.bz * qpt;
  for (int32_t sector = 0; sector < detector.sectorsPerSide; sector++) {
    const double alpha = (sector + 0.5) * 2 * std::numbers::pi / detector.sectorsPerSide;
    for (int32_t i = 0; i < std::ssize(detector.rows); i++) {
      const PadRow& row = detector.rows[i];
      const double turn = std::asin(curvature * row.x), y = (1 - std::cos(turn)) / curvature, z = kTgl * turn / curvature;
      const double pad = y / row.padWidth + (row.pads - 1) / 2.0, time = (detector.halfLength - z) / calibration.driftPerBin;
      native.push_back({static_cast<uint32_t>(std::lround(time * 64)), static_cast<uint16_t>(std::lround(pad * 64)), 20, 20, 30, 150});
      points.push_back({static_cast<float>(row.x * std::cos(alpha) - y * std::sin(alpha)),
                        static_cast<float>(row.x * std::sin(alpha) + y * std::cos(alpha)), static_cast<float>(z), sector, i, 150, 0, 0});
    }
  }
  nativeInRow.assign(native.size(), 1);
  nativeInRow.resize(2 * native.size());
}

Tracker smallTracker(const Settings& settings)
{
  Tracker tracker({.backend = Backend::CPU, .threads = 1}, settings);
  tracker.configure(smallDetector(), smallCalibration());
  return tracker;
}

} // namespace gputpc::test

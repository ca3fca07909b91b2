#include "IO/O2Folder.h"

#include <cstring>

#include "IO/BuiltInDetectors.h"
#include "IO/DumpSections.h"
#include "IO/O2Transform.h"
#include "IO/RawDump.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

struct O2Settings {
  float bz;
  int32_t isFieldUniform, isToy;
  int32_t lastTimeBin; // 0 for triggered events, and -1 for the longest time frame
  int32_t hasRawData, hasCompressedClusters;
};

// Older versions wrote fewer fields, and the others count as 0.
O2Settings readO2Settings(const std::filesystem::path& file)
{
  O2Settings settings{};
  std::memcpy(&settings, readPlainDump(file, sizeof(settings.bz), sizeof(settings)).data(), sizeof(settings));
  within(file, [&] {
    if (settings.hasCompressedClusters != 0) {
      fail("the events hold compressed clusters; only O2 can decode them, so have it decompress them and dump native clusters");
    }
    checkRange("the last time bin", settings.lastTimeBin, -1, limits::kTimeBins - 1);
    checkCalibrationNumbers({.bz = settings.bz, .correction{}, .deadPads{}});
  });
  return settings;
}

uint32_t timeBinsOf(const O2Settings& settings)
{
  constexpr uint32_t kTriggered = 600, kLastOfLongest = 114049;
  return settings.lastTimeBin == 0 ? kTriggered : (settings.lastTimeBin < 0 ? kLastOfLongest : settings.lastTimeBin) + 1;
}

// The settings of older versions do not say so.
bool startsWithRawData(const std::filesystem::path& event)
{
  const uint32_t tag = exists(event) ? within(event, [&] { return firstSectionTag(InputFile(event, kLargestDump)); }) : 0;
  return tag == kDigitsTag || tag == kPagesTag;
}

// A pad's code lies evenly between its sector's least and largest factor. One without gain is dead.
void readO2Gains(const std::filesystem::path& file, FrameDescription& frame)
{
  constexpr size_t kPads = 14560, kRows = 152;
  constexpr float kLargestCode = 65534;
  struct Sector {
    float low, high;
    std::array<uint16_t, kPads> codes;
  };
  const size_t bytes = kRows * sizeof(uint16_t) + sectorCount(frame.detector) * sizeof(Sector), mostPads = mostPadsInRow(frame.detector);
  const std::vector<uint8_t> content = readPlainDump(file, bytes, bytes);
  std::vector<Sector> sectors(sectorCount(frame.detector));
  std::memcpy(sectors.data(), &content[kRows * sizeof(uint16_t)], sectors.size() * sizeof(Sector));
  Calibration& calibration = frame.calibration;
  for (const Sector& sector : sectors) {
    for (size_t first = 0; const PadRow& row : frame.detector.rows) {
      for (const uint16_t code : std::span(sector.codes).subspan(std::exchange(first, first + row.pads), row.pads)) {
        calibration.padGain.push_back(sector.low + (sector.high - sector.low) * static_cast<float>(code) / kLargestCode);
      }
      calibration.padGain.insert(calibration.padGain.end(), mostPads - row.pads, 1);
    }
  }
  if (std::ranges::count(calibration.padGain, 0) > 0) {
    std::ranges::transform(calibration.padGain, std::back_inserter(calibration.deadPads), [](float gain) { return gain == 0 ? 1 : 0; });
  }
  within(file, [&] { checkPadMap("gain", calibration.padGain, frame.detector); });
}

} // namespace

FrameDescription readO2Folder(const std::filesystem::path& folder)
{
  const O2Settings settings = readO2Settings(folder / kO2SettingsFile);
  FrameDescription frame;
  frame.events = folder / "event.{}.dump";
  frame.content = settings.hasRawData != 0 || startsWithRawData(folder / "event.0.dump") ? Content::RawDumps : Content::ClusterDumps;
  frame.detector = aliceRun3();
  if (settings.isFieldUniform != 0) {
    frame.detector.fieldShape = Detector().fieldShape;
  }
  frame.calibration.bz = settings.bz;
  frame.calibration.continuous = settings.lastTimeBin != 0;
  frame.calibration.timeBins = timeBinsOf(settings);
  readO2Transform(folder, frame);
  if (const auto gains = folder / "tpcpadgaincalib.dump"; frame.content == Content::RawDumps && exists(gains)) {
    readO2Gains(gains, frame);
  }
  return frame;
}

} // namespace gputpc::internal

#include "IO/FrameDescription.h"

#include <algorithm>

#include "IO/DetectorFile.h"
#include "IO/Maps.h"
#include "IO/O2Folder.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {
namespace fs = std::filesystem;
namespace {

void checkFormat(const Json& json)
{
  if (const double format = json["format"].number(); format != kFrameFormat) {
    fail("format is {}, but this release reads only format {}", format, kFrameFormat);
  }
  json.allowKeys({"format", "clusters", "digits", "continuous", "timeBins", "driftPerBin", "timeOffset", "bz", "detector", "correction",
                  "correctionScale", "secondCorrection", "secondCorrectionScale", "deadPads", "rowGain", "gain", "noise", "splines"});
}

void takeEvents(const Json& json, const fs::path& folder, FrameDescription& frame)
{
  const bool hasDigits = json.find("digits").has_value();
  if (hasDigits && json.find("clusters")) {
    fail("it names both clusters and digits; keep the one to start from");
  }
  const char* const key = hasDigits ? "digits" : "clusters";
  frame.events = folder / json[key].text();
  const std::string extension = lowerCase(frame.events.extension().string());
  if (extension == ".dump") {
    frame.content = hasDigits ? Content::RawDumps : Content::ClusterDumps;
  } else if (extension == ".csv" || extension == ".tsv") {
    frame.content = hasDigits ? Content::DigitTable : Content::PointTable;
  } else if (extension == ".npy" && hasDigits) {
    frame.content = Content::DigitArrays;
  } else {
    fail("{} is {}, but must name a .dump{} or a .csv file", key, inQuotes(frame.events.filename().string()), hasDigits ? ", a .npy" : "");
  }
}

// How the frame's luminosity changes its correction.
struct CorrectionScaling {
  float scale = 1, secondScale = 1;
  std::optional<fs::path> second;

  CorrectionScaling(const Json& json, const fs::path& folder) : second(namedFile(json, "secondCorrection", folder))
  {
    for (const auto& [key, value] : {std::pair("correctionScale", &scale), std::pair("secondCorrectionScale", &secondScale)}) {
      *value = json.find(key) ? json[key].real() : 1;
      checkRange(key, *value, -kLargestCorrectionScale, kLargestCorrectionScale);
    }
    if (!second && json.find("secondCorrectionScale")) {
      fail("secondCorrectionScale is given, but no secondCorrection");
    }
  }

  bool changesMap() const { return scale != 1 || second; }

  void applyTo(CorrectionMap& correction, const Detector& detector, const fs::path& frameFile) const
  {
    const CorrectionMap added = second ? readCorrection(*second, detector) : CorrectionMap{};
    within(frameFile.string() + ": the scaled correction", [&] {
      correction = combineCorrections(correction, scale, added, secondScale);
      if (!correction.shifts.empty()) {
        checkCorrection(correction, detector);
      }
    });
  }
};

// One full drift, and a quarter more for late clusters.
uint32_t triggeredLength(const Calibration& calibration, const Detector& detector)
{
  const double bins = calibration.timeOffset + 1.25 * detector.halfLength / calibration.driftPerBin;
  return static_cast<uint32_t>(std::clamp<double>(bins, 1, limits::kTimeBins));
}

Calibration calibrationFromJson(const Json& json, const FrameDescription& frame)
{
  const Detector& detector = frame.detector;
  const bool countsBins = frame.countsTimeBins();
  Calibration calibration;
  calibration.bz = json["bz"].real();
  calibration.continuous = json.find("continuous") && json["continuous"].boolean();
  if (countsBins || json.find("driftPerBin")) { // for space points it is just the unit of time0
    calibration.driftPerBin = json["driftPerBin"].real();
  }
  if (countsBins && json.find("timeOffset")) {
    calibration.timeOffset = json["timeOffset"].real();
  }
  checkCalibration(calibration, detector);
  if (countsBins) {
    checkTakesNativeClusters(detector, frame.content == Content::ClusterDumps ? "the clusters of a dump" : "digits");
    if (calibration.continuous || json.find("timeBins")) {
      calibration.timeBins = json["timeBins"].integer(1, limits::kTimeBins);
    }
  }
  return calibration;
}

} // namespace

// Space points have their z already, so they keep the frame's unit of time.
void applyCalibrationFolder(const fs::path& folder, FrameDescription& frame)
{
  Calibration& calibration = frame.calibration;
  const float driftPerBin = calibration.driftPerBin, timeOffset = calibration.timeOffset;
  applyCalibration(folder, frame.detector, calibration);
  if (!frame.countsTimeBins() && (calibration.driftPerBin != driftPerBin || calibration.timeOffset != timeOffset)) {
    calibration.driftPerBin = driftPerBin;
    calibration.timeOffset = timeOffset;
    frame.warnings.emplace_back("the calibration's driftPerBin and timeOffset are not used, as only a correction can move space points");
  }
}

fs::path frameFolder(const fs::path& frame)
{
  const fs::path path = fs::absolute(frame.empty() ? "." : frame);
  return path.filename() == kFrameFile ? path.parent_path() : path;
}

bool isFrameFolder(const fs::path& folder)
{
  std::error_code unreadable;
  return fs::exists(folder / kFrameFile, unreadable) || fs::exists(folder / kO2SettingsFile, unreadable);
}

FrameDescription readFrameDescription(const fs::path& folder, const fs::path& calibrationFolder)
{
  const fs::path file = folder / kFrameFile;
  if (std::error_code unreadable; !fs::exists(fs::symlink_status(file, unreadable)) && isFrameFolder(folder)) {
    FrameDescription frame = readO2Folder(folder);
    if (!calibrationFolder.empty()) {
      applyCalibrationFolder(calibrationFolder, frame);
    }
    return frame;
  }
  const Json json = within(file, [&] { return Json::load(file); });
  FrameDescription frame;
  const auto [maps, scaling, detectorFile] = within(file, [&] {
    checkFormat(json);
    takeEvents(json, folder, frame);
    return std::tuple(MapFiles(json, folder), CorrectionScaling(json, folder),
                      json["detector"].isText() ? std::optional(json["detector"].text()) : std::nullopt);
  });
  frame.detector =
      detectorFile ? findDetector(*detectorFile, folder) : within(file, [&] { return detectorFromJson(json["detector"], folder); });
  frame.calibration = within(file, [&] { return calibrationFromJson(json, frame); });
  maps.readInto(frame.calibration, frame.detector);
  if (!calibrationFolder.empty()) {
    applyCalibrationFolder(calibrationFolder, frame);
  }
  frame.scalesCorrection = scaling.changesMap();
  if (frame.scalesCorrection) {
    scaling.applyTo(frame.calibration.correction, frame.detector, file);
  }
  if (frame.countsTimeBins() && frame.calibration.timeBins == 0) {
    frame.calibration.timeBins = triggeredLength(frame.calibration, frame.detector);
  }
  return frame;
}

} // namespace gputpc::internal

#include "IO/FrameDescription.h"

#include <algorithm>

#include "IO/DetectorFile.h"
#include "IO/Maps.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace fs = std::filesystem;
namespace {

void checkFormat(const Json& json)
{
  if (const double format = json["format"].number(); format != kFrameFormat) {
    fail("format is {}, but this release reads only format {}", format, kFrameFormat);
  }
  json.allowKeys({"format", "clusters", "continuous", "timeBins", "driftPerBin", "timeOffset", "bz", "detector", "correction", "deadPads"});
}

bool namesDumps(const fs::path& clusters)
{
  const std::string extension = lowerCase(clusters.extension().string());
  if (extension != ".dump" && extension != ".csv" && extension != ".tsv") {
    fail("clusters is {}, but must name a .dump or a .csv file", inQuotes(clusters.filename().string()));
  }
  return extension == ".dump";
}

// The other files that a frame.json names. They are read apart from it, so that their errors name only them.
struct NamedFiles {
  std::optional<fs::path> detector, correction, deadPads;
};

NamedFiles namedFiles(const Json& json, const fs::path& folder)
{
  const auto named = [&](const char* key) { return json.find(key) ? std::optional(folder / json[key].text()) : std::nullopt; };
  NamedFiles files{std::nullopt, named("correction"), named("deadPads")};
  if (json["detector"].isText()) {
    files.detector = json["detector"].text();
  }
  return files;
}

// One full drift, and a quarter more for late clusters.
uint32_t triggeredLength(const Calibration& calibration, const Detector& detector)
{
  const double bins = calibration.timeOffset + 1.25 * detector.halfLength / calibration.driftPerBin;
  return static_cast<uint32_t>(std::clamp<double>(bins, 1, limits::kTimeBins));
}

Calibration calibrationFromJson(const Json& json, const Detector& detector, bool hasDumps)
{
  Calibration calibration;
  calibration.bz = json["bz"].real();
  calibration.continuous = json.find("continuous") && json["continuous"].boolean();
  if (hasDumps || json.find("driftPerBin")) { // for space points it is just the unit of time0
    calibration.driftPerBin = json["driftPerBin"].real();
  }
  if (hasDumps && json.find("timeOffset")) {
    calibration.timeOffset = json["timeOffset"].real();
  }
  checkCalibration(calibration, detector);
  if (hasDumps) {
    checkTakesNativeClusters(detector, "the clusters of a dump");
    const bool isStated = calibration.continuous || json.find("timeBins");
    calibration.timeBins = isStated ? json["timeBins"].integer(1, limits::kTimeBins) : triggeredLength(calibration, detector);
  }
  return calibration;
}

} // namespace

fs::path frameFolder(const fs::path& frame)
{
  const fs::path path = fs::absolute(frame.empty() ? "." : frame);
  return path.filename() == kFrameFile ? path.parent_path() : path;
}

FrameDescription readFrameDescription(const fs::path& folder)
{
  const fs::path file = folder / kFrameFile;
  const Json json = within(file, [&] { return Json::load(file); });
  FrameDescription frame;
  const NamedFiles files = within(file, [&] {
    checkFormat(json);
    frame.clusters = folder / json["clusters"].text();
    frame.hasDumps = namesDumps(frame.clusters);
    return namedFiles(json, folder);
  });
  frame.detector =
      files.detector ? findDetector(*files.detector, folder) : within(file, [&] { return detectorFromJson(json["detector"], folder); });
  frame.calibration = within(file, [&] { return calibrationFromJson(json, frame.detector, frame.hasDumps); });
  if (files.correction) {
    frame.calibration.correction = readCorrection(*files.correction, frame.detector);
  }
  if (files.deadPads) {
    frame.calibration.deadPads = readDeadPads(*files.deadPads, frame.detector);
  }
  return frame;
}

} // namespace gputpc::internal

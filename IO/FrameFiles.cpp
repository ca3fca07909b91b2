#include "IO/FrameFiles.h"

#include "IO/DetectorFile.h"
#include "IO/Digits.h"
#include "IO/Dump.h"
#include "IO/Files.h"
#include "IO/FrameDescription.h"
#include "IO/Maps.h"
#include "IO/RawDump.h"
#include "IO/SpacePoints.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"
#include "gputpc/internal.h"

namespace gputpc::internal {

void writeFrameDescription(const std::filesystem::path& folder, const Detector& detector, const Calibration& calibration,
                           const EventFiles& events)
{
  std::string json = "{\n";
  const auto add = [&json](const char* key, const auto& value) { json += fmt::format("  \"{}\": {},\n", key, value); };
  const auto addFile = [&](const char* key, const char* name) {
    add(key, Json::literal(name));
    return folder / name;
  };
  add("format", kFrameFormat);
  add("bz", calibration.bz);
  add("continuous", calibration.continuous);
  add("driftPerBin", calibration.driftPerBin);
  if (events.countTimeBins) {
    add("timeBins", calibration.timeBins);
    add("timeOffset", calibration.timeOffset);
  }
  addFile(events.key, events.name);
  if (!events.remark.empty()) {
    add("user", fmt::format(R"({{"remark": {}}})", Json::literal(events.remark)));
  }
  for (const auto& [key, values] : kPadMaps) {
    if (!(calibration.*values).empty()) {
      writePadMap(addFile(key, fmt::format("{}.npy", key).c_str()), calibration.*values, detector);
    }
  }
  if (!calibration.correction.shifts.empty()) {
    writeCorrection(addFile("correction", "correction.npy"), calibration.correction, detector);
  }
  if (!calibration.splines.shifts.empty()) {
    writeSplines(addFile("splines", "splines.npy"), calibration.splines, detector);
  }
  if (!calibration.deadPads.empty()) {
    writeDeadPads(addFile("deadPads", "dead_pads.npy"), calibration.deadPads, detector);
  }
  if (!calibration.rowGain.empty()) {
    writeRowGain(addFile("rowGain", "row_gain.npy"), calibration.rowGain, detector);
  }
  if (!detector.fieldMap.values.empty()) {
    writeFieldMap(folder / kFieldMapFile, detector.fieldMap);
  }
  writeTextAtomically(folder / kFrameFile, fmt::format("{}  \"detector\": {}\n}}\n", json, detectorToJson(detector)));
}

void writeFrame(const std::filesystem::path& folder, const Detector& detector, const Calibration& calibration, const Clusters& clusters)
{
  within(folder, [&] {
    checkDetector(detector);
    checkCalibration(calibration, detector);
    checkClusters(clusters, detector, calibration);
    std::filesystem::create_directories(folder);
    std::filesystem::remove(folder / kFrameFile); // so that an earlier description never meets the new files
  });
  EventFiles event{clusters.raw ? "digits" : "clusters", "event.0.dump", clusters.raw || !clusters.nativeInRow.empty(), {}};
  if (clusters.raw && clusters.raw->pagesInEndpoint.empty()) {
    writeDigitArray(folder / (event.name = "digits.npy"), clusters.raw->digits);
  } else if (clusters.raw) {
    writePagesDump(folder / event.name, *clusters.raw);
  } else if (clusters.nativeInRow.empty()) {
    writeSpacePoints(folder / (event.name = "clusters.csv"), clusters.points);
  } else {
    writeDump(folder / event.name, clusters);
  }
  writeFrameDescription(folder, detector, calibration, event);
}

} // namespace gputpc::internal

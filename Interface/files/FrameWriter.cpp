#include "Interface/files/FrameWriter.h"

#include "Interface/DetectorChecks.h"
#include "Interface/Errors.h"
#include "Interface/RecordChecks.h"
#include "Interface/files/DetectorFile.h"
#include "Interface/files/Dump.h"
#include "Interface/files/Files.h"
#include "Interface/files/FrameDescription.h"
#include "Interface/files/Maps.h"
#include "Interface/files/SpacePoints.h"

namespace gputpc::internal {

void writeFrame(const std::filesystem::path& folder, const Detector& detector, const Calibration& calibration, const Clusters& clusters)
{
  within(folder, [&] {
    checkDetector(detector);
    checkCalibration(calibration, detector);
    checkClusters(clusters, detector, calibration);
    std::filesystem::create_directories(folder);
    std::filesystem::remove(folder / kFrameFile); // so that an earlier description never meets the new files
  });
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
  if (clusters.nativeInRow.empty()) {
    writeSpacePoints(addFile("clusters", "clusters.csv"), clusters.points);
  } else {
    add("timeBins", calibration.timeBins);
    add("timeOffset", calibration.timeOffset);
    writeDump(addFile("clusters", "event.0.dump"), clusters);
    if (!calibration.correction.shifts.empty()) {
      writeCorrection(addFile("correction", "correction.npy"), calibration.correction, detector);
    }
  }
  if (!calibration.deadPads.empty()) {
    writeDeadPads(addFile("deadPads", "dead_pads.npy"), calibration.deadPads, detector);
  }
  writeTextAtomically(folder / kFrameFile, fmt::format("{}  \"detector\": {}\n}}\n", json, detectorToJson(detector)));
}

} // namespace gputpc::internal

#include "IO/CalibrationFolder.h"

#include <cmath>

#include "IO/DetectorFile.h"
#include "IO/Maps.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "gputpc/Frame.h"

namespace gputpc {
using namespace internal;
namespace fs = std::filesystem;
namespace {

constexpr int kCalibrationFormat = 1;

void checkMadeFor(const Json& madeFor, const Detector& detector)
{
  madeFor.allowKeys({"sectorsPerSide", "rows", "halfLength"});
  const auto checkSame = [&](const char* key, float actual) {
    constexpr float kRounding = 1e-5F; // relative; the file may have fewer digits than a float
    if (const auto stated = madeFor.find(key); stated && std::abs(stated->real() - actual) > kRounding * actual) {
      fail("it was made for another detector: madeFor.{} is {}, but this one has {}", key, stated->real(), actual);
    }
  };
  checkSame("sectorsPerSide", static_cast<float>(detector.sectorsPerSide));
  checkSame("rows", static_cast<float>(detector.rows.size()));
  checkSame("halfLength", detector.halfLength);
}

void takeIfStated(const Json& json, const char* key, float& value)
{
  if (const auto stated = json.find(key)) {
    value = stated->real();
  }
}

void takeGasAndResponse(const Json& json, Detector& detector)
{
  json.allowKeys({"diffusionT", "diffusionL", "response"});
  takeIfStated(json, "diffusionT", detector.diffusionT);
  takeIfStated(json, "diffusionL", detector.diffusionL);
  if (const auto response = json.find("response")) {
    detector.response = responseFromJson(*response, detector.response);
  }
  within("detector", [&] { checkDetector(detector); });
}

} // namespace

fs::path internal::calibrationFile(const fs::path& folder)
{
  return folder.filename() == kCalibrationFile ? folder : folder / kCalibrationFile;
}

void internal::checkCalibrationKeys(const Json& json)
{
  if (const double format = json["format"].number(); format != kCalibrationFormat) {
    fail("format is {}, but this release reads only calibrations of format {}", format, kCalibrationFormat);
  }
  json.allowKeys(
      {"format", "madeFor", "driftPerBin", "timeOffset", "correction", "deadPads", "rowGain", "gain", "noise", "detector", "settings"});
}

void applyCalibration(const fs::path& folder, Detector& detector, Calibration& calibration)
{
  within("detector", [&] { checkDetector(detector); });
  const fs::path file = calibrationFile(folder);
  Detector newDetector = detector;
  Calibration newCalibration = calibration;
  const MapFiles maps = within(file, [&] {
    const Json json = Json::load(file);
    checkCalibrationKeys(json);
    if (const auto madeFor = json.find("madeFor")) {
      checkMadeFor(*madeFor, detector);
    }
    if (const auto stated = json.find("detector")) {
      takeGasAndResponse(*stated, newDetector);
    }
    takeIfStated(json, "driftPerBin", newCalibration.driftPerBin);
    takeIfStated(json, "timeOffset", newCalibration.timeOffset);
    checkCalibrationNumbers(newCalibration);
    return MapFiles(json, file.parent_path());
  });
  maps.readInto(newCalibration, detector);
  detector = std::move(newDetector);
  calibration = std::move(newCalibration);
}

} // namespace gputpc

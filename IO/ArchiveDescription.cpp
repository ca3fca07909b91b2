#include "IO/ArchiveDescription.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "IO/DetectorFile.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

// Calls visit(index, name, values) for each map. The indices are those in the file.
template <class AnyDetector, class AnyCalibration, class Visit>
void forEachMap(AnyDetector& detector, AnyCalibration& calibration, const Visit& visit)
{
  visit(0, "fieldMap", detector.fieldMap.values), visit(1, "correction", calibration.correction.shifts);
  visit(2, "deadPads", calibration.deadPads), visit(3, "rowGain", calibration.rowGain);
  visit(4, "gain", calibration.padGain), visit(5, "noise", calibration.padNoise), visit(6, "splines", calibration.splines.shifts);
}

template <class T, size_t size>
void readTriple(const Json& json, std::array<T, size>& values)
{
  std::ranges::transform(json.elements(size, size), values.begin(), [](const Json& value) {
    return static_cast<T>(std::is_integral_v<T> ? static_cast<double>(value.integer(0, limits::kFieldKnots)) : value.real());
  });
}

void readKnots(const Json& json, CorrectionMap& map)
{
  if (!map.shifts.empty()) {
    const std::vector<Json> knots = json.elements(2, 2);
    map.padKnots = static_cast<int32_t>(knots[0].integer(0, limits::kCorrectionKnots));
    map.driftKnots = static_cast<int32_t>(knots[1].integer(0, limits::kCorrectionKnots));
  }
}

void readMaps(const ByteSource& source, std::span<const Section> sections, const Json& json, FrameDescription& frame)
{
  const std::vector<Json> listed = json["maps"].elements(0, UINT16_MAX);
  forEachMap(frame.detector, frame.calibration, [&](uint16_t index, const char* name, auto& values) {
    if (std::ranges::none_of(listed, [&](const Json& map) { return map.text() == name; })) {
      return;
    }
    if (const auto content = soundContent(source, sections, SectionKind::Map, index)) {
      values.resize(content->size() / sizeof(values[0]));
      std::ranges::copy(Bytes(*content).first(values.size() * sizeof(values[0])), std::as_writable_bytes(std::span(values)).begin());
    } else {
      frame.warnings.push_back(fmt::format("the map {} is damaged, and is left out", name));
    }
  });
  if (FieldMap& field = frame.detector.fieldMap; !field.values.empty()) {
    readTriple(json["fieldKnots"], field.knots), readTriple(json["fieldMin"], field.min), readTriple(json["fieldMax"], field.max);
  }
  readKnots(json["correctionKnots"], frame.calibration.correction), readKnots(json["splineKnots"], frame.calibration.splines);
}

std::string droppedClasses(const Json& json)
{
  std::vector<std::string> classes;
  if (json["dropLoopers"].boolean()) {
    classes.emplace_back("loopers");
  }
  if (const float pt = json["dropBelowPt"].real(); pt > 0) {
    classes.push_back(fmt::format("tracks below {} GeV/c", pt));
  }
  return fmt::format("{}", fmt::join(classes, " and "));
}

} // namespace

DescriptionSections describeForArchive(const Detector& detector, const Calibration& calibration, const ArchiveLosses& losses,
                                       std::span<const int64_t> eventNumbers)
{
  DescriptionSections sections;
  std::vector<std::string> maps;
  forEachMap(detector, calibration, [&](uint16_t index, const char* name, const auto& values) {
    if (!values.empty()) {
      appendSection(sections.maps, SectionKind::Map, index, 0, std::as_bytes(std::span(values)));
      maps.push_back(Json::literal(name));
    }
  });
  std::string json = "{\n";
  const auto add = [&json](const char* key, const auto& value) { json += fmt::format("  \"{}\": {},\n", key, value); };
  const auto addList = [&](const char* key, const auto& values) { add(key, fmt::format("[{}]", fmt::join(values, ", "))); };
  std::vector<std::string> numbers; // as text, since a JSON number cannot hold all of them
  std::ranges::transform(eventNumbers, std::back_inserter(numbers), [](int64_t number) { return fmt::format("\"{}\"", number); });
  add("version", kArchiveVersion), addList("events", numbers);
  add("precision", losses.isReduced ? "\"reduced\"" : "\"exact\"");
  add("dropLoopers", losses.dropsLoopers), add("dropBelowPt", losses.dropsBelowPt);
  add("bz", calibration.bz), add("continuous", calibration.continuous), add("timeBins", calibration.timeBins);
  add("driftPerBin", calibration.driftPerBin), add("timeOffset", calibration.timeOffset);
  addList("maps", maps);
  addList("fieldKnots", detector.fieldMap.knots), addList("fieldMin", detector.fieldMap.min), addList("fieldMax", detector.fieldMap.max);
  addList("correctionKnots", std::array{calibration.correction.padKnots, calibration.correction.driftKnots});
  addList("splineKnots", std::array{calibration.splines.padKnots, calibration.splines.driftKnots});
  Detector withoutMap = detector;
  withoutMap.fieldMap = {};
  appendSection(sections.text, SectionKind::Description, 0, 0,
                bytesOf(fmt::format("{}  \"detector\": {}\n}}\n", json, detectorToJson(withoutMap))));
  return sections;
}

ArchiveDescription readArchiveDescription(const ByteSource& source, std::span<const Section> sections)
{
  constexpr size_t kMostEvents = 10'000'000;
  const auto text = soundContent(source, sections, SectionKind::Description);
  if (!text) {
    fail("its description is damaged or missing");
  }
  const Json json = Json::parse({reinterpret_cast<const char*>(text->data()), text->size()});
  if (const double version = json["version"].number(); version != kArchiveVersion) {
    fail("it is a compressed file of version {}, but this release reads only version {}", version, kArchiveVersion);
  }
  if (json["detector"].find("fieldMap")) {
    fail("its detector names another file");
  }
  ArchiveDescription description{{}, {}, json["precision"].text() == "reduced", droppedClasses(json)};
  for (const Json& event : json["events"].elements(0, kMostEvents)) {
    const std::string number = event.text();
    if (std::from_chars(number.data(), number.data() + number.size(), description.eventNumbers.emplace_back()).ec != std::errc()) {
      fail("{} is no number of an event", inQuotes(number));
    }
  }
  FrameDescription& frame = description.frame;
  frame.content = Content::Archive;
  frame.detector = detectorFromJson(json["detector"], {});
  frame.calibration = {json["bz"].real(),
                       json["continuous"].boolean(),
                       static_cast<uint32_t>(json["timeBins"].integer(0, limits::kTimeBins)),
                       json["driftPerBin"].real(),
                       json["timeOffset"].real(),
                       {},
                       {}};
  readMaps(source, sections, json, frame);
  checkDetector(frame.detector);
  checkTakesNativeClusters(frame.detector, "compressed clusters");
  checkCalibration(frame.calibration, frame.detector);
  return description;
}

} // namespace gputpc::internal

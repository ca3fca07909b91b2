#include "IO/DetectorFile.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "IO/BuiltInDetectors.h"
#include "IO/Maps.h"
#include "IO/checks/DetectorChecks.h"
#include "IO/checks/Errors.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {
namespace {

struct GasKey {
  const char* name;
  float Detector::*member;
  bool isAlwaysWritten; // the others are left out at their defaults, as release 0.1 refuses them
};
constexpr std::array<GasKey, 6> kGasKeys{{{"radiationLength", &Detector::radiationLength, true},
                                          {"density", &Detector::density, true},
                                          {"diffusionT", &Detector::diffusionT, true},
                                          {"diffusionL", &Detector::diffusionL, true},
                                          {"zOverA", &Detector::zOverA, false},
                                          {"excitationEnergy", &Detector::excitationEnergy, false}}};

constexpr std::array<std::pair<const char*, std::optional<float> Response::*>, 10> kResponseKeys{
    {{"chargePerElectron", &Response::chargePerElectron},
     {"electronsPerCm", &Response::electronsPerCm},
     {"padWidth2", &Response::padWidth2},
     {"timeWidth2", &Response::timeWidth2},
     {"threshold", &Response::threshold},
     {"dEdxOfMip", &Response::dEdxOfMip},
     {"dEdxPlateau", &Response::dEdxPlateau},
     {"dEdxExponent", &Response::dEdxExponent},
     {"noise", &Response::noise},
     {"tail", &Response::tail}}};

// `names` are in the order of the enumerators, of which the first is the default.
template <class Choice>
Choice choiceFromJson(const Json& json, const char* key, std::span<const std::string_view> names)
{
  if (!json.find(key)) {
    return Choice{};
  }
  const std::string text = json[key].text();
  const auto name = std::find(names.begin(), names.end(), text);
  if (name == names.end()) {
    fail("{} is {}, but must be \"{}\"", key, inQuotes(text), fmt::join(names, "\" or \""));
  }
  return static_cast<Choice>(name - names.begin());
}

template <size_t kCount>
std::array<float, kCount> realsFromJson(const Json& json)
{
  std::array<float, kCount> values{};
  std::ranges::transform(json.elements(kCount, kCount), values.begin(), &Json::real);
  return values;
}

PadRow rowFromJson(const Json& json)
{
  json.allowKeys({"x", "height", "padWidth", "pads"});
  PadRow row{json["x"].real(), json["height"].real()};
  if (json.find("padWidth") || json.find("pads")) {
    row.padWidth = json["padWidth"].real();
    row.pads = static_cast<int32_t>(json["pads"].integer(0, limits::kPadsInRowOfPoints));
  }
  return row;
}

void readField(const Json& json, const std::filesystem::path& folder, Detector& detector)
{
  const std::optional<Json> shape = json.find("fieldShape"), map = json.find("fieldMap");
  if (shape && map) {
    fail("give either fieldShape or fieldMap, not both");
  }
  if (shape) {
    std::ranges::transform(shape->elements(3, 3), detector.fieldShape.begin(), realsFromJson<10>);
  }
  if (map) {
    map->allowKeys({"file", "min", "max"});
    const std::array<float, 3> min = realsFromJson<3>((*map)["min"]), max = realsFromJson<3>((*map)["max"]);
    detector.fieldMap = readFieldMap(folder / (*map)["file"].text(), min, max);
  }
}

MaterialLayer layerFromJson(const Json& json)
{
  json.allowKeys({"radius", "radiationLengths", "gramsPerCm2"});
  return {json["radius"].real(), json["radiationLengths"].real(), json["gramsPerCm2"].real()};
}

std::string layerToJson(const MaterialLayer& layer)
{
  return fmt::format(R"({{"radius": {}, "radiationLengths": {}, "gramsPerCm2": {}}})", layer.radius, layer.radiationLengths,
                     layer.gramsPerCm2);
}

std::string rowToJson(const PadRow& row)
{
  const std::string pads = row.padWidth > 0 ? fmt::format(R"(, "padWidth": {}, "pads": {})", row.padWidth, row.pads) : "";
  return fmt::format(R"({{"x": {}, "height": {}{}}})", row.x, row.height, pads);
}

std::string responseToJson(const Response& response)
{
  std::vector<std::string> members;
  for (const auto& [key, member] : kResponseKeys) {
    if (const std::optional<float> value = response.*member) {
      members.push_back(fmt::format("\"{}\": {}", key, *value));
    }
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

template <class Range>
std::string linesToJson(const Range& lines)
{
  return fmt::format("[\n      {}\n    ]", fmt::join(lines, ",\n      "));
}

} // namespace

Detector findDetector(const std::filesystem::path& source, const std::filesystem::path& folder)
{
  if (std::optional<Detector> detector = builtInDetector(source, folder)) {
    return *std::move(detector);
  }
  const std::filesystem::path file = folder / source;
  return within(file, [&] {
    if (!source.has_extension() && !source.has_parent_path() && !std::filesystem::exists(file)) {
      fail("No such file, and no such built-in detector; those are {}", builtInDetectorNames());
    }
    return detectorFromJson(Json::load(file), file.parent_path());
  });
}

Response responseFromJson(const Json& json, Response response)
{
  json.allowKeys({"chargePerElectron", "electronsPerCm", "padWidth2", "timeWidth2", "threshold", "dEdxOfMip", "dEdxPlateau", "dEdxExponent",
                  "noise", "tail"});
  for (const auto& [key, member] : kResponseKeys) {
    if (const auto value = json.find(key)) {
      response.*member = value->real();
    }
  }
  return response;
}

Detector detectorFromJson(const Json& json, const std::filesystem::path& folder)
{
  json.allowKeys({"name", "sectorsPerSide", "sides", "halfLength", "firstSectorAngle", "rowShape", "rows", "fieldShape", "fieldMap",
                  "radiationLength", "density", "zOverA", "excitationEnergy", "diffusionT", "diffusionL", "response", "material"});
  Detector detector;
  if (const auto name = json.find("name")) {
    detector.name = name->text();
  }
  detector.rowShape = choiceFromJson<RowShape>(json, "rowShape", kRowShapeNames);
  detector.sides = choiceFromJson<Sides>(json, "sides", kSidesNames);
  detector.sectorsPerSide = static_cast<int32_t>(json["sectorsPerSide"].integer(1, limits::kSectorsPerSide));
  detector.halfLength = json["halfLength"].real();
  if (const auto angle = json.find("firstSectorAngle")) {
    detector.firstSectorAngle = angle->number();
  }
  for (const Json& row : json["rows"].elements(kFewestRows, limits::kRows)) {
    detector.rows.push_back(rowFromJson(row));
  }
  readField(json, folder, detector);
  for (const GasKey& key : kGasKeys) {
    if (const auto value = json.find(key.name)) {
      detector.*key.member = value->real();
    }
  }
  if (const auto response = json.find("response")) {
    detector.response = responseFromJson(*response, {});
  }
  if (const auto material = json.find("material")) {
    std::ranges::transform(material->elements(0, limits::kMaterialLayers), std::back_inserter(detector.material), layerFromJson);
  }
  checkDetector(detector);
  return detector;
}

std::string detectorToJson(const Detector& detector)
{
  const Detector defaults;
  std::vector<std::string> members;
  const auto add = [&members](const char* key, const auto& value) { members.push_back(fmt::format("\"{}\": {}", key, value)); };
  add("name", Json::literal(detector.name));
  add("sectorsPerSide", detector.sectorsPerSide);
  if (detector.sides != defaults.sides) {
    add("sides", inQuotes(nameOf(detector.sides)));
  }
  add("halfLength", detector.halfLength);
  if (detector.firstSectorAngle) {
    add("firstSectorAngle", *detector.firstSectorAngle);
  }
  for (const GasKey& key : kGasKeys) {
    if (key.isAlwaysWritten || detector.*key.member != defaults.*key.member) {
      add(key.name, detector.*key.member);
    }
  }
  if (detector.response != defaults.response) {
    add("response", responseToJson(detector.response));
  }
  if (!detector.material.empty()) {
    std::vector<std::string> layers(detector.material.size());
    std::ranges::transform(detector.material, layers.begin(), layerToJson);
    add("material", linesToJson(layers));
  }
  if (const FieldMap& map = detector.fieldMap; map.values.empty()) {
    add("fieldShape", linesToJson(detector.fieldShape));
  } else {
    add("fieldMap", fmt::format(R"({{"file": "{}", "min": {}, "max": {}}})", kFieldMapFile, map.min, map.max));
  }
  if (detector.rowShape != defaults.rowShape) {
    add("rowShape", inQuotes(nameOf(detector.rowShape)));
  }
  std::vector<std::string> rows(detector.rows.size());
  std::ranges::transform(detector.rows, rows.begin(), rowToJson);
  add("rows", linesToJson(rows));
  return fmt::format("{{\n    {}\n  }}", fmt::join(members, ",\n    "));
}

} // namespace gputpc::internal

gputpc::Detector gputpc::loadDetector(const std::filesystem::path& source) { return internal::findDetector(source, {}); }

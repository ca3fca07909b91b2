#include "IO/ResultRecord.h"

#include <algorithm>

#include "IO/Files.h"
#include "IO/checks/Errors.h"

namespace gputpc::internal {
namespace {

constexpr int kResultFormat = 1;
constexpr int64_t kLargestExactCount = int64_t{1} << 53;
constexpr size_t kLongestList = 1 << 16;

// One item per line, between two brackets.
template <class Items, class Spell>
std::string itemsToJson(std::string_view brackets, const Items& items, const Spell& spell)
{
  std::string lines;
  for (const auto& item : items) {
    lines += fmt::format("{}\n    {}", lines.empty() ? "" : ",", spell(item));
  }
  return fmt::format("{}{}{}{}", brackets[0], lines, lines.empty() ? "" : "\n  ", brackets[1]);
}

std::vector<Json> itemsOf(const Json& json, const std::string& key)
{
  return json.find(key) ? json[key].elements(0, kLongestList) : std::vector<Json>{};
}

std::string settingToJson(const std::pair<std::string, double>& setting)
{
  const auto isAuto = [&](const SettingInfo& info) { return info.name == setting.first && info.isAuto(setting.second); };
  const std::string value = std::ranges::any_of(Settings::list(), isAuto) ? R"("auto")" : fmt::format("{}", setting.second);
  return fmt::format("{}: {}", Json::literal(setting.first), value);
}

std::string omissionToJson(const Omission& omission)
{
  return fmt::format(R"({{"name": {}, "count": {}, "meaning": {}}})", Json::literal(omission.name), omission.count,
                     Json::literal(omission.meaning));
}

std::string lengthToJson(const std::pair<const std::string, uint64_t>& array)
{
  return fmt::format("{}: {}", Json::literal(array.first), array.second);
}

// A path is any bytes, but JSON holds only UTF-8. Where "frame" cannot be exact, "frameBytes" is, and so for other keys.
std::string pathToJson(const std::string& key, const std::string& path)
{
  std::string json = Json::literal(path);
  if (Json::parse(json).text() != path) {
    json += fmt::format(",\n  \"{}Bytes\": [", key);
    for (const unsigned char byte : path) {
      json += fmt::format("{},", int{byte});
    }
    json.back() = ']';
  }
  return json;
}

std::string pathFromJson(const Json& json, const std::string& key)
{
  std::string bytes;
  for (const Json& byte : itemsOf(json, key + "Bytes")) {
    bytes += static_cast<char>(byte.integer(1, UINT8_MAX));
  }
  return bytes.empty() ? json[key].text() : bytes;
}

std::string checkedFileName(const char* key, const std::string& file)
{
  if (!isPlainName(file)) {
    fail("{} holds {}, which is no file's name", key, inQuotes(file));
  }
  return file;
}

Provenance provenanceFromJson(const Json& json)
{
  Provenance provenance;
  provenance.version = json["version"].text();
  provenance.backend = json["backend"].text();
  provenance.device = json["device"].text();
  provenance.refit = json["refit"].text();
  provenance.frame = pathFromJson(json, "frame");
  provenance.calibration = json.find("calibration") ? pathFromJson(json, "calibration") : "";
  provenance.inputHash = json["inputHash"].text();
  provenance.collisionsHash = json.find("collisionsHash") ? json["collisionsHash"].text() : "";
  provenance.clusters = json["clusters"].integer(0, limits::kClusters);
  for (const std::string& name : json["settings"].keys()) {
    const Json value = json["settings"][name];
    provenance.settings.emplace_back(name, value.isText() && value.text() == "auto" ? Settings::kAuto : value.number());
  }
  return provenance;
}

} // namespace

std::string recordToJson(const ResultRecord& record)
{
  const Provenance& provenance = record.provenance;
  std::string json = fmt::format("{{\n  \"format\": {}", kResultFormat);
  const auto add = [&json](const char* key, const auto& value) { json += fmt::format(",\n  \"{}\": {}", key, value); };
  add("version", Json::literal(provenance.version));
  add("backend", Json::literal(provenance.backend));
  add("device", Json::literal(provenance.device));
  add("refit", Json::literal(provenance.refit));
  add("frame", pathToJson("frame", provenance.frame));
  if (!provenance.calibration.empty()) {
    add("calibration", pathToJson("calibration", provenance.calibration));
  }
  add("inputHash", Json::literal(provenance.inputHash));
  if (!provenance.collisionsHash.empty()) {
    add("collisionsHash", Json::literal(provenance.collisionsHash));
  }
  add("clusters", provenance.clusters);
  add("tracks", record.tracks);
  add("hits", record.hits);
  add("sliceBins", record.sliceBins);
  add("omissions", itemsToJson("[]", record.omissions, omissionToJson));
  add("warnings", itemsToJson("[]", record.warnings, Json::literal));
  if (!record.arrays.empty()) {
    add("arrays", itemsToJson("{}", record.arrays, lengthToJson));
  }
  add("moreArrays", itemsToJson("[]", record.moreArrays, Json::literal));
  add("settings", itemsToJson("{}", provenance.settings, settingToJson));
  return json + "\n}\n";
}

ResultRecord recordFromJson(const Json& json)
{
  if (const double format = json["format"].number(); format != kResultFormat) {
    fail("format is {}, but this release reads only results of format {}", format, kResultFormat);
  }
  ResultRecord record;
  record.provenance = provenanceFromJson(json);
  record.tracks = json["tracks"].integer(0, UINT32_MAX);
  record.hits = json["hits"].integer(0, UINT32_MAX);
  record.sliceBins = json["sliceBins"].integer(0, UINT32_MAX);
  for (const Json& omission : itemsOf(json, "omissions")) {
    const uint64_t count = omission["count"].integer(0, kLargestExactCount);
    record.omissions.push_back({omission["name"].text(), omission["meaning"].text(), count});
  }
  for (const Json& warning : itemsOf(json, "warnings")) {
    record.warnings.push_back(warning.text());
  }
  if (const std::optional<Json> arrays = json.find("arrays")) {
    for (const std::string& file : arrays->keys()) {
      record.arrays[checkedFileName("arrays", file)] = (*arrays)[file].integer(0, kLargestExactCount);
    }
  }
  for (const Json& file : itemsOf(json, "moreArrays")) {
    record.moreArrays.push_back(checkedFileName("moreArrays", file.text()));
  }
  if (!json.find("moreArrays") && !record.provenance.refit.empty()) {
    record.moreArrays = {"refit.npy"}; // release 0.1 may have written it, and kept no list
  }
  return record;
}

bool looksLikeRecord(std::string_view text)
{
  const std::string start = fmt::format("{{\n  \"format\": {},\n  \"version\": \"{}\",\n  \"backend\"", kResultFormat, version());
  return start.starts_with(text.substr(0, start.size())) || text.find("\"inputHash\"") != std::string_view::npos;
}

} // namespace gputpc::internal

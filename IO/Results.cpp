#include "IO/Results.h"

#include <algorithm>

#include "IO/FrameDescription.h"
#include "IO/Json.h"
#include "IO/Npy.h"
#include "IO/StagedFolder.h"
#include "IO/TrackArrays.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc::internal {
namespace fs = std::filesystem;
namespace {

constexpr const char *kRecordFile = "result.json", *kTracksFile = "tracks.npy", *kHitsFile = "hits.npy";
constexpr int kResultFormat = 1;

// The content of result.json.
struct Record {
  Provenance provenance;
  uint64_t tracks = 0, hits = 0;
  uint32_t sliceBins = 0;
};

std::string settingToJson(const std::string& name, double value)
{
  const auto isAuto = [&](const SettingInfo& setting) { return setting.name == name && setting.isAuto(value); };
  return std::ranges::any_of(Settings::list(), isAuto) ? R"("auto")" : fmt::format("{}", value);
}

std::string recordToJson(const Provenance& provenance, const Tracks& tracks)
{
  std::string settings;
  for (const auto& [name, value] : provenance.settings) {
    settings += fmt::format("{}\n    {}: {}", settings.empty() ? "" : ",", Json::literal(name), settingToJson(name, value));
  }
  return fmt::format(R"({{
  "format": {},
  "version": {},
  "backend": {},
  "device": {},
  "refit": {},
  "frame": {},
  "inputHash": {},
  "clusters": {},
  "tracks": {},
  "hits": {},
  "sliceBins": {},
  "settings": {{{}
  }}
}}
)",
                     kResultFormat, Json::literal(provenance.version), Json::literal(provenance.backend), Json::literal(provenance.device),
                     Json::literal(provenance.refit), Json::literal(provenance.frame), Json::literal(provenance.inputHash),
                     provenance.clusters, tracks.tracks.size(), tracks.hits.size(), tracks.sliceBins, settings);
}

// Keys that a later release has added are skipped.
Record recordFromJson(const Json& json)
{
  if (const double format = json["format"].number(); format != kResultFormat) {
    fail("format is {}, but this release reads only results of format {}", format, kResultFormat);
  }
  Record record;
  Provenance& provenance = record.provenance;
  provenance.version = json["version"].text();
  provenance.backend = json["backend"].text();
  provenance.device = json["device"].text();
  provenance.refit = json["refit"].text();
  provenance.frame = json["frame"].text();
  provenance.inputHash = json["inputHash"].text();
  provenance.clusters = json["clusters"].integer(0, limits::kClusters);
  for (const std::string& name : json["settings"].keys()) {
    const Json value = json["settings"][name];
    provenance.settings.emplace_back(name, value.isText() && value.text() == "auto" ? Settings::kAuto : value.number());
  }
  record.tracks = json["tracks"].integer(0, UINT32_MAX);
  record.hits = json["hits"].integer(0, UINT32_MAX);
  record.sliceBins = json["sliceBins"].integer(0, UINT32_MAX);
  return record;
}

void checkLength(const fs::path& file, uint64_t length)
{
  within(file, [&] {
    if (const Shape shape = NpyFile(file).shape(); shape != Shape{length}) {
      fail("its shape is {}, but {} counts {}", shapeText(shape), kRecordFile, length);
    }
  });
}

// Also checks that the arrays are whole, and belong to it.
Record readRecord(const fs::path& folder)
{
  Record record = within(folder / kRecordFile, [&] { return recordFromJson(Json::load(folder / kRecordFile)); });
  checkLength(folder / kTracksFile, record.tracks);
  checkLength(folder / kHitsFile, record.hits);
  return record;
}

bool isFrame(const fs::path& folder)
{
  std::error_code unreadable;
  return !folder.empty() && fs::exists(folder / kFrameFile, unreadable);
}

void checkMayReplace(const fs::path& folder, const Provenance& provenance)
{
  if (isFrame(folder)) {
    fail("it is a frame; write the results to another folder");
  }
  const std::optional<Provenance> earlier = finishedResult(folder);
  if (earlier && earlier->frame != provenance.frame && earlier->inputHash != provenance.inputHash && isFrame(earlier->frame)) {
    fail("it holds the result of another frame, {}; remove it, or write to another folder", earlier->frame);
  }
}

} // namespace

void writeResult(const fs::path& folder, const Tracks& tracks, const Provenance& provenance)
{
  StagedFolder staged = within(folder, [&] {
    checkMayReplace(folder, provenance);
    return StagedFolder(folder, {kRecordFile, kTracksFile, kHitsFile});
  });
  writeHits(staged.path() / kHitsFile, tracks.hits);
  writeTracks(staged.path() / kTracksFile, tracks.tracks);
  const fs::path recordFile = staged.path() / kRecordFile;
  within(recordFile, [&] { writeFile(recordFile, {bytesOf(recordToJson(provenance, tracks))}); });
  within(folder, [&] { staged.commit(); });
}

StoredResult readResult(const fs::path& folder)
{
  StoredResult result;
  if (within(folder, [&] { return fs::exists(folder / kRecordFile); })) {
    Record record = readRecord(folder);
    result.sliceBins = record.sliceBins;
    result.provenance = std::move(record.provenance);
  }
  result.tracks = readTracks(folder / kTracksFile);
  result.hits = readHits(folder / kHitsFile);
  within(folder, [&] { checkTracks(result.view(), result.provenance ? result.provenance->clusters : limits::kClusters); });
  return result;
}

std::optional<Provenance> finishedResult(const fs::path& folder)
{
  try {
    return readRecord(folder).provenance;
  } catch (const Error&) {
    return std::nullopt;
  }
}

} // namespace gputpc::internal

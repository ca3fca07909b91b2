#include "gputpc/Results.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "IO/Dump.h"
#include "IO/DumpSections.h"
#include "IO/FrameDescription.h"
#include "IO/Npy.h"
#include "IO/ResultRecord.h"
#include "IO/StagedFolder.h"
#include "IO/TrackArrays.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"

namespace gputpc {
using namespace internal;
namespace fs = std::filesystem;
namespace {

constexpr const char *kTracksFile = "tracks.npy", *kHitsFile = "hits.npy";
constexpr const char *kExtrasFile = "extras.npy", *kBeamFile = "beam.npy", *kVerticesFile = "vertices.npy";
constexpr const char* kResidualsFile = "residuals.npy";
constexpr const char* kClustersFile = "clusters.dump";
constexpr const char* kCompressedFile = "clusters.gtpc"; // its length counts bytes
constexpr const char* kStale = ".stale";                 // the folder of files that are set aside, and the end of their names
constexpr uint64_t kLargestRecord = 16 << 20;

ResultRecord readRecord(const fs::path& folder)
{
  return within(folder / kRecordFile, [&] { return recordFromJson(Json::load(folder / kRecordFile)); });
}

template <class Read>
auto unlessUnreadable(const Read& read) -> std::optional<decltype(read())>
{
  try {
    return read();
  } catch (const Error&) {
    return std::nullopt;
  }
}

void checkLength(const fs::path& file, uint64_t length)
{
  within(file, [&] {
    if (file.filename() == kClustersFile) {
      rowsOfOwnDump(InputFile(file, kLargestDump), length);
    } else if (file.filename() == kCompressedFile) {
      if (const uint64_t bytes = InputFile(file, UINT64_MAX).size(); bytes != length) {
        fail("it has {} bytes, but {} counts {}", bytes, kRecordFile, length);
      }
    } else if (const Shape shape = NpyFile(file).shape(); shape != Shape{length}) {
      fail("its shape is {}, but {} counts {}", shapeText(shape), kRecordFile, length);
    }
  });
}

// Also checks that its arrays are whole, and belong to it.
ResultRecord readRecordOfArrays(const fs::path& folder)
{
  ResultRecord record = readRecord(folder);
  checkLength(folder / kTracksFile, record.tracks);
  checkLength(folder / kHitsFile, record.hits);
  for (const auto& [file, length] : record.arrays) {
    checkLength(folder / file, length);
  }
  return record;
}

bool isFrame(const fs::path& folder) { return !folder.empty() && isFrameFolder(folder); }

bool isOfAnotherFrame(const Provenance& made, const fs::path& frame)
{
  std::error_code absent;
  return (isFrame(made.frame) || fs::is_regular_file(made.frame, absent)) && !fs::equivalent(made.frame, frame, absent);
}

FileNames filesOfResult(const ResultRecord& record)
{
  FileNames files{kRecordFile, kTracksFile, kHitsFile};
  files.insert(record.moreArrays.begin(), record.moreArrays.end());
  for (const auto& [file, length] : record.arrays) {
    files.insert(file);
  }
  return files;
}

// Also if it is cut short, as after a power cut.
template <class Record>
bool startsAsArrayOf(const fs::path& file)
{
  return unlessUnreadable([&] { return startsAsNpy(file, npyType(fieldsOf<Record>())); }).value_or(false);
}

// Its record no longer tells which arrays it has, so they are known by their fields.
FileNames filesOfDamagedResult(const fs::path& folder)
{
  FileNames files = filesOfResult({});
  for (const auto& [file, isOwn] : std::map<std::string, bool (*)(const fs::path&)>{{kExtrasFile, &startsAsArrayOf<gputpc_track_extras>},
                                                                                    {kBeamFile, &startsAsArrayOf<gputpc_beam_track>},
                                                                                    {kVerticesFile, &startsAsArrayOf<gputpc_vertex>},
                                                                                    {kResidualsFile, &startsAsArrayOf<gputpc_residual>}}) {
    if (isOwn(folder / file)) {
      files.insert(file);
    }
  }
  return files;
}

// Those of an earlier result, whole or damaged. Throws if it must stay.
FileNames replaceableResultFiles(const fs::path& folder, const Provenance& provenance)
{
  if (isFrame(folder)) {
    fail("it is a frame; write the results to another folder");
  }
  if (std::error_code absent; fs::equivalent(provenance.frame, folder / kCompressedFile, absent)) {
    fail("it holds the compressed file that is the input; write the results to another folder");
  }
  if (!fs::exists(folder / kRecordFile)) {
    return {};
  }
  const std::optional<ResultRecord> earlier = unlessUnreadable([&] { return readRecord(folder); });
  if (!earlier) {
    const std::optional<std::string> text = unlessUnreadable([&] { return readText(folder / kRecordFile, kLargestRecord); });
    return text && looksLikeRecord(*text) ? filesOfDamagedResult(folder) : FileNames{};
  }
  if (earlier->provenance.inputHash != provenance.inputHash && isOfAnotherFrame(earlier->provenance, provenance.frame)) {
    fail("it holds the result of another frame, {}; remove it, or write to another folder", earlier->provenance.frame);
  }
  return filesOfResult(*earlier);
}

void deleteStaleResult(const fs::path& folder)
{
  const fs::path aside = folder / kStale;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(aside, absent)) {
    if (entry.path().extension() == kStale) {
      unlink(entry.path().c_str());
    }
  }
  rmdir(aside.c_str());
}

template <class Record>
NamedArray arrayOf(const char* file, std::span<const Record> records)
{
  return {file, npyType(fieldsOf<Record>()), {records.size()}, std::as_bytes(records)};
}

// Those besides tracks and hits. Without tracks only the settings tell which arrays were asked for.
std::vector<NamedArray> arraysOf(const Tracks& tracks, const Provenance& provenance)
{
  const auto isEmptyWith = [&](const char* setting) {
    return tracks.tracks.empty() && std::ranges::count(provenance.settings, std::pair<std::string, double>(setting, 1)) > 0;
  };
  std::vector<NamedArray> arrays;
  if (tracks.extras.size() == tracks.tracks.size()) { // a program that does not know of them may have narrowed the tracks alone
    arrays.push_back(arrayOf(kExtrasFile, tracks.extras));
  }
  if (!tracks.beam.empty() || isEmptyWith("atBeam")) {
    arrays.push_back(arrayOf(kBeamFile, tracks.beam));
  }
  if (!tracks.vertices.empty() || !tracks.beam.empty() || isEmptyWith("atBeam")) {
    arrays.push_back(arrayOf(kVerticesFile, tracks.vertices));
  }
  if (!tracks.residuals.empty() || isEmptyWith("residuals")) {
    arrays.push_back(arrayOf(kResidualsFile, tracks.residuals));
  }
  return arrays;
}

} // namespace

void writeResult(const fs::path& folder, const Tracks& tracks, const Provenance& provenance, std::span<const NamedArray> moreArrays)
{
  within(folder, [&] { checkArraysMatch(tracks); });
  const FileNames earlier = within(folder, [&] { return replaceableResultFiles(folder, provenance); });
  StagedFolder staged = within(folder, [&] { return StagedFolder(folder, kRecordFile, kTracksFile); });
  writeHits(staged.path() / kHitsFile, tracks.hits);
  writeTracks(staged.path() / kTracksFile, tracks.tracks);
  ResultRecord record{provenance, tracks.tracks.size(), tracks.hits.size(), tracks.sliceBins, tracks.omissions, tracks.warnings, {}};
  for (const NamedArray& array : arraysOf(tracks, provenance)) {
    if (std::ranges::count(moreArrays, array.file, &NamedArray::file) == 0) { // release 0.1 left these names to the caller
      writeNpy(staged.path() / array.file, array.type, array.shape, array.data);
      record.arrays[array.file] = array.shape[0];
    }
  }
  if (!tracks.found.nativeInRow.empty()) {
    writeDump(staged.path() / kClustersFile, tracks.found);
    record.arrays[kClustersFile] = record.provenance.clusters = tracks.found.size();
  }
  if (const Bytes compressed = tracks.compressed.bytes; !compressed.empty()) {
    within(staged.path() / kCompressedFile, [&] { writeFile(staged.path() / kCompressedFile, {compressed}); });
    record.arrays[kCompressedFile] = compressed.size();
  }
  for (const NamedArray& array : moreArrays) {
    writeNamedArray(staged.path(), array);
    record.moreArrays.push_back(array.file);
  }
  const fs::path recordFile = staged.path() / kRecordFile;
  within(recordFile, [&] { writeFile(recordFile, {bytesOf(recordToJson(record))}); });
  within(folder, [&] {
    staged.commit(earlier);
    deleteStaleResult(folder);
  });
}

StoredResult readResult(const fs::path& folder)
{
  StoredResult result;
  decltype(ResultRecord::arrays) listed;
  if (within(folder, [&] { return fs::exists(folder / kRecordFile); })) {
    ResultRecord record = readRecordOfArrays(folder);
    listed = std::move(record.arrays);
    result.sliceBins = record.sliceBins;
    result.omissions = std::move(record.omissions);
    result.warnings = std::move(record.warnings);
    result.provenance = std::move(record.provenance);
  }
  result.tracks = readTracks(folder / kTracksFile);
  result.hits = readHits(folder / kHitsFile);
  const auto readIfThere = [&](const char* file, auto read) {
    std::error_code unreadable;
    const bool isThere = result.provenance ? listed.contains(file) : fs::exists(folder / file, unreadable);
    return isThere ? read(folder / file) : decltype(read(folder)){};
  };
  result.extras = readIfThere(kExtrasFile, readExtras);
  if (!result.provenance && result.extras.size() != result.tracks.size()) {
    result.extras.clear(); // left behind by a program that rewrote the tracks, and does not know of them
  }
  result.beam = readIfThere(kBeamFile, readBeamTracks);
  result.vertices = readIfThere(kVerticesFile, readVertices);
  result.residuals = readIfThere(kResidualsFile, readResiduals);
  if (listed.contains(kClustersFile)) {
    readOwnDump(folder / kClustersFile, listed[kClustersFile], result.found, result.foundInRow);
  }
  within(folder, [&] { checkResult(result.view(), result.provenance ? result.provenance->clusters : limits::kClusters); });
  return result;
}

std::optional<ResultRecord> internal::finishedResult(const fs::path& folder)
{
  return unlessUnreadable([&] {
    ResultRecord record = readRecordOfArrays(folder);
    std::erase_if(record.moreArrays,
                  [&](const std::string& file) { return !unlessUnreadable([&] { return NpyFile(folder / file).shape(); }); });
    return record;
  });
}

bool internal::setResultAside(const fs::path& folder, const fs::path& frame)
{
  const std::optional<ResultRecord> record = unlessUnreadable([&] { return readRecord(folder); });
  if (!record || isOfAnotherFrame(record->provenance, frame)) {
    return false;
  }
  within(folder, [&] {
    deleteStaleResult(folder);
    fs::create_directory(folder / kStale);
    std::vector<std::string> files{kTracksFile, kHitsFile}; // in the order of StagedFolder: the key first, and the record last
    files.insert(files.end(), record->moreArrays.begin(), record->moreArrays.end());
    for (const auto& [file, length] : record->arrays) {
      files.push_back(file);
    }
    files.emplace_back(kRecordFile);
    for (const std::string& file : files) {
      if (fs::exists(folder / file)) {
        fs::rename(folder / file, folder / kStale / (file + kStale));
      }
    }
  });
  return true;
}

} // namespace gputpc

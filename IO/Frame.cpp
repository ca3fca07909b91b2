#include "gputpc/Frame.h"

#include <fmt/ranges.h>

#include <charconv>
#include <map>

#include "IO/ArchiveFile.h"
#include "IO/Digits.h"
#include "IO/Dump.h"
#include "IO/FrameDescription.h"
#include "IO/RawDump.h"
#include "IO/SpacePoints.h"
#include "IO/checks/Errors.h"
#include "IO/checks/RecordChecks.h"
#include "gputpc/internal.h"

namespace gputpc {
using namespace internal;
namespace fs = std::filesystem;

namespace internal {
struct EventFile {
  std::optional<int64_t> number;
  fs::path file;
};
} // namespace internal

namespace {

// The number that stands in a name where the pattern has {}.
std::optional<int64_t> numberIn(std::string_view name, std::string_view pattern)
{
  const std::string_view before = pattern.substr(0, pattern.find("{}")), after = pattern.substr(before.size() + 2);
  if (name.size() <= before.size() + after.size() || !name.starts_with(before) || !name.ends_with(after)) {
    return std::nullopt;
  }
  const std::string_view digits = name.substr(before.size(), name.size() - before.size() - after.size());
  if (digits.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  int64_t number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc()) {
    fail("the number in {} is too large", inQuotes(name));
  }
  return number;
}

std::vector<EventFile> listEventFiles(const fs::path& name)
{
  const std::string pattern = name.filename();
  if (pattern.find("{}") == std::string::npos) {
    return {{std::nullopt, name}};
  }
  std::map<int64_t, fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(name.parent_path())) {
    const fs::path& file = entry.path();
    const std::optional<int64_t> number = numberIn(file.filename().string(), pattern);
    if (number && !files.emplace(*number, file).second) {
      fail("{} and {} are both event {}", inQuotes(files[*number].filename().string()), inQuotes(file.filename().string()), *number);
    }
  }
  if (files.empty()) {
    fail("no file has such a name");
  }
  std::vector<EventFile> events;
  events.reserve(files.size());
  for (const auto& [number, file] : files) {
    events.push_back({number, file});
  }
  return events;
}

FrameDescription descriptionOfArchive(const ArchiveDescription& stored, const fs::path& calibrationFolder)
{
  FrameDescription frame = stored.frame;
  if (!stored.dropped.empty()) {
    frame.warnings.push_back(fmt::format("the clusters of {} were dropped when this file was written", stored.dropped));
  }
  if (!calibrationFolder.empty()) {
    applyCalibrationFolder(calibrationFolder, frame);
  }
  return frame;
}

Event decodeOnCPU(const Frame& frame, size_t index)
{
  const CompressedClusters compressed = frame.readCompressed(index);
  return within(frame.folder(), [&] {
    const Restored restored = Tracker({.backend = Backend::CPU}).decompress(compressed.bytes);
    if (!restored.damage.empty()) {
      fail("{}; `gputpc decompress` restores the rest", fmt::join(restored.damage, "; "));
    }
    checkRestored(frame, restored.clusters);
    return Event{restored.clusters, restored.storage};
  });
}

} // namespace

struct Frame::State {
  fs::path folder, calibrationFolder;
  FrameDescription description;
  std::vector<EventFile> files; // only one of these four has events
  PointFile points;
  std::vector<std::pair<std::optional<int64_t>, std::vector<gputpc_digit>>> digits;
  std::optional<ArchiveFile> archive;

  State(const fs::path& frame, const fs::path& calibration)
  {
    within(frame, [&] {
      folder = fs::canonical(frameFolder(frame));
      if (isArchiveFile(folder)) {
        archive.emplace(folder);
      } else if (!fs::is_directory(folder)) {
        fail("a frame is a folder with a {} or a compressed file, but this is a file of another kind", kFrameFile);
      }
    });
    description = archive ? descriptionOfArchive(archive->description, calibration) : readFrameDescription(folder, calibration);
    if (!calibration.empty()) {
      calibrationFolder = within(calibration, [&] { return fs::canonical(fs::absolute(calibrationFile(calibration)).parent_path()); });
    }
    std::vector<std::string>& warnings = description.warnings;
    if (description.content == Content::PointTable) {
      points = readSpacePoints(description.events, description.detector, description.calibration);
      warnings.insert(warnings.end(), points.warnings.begin(), points.warnings.end());
    } else if (description.content == Content::DigitTable) {
      DigitTable table = readDigitTable(description.events, description.detector, description.calibration);
      digits.assign(std::move_iterator(table.events.begin()), std::move_iterator(table.events.end()));
      warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
    } else if (!archive) {
      files = within(description.events, [&] { return listEventFiles(description.events); });
    }
  }

  size_t eventCount() const { return archive ? archive->eventCount() : files.size() + points.events.size() + digits.size(); }

  void checkIndex(size_t index) const
  {
    if (index >= eventCount()) {
      fail("{}: there is no event at index {}, as the frame has {}", folder.string(), index, eventCount());
    }
  }
};

Frame::Frame(const fs::path& folder, const fs::path& calibrationFolder) : mState(std::make_shared<const State>(folder, calibrationFolder))
{
}

const fs::path& Frame::folder() const { return mState->folder; }
const fs::path& Frame::calibrationFolder() const { return mState->calibrationFolder; }
const Detector& Frame::detector() const { return mState->description.detector; }
const Calibration& Frame::calibration() const { return mState->description.calibration; }
bool Frame::scalesCorrection() const { return mState->description.scalesCorrection; }
const std::vector<std::string>& Frame::warnings() const { return mState->description.warnings; }
size_t Frame::eventCount() const { return mState->eventCount(); }

std::optional<int64_t> Frame::eventNumber(size_t index) const
{
  mState->checkIndex(index);
  const State& state = *mState;
  if (state.archive) {
    const std::vector<int64_t>& numbers = state.archive->description.eventNumbers;
    return numbers.empty() ? std::nullopt : std::optional(numbers[index]);
  }
  return !state.files.empty()    ? state.files[index].number
         : !state.digits.empty() ? state.digits[index].first
                                 : state.points.events[index].number;
}

Event Frame::read(size_t index, const Allocator& allocate) const
{
  mState->checkIndex(index);
  switch (mState->description.content) {
    case Content::ClusterDumps:
      return readDump(mState->files[index].file, detector(), calibration(), allocate);
    case Content::RawDumps:
      return readRawDump(mState->files[index].file, detector(), calibration(), allocate);
    case Content::DigitArrays:
      return readDigitArray(mState->files[index].file, detector(), calibration(), allocate);
    case Content::DigitTable:
      return {{.raw = RawData{.digits = mState->digits[index].second}}, mState};
    case Content::Archive:
      return decodeOnCPU(*this, index);
    case Content::PointTable:
      break;
  }
  const PointEvent& event = mState->points.events[index];
  return {{.points = event.points}, mState, event.placesInFile};
}

bool Frame::isCompressed() const { return mState->archive.has_value(); }

CompressedClusters Frame::readCompressed(size_t index, const Allocator& allocate) const
{
  mState->checkIndex(index);
  return within(folder(), [&] { return FrameAccess::archiveOf(*this).read(index, allocate); });
}

const ArchiveFile& FrameAccess::archiveOf(const Frame& frame)
{
  const std::optional<ArchiveFile>& archive = frame.mState->archive;
  if (!archive) {
    fail("it is not a compressed file");
  }
  return *archive;
}

std::optional<size_t> FrameAccess::mostClustersIn(const Frame& frame, size_t index)
{
  const Frame::State& state = *frame.mState;
  if (state.description.content == Content::PointTable) {
    return state.points.events.at(index).points.size();
  }
  if (state.description.content != Content::ClusterDumps) {
    return std::nullopt;
  }
  std::error_code unknown; // reading the event will name the cause
  const uintmax_t bytes = fs::file_size(state.files.at(index).file, unknown);
  return unknown ? std::nullopt : std::optional(bytes / sizeof(gputpc_cluster));
}

std::optional<size_t> internal::mostClustersIn(const Frame& frame, size_t index) { return FrameAccess::mostClustersIn(frame, index); }

bool internal::hasLostMaps(const Frame& frame) { return !FrameAccess::archiveOf(frame).description.frame.warnings.empty(); }

void internal::checkRestored(const Frame& frame, const Clusters& clusters)
{
  checkClusters(clusters, frame.detector(), frame.calibration());
}

} // namespace gputpc

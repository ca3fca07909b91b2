// NOT FOR USERS. What the gputpc program and the Python package share with the library. Any release may change it.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gputpc/Results.h"

namespace gputpc::internal {

// As files spell them.
inline constexpr std::array<std::string_view, 2> kRowShapeNames{"straight", "arc"};
inline constexpr std::array<std::string_view, 3> kSidesNames{"both", "A", "C"};
inline std::string_view nameOf(RowShape shape) { return kRowShapeNames.at(static_cast<size_t>(shape)); }
inline std::string_view nameOf(Sides sides) { return kSidesNames.at(static_cast<size_t>(sides)); }

// The NamedArray::type of a record of records.h, by its name without "gputpc_": "track", "track_extras", "beam_track", "vertex",
// "collision", "residual", "hypothesis", "state" or "target".
GPUTPC_API std::string recordType(std::string_view name);

inline constexpr const char* kCalibrationFile = "calibration.json";
// That file of a calibration folder; it may be named in the folder's place.
GPUTPC_API std::filesystem::path calibrationFile(const std::filesystem::path& folder);

inline bool isFaultOfInput(std::string_view omission)
{
  return omission == "brokenPages" || omission == "cutBlocks" || omission == "straySamples" || omission == "invalidPoints";
}
// Whether an omission is worth a warning. Each count concerns one cluster, so a smaller share costs less than a thousandth of the hits.
inline bool isNotableOmission(std::string_view name, uint64_t count, uint64_t clusters)
{
  return count > clusters / 1000 || isFaultOfInput(name);
}

// Writes a compressed file of a frame's events. It appears, or replaces an earlier one, only with commit().
class GPUTPC_API ArchiveWriter {
 public:
  // `eventNumbers` is empty for one event without a number.
  ArchiveWriter(const std::filesystem::path& file, const Frame& frame, const Settings& settings, std::span<const int64_t> eventNumbers);
  ~ArchiveWriter();

  // Tracks::compressed of the next event.
  void add(std::span<const std::byte> compressed);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> mState;
};

// Writes the frame of a compressed file as a folder, by the rules of FrameWriter. It appears only with commit().
class GPUTPC_API RestoredFrameWriter {
 public:
  RestoredFrameWriter(const std::filesystem::path& folder, std::string maker, const Frame& compressed);
  ~RestoredFrameWriter();

  void add(size_t index, const Clusters& clusters);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> mState;
};

// Both for the frame of a compressed file. The second throws unless restored clusters suit its detector.
GPUTPC_API bool hasLostMaps(const Frame& frame);
GPUTPC_API void checkRestored(const Frame& frame, const Clusters& clusters);

// Options::threads, or the default for it.
GPUTPC_API int32_t hostThreads(const Options& options);

// A bound on an event's clusters that costs no reading. None for raw data and compressed files.
GPUTPC_API std::optional<size_t> mostClustersIn(const Frame& frame, size_t index);

// One name for each frame's results: its folder's, with parent folders in front ("a/run1" -> "a-run1") where two are alike.
// Reads no file. Throws if a frame is named twice.
GPUTPC_API std::vector<std::string> resultNames(std::span<const std::filesystem::path> frames);
// output/name, or output/name/<number> for a numbered event.
GPUTPC_API std::filesystem::path resultFolder(const std::filesystem::path& output, const std::string& name,
                                              std::optional<int64_t> eventNumber);

// The rows of a file for loadCollisions(), by their event's number. A file without that column has one entry, with no number.
using CollisionsByEvent = std::map<std::optional<int64_t>, std::vector<gputpc_collision>>;
GPUTPC_API CollisionsByEvent readCollisions(const std::filesystem::path& file);

// The file for `gputpc calibrate --reference`, by row. `events` and `frames` are empty where it lacks that column.
struct ReferenceTable {
  std::map<std::string, std::vector<double>> numbers; // by column
  std::vector<size_t> lines;
  std::vector<std::optional<int64_t>> events;
  std::vector<std::string> frames;
};
GPUTPC_API ReferenceTable readReferenceTracks(const std::filesystem::path& file, bool needsTime0);

// The content of result.json.
struct ResultRecord {
  Provenance provenance;
  uint64_t tracks = 0, hits = 0;
  uint32_t sliceBins = 0;
  std::vector<Omission> omissions;
  std::vector<std::string> warnings;
  std::vector<std::string> moreArrays;      // the caller's files
  std::map<std::string, uint64_t> arrays{}; // the length of each other array of Tracks, by its file
};

// None unless the folder holds a whole result. Reads only result.json and the arrays' headers.
// Of moreArrays, it lists those that are whole.
GPUTPC_API std::optional<ResultRecord> finishedResult(const std::filesystem::path& folder);

// Moves a result's files to the folder .stale inside it, where no reader takes them for a result. The next result deletes them.
// Returns false and does nothing if there is no result, or if it is of another existing frame than `frame`.
GPUTPC_API bool setResultAside(const std::filesystem::path& folder, const std::filesystem::path& frame);

// The file appears, or replaces an earlier one and takes its permissions, whole or not at all. Its errors name the file.
GPUTPC_API void writeTextAtomically(const std::filesystem::path& file, std::string_view text);
// Gives a new file the permissions of the one that it is about to replace, and its owner and group where that is allowed.
GPUTPC_API void copyAccess(const std::filesystem::path& earlier, const std::filesystem::path& file);
// Such as /dev/stdout or a named pipe. writeTextAtomically() appends to these.
GPUTPC_API bool isStream(const std::filesystem::path& file);

} // namespace gputpc::internal

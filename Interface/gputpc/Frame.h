// Reads and writes a folder with a frame.json, and reads ALICE O2's dump folders and compressed files.
// Bad input throws Error, with the file, the place and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"
#include "gputpc/Error.h"
#include "gputpc/NamedArray.h"
#include "gputpc/export.h"

namespace gputpc {

namespace internal {
struct FrameAccess;
}

// `source` is a JSON file that describes a detector, "alice-run3", or one of the approximate "sphenix", "ild" and "cepc".
GPUTPC_API Detector loadDetector(const std::filesystem::path& source);

// A CSV with the columns time0 and sigmaTime0, and perhaps z and sigmaZ, for Clusters::collisions. A column `event` says to
// which event of a frame each row belongs; only the rows of `eventNumber` are then returned, and without that number it throws.
GPUTPC_API std::vector<gputpc_collision> loadCollisions(const std::filesystem::path& file, std::optional<int64_t> eventNumber = {});

// Takes the values of a calibration folder, as `gputpc calibrate` writes it, over the given ones. After an error both are as they were.
// The folder's settings are not among them: give the tracker Settings().load(folder).
GPUTPC_API void applyCalibration(const std::filesystem::path& folder, Detector& detector, Calibration& calibration);

// scale * first + secondScale * second, on the finer knots of each axis. Either map may be empty.
GPUTPC_API CorrectionMap combineCorrections(const CorrectionMap& first, float scale, const CorrectionMap& second = {},
                                            float secondScale = 1);

struct Event {
  Clusters clusters;
  std::shared_ptr<const void> storage; // keeps what the spans view alive, also beyond the Frame
  // For a CSV with an `event` column: each point's place among all points of the file. Else empty.
  std::span<const uint32_t> placesInFile{};
};

// Several threads may read from one Frame at once.
class GPUTPC_API Frame {
 public:
  // Gives at least that many bytes, aligned to 4: Tracker::allocatePinned, or a buffer that the caller reuses.
  using Allocator = std::function<std::shared_ptr<std::byte[]>(size_t bytes)>;

  // Takes the folder, its frame.json or a compressed file. Reads the description, the maps and a CSV now, and dumps only in read().
  // The values of a calibration folder replace the frame's; give the tracker its settings too, with Settings().load(calibrationFolder).
  explicit Frame(const std::filesystem::path& folder, const std::filesystem::path& calibrationFolder = {});

  const std::filesystem::path& folder() const;            // absolute; or the compressed file
  const std::filesystem::path& calibrationFolder() const; // likewise; empty for none
  const Detector& detector() const;
  const Calibration& calibration() const;
  // Whether calibration().correction is not the named map itself, as the frame scales it or adds a second one.
  bool scalesCorrection() const;
  // Doubts about how the files were read, such as a CSV column that seems to tell events apart. Each is one line.
  const std::vector<std::string>& warnings() const;

  // At least one. They are in the order of their numbers.
  size_t eventCount() const;
  // From a dump's name or a CSV's `event` column. A frame of one unnumbered event has none.
  std::optional<int64_t> eventNumber(size_t index) const;
  // The records of a dump or a .npy file go straight into the memory from `allocate`, which is called at most once.
  // A compressed event is decoded on the CPU, without `allocate`, and throws if it is damaged.
  Event read(size_t index = 0, const Allocator& allocate = {}) const;

  bool isCompressed() const;
  // For Tracker::decompress(), which may run on a GPU, and restores what is left of a damaged event.
  CompressedClusters readCompressed(size_t index = 0, const Allocator& allocate = {}) const;

 private:
  friend struct internal::FrameAccess;
  struct State;
  std::shared_ptr<const State> mState;
};

// Writes a frame of one event. It never replaces a file but for those that a writer of the same `maker` left there and
// nobody has changed since, which it knows from the file written.json.
class GPUTPC_API FrameWriter {
 public:
  // `maker` names your program. Writes nothing, but throws already if the folder holds a frame that must stay.
  FrameWriter(std::filesystem::path folder, std::string maker);

  // Creates the folder if need be. `moreArrays` are for what the reconstruction does not read, such as labels.npy.
  void write(const Detector& detector, const Calibration& calibration, const Clusters& clusters,
             std::span<const NamedArray> moreArrays = {}) const;

 private:
  std::filesystem::path mFolder;
  std::string mMaker;
};

} // namespace gputpc

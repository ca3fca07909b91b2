// Clusters in, tracks out. Units: cm, kG, GeV/c, radians, time bins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gputpc/Clusters.h"
#include "gputpc/Detector.h"
#include "gputpc/Devices.h"
#include "gputpc/Error.h"
#include "gputpc/Settings.h"

namespace gputpc {

namespace internal {
class TrackerAccess;
}

// The library's release, such as "1.2.3".
GPUTPC_API const char* version();

// Where and how a tracker runs.
struct Options {
  Backend backend = Backend::Auto;
  int32_t device = -1;                           // -1: the best one
  int32_t platform = -1;                         // OpenCL only; -1: any
  int32_t threads = 0;                           // on the host; 0: OMP_NUM_THREADS, or the job's cores
  size_t memoryLimit = 0;                        // bytes on the device; 0: all that it has
  bool timeKernels = false;                      // fills Statistics::kernels, and waits after each launch
  std::function<void(const std::string&)> log{}; // gets each message as one line; the library never prints
};

// How many frames submit() works on at once. Each has device memory of its own, within Options::memoryLimit.
struct Concurrency {
  int32_t framesPerDevice = 0; // 0: three on a GPU, one on a CPU, whose threads are shared out among them
  bool allDevices = false;     // all GPUs of the tracker's back end
};

// Names a frame in flight.
enum class Ticket : uint64_t {};

inline constexpr std::string_view kWarningPrefix = "warning: ";

// A place where the tracker bounded its work, and so may have lost tracks.
struct Omission {
  std::string name;    // such as "crowdedSearches"
  std::string meaning; // what was counted, as a phrase that follows the number
  uint64_t count = 0;
  bool operator==(const Omission&) const = default;
};

// What a tracker returns stays valid for as long as this object or a copy lives, also beyond the tracker.
// Let go of it before the next frame but one, and the tracker reuses its memory.
struct Tracks {
  std::span<const gputpc_track> tracks{};
  std::span<const uint32_t> hits{};      // indices of the input's clusters, or of `found`
  uint32_t sliceBins = 0;                // the length of the time slices; 0 if the frame was processed whole
  std::shared_ptr<const void> storage{}; // keeps what the spans view alive
  std::vector<Omission> omissions{};     // only those that occurred
  // Where the clusters or the tracks contradict the detector or the calibration. Options::log gets each too, after kWarningPrefix.
  std::vector<std::string> warnings{};
  std::span<const gputpc_track_extras> extras{}; // by track
  std::span<const gputpc_beam_track> beam{};     // by track, with the setting atBeam
  std::span<const gputpc_vertex> vertices{};     // likewise; in the order of time
  std::span<const gputpc_residual> residuals{};  // by entry of `hits`, with the setting residuals
  Clusters found{};                              // the native clusters that were found in raw data; else it has no nativeInRow
  CompressedClusters compressed{};               // with the setting compress

  // In flight order.
  std::span<const uint32_t> hitsOf(const gputpc_track& track) const { return hits.subspan(track.firstHit, track.nHits); }
  // For Tracker::carry(): each track at its first cluster, or at its last, with its fitted mass and charge.
  GPUTPC_API std::vector<gputpc_state> states(bool outer = false) const;
};

// Memory of the caller's own for one frame. Device memory is that of the tracker's device, and needs the back end CUDA or HIP.
struct Buffers {
  // The result fills the start of each, and Tracks then views that. For an empty one the tracker uses its own host memory.
  std::span<gputpc_track> tracks{};
  std::span<gputpc_track_extras> extras{};
  std::span<uint32_t> hits{};
  bool onDevice = false;         // those three
  bool clustersOnDevice = false; // Clusters::native or Clusters::points; the counts of the rows stay on the host
  // With either, the frame begins after the work that is queued on this cudaStream_t or hipStream_t. Null is the default stream.
  void* stream = nullptr;
};

struct Restored {
  Clusters clusters{};                   // each row by time and pad
  std::shared_ptr<const void> storage{}; // keeps them alive
  uint64_t dropped = 0;                  // clusters that were left out on purpose when the file was written
  std::vector<std::string> damage{};     // one line for each block that is lost
};

struct RefitOptions {
  bool trackParCov = false; // ALICE's general track class, in place of the fit's own model
  bool outward = false;     // renews the outer parameters in place of the inner ones
  bool resetCovariance = true;
  bool bothEnds = false;                           // renews both, as it does anyway where time0 or its limits change
  std::span<const gputpc_hypothesis> hypotheses{}; // by track, or empty
};

struct KernelTime {
  std::string name; // copies, fills and scans have lines too
  std::string step; // decoding, clustering, conversion, sector tracking, merging, fit, refit, vertexing, compression or utility
  uint32_t launches = 0;
  double milliseconds = 0;
};

// Of the last process(), batch, wait(), decompress(), refit() or carry().
struct Statistics {
  size_t peakDeviceBytes = 0;
  std::vector<KernelTime> kernels; // needs Options::timeKernels
};

// One thread at a time may use a tracker; different trackers share nothing.
// A failure throws Error, after which the tracker still takes the next frame.
class GPUTPC_API Tracker {
 public:
  explicit Tracker(const Options& options = {}, const Settings& settings = {});
  ~Tracker();
  Tracker(Tracker&& other) noexcept;
  Tracker& operator=(Tracker&& other) noexcept;

  const Device& device() const;
  const Settings& settings() const;

  // Needed before the first frame. Both are checked and copied; repeating the present ones costs only a comparison.
  void configure(const Detector& detector, const Calibration& calibration);
  // Changes field, drift velocity, correction or dead pads for the frames that follow.
  void setCalibration(const Calibration& calibration);

  // The clusters are read where they lie, and are not needed after the call.
  // In raw data it first finds the clusters, and with the setting clustersOnly it stops there.
  Tracks process(const Clusters& clusters);
  // The same with the caller's buffers, which are filled when it returns. It throws if one is too small, and names the sizes.
  Tracks processInto(const Clusters& clusters, const Buffers& buffers);
  // Gives for each event what process() would, and tracks small triggered ones in one launch. If one is refused, all are.
  std::vector<Tracks> processBatch(std::span<const Clusters> events);

  // Queues a frame with the present detector and calibration, and returns at once. The clusters and the buffers must stay until
  // wait() has returned, or the tracker has ended. Frames begin in the order of the calls.
  Ticket submit(const Clusters& clusters, const Buffers& buffers = {});
  // Gives, or throws, what process() would have. Each ticket serves once, in any order.
  Tracks wait(Ticket ticket);
  // Whether wait() would return at once.
  bool isFinished(Ticket ticket) const;
  // Only while no frame is in flight.
  void setConcurrency(const Concurrency& concurrency);

  // The digits of one sector, in whole ADC counts, by row, time and pad. It skips broken pages, which process() counts.
  std::vector<gputpc_digit> decode(const RawData& raw, int32_t sector);

  // Takes the bytes of one event, or of a file that has one. It needs no configure(). Damaged blocks are left out and named.
  Restored decompress(std::span<const std::byte> bytes);

  // Fits tracks again from their clusters, with the present calibration. They may be this tracker's last output.
  // A track whose fit fails keeps its values and loses GPUTPC_TRACK_OK. It reads only `tracks`, `hits` and, if it is there, `extras`,
  // and of the clusters only those that `hits` names. The settings atBeam and residuals apply as in process().
  // In place of raw data it takes `tracks.found`.
  Tracks refit(const Clusters& input, const Tracks& tracks, const RefitOptions& options = {});

  // Carries tracks forward or back through the field, the gas and the detector's material: all to one target, or each to its own.
  std::vector<gputpc_state> carry(std::span<const gputpc_state> states, std::span<const gputpc_target> targets);

  // Pinned host memory reaches a GPU several times faster. It may outlive the tracker, and any thread may release it.
  std::shared_ptr<std::byte[]> allocatePinned(size_t bytes);
  // Pins the caller's own memory, for as long as the handle lives. Release the handle before the memory.
  [[nodiscard]] std::shared_ptr<const void> pin(const void* memory, size_t bytes);

  Statistics statistics() const;

 private:
  friend class internal::TrackerAccess;
  struct State;
  explicit Tracker(std::unique_ptr<State> state);
  State& state() const;
  std::unique_ptr<State> mState;
};

} // namespace gputpc

// The C API. No exception leaves it.
#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>

#include "Interface/CStructs.h"
#include "gputpc/Frame.h"

namespace gputpc::internal {
// A result with the lists that its remarks view. Moving it leaves their strings in place.
struct KeptTracks {
  Tracks tracks{};
  std::vector<gputpc_omission> omissions = toC(tracks.omissions);
  std::vector<const char*> warnings = toC(tracks.warnings);

  gputpc_remarks remarks() const { return {omissions.data(), omissions.size(), warnings.data(), warnings.size()}; }
};
} // namespace gputpc::internal

// NOLINTBEGIN(readability-identifier-naming)
struct gputpc_tracker {
  gputpc::Tracker tracker;
  gputpc::internal::KeptTracks last{};
  std::vector<gputpc::internal::KeptTracks> lastBatch{};
  gputpc::Restored lastRestored{};
  std::vector<const char*> damage{};
};

struct gputpc_frame {
  gputpc::Frame frame;
  gputpc::internal::DetectorLists lists{};
  std::vector<const char*> warnings{};
  gputpc::Event lastEvent{};
  gputpc_raw_data raw{}; // views that of lastEvent
  gputpc::CompressedClusters lastCompressed{};
};

struct gputpc_loaded_detector {
  gputpc::Detector detector;
  gputpc::internal::DetectorLists lists;
};

struct gputpc_loaded_calibration {
  gputpc::Detector detector;
  gputpc::Calibration calibration;
  gputpc::internal::DetectorLists lists{};
};

struct gputpc_loaded_collisions {
  std::vector<gputpc_collision> collisions;
};

struct gputpc_pin {
  std::shared_ptr<const void> handle;
};
// NOLINTEND(readability-identifier-naming)

namespace gputpc::internal {
namespace {

// Of a fixed size, so that it can report a lack of memory too.
std::array<char, 2048>& lastError()
{
  thread_local std::array<char, 2048> message{};
  return message;
}

template <class Work>
gputpc_status attempt(const Work& work) noexcept
{
  try {
    work();
    return GPUTPC_OK;
  } catch (const std::exception& error) {
    std::snprintf(lastError().data(), lastError().size(), "%s", error.what());
    return GPUTPC_ERROR;
  }
}

// Clears the handle first, so that a caller may release it after a failure too. `describe` sees the object in its final place.
template <class Handle, class Make, class Describe = void (*)(Handle&)>
gputpc_status makeHandle(
    Handle** handle, const Make& make, const Describe& describe = [](Handle&) {})
{
  return attempt([&] {
    required(handle, "the place for the handle") = nullptr;
    auto made = std::make_unique<Handle>(make());
    describe(*made);
    *handle = made.release();
  });
}

template <class Handle>
void release(Handle* handle)
{
  delete handle;
}

Tracker& trackerOf(gputpc_tracker* handle) { return required(handle, "tracker").tracker; }

gputpc_tracks_v2 keep(gputpc_tracker& handle, Tracks tracks)
{
  const gputpc_tracks_v2 view = toC(tracks, handle.tracker.statistics());
  handle.last = {std::move(tracks)};
  handle.lastBatch.clear();
  return view;
}

gputpc_status listDevices(void (*visit)(void*, const gputpc_device*), void* context)
{
  return attempt([&] {
    required(visit, "visit");
    for (const BackendStatus& backend : listBackends()) {
      for (const Device& device : backend.devices) {
        const gputpc_device description = toC(device);
        visit(context, &description);
      }
    }
  });
}

gputpc_options defaultOptions()
{
  const Options defaults;
  gputpc_options options{};
  options.backend = backendName(defaults.backend);
  options.device = defaults.device;
  options.platform = defaults.platform;
  return options;
}

gputpc_detector_v2 defaultDetector()
{
  DetectorLists empty;
  gputpc_detector_v2 detector = toC(Detector(), empty);
  detector.base.name = "";
  detector.base.rows = nullptr;
  detector.material = nullptr;
  return detector;
}

gputpc_status create(const gputpc_options* options, gputpc_tracker** tracker)
{
  const gputpc_options chosen = options != nullptr ? *options : defaultOptions();
  return makeHandle(tracker, [&] { return gputpc_tracker{Tracker(optionsFromC(chosen), settingsFromC(chosen))}; });
}

gputpc_status getDevice(const gputpc_tracker* tracker, gputpc_device* device)
{
  return attempt([&] { required(device, "device") = toC(required(tracker, "tracker").tracker.device()); });
}

template <class CDetector, class CCalibration>
gputpc_status configure(gputpc_tracker* tracker, const CDetector* detector, const CCalibration* calibration)
{
  return attempt([&] { trackerOf(tracker).configure(fromC(required(detector, "detector")), fromC(required(calibration, "calibration"))); });
}

template <class CCalibration>
gputpc_status setCalibration(gputpc_tracker* tracker, const CCalibration* calibration)
{
  return attempt([&] { trackerOf(tracker).setCalibration(fromC(required(calibration, "calibration"))); });
}

void handOut(const gputpc_tracks_v2& view, gputpc_tracks_v2& tracks) { tracks = view; }
void handOut(const gputpc_tracks_v2& view, gputpc_tracks& tracks) { tracks = view.base; }

template <class CClusters, class CTracks>
gputpc_status process(gputpc_tracker* tracker, const CClusters* clusters, CTracks* tracks)
{
  return attempt([&] {
    required(tracks, "tracks") = {};
    keep(required(tracker, "tracker"), {}); // so that the last tracks' memory is used again
    handOut(keep(*tracker, tracker->tracker.process(fromC(required(clusters, "clusters")))), *tracks);
  });
}

gputpc_status processInto(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, const gputpc_buffers* buffers,
                          gputpc_tracks_v2* tracks)
{
  return attempt([&] {
    required(tracks, "tracks") = {};
    keep(required(tracker, "tracker"), {});
    *tracks = keep(*tracker, tracker->tracker.processInto(fromC(required(clusters, "clusters")), fromC(required(buffers, "buffers"))));
  });
}

gputpc_status processBatch(gputpc_tracker* tracker, const gputpc_clusters_v2* events, size_t nEvents, gputpc_tracks_v2* tracks,
                           gputpc_remarks* remarks)
{
  return attempt([&] {
    std::ranges::fill(arrayOf(tracks, nEvents, UINT32_MAX, "tracks"), gputpc_tracks_v2{});
    keep(required(tracker, "tracker"), {});
    std::vector<Clusters> batch;
    for (const gputpc_clusters_v2& event : arrayOf(events, nEvents, UINT32_MAX, "events")) {
      batch.push_back(fromC(event));
    }
    std::vector<Tracks> found = tracker->tracker.processBatch(batch);
    const Statistics statistics = tracker->tracker.statistics();
    tracker->lastBatch.reserve(nEvents);
    for (size_t i = 0; i < nEvents; i++) {
      const KeptTracks& kept = tracker->lastBatch.emplace_back(KeptTracks{std::move(found[i])});
      tracks[i] = toC(kept.tracks, statistics);
      if (remarks != nullptr) {
        remarks[i] = kept.remarks();
      }
    }
  });
}

gputpc_status submit(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, const gputpc_buffers* buffers, uint64_t* ticket)
{
  return attempt([&] {
    required(ticket, "ticket") = 0;
    *ticket = static_cast<uint64_t>(
        trackerOf(tracker).submit(fromC(required(clusters, "clusters")), buffers != nullptr ? fromC(*buffers) : Buffers{}));
  });
}

gputpc_status waitFor(gputpc_tracker* tracker, uint64_t ticket, gputpc_tracks_v2* tracks)
{
  return attempt([&] {
    required(tracks, "tracks") = {};
    keep(required(tracker, "tracker"), {});
    *tracks = keep(*tracker, tracker->tracker.wait(Ticket{ticket}));
  });
}

gputpc_status isFinished(const gputpc_tracker* tracker, uint64_t ticket, int32_t* answer)
{
  return attempt([&] { required(answer, "isFinished") = required(tracker, "tracker").tracker.isFinished(Ticket{ticket}) ? 1 : 0; });
}

gputpc_status setConcurrency(gputpc_tracker* tracker, int32_t framesPerDevice, int32_t allDevices)
{
  return attempt([&] { trackerOf(tracker).setConcurrency({framesPerDevice, allDevices != 0}); });
}

// None unless the tracks are all or a part of `last`.
std::span<const gputpc_track_extras> extrasOf(std::span<const gputpc_track> tracks, const Tracks& last)
{
  const std::less isBefore; // unlike <, it also orders pointers into different arrays
  if (tracks.empty() || last.extras.empty() || isBefore(tracks.data(), last.tracks.data()) ||
      isBefore(&last.tracks.back(), &tracks.back())) {
    return {};
  }
  return last.extras.subspan(tracks.data() - last.tracks.data(), tracks.size());
}

gputpc_status refit(gputpc_tracker* tracker, const gputpc_clusters* clusters, uint32_t flags, gputpc_tracks* tracks)
{
  return attempt([&] {
    const RefitOptions options = refitOptionsFromC(flags);
    Tracks given = fromC(required(tracks, "tracks"));
    given.extras = extrasOf(given.tracks, required(tracker, "tracker").last.tracks);
    *tracks = keep(*tracker, tracker->tracker.refit(fromC(required(clusters, "clusters")), given, options)).base;
  });
}

gputpc_status refitV2(gputpc_tracker* tracker, const gputpc_clusters_v2* clusters, uint32_t flags, const gputpc_hypothesis* hypotheses,
                      size_t nHypotheses, gputpc_tracks_v2* tracks)
{
  return attempt([&] {
    RefitOptions options = refitOptionsFromC(flags);
    options.hypotheses = arrayOf(hypotheses, nHypotheses, UINT32_MAX, "hypotheses");
    const Tracks refitted = trackerOf(tracker).refit(fromC(required(clusters, "clusters")), fromC(required(tracks, "tracks")), options);
    *tracks = keep(*tracker, refitted);
  });
}

gputpc_status getStates(const gputpc_tracks_v2* tracks, int32_t outer, gputpc_state* states, size_t nStates)
{
  return attempt([&] {
    const Tracks given = fromC(required(tracks, "tracks"));
    if (arrayOf(states, nStates, UINT32_MAX, "states").size() != given.tracks.size()) {
      fail("there is room for {} states, but there are {} tracks", nStates, given.tracks.size());
    }
    std::ranges::copy(given.states(outer != 0), states);
  });
}

gputpc_status carry(gputpc_tracker* tracker, gputpc_state* states, size_t nStates, const gputpc_target* targets, size_t nTargets)
{
  return attempt([&] {
    const std::span<const gputpc_state> before = arrayOf(states, nStates, UINT32_MAX, "states");
    std::ranges::copy(trackerOf(tracker).carry(before, arrayOf(targets, nTargets, UINT32_MAX, "targets")), states);
  });
}

gputpc_status getRemarks(const gputpc_tracker* tracker, gputpc_remarks* remarks)
{
  return attempt([&] {
    required(remarks, "remarks") = {};
    *remarks = required(tracker, "tracker").last.remarks();
  });
}

gputpc_status pin(gputpc_tracker* tracker, const void* memory, size_t bytes, gputpc_pin** handle)
{
  return makeHandle(handle, [&] { return gputpc_pin{trackerOf(tracker).pin(memory, bytes)}; });
}

gputpc_status loadDetectorForC(const char* source, gputpc_loaded_detector** loaded, gputpc_detector_v2* detector)
{
  const auto load = [&] {
    required(detector, "detector") = {};
    return gputpc_loaded_detector{loadDetector(&required(source, "source")), {}};
  };
  return makeHandle(loaded, load, [&](gputpc_loaded_detector& made) { *detector = toC(made.detector, made.lists); });
}

gputpc_status applyCalibrationForC(const char* folder, gputpc_loaded_calibration** loaded, gputpc_detector_v2* detector,
                                   gputpc_calibration_v2* calibration)
{
  const auto load = [&] {
    gputpc_loaded_calibration made{fromC(required(detector, "detector")), fromC(required(calibration, "calibration"))};
    applyCalibration(&required(folder, "folder"), made.detector, made.calibration);
    return made;
  };
  return makeHandle(loaded, load, [&](gputpc_loaded_calibration& made) {
    *detector = toC(made.detector, made.lists);
    *calibration = toC(made.calibration);
  });
}

gputpc_status loadCollisionsForC(const char* file, const int64_t* eventNumber, gputpc_loaded_collisions** loaded,
                                 gputpc_clusters_v2* clusters)
{
  const auto load = [&] {
    required(clusters, "clusters");
    return gputpc_loaded_collisions{
        loadCollisions(&required(file, "file"), eventNumber != nullptr ? std::optional(*eventNumber) : std::nullopt)};
  };
  return makeHandle(loaded, load, [&](gputpc_loaded_collisions& made) {
    clusters->collisions = made.collisions.data(), clusters->nCollisions = made.collisions.size();
  });
}

void describeFrame(gputpc_frame& opened, gputpc_frame_info_v2& info)
{
  opened.warnings = toC(opened.frame.warnings());
  info = {toC(opened.frame.detector(), opened.lists),
          toC(opened.frame.calibration()),
          opened.frame.eventCount(),
          opened.warnings.data(),
          opened.warnings.size(),
          opened.frame.isCompressed() ? 1 : 0};
}

void describeFrame(gputpc_frame& opened, gputpc_frame_info& info)
{
  within(opened.frame.folder(), [&] { checkFitsVersion1(opened.frame.detector(), opened.frame.calibration()); });
  info = {toC(opened.frame.detector(), opened.lists).base, toC(opened.frame.calibration()).base, opened.frame.eventCount()};
}

template <class Info>
gputpc_status openFrame(const char* folder, const char* calibrationFolder, gputpc_frame** frame, Info* info)
{
  const auto open = [&] {
    required(info, "info") = {};
    return gputpc_frame{Frame(&required(folder, "folder"), calibrationFolder != nullptr ? calibrationFolder : "")};
  };
  return makeHandle(frame, open, [&](gputpc_frame& opened) { describeFrame(opened, *info); });
}

gputpc_status openFrameV1(const char* folder, gputpc_frame** frame, gputpc_frame_info* info)
{
  return openFrame(folder, nullptr, frame, info);
}

void describeEvent(gputpc_frame& handle, gputpc_clusters& clusters)
{
  if (handle.lastEvent.clusters.raw) {
    fail("{}: it holds digits or raw pages; use read_event_v2 and process_v2 of the C API's version 2", handle.frame.folder().string());
  }
  clusters = toC(handle.lastEvent.clusters);
}

void describeEvent(gputpc_frame& handle, gputpc_clusters_v2& clusters)
{
  const std::optional<RawData>& raw = handle.lastEvent.clusters.raw;
  handle.raw = toC(raw.value_or(RawData{}));
  clusters = {toC(handle.lastEvent.clusters), nullptr, 0, raw ? &handle.raw : nullptr};
}

template <class CEvent>
gputpc_status readEvent(gputpc_frame* handle, size_t index, CEvent* event)
{
  return attempt([&] {
    required(event, "event") = {};
    required(handle, "frame").lastEvent = {}; // so that two events are never in memory together
    handle->lastEvent = handle->frame.read(index);
    describeEvent(*handle, event->clusters);
    const std::optional<int64_t> number = handle->frame.eventNumber(index);
    event->hasNumber = number ? 1 : 0, event->number = number.value_or(0);
  });
}

gputpc_status readCompressed(gputpc_frame* handle, size_t index, gputpc_compressed* compressed)
{
  return attempt([&] {
    required(compressed, "compressed") = {};
    required(handle, "frame").lastCompressed = {};
    handle->lastCompressed = handle->frame.readCompressed(index);
    *compressed = {handle->lastCompressed.bytes.data(), handle->lastCompressed.bytes.size()};
  });
}

gputpc_status decompress(gputpc_tracker* handle, const gputpc_compressed* compressed, gputpc_restored* restored)
{
  return attempt([&] {
    required(restored, "restored") = {};
    const auto* bytes = static_cast<const std::byte*>(required(compressed, "compressed").bytes);
    Restored& last = required(handle, "tracker").lastRestored = {}; // so that its memory is used again
    last = handle->tracker.decompress(arrayOf(bytes, compressed->nBytes, PTRDIFF_MAX, "bytes"));
    handle->damage = toC(last.damage);
    *restored = {toC(last.clusters), last.dropped, handle->damage.data(), handle->damage.size()};
  });
}

// Each version's table is the start of the next one's.
constexpr gputpc_api kTable{.version = version,
                            .last_error = []() -> const char* { return lastError().data(); },
                            .list_devices = listDevices,
                            .default_options = defaultOptions,
                            .default_detector = [] { return defaultDetector().base; },
                            .default_calibration = [] { return toC(Calibration()).base; },
                            .create = create,
                            .destroy = release<gputpc_tracker>,
                            .get_device = getDevice,
                            .configure = configure<gputpc_detector, gputpc_calibration>,
                            .set_calibration = setCalibration<gputpc_calibration>,
                            .process = process<gputpc_clusters, gputpc_tracks>,
                            .refit = refit,
                            .pin = pin,
                            .unpin = release<gputpc_pin>,
                            .open_frame = openFrameV1,
                            .read_event = readEvent<gputpc_event>,
                            .close_frame = release<gputpc_frame>,
                            .default_detector_v2 = defaultDetector,
                            .default_calibration_v2 = [] { return toC(Calibration()); },
                            .configure_v2 = configure<gputpc_detector_v2, gputpc_calibration_v2>,
                            .set_calibration_v2 = setCalibration<gputpc_calibration_v2>,
                            .open_frame_v2 = openFrame<gputpc_frame_info_v2>,
                            .load_detector = loadDetectorForC,
                            .release_detector = release<gputpc_loaded_detector>,
                            .apply_calibration = applyCalibrationForC,
                            .release_calibration = release<gputpc_loaded_calibration>,
                            .get_remarks = getRemarks,
                            .process_v2 = process<gputpc_clusters_v2, gputpc_tracks_v2>,
                            .refit_v2 = refitV2,
                            .get_states = getStates,
                            .carry = carry,
                            .load_collisions = loadCollisionsForC,
                            .release_collisions = release<gputpc_loaded_collisions>,
                            .read_event_v2 = readEvent<gputpc_event_v2>,
                            .read_compressed = readCompressed,
                            .decompress = decompress,
                            .submit = submit,
                            .wait = waitFor,
                            .is_finished = isFinished,
                            .set_concurrency = setConcurrency,
                            .process_into = processInto,
                            .process_batch = processBatch};

// Hosts step through arrays of these records, so they never grow.
static_assert(sizeof(gputpc_cluster) == 12 && sizeof(gputpc_space_point) == 32 && sizeof(gputpc_track) == 212);

} // namespace
} // namespace gputpc::internal

const gputpc_api* gputpc_get_api(uint32_t version)
{
  return version >= 1 && version <= GPUTPC_API_VERSION ? &gputpc::internal::kTable : nullptr;
}

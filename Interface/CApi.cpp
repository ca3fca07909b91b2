// Version 1 of the C API. No exception leaves it.
#include <array>
#include <cstdio>

#include "Interface/CStructs.h"
#include "gputpc/Frame.h"

// NOLINTBEGIN(readability-identifier-naming)
struct gputpc_tracker {
  gputpc::Tracker tracker;
  gputpc::Tracks lastTracks{};
};

struct gputpc_frame {
  gputpc::Frame frame;
  std::vector<gputpc_pad_row> rows;
  gputpc::Event lastEvent;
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

// Clears the handle first, so that a caller may release it after a failure too.
template <class Handle, class Make>
gputpc_status makeHandle(Handle** handle, const Make& make)
{
  return attempt([&] {
    required(handle, "the place for the handle") = nullptr;
    *handle = std::make_unique<Handle>(make()).release();
  });
}

template <class Handle>
void release(Handle* handle)
{
  delete handle;
}

Tracker& trackerOf(gputpc_tracker* handle) { return required(handle, "tracker").tracker; }

gputpc_tracks keep(gputpc_tracker& handle, const Tracks& tracks)
{
  const gputpc_tracks view = toC(tracks, handle.tracker.statistics());
  handle.lastTracks = tracks;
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

gputpc_detector defaultDetector()
{
  std::vector<gputpc_pad_row> noRows;
  gputpc_detector detector = toC(Detector(), noRows);
  detector.name = "";
  detector.rows = nullptr;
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

gputpc_status configure(gputpc_tracker* tracker, const gputpc_detector* detector, const gputpc_calibration* calibration)
{
  return attempt([&] { trackerOf(tracker).configure(fromC(required(detector, "detector")), fromC(required(calibration, "calibration"))); });
}

gputpc_status setCalibration(gputpc_tracker* tracker, const gputpc_calibration* calibration)
{
  return attempt([&] { trackerOf(tracker).setCalibration(fromC(required(calibration, "calibration"))); });
}

gputpc_status process(gputpc_tracker* tracker, const gputpc_clusters* clusters, gputpc_tracks* tracks)
{
  return attempt([&] {
    required(tracks, "tracks") = {};
    required(tracker, "tracker").lastTracks = {}; // so that their memory is used again
    *tracks = keep(*tracker, tracker->tracker.process(fromC(required(clusters, "clusters"))));
  });
}

gputpc_status refit(gputpc_tracker* tracker, const gputpc_clusters* clusters, uint32_t flags, gputpc_tracks* tracks)
{
  return attempt([&] {
    checkRange("flags", flags, 0, GPUTPC_REFIT_TRACK_PAR_COV | GPUTPC_REFIT_OUTWARD | GPUTPC_REFIT_KEEP_COVARIANCE);
    const RefitOptions options{.trackParCov = (flags & GPUTPC_REFIT_TRACK_PAR_COV) != 0,
                               .outward = (flags & GPUTPC_REFIT_OUTWARD) != 0,
                               .resetCovariance = (flags & GPUTPC_REFIT_KEEP_COVARIANCE) == 0};
    const Tracks refitted = trackerOf(tracker).refit(fromC(required(clusters, "clusters")), fromC(required(tracks, "tracks")), options);
    *tracks = keep(*tracker, refitted);
  });
}

gputpc_status pin(gputpc_tracker* tracker, const void* memory, size_t bytes, gputpc_pin** handle)
{
  return makeHandle(handle, [&] { return gputpc_pin{trackerOf(tracker).pin(memory, bytes)}; });
}

gputpc_status openFrame(const char* folder, gputpc_frame** frame, gputpc_frame_info* info)
{
  return makeHandle(frame, [&] {
    required(info, "info") = {};
    gputpc_frame opened{Frame(&required(folder, "folder")), {}, {}};
    *info = {toC(opened.frame.detector(), opened.rows), toC(opened.frame.calibration()), opened.frame.eventCount()};
    return opened; // a move leaves what `info` points to in place
  });
}

gputpc_status readEvent(gputpc_frame* handle, size_t index, gputpc_event* event)
{
  return attempt([&] {
    required(event, "event") = {};
    required(handle, "frame").lastEvent = {}; // so that two events are never in memory together
    handle->lastEvent = handle->frame.read(index);
    const std::optional<int64_t> number = handle->frame.eventNumber(index);
    *event = {toC(handle->lastEvent.clusters), number ? 1 : 0, number.value_or(0)};
  });
}

constexpr gputpc_api kVersion1{.version = version,
                               .last_error = []() -> const char* { return lastError().data(); },
                               .list_devices = listDevices,
                               .default_options = defaultOptions,
                               .default_detector = defaultDetector,
                               .default_calibration = [] { return toC(Calibration()); },
                               .create = create,
                               .destroy = release<gputpc_tracker>,
                               .get_device = getDevice,
                               .configure = configure,
                               .set_calibration = setCalibration,
                               .process = process,
                               .refit = refit,
                               .pin = pin,
                               .unpin = release<gputpc_pin>,
                               .open_frame = openFrame,
                               .read_event = readEvent,
                               .close_frame = release<gputpc_frame>};

// Whoever changes a record must go on serving its old layout to version 1.
static_assert(sizeof(gputpc_cluster) == 12 && sizeof(gputpc_space_point) == 32 && sizeof(gputpc_track) == 212);

} // namespace
} // namespace gputpc::internal

const gputpc_api* gputpc_get_api(uint32_t version) { return version == 1 ? &gputpc::internal::kVersion1 : nullptr; }

// gputpc._core: the C++ API, as thinly as possible. The package's Python files make it pleasant; _core.pyi has its types.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include "IO/Results.h"
#include "IO/TrackArrays.h"
#include "gputpc/Frame.h"
#include "gputpc/Tracker.h"
#include "python/bindings/Descriptions.h"

namespace gputpc::python {
namespace {

using Path = std::filesystem::path;
using ClusterArrays = std::tuple<ArrayIn<uint8_t>, std::optional<ArrayIn<uint32_t>>>; // space points have no counts
using TrackArrays = std::tuple<ArrayIn<uint8_t>, ArrayIn<uint32_t>, uint32_t>;        // the last is sliceBins

auto withoutGil(auto&& work)
{
  const nb::gil_scoped_release released;
  return work();
}

Clusters viewOf(const ClusterArrays& arrays)
{
  const auto& [records, inRow] = arrays;
  if (inRow) {
    return {.native = spanOf<gputpc_cluster>(records), .nativeInRow = spanOf<uint32_t>(*inRow)};
  }
  return {.points = spanOf<gputpc_space_point>(records)};
}

Tracks viewOf(const TrackArrays& arrays)
{
  const auto& [records, hits, sliceBins] = arrays;
  return {.tracks = spanOf<gputpc_track>(records), .hits = spanOf<uint32_t>(hits), .sliceBins = sliceBins};
}

nb::tuple arraysOf(const Event& event)
{
  const Clusters& clusters = event.clusters;
  const auto records = clusters.nativeInRow.empty() ? std::as_bytes(clusters.points) : std::as_bytes(clusters.native);
  return nb::make_tuple(arrayOf<const uint8_t>(records, event.storage), arrayOf<const uint32_t>(clusters.nativeInRow, event.storage),
                        arrayOf<const uint32_t>(event.placesInFile, event.storage));
}

nb::tuple arraysOf(const Tracks& tracks, const Owner& owner)
{
  return nb::make_tuple(arrayOf<const uint8_t>(tracks.tracks, owner), arrayOf<const uint32_t>(tracks.hits, owner), tracks.sliceBins);
}

nb::tuple arraysOf(const Tracks& tracks) { return arraysOf(tracks, tracks.storage); }

// The tracks, and how many clusters they were made from if the result says so.
nb::tuple readResult(const Path& folder)
{
  const auto result = withoutGil([&] { return std::make_shared<internal::StoredResult>(internal::readResult(folder)); });
  return nb::make_tuple(arraysOf(result->view(), result), result->provenance ? nb::cast(result->provenance->clusters) : nb::none());
}

void writeResult(const Tracker& tracker, const Path& folder, const TrackArrays& tracks, nb::handle detector, nb::handle calibration,
                 const ClusterArrays& clusters)
{
  const Detector itsDetector = detectorFrom(detector);
  const Calibration itsCalibration = calibrationFrom(calibration);
  const nb::gil_scoped_release released;
  internal::writeResult(folder, viewOf(tracks), internal::describeRun(tracker, itsDetector, itsCalibration, viewOf(clusters)));
}

nb::list devices()
{
  nb::list all;
  for (const BackendStatus& status : withoutGil(listBackends)) {
    for (const Device& device : status.devices) {
      all.append(fieldsOf(device));
    }
  }
  return all;
}

nb::list settings()
{
  nb::list all;
  for (const SettingInfo& setting : Settings::list()) {
    nb::dict fields = fieldsOf(setting);
    if (setting.canBeAuto()) {
      fields["default"] = "auto";
    }
    all.append(fields);
  }
  return all;
}

void bindSettings(nb::module_& module)
{
  module.attr("AUTO") = Settings::kAuto;
  nb::class_<Settings>(module, "Settings")
      .def(nb::init<>())
      .def("load", [](Settings& self, const Path& file) { self.load(file); })
      .def("set", [](Settings& self, const std::string& name, double value) { self.set(name, value); })
      .def("get", [](const Settings& self, const std::string& name) { return self.get(name); });
}

void bindFrame(nb::module_& module)
{
  nb::class_<Frame>(module, "Frame")
      .def("__init__", [](Frame* self, const Path& folder) { withoutGil([&] { return new (self) Frame(folder); }); })
      .def("folder", &Frame::folder)
      .def("detector", [](const Frame& self) { return fieldsOf(self.detector()); })
      .def("calibration", [](const Frame& self) { return fieldsOf(self.calibration(), std::make_shared<Frame>(self)); })
      .def("event_count", &Frame::eventCount)
      .def("event_number", &Frame::eventNumber)
      .def("read", [](const Frame& self, size_t index) { return arraysOf(withoutGil([&] { return self.read(index); })); });
}

void createTracker(Tracker* self, const std::string& backend, int32_t device, int32_t platform, int32_t threads, size_t memoryLimit,
                   const Settings& settings, std::function<void(const std::string&)> log)
{
  const Options options{.backend = backendFromName(backend),
                        .device = device,
                        .platform = platform,
                        .threads = threads,
                        .memoryLimit = memoryLimit,
                        .log = std::move(log)};
  withoutGil([&] { return new (self) Tracker(options, settings); });
}

void configure(Tracker& tracker, nb::handle detector, nb::handle calibration)
{
  const Detector itsDetector = detectorFrom(detector);
  const Calibration itsCalibration = calibrationFrom(calibration);
  withoutGil([&] { tracker.configure(itsDetector, itsCalibration); });
}

nb::tuple process(Tracker& tracker, const ClusterArrays& clusters)
{
  return arraysOf(withoutGil([&] { return tracker.process(viewOf(clusters)); }));
}

nb::tuple refit(Tracker& tracker, const ClusterArrays& clusters, const TrackArrays& tracks, bool trackParCov, bool outward, bool reset)
{
  const RefitOptions options{.trackParCov = trackParCov, .outward = outward, .resetCovariance = reset};
  return arraysOf(withoutGil([&] { return tracker.refit(viewOf(clusters), viewOf(tracks), options); }));
}

ArrayOut<uint8_t> allocatePinned(Tracker& tracker, size_t bytes)
{
  const auto memory = withoutGil([&] { return tracker.allocatePinned(bytes); });
  return arrayOf<uint8_t>(std::span(memory.get(), bytes), memory);
}

void bindTracker(nb::module_& module)
{
  nb::class_<Tracker>(module, "Tracker")
      .def("__init__", createTracker)
      .def("device", [](const Tracker& self) { return fieldsOf(self.device()); })
      .def("configure", configure)
      .def("process", process)
      .def("refit", refit)
      .def("allocate_pinned", allocatePinned)
      .def("write_result", writeResult);
}

} // namespace

NB_MODULE(_core, module) // NOLINT(readability-identifier-naming, performance-unnecessary-value-param)
{
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "gputpc";
  module.def("version", version);
  module.def("track_type", internal::trackType);
  module.def("devices", devices);
  module.def("settings", settings);
  module.def("load_detector", [](const Path& source) { return fieldsOf(loadDetector(source)); });
  module.def("read_result", readResult);
  bindSettings(module);
  bindFrame(module);
  bindTracker(module);
}

} // namespace gputpc::python

// gputpc._core: the C++ API, as thinly as possible. The package's Python files make it pleasant; _core.pyi has its types.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "gputpc/Frame.h"
#include "gputpc/Results.h"
#include "gputpc/Tracker.h"
#include "gputpc/internal.h"
#include "python/bindings/Descriptions.h"
#include "python/bindings/Stretches.h"

namespace gputpc::python {
namespace {

using Path = std::filesystem::path;
using Records = ArrayIn<uint8_t>;
// Digits, pages, their counts, the cabling and the first orbit.
using RawArrays = std::tuple<Records, Records, ArrayIn<uint32_t>, Records, std::optional<uint32_t>>;
using ClusterArrays = std::tuple<Records, std::optional<ArrayIn<uint32_t>>, std::optional<RawArrays>>; // space points have no counts
using Omissions = std::vector<std::tuple<std::string, std::string, uint64_t>>;
// Records, hits, sliceBins, omissions and warnings; then extras, beam, vertices and residuals; then the found clusters and their counts;
// then the compressed file.
using TrackArrays = std::tuple<Records, ArrayIn<uint32_t>, uint32_t, Omissions, std::vector<std::string>, std::array<Records, 4>, Records,
                               ArrayIn<uint32_t>, Records>;

auto withoutGil(auto&& work)
{
  const nb::gil_scoped_release released;
  return work();
}

Clusters viewOf(const ClusterArrays& arrays)
{
  const auto& [records, inRow, raw] = arrays;
  if (raw) {
    const auto& [digits, pages, inEndpoint, cabling, firstOrbit] = *raw;
    return {.raw = RawData{spanOf<gputpc_digit>(digits), spanOf<uint8_t>(pages), spanOf<uint32_t>(inEndpoint), spanOf<uint8_t>(cabling),
                           firstOrbit}};
  }
  if (inRow) {
    return {.native = spanOf<gputpc_cluster>(records), .nativeInRow = spanOf<uint32_t>(*inRow)};
  }
  return {.points = spanOf<gputpc_space_point>(records)};
}

Clusters viewOf(const ClusterArrays& arrays, const Records& collisions)
{
  Clusters clusters = viewOf(arrays);
  clusters.collisions = spanOf<gputpc_collision>(collisions);
  return clusters;
}

Tracks viewOf(const TrackArrays& arrays)
{
  const auto& [records, hits, sliceBins, omissions, warnings, optional, found, foundInRow, compressed] = arrays;
  const auto& [extras, beam, vertices, residuals] = optional;
  Tracks tracks{.tracks = spanOf<gputpc_track>(records),
                .hits = spanOf<uint32_t>(hits),
                .sliceBins = sliceBins,
                .warnings = warnings,
                .extras = spanOf<gputpc_track_extras>(extras),
                .beam = spanOf<gputpc_beam_track>(beam),
                .vertices = spanOf<gputpc_vertex>(vertices),
                .residuals = spanOf<gputpc_residual>(residuals),
                .found = {spanOf<gputpc_cluster>(found), spanOf<uint32_t>(foundInRow)},
                .compressed = {spanOf<std::byte>(compressed)}};
  for (const auto& [name, meaning, count] : omissions) {
    tracks.omissions.push_back({name, meaning, count});
  }
  return tracks;
}

nb::tuple arraysOf(const Event& event)
{
  const Clusters& clusters = event.clusters;
  const auto records = clusters.nativeInRow.empty() ? std::as_bytes(clusters.points) : std::as_bytes(clusters.native);
  const auto bytesOf = [&](auto values) { return arrayOf<const uint8_t>(values, event.storage); };
  const auto wordsOf = [&](std::span<const uint32_t> values) { return arrayOf<const uint32_t>(values, event.storage); };
  nb::object raw = nb::none();
  if (const std::optional<RawData>& data = clusters.raw) {
    raw = nb::make_tuple(bytesOf(data->digits), bytesOf(data->pages), wordsOf(data->pagesInEndpoint), bytesOf(data->cabling),
                         data->firstOrbit);
  }
  return nb::make_tuple(bytesOf(records), wordsOf(clusters.nativeInRow), wordsOf(event.placesInFile), raw);
}

nb::tuple arraysOf(const Tracks& tracks, const Owner& owner)
{
  Omissions omissions;
  for (const Omission& omission : tracks.omissions) {
    omissions.emplace_back(omission.name, omission.meaning, omission.count);
  }
  const auto bytesOf = [&](auto records) { return arrayOf<const uint8_t>(records, owner); };
  const std::array optional{bytesOf(tracks.extras), bytesOf(tracks.beam), bytesOf(tracks.vertices), bytesOf(tracks.residuals)};
  return nb::make_tuple(bytesOf(tracks.tracks), arrayOf<const uint32_t>(tracks.hits, owner), tracks.sliceBins, omissions, tracks.warnings,
                        optional, bytesOf(tracks.found.native), arrayOf<const uint32_t>(tracks.found.nativeInRow, owner),
                        bytesOf(tracks.compressed.bytes));
}

nb::tuple arraysOf(const Tracks& tracks) { return arraysOf(tracks, tracks.storage); }

// The tracks, and how many clusters they were made from if the result says so.
nb::tuple readArrays(const Path& folder)
{
  const auto result = withoutGil([&] { return std::make_shared<StoredResult>(readResult(folder)); });
  return nb::make_tuple(arraysOf(result->view(), result), result->provenance ? nb::cast(result->provenance->clusters) : nb::none());
}

// The frame's folder and the calibration's, where there are such, and the hash of the input. None without a whole result.
std::optional<std::tuple<std::optional<Path>, std::optional<Path>, std::string>> resultOrigin(const Path& folder)
{
  const std::optional<internal::ResultRecord> record = internal::finishedResult(folder);
  if (!record) {
    return std::nullopt;
  }
  const Provenance& made = record->provenance;
  const auto ifAny = [](const std::string& path) { return path.empty() ? std::nullopt : std::optional<Path>(path); };
  return std::tuple(ifAny(made.frame), ifAny(made.calibration), made.inputHash);
}

std::string hashEvent(const Frame& frame, const ClusterArrays& clusters)
{
  return withoutGil([&] { return hashInput(frame.detector(), frame.calibration(), viewOf(clusters)); });
}

// A message may name a path that is not UTF-8, which nanobind's own translation would turn into a UnicodeDecodeError.
void raiseError(const std::exception_ptr& thrown, void* type)
{
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what())); message.is_valid()) {
      PyErr_SetObject(static_cast<PyObject*>(type), message.ptr());
    }
  }
}

void writeArrays(const Tracker& tracker, const Path& folder, const TrackArrays& tracks, nb::handle detector, nb::handle calibration,
                 const ClusterArrays& clusters)
{
  const Detector itsDetector = detectorFrom(detector);
  const Calibration itsCalibration = calibrationFrom(calibration);
  const auto calibrationFolder = nb::cast<std::optional<Path>>(calibration.attr("folder"));
  const nb::gil_scoped_release released;
  Provenance provenance = describeRun(tracker, itsDetector, itsCalibration, viewOf(clusters));
  provenance.calibration = calibrationFolder.value_or(Path());
  writeResult(folder, viewOf(tracks), provenance);
}

nb::tuple calibrated(const Path& folder, nb::handle detector, nb::handle calibration)
{
  Detector itsDetector = detectorFrom(detector);
  const auto itsCalibration = std::make_shared<Calibration>(calibrationFrom(calibration));
  withoutGil([&] { applyCalibration(folder, itsDetector, *itsCalibration); });
  return nb::make_tuple(fieldsOf(itsDetector), fieldsOf(*itsCalibration, itsCalibration));
}

nb::tuple combined(const ArrayIn<float>& first, float scale, const std::optional<ArrayIn<float>>& second, float secondScale)
{
  const auto sum = std::make_shared<CorrectionMap>(combineCorrections(correctionFrom(first), scale, correctionFrom(second), secondScale));
  return arrayAndKnotsOf(*sum, sum);
}

ArrayOut<uint8_t> collisionsFrom(const Path& file, std::optional<int64_t> eventNumber)
{
  return arrayOf(withoutGil([&] { return loadCollisions(file, eventNumber); }));
}

nb::tuple referenceTracksFrom(const Path& file, bool needsTime0)
{
  internal::ReferenceTable table = withoutGil([&] { return internal::readReferenceTracks(file, needsTime0); });
  nb::dict numbers;
  for (auto& [name, column] : table.numbers) {
    numbers[name.c_str()] = arrayOf(std::move(column));
  }
  nb::list frames;
  for (const std::string& frame : table.frames) {
    frames.append(nb::bytes(frame.data(), frame.size()));
  }
  return nb::make_tuple(numbers, table.lines, table.events, frames);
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

ArrayOut<const uint8_t> readCompressed(const Frame& frame, size_t index)
{
  const CompressedClusters event = withoutGil([&] { return frame.readCompressed(index); });
  return arrayOf<const uint8_t>(event.bytes, event.storage);
}

void bindFrame(nb::module_& module)
{
  nb::class_<Frame>(module, "Frame")
      .def(
          "__init__",
          [](Frame* self, const Path& folder, const std::optional<Path>& calibration) {
            withoutGil([&] { return new (self) Frame(folder, calibration.value_or(Path())); });
          },
          nb::arg(), nb::arg().none())
      .def("folder", &Frame::folder)
      .def("detector", [](const Frame& self) { return fieldsOf(self.detector()); })
      .def("calibration", [](const Frame& self) { return fieldsOf(self.calibration(), std::make_shared<Frame>(self)); })
      .def("scales_correction", &Frame::scalesCorrection)
      .def("warnings", &Frame::warnings)
      .def("input_hash", hashEvent)
      .def("is_compressed", &Frame::isCompressed)
      .def("read_compressed", readCompressed)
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

// The arrays but for those that went into the stretches, and the numbers of tracks and hits.
nb::tuple resultOf(Tracks tracks, const Stretches& stretches)
{
  const size_t nTracks = tracks.tracks.size(), nHits = tracks.hits.size();
  const auto leaveOut = [](auto& array, const Stretch& buffer) { array = array.first(std::get<1>(buffer) > 0 ? 0 : array.size()); };
  const auto& [records, forTracks, forExtras, forHits, stream] = stretches;
  leaveOut(tracks.tracks, forTracks), leaveOut(tracks.extras, forExtras), leaveOut(tracks.hits, forHits);
  return nb::make_tuple(arraysOf(tracks), nTracks, nHits);
}

nb::tuple process(Tracker& tracker, const ClusterArrays& arrays, const Records& collisions, const Stretches& stretches)
{
  Clusters clusters = viewOf(arrays, collisions);
  const Buffers buffers = buffersOf(stretches, clusters);
  return resultOf(withoutGil([&] { return tracker.processInto(clusters, buffers); }), stretches);
}

nb::list processBatch(Tracker& tracker, const std::vector<std::tuple<ClusterArrays, Records>>& given)
{
  std::vector<Clusters> events;
  events.reserve(given.size());
  for (const auto& [arrays, collisions] : given) {
    events.push_back(viewOf(arrays, collisions));
  }
  nb::list all;
  for (const Tracks& tracks : withoutGil([&] { return tracker.processBatch(events); })) {
    all.append(arraysOf(tracks));
  }
  return all;
}

uint64_t submit(Tracker& tracker, const ClusterArrays& arrays, const Records& collisions, const Stretches& stretches)
{
  Clusters clusters = viewOf(arrays, collisions);
  const Buffers buffers = buffersOf(stretches, clusters);
  return static_cast<uint64_t>(withoutGil([&] { return tracker.submit(clusters, buffers); }));
}

nb::tuple waitFor(Tracker& tracker, uint64_t ticket, const Stretches& stretches)
{
  return resultOf(withoutGil([&] { return tracker.wait(Ticket{ticket}); }), stretches);
}

nb::tuple refit(Tracker& tracker, const ClusterArrays& clusters, const Records& collisions, const TrackArrays& tracks,
                const Records& hypotheses, bool trackParCov, bool outward, bool resetCovariance, bool bothEnds)
{
  const RefitOptions options{trackParCov, outward, resetCovariance, bothEnds, spanOf<gputpc_hypothesis>(hypotheses)};
  return arraysOf(withoutGil([&] { return tracker.refit(viewOf(clusters, collisions), viewOf(tracks), options); }));
}

ArrayOut<uint8_t> decode(Tracker& tracker, const ClusterArrays& raw, int32_t sector)
{
  return arrayOf(withoutGil([&] { return tracker.decode(viewOf(raw).raw.value_or(RawData{}), sector); }));
}

nb::tuple decompress(Tracker& tracker, const Records& bytes)
{
  const Restored restored = withoutGil([&] { return tracker.decompress(spanOf<std::byte>(bytes)); });
  return nb::make_tuple(arrayOf<const uint8_t>(restored.clusters.native, restored.storage),
                        arrayOf<const uint32_t>(restored.clusters.nativeInRow, restored.storage), restored.dropped, restored.damage);
}

ArrayOut<uint8_t> carry(Tracker& tracker, const Records& states, const Records& targets)
{
  return arrayOf(withoutGil([&] { return tracker.carry(spanOf<gputpc_state>(states), spanOf<gputpc_target>(targets)); }));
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
      .def("process_batch", processBatch)
      .def("submit", submit, nb::arg().noconvert(), nb::arg().noconvert(), nb::arg()) // a converted copy would not outlive the call
      .def("wait", waitFor)
      .def("is_finished", [](const Tracker& self, uint64_t ticket) { return self.isFinished(Ticket{ticket}); })
      .def("set_concurrency",
           [](Tracker& self, int32_t frames, bool allDevices) {
             self.setConcurrency({frames, allDevices});
           })
      .def("refit", refit, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg("track_par_cov"), nb::arg("outward"),
           nb::arg("reset_covariance"), nb::arg("both_ends"))
      .def("decode", decode)
      .def("decompress", decompress)
      .def("carry", carry)
      .def("allocate_pinned", allocatePinned)
      .def("write_result", writeArrays);
}

} // namespace

NB_MODULE(_core, module) // NOLINT(readability-identifier-naming, performance-unnecessary-value-param)
{
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "gputpc";
  nb::register_exception_translator(raiseError, error.ptr());
  module.def("version", version);
  module.def("record_type", [](const std::string& name) { return internal::recordType(name); });
  module.def("devices", devices);
  module.def("settings", settings);
  module.def("load_detector", [](const Path& source) { return fieldsOf(loadDetector(source)); });
  module.def("calibration_file", internal::calibrationFile);
  module.def("apply_calibration", calibrated);
  module.def("combine_corrections", combined, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("load_collisions", collisionsFrom, nb::arg(), nb::arg().none());
  module.def("read_reference_tracks", referenceTracksFrom);
  module.def("states", [](const TrackArrays& tracks, bool outer) { return arrayOf(viewOf(tracks).states(outer)); });
  module.def("is_notable_omission", internal::isNotableOmission);
  module.def("stretch", stretchOf<nb::ro>, nb::arg().noconvert());
  module.def("writable_stretch", stretchOf<>, nb::arg().noconvert());
  module.def("read_result", readArrays);
  module.def("copy_access", internal::copyAccess);
  module.def("result_origin", resultOrigin);
  module.attr("WARNING_PREFIX") = std::string(kWarningPrefix);
  bindSettings(module);
  bindFrame(module);
  bindTracker(module);
}

} // namespace gputpc::python
